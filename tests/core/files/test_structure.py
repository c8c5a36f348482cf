"""The table's structure decides: each reading is right, or the right one is on offer."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import choicescope as cs
from choicescope.errors import InputError
from choicescope.files.mapping import OpenQuestions
from choicescope.files.table import File
from choicescope.files.trials import read_trials
from choicescope.signals.read import read_signal
from core.files.tables import CLEAN, ONE, answered, assert_same, clean, csv, mat

LONG = clean(subjects=1, runs=4, length=100, seed=2).dropna().reset_index(drop=True)
LONG["trial"] = LONG.groupby("run").cumcount() + 1
CORE = ["run", "stimulus", "choice"]


def outcomes(source, depth=3, **columns):
    """The trials that come of each answer."""
    try:
        yield read_trials(source, **columns)
    except OpenQuestions as asked:
        for answer in asked.questions[0].answers.values() if depth else ():
            yield from outcomes(source, depth - 1, **columns | answer.given)


def is_right(trials, table, columns=CORE):
    try:
        assert_same(trials, table, columns)
    except AssertionError:
        return False
    return True


def assert_reachable(source, table, columns=CORE):
    assert any(is_right(trials, table, columns) for trials in outcomes(source))


@given(st.data())
def test_renamed_shuffled_and_added_columns_are_never_misread(data):
    def pick(*options):
        return data.draw(st.sampled_from(options))

    rng = np.random.default_rng(seed := data.draw(st.integers(0, 10**6)))
    table = clean(subjects=3, runs=2, length=50, seed=seed)
    size, person = len(table), pd.factorize(table.subject)[0]
    saved = {
        pick("subject", "listener", "NSub", "vp_x", "kid"): pick(table.subject, person + 11),
        pick("run", "round", "wave", "blockNo"): table.run,
        pick("stimulus", "size", "dx", "curDur"): table.stimulus,
        pick("choice", "resp", "RP", "went"): table.choice,
    }
    spare = {
        pick("trial", "NT"): np.arange(size) % 50 + 1,
        "X": np.arange(size),
        "age": rng.choice(60, 3, replace=False)[person] + 18,
        "noise_level": rng.random(3)[person],
        "confidence": rng.integers(1, 5, size),
        "valid": 1 * (rng.random(size) < 0.9),
        "contrast": 8,
        "cond": rng.choice(["A", "B"], size),
        "pupil": rng.normal(size=size),
        "ok": 1 * (table.choice == (table.stimulus > 0)),
    }
    saved |= {name: spare[name] for name in data.draw(st.sets(st.sampled_from(list(spare))))}
    order = data.draw(st.permutations(sorted(saved)))
    assert_reachable(pd.DataFrame(saved)[order], table)


def test_spare_columns_and_conditions_need_no_question():
    rng = np.random.default_rng(0)
    spare = {"age": 20 + (CLEAN.subject == "s1"), "confidence": rng.integers(1, 4, 240)}
    spare |= {"cond": rng.choice(["A", "B"], 240), "group": CLEAN.subject, "pace": CLEAN.run % 2}
    trials = read_trials(CLEAN.assign(**spare))
    assert_same(trials)
    assert set(spare) <= set(trials.extras)


def test_a_setting_that_changes_with_the_runs_of_each_file_needs_no_question():
    saved = CLEAN.assign(pace=1 * (CLEAN.run > 1))
    files = [csv(rows.drop(columns="subject"), name) for name, rows in saved.groupby("subject")]
    assert_same(read_trials(files))


def test_a_counter_of_any_name_starts_runs():
    assert_same(read_trials(LONG.drop(columns="run").rename(columns={"trial": "n24"})), LONG)


def test_a_run_column_is_believed_however_short_the_runs():
    labels = np.random.default_rng(0).permutation(60).astype(str).repeat(2)
    assert read_trials(ONE.assign(run=labels)).source.runs == 60


def test_deleted_trials_keep_their_lags():
    kept = (
        (np.random.default_rng(0).random(len(LONG)) < 0.75) | (LONG.trial < 2) | (LONG.trial > 90)
    )
    saved = LONG.assign(pupil=LONG.index, day="a")[kept]
    trials = read_trials(saved)
    assert_same(trials, LONG.assign(**LONG[["stimulus", "choice", "rt"]].where(kept, axis=0)))
    np.testing.assert_array_equal(trials.extras.pupil, LONG.index.where(kept))
    assert (trials.extras.day == "a").all()
    assert trials.source.unscored == {"not in the file": (~kept).sum()}
    assert f"Read {kept.sum()} rows" in str(trials.source)
    for signal in (saved.pupil.to_numpy(), trials.extras.pupil.to_numpy()):
        np.testing.assert_array_equal(read_signal(signal, trials).values.flat, trials.extras.pupil)
    assert len(read_trials(saved, trial="").table) == kept.sum()
    assert len(answered(saved.rename(columns={"trial": "k"}), "skips").table) == len(LONG)


def test_a_long_gap_takes_no_more_than_the_longest_memory():
    trials = read_trials(LONG.drop(range(20, 60)))
    assert trials.source.unscored == {"not in the file": 9}


def test_aborted_trials_keep_their_lags():
    table = ONE.drop(columns="run").rename(columns={"stimulus": "tilt"})
    table.loc[::10, ["tilt", "choice", "rt"]] = np.nan
    np.testing.assert_array_equal(read_trials(table).table.stimulus, table.tilt)


def test_trials_that_a_condition_leaves_out_stay_in_the_history():
    own = (np.random.default_rng(0).random(len(LONG)) < 0.6) | (LONG.trial > 90)
    trials = read_trials(LONG.assign(cond=np.where(own, "A", "B")), where="cond=A")
    assert_same(trials, LONG.assign(choice=LONG.choice[own]), CORE)
    assert list(trials.extras.cond == "A") == list(own)
    assert (trials.source.unscored, trials.source.left_out) == ({"outside cond=A": sum(~own)}, {})
    signal = read_signal(LONG.rt[own].to_numpy(), trials)
    np.testing.assert_array_equal(signal.values.flat, LONG.rt.where(own))
    assert cs.fit(trials, "SC").subjects["s1"].scored[~own].sum() == 0


@pytest.mark.parametrize(
    "columns",
    [
        {"where": "cond=A"},
        {"where": "cond=A", "choice": "", "correct": "rewarded", "stimulus": "stimulus"},
        {"rt_window": (0, 1)},
    ],
)
def test_an_excluded_trial_keeps_its_choice_and_reward_in_the_history(columns):
    table = LONG.assign(rewarded=1 * (LONG.choice == (LONG.stimulus > 0)))
    table["rt"] = table.rt.mask(table.trial > 90, table.rt / 2)
    own = table.rt <= 1
    trials = read_trials(table.assign(cond=np.where(own, "A", "B")), **columns)
    result = cs.fit(trials, "SC", plain=True)
    again = cs.fit(read_trials(csv(trials.table)), "SC", plain=True)
    signs = (2 * table[["choice", "rewarded"]] - 1).groupby(table.run).shift(fill_value=0)
    for one in (result, again, cs.Result.from_json(result.to_json())):
        subject = one.subjects["s1"]
        np.testing.assert_array_equal(subject.history.last_choice, signs.choice)
        np.testing.assert_array_equal(subject.history.last_outcome, signs.rewarded)
        np.testing.assert_array_equal(subject.scored, own & (table.trial > 1))


def test_another_task_s_keys_are_no_choices_in_the_history():
    other = (LONG.trial % 3 == 1) & (LONG.trial < 90)
    saved = LONG.assign(choice=LONG.choice + other, cond=np.where(other, "B", "A"))
    assert "unscored_choice" not in read_trials(saved, where="cond=A").table


@pytest.mark.parametrize("name", ["trial", "k"])
def test_a_file_with_every_second_trial_is_asked_about(name):
    table = clean(subjects=1, runs=2, length=199).assign(**{name: np.arange(398) % 199})
    kept = table[name] % 2 == 0
    trials = answered(table[kept], "skips")
    assert_same(trials, table.assign(**table[CORE[1:]].where(kept, axis=0)), CORE)


@pytest.mark.parametrize("key", ["choice", "rt", "correct"])
@pytest.mark.parametrize("within", [[], ["subject"], ["subject", "run"]])
@pytest.mark.parametrize("rising", [True, False])
def test_rows_sorted_by_a_response_are_asked_about(key, within, rising):
    table = clean(length=60).eval("correct = choice == (stimulus > 0)")
    saved = table.sort_values([*within, key], ascending=rising, kind="stable")
    with pytest.raises(OpenQuestions, match="order shown"):
        read_trials(saved if "run" in within else saved.drop(columns="run"))


def test_one_sorted_file_among_others_is_asked_about():
    tables = [clean(1, 1, 100, seed).drop(columns="subject") for seed in range(3)]
    tables[1] = tables[1].sort_values("choice")
    with pytest.raises(OpenQuestions, match="sorted by 'choice'"):
        read_trials([csv(table, f"p{i}.csv") for i, table in enumerate(tables)])


def test_subjects_who_differ_only_in_capitals_are_asked_about():
    saved = CLEAN.assign(subject=CLEAN.subject.mask(CLEAN.index < 40, "S1"))
    assert list(answered(saved, "only in capitals").rows) == ["S1", "s1", "s2"]
    assert_same(read_trials(saved, within=""))
    assert list(read_trials(csv(ONE, "S1.csv")).rows) == ["s1"]


@pytest.mark.parametrize("column", ["subject", "id"])
def test_a_file_for_each_group_with_the_same_subject_names_is_asked_about(column):
    table = clean(subjects=4)
    person = pd.factorize(table.subject)[0]
    saved = table.drop(columns="subject").assign(**{column: person % 2 + 101})
    files = [csv(saved[person < 2], "patients.csv"), csv(saved[person >= 2], "controls.csv")]
    assert_reachable(files, table)
    assert_reachable([csv(saved[person == i], f"{i // 2}/{i % 2}.csv") for i in range(4)], table)
    with pytest.raises(OpenQuestions, match="both hold '101'"):
        read_trials(files, subject=column)


def test_files_with_the_same_subjects_later_runs_need_no_question():
    files = [csv(CLEAN[CLEAN.run == 1], "before.csv"), csv(CLEAN[CLEAN.run > 1], "after.csv")]
    assert_same(
        read_trials(files), CLEAN.sort_values("run", key=lambda run: run > 1, kind="stable")
    )


@pytest.mark.parametrize("code, unit", [(9999, 1000), (9999, 1), (9.999, 1), (5000, 1000)])
def test_a_long_rt_that_is_a_code_is_no_rt(code, unit):
    saved = CLEAN.assign(rt=(CLEAN.rt * unit).round(3).fillna(code))
    assert_same(read_trials(saved.fillna({"choice": 0})))
    late = (CLEAN.index % 20 == 0) & CLEAN.choice.notna()
    assert_same(
        read_trials(saved.assign(rt=saved.rt.mask(late, code))), CLEAN.assign(rt=CLEAN.rt[~late])
    )


def test_a_deadline_is_no_rt():
    table = clean(subjects=4)
    assert_same(read_trials(table.fillna({"choice": 0, "rt": 1.5})), table)


@pytest.mark.parametrize("spare", [[], ["run"]])
@pytest.mark.parametrize("at", [70, 90, len(LONG)])
def test_a_block_pasted_again_without_rts_is_asked_about(at, spare):
    saved = LONG.iloc[np.r_[:at, 30:70, at : len(LONG)]][[*spare, "stimulus", "choice"]]
    assert_same(answered(saved, "Are they a copy"), LONG if spare else LONG.assign(run=1), CORE)
    assert len(read_trials(saved, copies="keep").table) == len(saved)


@pytest.mark.parametrize("seed", range(5))
def test_a_second_pass_and_a_staircase_are_no_copies(seed):
    rng = np.random.default_rng(seed)
    passes = np.tile(rng.normal(size=200), 2)
    choice = passes + rng.normal(0, 0.3, 400) > 0
    assert len(read_trials(pd.DataFrame({"stimulus": passes, "choice": choice})).table) == 400
    stairs = [(0, 0)]
    for noise in rng.normal(0, 3, 1000):
        level = stairs[-1][0] + 1 - 2 * stairs[-1][1]
        stairs.append((level, 1 * (level + noise > 0)))
    assert len(read_trials(pd.DataFrame(stairs, columns=CORE[1:])).table) == 1001


@pytest.mark.parametrize("columns", [CORE, ["trial", "stimulus", "choice", "rt"]])
def test_earlier_saves_and_rows_written_twice_count_once(columns):
    saves = pd.concat([LONG.head(130), LONG.head(250), LONG])[columns]
    assert_same(read_trials(saves), LONG, CORE)
    assert_same(read_trials(LONG.iloc[np.r_[:30, 29 : len(LONG)]]), LONG)


@pytest.mark.parametrize("name", ["group", "arm"])
def test_subject_numbers_that_each_group_uses_again_are_asked_about(name):
    table = clean(subjects=4)
    person = pd.factorize(table.subject)[0]
    saved = table.assign(subject=person % 2 + 1, **{name: np.where(person < 2, "a", "b")})
    trials = answered(saved, "Is it one person")
    assert_same(trials, table)
    assert list(trials.subjects) == ["a 1", "a 2", "b 1", "b 2"]
    assert name in trials.extras
    assert read_trials(saved, within="").source.subjects == 2
    files = [csv(part.drop(columns=name), f"{key}.csv") for key, part in saved.groupby(name)]
    assert_reachable(files, table)


@pytest.mark.parametrize("spare", [[], ["trial"], ["run", "trial"]])
@pytest.mark.parametrize("at", [60, 80, len(LONG)])
def test_a_block_pasted_again_counts_once(at, spare):
    saved = LONG.iloc[np.r_[:at, 30:60, at : len(LONG)]][[*spare, "stimulus", "choice", "rt"]]
    trials = read_trials(saved)
    assert_same(trials, LONG if spare else LONG.assign(run=1), [*CORE, "rt"])
    assert trials.source.left_out == {"copies of other rows": 30}


@pytest.mark.parametrize("times", [[0.5], [0.4, 0.5], np.arange(20, 40) / 60])
def test_a_fixed_sequence_with_coarse_rts_is_no_copy(times):
    stimulus = np.tile([-1, 1, 1, -1, 1, -1], 2000)
    rt = np.random.default_rng(0).choice(times, len(stimulus))
    table = pd.DataFrame({"stimulus": stimulus, "choice": 1 * (stimulus > 0), "rt": rt})
    assert len(read_trials(table).table) == len(table)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("count", [20, 82, 120])
def test_a_download_saved_again_under_another_name_is_one_subject(count, order):
    early = csv(ONE.head(count).assign(subject="observer-a1"), "ring-task-observer-a1.csv")
    late = csv(ONE.assign(subject="Jo-a1"), "ring-task-Jo-a1.csv")
    trials = read_trials([early, late][::order])
    assert_same(trials, ONE)
    assert trials.source.left_out == {"copies of other rows": count}


def test_rows_sorted_by_a_condition_within_runs_are_asked_about():
    saved = LONG.assign(cond=np.random.default_rng(0).choice(["A", "B"], len(LONG)))
    with pytest.raises(OpenQuestions, match="out of order"):
        read_trials(saved.sort_values(["run", "cond", "trial"]))


def test_a_subject_whose_answers_are_coded_otherwise_is_set_aside():
    table = clean(subjects=4)
    trials = read_trials(table.assign(choice=table.choice + (table.subject == "s2")))
    assert list(trials.source.set_aside) == ["s2"]


def test_units_and_codes_are_judged_for_each_subject():
    second = CLEAN.subject == "s2"
    assert_same(read_trials(CLEAN.assign(rt=CLEAN.rt.mask(second, CLEAN.rt * 1000))))
    table = CLEAN.assign(stimulus=CLEAN.stimulus.mask(second, CLEAN.stimulus * 40).drop([3, 9]))
    assert_same(answered(table.fillna({"stimulus": -77}), "-77, far outside"), table)


def test_a_code_that_a_condition_leaves_out_is_no_stimulus_in_the_history():
    table = LONG.assign(stimulus=LONG.stimulus.drop(7))
    trials = read_trials(table.fillna({"stimulus": -77}), where="stimulus!=-77")
    assert_same(trials, table, ["stimulus"])


def test_an_rt_may_mark_a_miss_or_carry_a_sign():
    assert_same(read_trials(CLEAN.fillna({"choice": 1, "rt": -999})))
    assert_same(read_trials(CLEAN.assign(rt=CLEAN.rt * (2 * CLEAN.choice - 1))))
    assert_same(read_trials(CLEAN.rename(columns={"rt": "RT_decConf"})))


def test_a_u_shaped_curve_is_asked_about():
    with pytest.raises(OpenQuestions, match="U-shaped"):
        read_trials(LONG.assign(choice=1 * (LONG.stimulus.abs() > 1)))


def test_a_curve_that_rises_in_one_task_only_is_asked_about():
    other = LONG.run > 2
    table = LONG.assign(choice=LONG.choice.mask(other, 1 * (LONG.stimulus.abs() > 1)), mode=other)
    assert_same(answered(table, "rises where 'mode' is false"), LONG[~other])


SIDE = np.where(LONG.stimulus > 0, "+", "-")
BARE = LONG[["run", "choice"]]
STANDARD = np.random.default_rng(0).choice([4, 6, 8], len(LONG))
SPELLED = {
    "signs as the side": BARE.assign(size=LONG.stimulus.abs(), shift=SIDE),
    "signs as the choice": LONG.assign(choice=LONG.choice.map({0: "-", 1: "+"})),
    "side from accuracy": BARE.assign(
        coh=LONG.stimulus.abs(), correct=1 * (LONG.choice == (LONG.stimulus > 0))
    ),
    "number in a name": BARE.assign(file=LONG.stimulus.map("set2/tilt_{}.png".format)),
    "number after a hyphen": BARE.assign(sound=(LONG.stimulus + 3).map("step-{}.wav".format)),
    "two intervals": BARE.assign(fa=STANDARD, fb=STANDARD + LONG.stimulus),
    "a constant of a likely name": BARE.assign(size=8, q=LONG.stimulus),
    "a name used twice": pd.concat([BARE.assign(choice=LONG.index % 2), LONG[CORE[1:]]], axis=1),
}


@pytest.mark.parametrize("way", SPELLED)
def test_any_spelling_of_the_task_can_be_read(way):
    assert_reachable(csv(SPELLED[way]), LONG)


def test_what_is_constant_in_each_subject_is_no_stimulus():
    side = CLEAN.assign(stimulus=1 * (CLEAN.stimulus > 0), level=1 + (CLEAN.subject == "s1"))
    assert set(read_trials(side).table.stimulus) == {-0.5, 0.5}


def test_where_nothing_makes_sense_the_columns_are_shown():
    with pytest.raises(InputError, match=r"X: 0, 1, 2, 3, …\n  size: 8 \(never varies\)") as error:
        read_trials(BARE.assign(X=LONG.index, size=8, valid=LONG.index % 7 > 0))
    assert not isinstance(error.value, OpenQuestions)


def test_matlab_letters_and_variables_left_unread():
    keys = "".join(LONG.choice.map({0: "l", 1: "r"}))
    trials = read_trials(mat({"tilt": LONG.stimulus.values, "answer": keys, "gaze": np.ones(999)}))
    assert_same(trials, LONG, CORE[1:])
    assert "not read: gaze." in trials.source.notes[0]


@pytest.mark.parametrize("pack", [np.asarray, lambda rows: dict(rows.items())])
def test_one_or_all_of_several_matrices_or_structs(pack):
    parts = {f"m{run}": rows for run, rows in LONG.groupby("run")}
    saved = mat({name: pack(rows[CORE[1:]]) for name, rows in parts.items()})
    assert_reachable(saved, LONG)
    assert_reachable(saved, parts["m2"].assign(run=1))


@pytest.mark.parametrize(
    "data, cause",
    [
        ("*** Header Start ***\nSubject: 1\n".encode("utf-16"), "E-DataAid"),
        (csv(ONE).data + csv(ONE.iloc[:, ::-1]).data, "Row 122 is a header .* another order"),
    ],
)
def test_the_message_says_what_to_do(data, cause):
    with pytest.raises(InputError, match=cause):
        read_trials(File("trials.txt", data))
