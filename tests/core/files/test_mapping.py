"""The guess is right, or it asks."""

import argparse
import shlex

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import choicescope as cs
from choicescope.errors import InputError
from choicescope.files.mapping import OpenQuestions
from choicescope.files.table import read_table
from choicescope.files.trials import read_trials
from choicescope_app.cli import options
from core.files.tables import CLEAN, ONE, answered, assert_same, clean, csv

TRIAL = CLEAN.groupby(["subject", "run"]).cumcount() + 1
KEYS = [(0, 1), (1, 2), (-1, 1), ("left", "right"), ("f", "j"), ("m", "c"), (False, True)]


@st.composite
def disguises(draw):
    """A clean table, and the same trials as some software might have named and coded them."""
    table = clean(seed=draw(st.integers(0, 10**6)), length=60)

    def pick(*options):
        return draw(st.sampled_from(options))

    small, large = pick(*KEYS)
    miss = pick("", "[masked]", "n/a", "None", -10, *[0] * (0 not in (small, large)))
    saved = {
        pick("subject", "participant", "subjNr", "Observer_ID"): table.subject,
        pick("choice", "resp", "key_resp.keys", "Answer"): table.choice.map({0: small, 1: large})
        .astype(object)
        .fillna(miss),
        pick("rt", "RT_ms", "reactionTime"): (table.rt * pick(1, 1000)).round(3).fillna(-1),
        "confidence": np.resize([1, 2, 3], len(table)),
    }
    trial = table.groupby(["subject", "run"]).cumcount()
    saved |= pick({"block": table.run}, {"trialNum": trial}, {"session": table.run, "trial": trial})
    side = np.where(table.stimulus > 0, *pick(("right", "left"), (1, 0), (1, -1), (2, 1)))
    saved |= pick(
        {"stimulus": table.stimulus},
        {"toneFrequency": table.stimulus + 440},
        {"contrast": table.stimulus.abs(), "side": side},
    )
    return table, pd.DataFrame({name: saved[name] for name in draw(st.permutations(list(saved)))})


@given(disguises(), st.sampled_from([{}, {"sep": ";"}, {"sep": "\t"}]))
def test_any_coding_gives_the_clean_trials(pair, options):
    table, saved = pair
    try:
        trials = read_trials(csv(saved, **options))
    except OpenQuestions:
        trials = answered(csv(saved, **options), "Which is the stimulus")
    assert_same(trials, table)


@given(st.text(st.characters(categories=["L", "P", "S", "Zs"]), min_size=1, max_size=12))
def test_the_printed_lines_repeat_the_import(tmp_path_factory, text):
    name = f"-'$(x) {text}=1"
    path = tmp_path_factory.mktemp("lines") / "it's; a $file.csv"
    ONE.assign(stimulus=ONE.stimulus - 10).rename(columns={"stimulus": name}).to_csv(path)
    name = next(column for column in read_table(path).names if column.startswith("-"))
    first = read_trials(path, stimulus=name, centre=-1e1, rt="", where=["run!=9"])
    options.add_columns(parser := argparse.ArgumentParser())
    again = options.read(parser.parse_args(shlex.split(first.source.command)[2:]))
    exec(first.source.python, scope := {"cs": cs})
    for trials in (first, again, scope["trials"]):
        assert_same(trials, ONE.assign(rt=np.nan))


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_the_unit_of_the_stimulus_does_not_matter(unit):
    table = CLEAN.rename(columns={"stimulus": "size"}).eval(f"size = (size + 5) * {unit}")
    np.testing.assert_allclose(read_trials(table).table.stimulus / unit, CLEAN.stimulus)


def test_a_falling_curve_is_asked_about():
    flipped = CLEAN.assign(choice=1 - CLEAN.choice)
    assert_same(answered(flipped, "curve falls"))
    stated = read_trials(flipped, choice="choice=1")
    assert_same(stated, flipped)
    assert "curve falls" in stated.source.cautions[0]


def test_equally_likely_columns_are_asked_about():
    table = CLEAN.rename(columns={"stimulus": "size"})
    with pytest.raises(OpenQuestions, match="stimulus='contrast'"):
        read_trials(table.assign(contrast=CLEAN.stimulus + np.resize([-0.2, 0.2], len(table))))
    assert_same(read_trials(table.assign(contrast=CLEAN.stimulus)))


@pytest.mark.parametrize(
    "pair", [("probe_freq", "standard_freq"), ("contrastRight", "contrastLeft")]
)
def test_two_stimuli_give_their_difference(pair):
    level = np.random.default_rng(1).choice([4, 5, 6, 7], len(CLEAN))
    both = dict(zip(pair, (level + CLEAN.stimulus, level), strict=True))
    assert_same(read_trials(CLEAN.drop(columns="stimulus").assign(**both)))


def test_a_stimulus_on_the_left_or_on_the_right():
    sides = {"contrastLeft": -CLEAN.stimulus, "contrastRight": CLEAN.stimulus}
    table = CLEAN.drop(columns="stimulus").assign(**{k: v[v > 0] for k, v in sides.items()})
    assert_same(read_trials(table))


def test_a_strength_of_any_name_is_not_overlooked():
    table = CLEAN.drop(columns="stimulus").assign(
        dots=CLEAN.stimulus.abs(), side=CLEAN.stimulus > 0
    )
    with pytest.raises(OpenQuestions, match="dots, positive where side"):
        read_trials(table)


def test_the_right_answer_is_not_taken_for_the_choice():
    table = CLEAN.rename(columns={"choice": "response"}).assign(answer=CLEAN.stimulus > 0)
    with pytest.raises(OpenQuestions, match="which the choice"):
        read_trials(table)


def test_a_copy_of_the_choice_is_not_taken_for_the_stimulus():
    table = CLEAN.rename(columns={"stimulus": "size"}).assign(direction=CLEAN.choice)
    assert_same(read_trials(table))


def test_a_rating_is_not_taken_for_a_choice_with_misses():
    rating = 1 + 2 * CLEAN.choice + np.resize([0, 1], len(CLEAN))
    with pytest.raises(OpenQuestions, match="more than two common values"):
        read_trials(CLEAN.assign(choice=rating))


def test_a_stimulus_on_one_side_is_never_left_uncentred():
    table = CLEAN.assign(stimulus=np.exp(CLEAN.stimulus))
    with pytest.raises(OpenQuestions, match="one side of 0"):
        read_trials(table)
    with pytest.raises(InputError, match="one side of 0"):
        read_trials(table, centre=0)
    np.testing.assert_allclose(read_trials(table, centre=1).table.stimulus, table.stimulus - 1)


def test_subjects_coded_unlike_the_rest_are_named_and_not_fitted():
    table = clean(subjects=5)
    table.loc[table.subject == "s2", "choice"] = 1 - table.choice
    table.loc[table.subject == "s3", "stimulus"] += 2
    trials = read_trials(table, centre=0)
    assert "falls for s2." in trials.source.cautions[0]
    assert "stimuli of s3 lie on one side" in trials.source.cautions[1]
    assert cs.fit(trials).skipped == dict(zip(["s2", "s3"], trials.source.cautions, strict=True))


def test_accuracy_is_no_choice_but_gives_it_with_the_side():
    correct = (CLEAN.choice == (CLEAN.stimulus > 0)).astype(int)
    trials = answered(CLEAN.drop(columns="choice").assign(accuracy=correct), "no choice")
    assert_same(trials)
    np.testing.assert_array_equal(trials.table.rewarded, correct.where(CLEAN.choice.notna()))
    with pytest.raises(OpenQuestions, match="response is accuracy"):
        read_trials(CLEAN.drop(columns="choice").assign(response=correct))


def test_a_column_of_correct_answers_is_not_feedback():
    assert "rewarded" not in read_trials(CLEAN.assign(correct=1 * (CLEAN.stimulus > 0))).table


@pytest.mark.parametrize(
    "keys", [["trial"], ["subject", "stimulus"], ["subject", "run", "stimulus"]]
)
def test_sorted_rows_are_not_taken_for_the_order_shown(keys):
    table = CLEAN.assign(trial=TRIAL).sort_values(keys, kind="stable")
    for saved in (table, table.drop(columns="trial")):
        with pytest.raises(OpenQuestions, match="order shown"):
            read_trials(saved)


def test_interleaved_subjects_keep_their_own_runs():
    mixed = CLEAN.iloc[np.arange(240).reshape(2, 120).T.ravel()]
    assert_same(read_trials(mixed), mixed)


def test_misses_and_unknown_stimuli_keep_their_place():
    table = ONE.copy()
    table.loc[[5, 6], "stimulus"] = table.loc[[6], ["choice", "rt"]] = np.nan
    assert_same(read_trials(csv(table)), table)


def test_no_trial_is_dropped_for_its_rt_unless_asked():
    table = ONE.assign(rt=ONE.rt.mask(ONE.index == 3, 60.0))
    assert_same(read_trials(table), table)
    trials = read_trials(table, rt_window=(0.1, 5))
    assert trials.source.unscored["outside the RT window"] == 1
    assert_same(trials, table.assign(choice=table.choice.drop(3), rt=table.rt.drop(3)))


def test_jspsych_with_practice_instructions_and_fixation():
    rows = [{"task": "instructions", "stimulus": '<p>Hi,\n"you"</p>', "response": "j", "rt": 9e3}]
    for task, table in {"practice": clean(1, 1, 10, seed=5), "main": ONE}.items():
        for trial in table.itertuples():
            rows.append({"task": "fixation", "stimulus": "+"})
            rows.append(
                {"task": task, "stimulus": "<canvas>", "coherence": trial.stimulus}
                | {"block": trial.run, "response": {0: "f", 1: "j"}.get(trial.choice)}
                | {"rt": trial.rt * 1000, "pupil": trial.Index}
            )
    saved = pd.DataFrame(rows).assign(trial_type="html-keyboard-response")
    trials = read_trials(csv(saved.rename_axis("trial_index"), index=True, na_rep="null"))
    assert_same(trials, ONE)
    assert trials.source.left_out == {"outside task=main": 141}
    assert list(trials.extras.pupil) == list(ONE.index)


def test_jspsych_with_pictures_and_no_label_for_its_screens():
    rows = [{"stimulus": "Welcome", "response": " "}]
    for trial in ONE.itertuples():
        picture = "img/orange.png" if trial.stimulus > 0 else "img/blue.png"
        rows += [
            {"stimulus": "+"},
            {"stimulus": picture, "response": {0: "f", 1: "j"}.get(trial.choice)},
        ]
    trials = read_trials(csv(pd.DataFrame(rows)))
    assert_same(trials, ONE.assign(stimulus=np.sign(ONE.stimulus)), ["stimulus", "choice"])


@pytest.mark.parametrize("mark", [{"block": "practice"}, {"is_practice": True}])
def test_practice_rows_are_left_out(mark):
    main = ONE.rename(columns={"run": "block"}).assign(is_practice=False)
    assert_same(read_trials(csv(pd.concat([main.tail(8).assign(**mark), main]))), ONE)


def test_feedback_as_a_condition_is_no_screen():
    assert_same(read_trials(CLEAN.assign(condition=np.resize(["feedback", "none given"], 240))))


@pytest.mark.parametrize("loop", ["{}.thisN", "{}_this_n", "{}.THISN"])
@pytest.mark.parametrize("main", ["trials", None])
def test_psychopy_practice_loop_however_spelled(loop, main):
    practice = ONE.tail(8).assign(**{loop.format("practice"): range(8)})
    trials = ONE.assign(**{loop.format(main): range(len(ONE))}) if main else ONE
    assert_same(read_trials(csv(pd.concat([practice, trials]))), ONE)


def test_two_psychopy_loops_are_asked_about():
    loops = {
        "trials.thisN": TRIAL.where(CLEAN.run == 1),
        "trials_2.thisN": TRIAL.where(CLEAN.run > 1),
    }
    assert_same(
        answered(CLEAN.drop(columns="run").assign(**loops), "Which loop"), columns=["choice"]
    )


def parts(names, drop, by=("subject", "run")):
    groups = (rows.drop(columns=drop) for _, rows in CLEAN.groupby(list(by)))
    return [csv(rows, name) for rows, name in zip(groups, names, strict=True)]


@pytest.mark.parametrize(
    "pattern", ["s{}_run{}.csv", "sub-0{}_task-rings_run-{}_events.tsv", "p{}-Session {}.txt"]
)
def test_file_names_give_subjects_and_runs(pattern):
    names = [pattern.format(subject, run) for subject in (1, 2) for run in (1, 2, 3)]
    assert_same(read_trials(parts(names, ["subject", "run"])))


def test_files_of_one_subject_are_its_runs():
    assert_same(read_trials(parts(["a", "b", "c", "d", "e", "f"], ["run"])))


def test_files_of_one_name_are_not_one_subject():
    assert_same(read_trials(parts(["trials.csv"] * 2, ["subject"], by=["subject"])))


def test_a_class_who_all_call_themselves_1_is_asked_about():
    files = [
        csv(t.assign(subject=1), f"{n}x.csv")
        for n, t in zip("ab", (ONE, clean(1, seed=1)), strict=True)
    ]
    with pytest.raises(OpenQuestions, match="subject='file'"):
        read_trials(files)
    assert list(read_trials(files, subject="file").rows) == ["ax", "bx"]


def test_each_file_has_its_own_unit_of_time():
    first, second = (rows for _, rows in CLEAN.groupby("subject"))
    assert_same(read_trials([csv(first), csv(second.assign(rt=second.rt * 1000), "b.csv")]))


@pytest.mark.parametrize(
    "other, cause",
    [
        (ONE.assign(choice=ONE.choice + 1), "other values|more than two"),
        (ONE.rename(columns={"choice": "key"}), "nothing in 'choice'"),
        (ONE, "a copy of"),
    ],
)
def test_a_file_unlike_the_rest_is_refused(other, cause):
    with pytest.raises(InputError, match=cause):
        read_trials([csv(ONE), csv(clean(seed=3), "b.csv"), csv(other, "c.csv")], within="")


def test_a_session_saved_halfway_and_again_at_its_end_counts_once():
    trials = read_trials([csv(ONE.head(52), "a.csv"), csv(ONE, "b.csv")])
    assert_same(trials, ONE)
    assert trials.source.left_out == {"copies of other rows": 52}


def test_a_run_with_the_same_trials_in_another_order_is_no_copy():
    run = cs.simulate_trials(runs=1).table[["stimulus", "choice"]]
    reordered = run.iloc[[0, *range(len(run) - 1, 0, -1)]]
    trials = cs.read_trials(pd.concat([run.assign(run=1), reordered.assign(run=2)]))
    assert len(trials.table) == 2 * len(run) and not trials.source.left_out


def cued():
    rng = np.random.default_rng(0)
    cue = rng.choice([0.5, 0.65, 0.8], 200)
    table = pd.DataFrame({"subject": "1", "run": 1, "cue": cue})
    table["congruent"] = 1.0 * ((rng.random(200) < cue) | (cue == 0.5))
    table["coherence"], table["correct"] = 0.7, 1.0 * (rng.random(200) < 0.7)
    table["rt"], table["signal1_onset"] = rng.uniform(0.5, 3, 200), 0.6
    table.loc[:4, ["correct", "rt", "signal1_onset"]] = np.nan
    return table


CUED = cued()
TARGET = np.resize([1, 2], 200)
CUED_WAYS = {
    "own": CUED,
    "misses as errors": CUED.fillna({"correct": 0}).rename(columns={"correct": "accuracy"}),
    "percent and ms": CUED.eval("cue = cue * 100").eval("coherence = 70").eval("rt = rt * 1000"),
    "words": CUED.assign(
        congruent=CUED.congruent.map({1: "valid", 0: "invalid"}).mask(CUED.cue == 0.5)
    ),
    "signed cue": CUED.assign(cue=CUED.cue.where(CUED.congruent == 1, 1 - CUED.cue)).drop(
        columns="congruent"
    ),
    "choice and target": CUED.drop(columns="correct").assign(
        target=TARGET, choice=np.where(CUED.correct == 1, TARGET, 3 - TARGET)
    ),
    "chose the cued image": CUED.drop(columns="correct").assign(
        choice=np.where(CUED.correct == CUED.congruent, "cued", "other")
    ),
}


@pytest.mark.parametrize("way", CUED_WAYS)
def test_cued_tasks(way):
    trials = read_trials(csv(CUED_WAYS[way]))
    assert list(trials.table) == list(CUED)
    assert_same(trials, CUED, CUED.columns[1:])
    assert trials.source.unscored == {"missed": 5}


def test_a_cued_choice_of_unknown_meaning_is_asked_about():
    table = CUED.drop(columns="correct").assign(choice=1 * (CUED.correct == CUED.congruent))
    with pytest.raises(OpenQuestions, match="1 is the cued image"):
        read_trials(table)
    assert_same(read_trials(table, choice=("choice", 1)), CUED, ["correct"])
