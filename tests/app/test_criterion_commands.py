"""``choicescope fit``, ``simulate`` and ``plan``."""

import json
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

import choicescope as cs
from choicescope.accumulator.settings import PARAMETERS
from choicescope.criterion.model import TERMS
from choicescope.criterion.teaching.look_alikes import habitual_runs
from choicescope.parameters import SEED
from choicescope_app.cli import main
from choicescope_app.findings import Finding, Table
from choicescope_app.findings.render import as_text


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds trials.csv."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        assert main(line.split()) == status
        return capsys.readouterr()

    run("simulate criterion --sigma-stm 0.7 --subjects 2 --seed 4 -o trials.csv")
    return run


def test_the_simulated_file_is_the_apis(command):
    wanted = cs.simulate_trials(values={"sigma_stm": 0.7}, subjects=2, seed=4).table
    written = pd.read_csv("trials.csv", dtype={"subject": str})
    pd.testing.assert_frame_equal(written, wanted, check_dtype=False)
    printed = command("simulate criterion --model sc --runs 1 --length 3 --feedback 1").out
    assert printed.splitlines()[0] == "subject,run,stimulus,choice,rt,rewarded"
    assert len(printed.splitlines()) == 4


def test_json_alone_goes_to_standard_output(command):
    out, err = command("fit trials.csv --models SC,BFW --intervals --compare --json")
    result = cs.fit(cs.read_trials("trials.csv"), ["SC", "BFW"], intervals=True)
    assert out == result.to_json(trials=False) + "\n"
    assert set(json.loads(out)["group"]["rt_on_uncertainty"]) == {"SC", "BFW"}
    assert "416 trials" in err and "Held out" in err


def test_the_printed_fit(command):
    out = command("fit trials.csv --full --group --terms bias --fix r=2").out
    result = cs.fit(cs.read_trials("trials.csv"), terms=["bias"], fixed={"r": 2})
    for text in (
        result.verdict,
        result.subjects["2"].verdict,
        "r 2 (fixed)",
        "relativists",
        "RT (s) on uncertainty",
    ):
        assert text in out
    assert f"{result.subjects['1'].fits['BFW'].aic:.1f}" in out


def titles(out):
    return [line for line in out.splitlines() if line and not line.startswith(" ")]


def test_a_group_gets_its_verdict_and_a_line_for_each_subject(command):
    out, result = command("fit trials.csv").out, cs.fit(cs.read_trials("trials.csv"))
    assert titles(out) == ["Verdict", "Every subject"] and "--full" in out
    lines = out.splitlines()
    assert lines[1].strip() == result.verdict
    for line, (name, subject) in zip(lines[5:-2], result.subjects.items(), strict=True):
        assert line.split()[0] == name
        assert {subject.best, subject.effects.stimulus.finding} <= set(line.split())
    full = command("fit trials.csv --full").out
    assert titles(full)[:3] == ["Verdict", "Every subject", "The group"]
    assert "Subject 2: History" in titles(full) and full.count(result.verdict) == 1


def test_the_drift_that_the_verdict_counts_is_on_its_subjects_line(command):
    tables = []
    for name, drift in ("steady", 0), ("drifter", 1):
        runs = habitual_runs(0, drift)
        stimulus, choice = (each.T[:6].ravel() for each in (runs.stimulus, runs.choice))
        trials = {"run": np.arange(600) // 100, "stimulus": stimulus, "choice": 1 * (choice > 0)}
        tables.append(pd.DataFrame({"subject": name} | trials))
    pd.concat(tables).to_csv("two.csv", index=False)
    lines = command("fit two.csv --models SC").out.splitlines()
    assert "drift in 1" in lines[1]
    ends = {words[0]: words[-1] for words in map(str.split, lines[5:7])}
    assert ends == {"steady": "none", "drifter": "drift"}


def test_one_subject_gets_the_verdict_and_then_the_fits(command):
    command("simulate criterion -o one.csv")
    out, verdict = command("fit one.csv").out, cs.fit(cs.read_trials("one.csv")).verdict
    assert titles(out)[:3] == ["Verdict", "Subject 1: Fits", "Subject 1: History"]
    assert out.splitlines()[1].strip() == verdict and out.count(verdict) == 1


def test_what_an_option_asks_for_is_printed_without_the_rest(command):
    printed = titles(command("fit trials.csv --modulator rt --group").out)
    assert printed[:3] == ["Verdict", "Modulation by rt", "Every subject"]
    assert "Mean part-correlation" in printed and "Subject 1: Fits" not in printed


def test_written_results(command):
    command("fit trials.csv --table fits.csv --trial-table each.csv --save result.json")
    loaded = cs.Result.from_json(Path("result.json").read_text(encoding="utf-8"))
    assert pd.read_csv("fits.csv")["aic"].tolist() == pytest.approx(loaded.table()["aic"].tolist())
    assert len(pd.read_csv("each.csv")) == 4 * 416


def test_a_skipped_subject_is_named_without_control_characters(command):
    table = pd.read_csv("trials.csv")
    table.loc[table["subject"] == 2, "choice"] = 1
    table.assign(subject=table["subject"].map({1: "ok", 2: "x\x1b[2J"})).to_csv(
        "t.csv", index=False
    )
    out, err = command("fit t.csv")
    assert "Subject ok:" in out and "[2J was not fitted" in err and "\x1b" not in err
    table = Table.of(pd.DataFrame({"name": ["x\x1b"]}))
    assert as_text(Finding("", tables=[table])).split() == ["name", r"x\x1b"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit trials.csv --models BFX", "no model 'BFX'"),
        ("fit trials.csv --fix r=-1", "from 0 to ∞"),
        ("fit trials.csv --table trials.csv", "is an input"),
        ("fit trials.csv --table a --save a", "same name"),
        ("fit trials.csv --seed -1", "seed"),
        ("fit absent.csv", "absent.csv"),
        ("simulate criterion --model NBFW --sigma-ltc 2", "no NBFW parameter"),
        ("simulate criterion --seed -1", "seed"),
        ("plan --runs 1 --length 4", "10 trials"),
        ("plan trials.csv --like 3", "no subject '3'"),
    ],
)
def test_errors_name_their_cause_and_lose_nothing(command, line, message):
    before = Path("trials.csv").read_bytes()
    assert message in command(line, status=1).err
    assert Path("trials.csv").read_bytes() == before


def test_no_output_is_written_if_another_cannot_be(command):
    assert "folder" in command("fit trials.csv --table fits.csv --save no/r.json", 1).err
    assert not Path("fits.csv").exists()


@pytest.mark.parametrize("error, status", [(KeyboardInterrupt, 130), (MemoryError, 1)])
def test_an_abrupt_end_is_one_line(command, monkeypatch, error, status):
    monkeypatch.setattr("choicescope_app.cli.options.read", Mock(side_effect=error))
    assert command("fit trials.csv", status).err.count("\n") == 1


def test_a_closed_pipe_ends_quietly():
    line = [sys.executable, "-m", "choicescope_app", "simulate", "criterion"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_plan(command):
    options = "--models SC,NBFW --observers 4 --multiples 1,2 --r 3"
    document = json.loads(command(f"plan trials.csv --like 2 {options} --json --table t.csv").out)
    subject = cs.read_trials("trials.csv").subjects["2"]
    plan = cs.recover(
        subject.stimulus, subject.run, {"r": 3}, models="SC,NBFW", observers=4, multiples=[1, 2]
    )
    assert document["confusion"]["416"] == plan.confusion(416).to_dict("index")
    assert pd.read_csv("t.csv")["fitted"].tolist() == pytest.approx(
        plan.estimates["fitted"].tolist()
    )
    assert [row["trials"] for row in document["trials_needed"]] == [*plan.trials_needed()["trials"]]
    out = command(f"plan --runs 2 {options}").out
    assert titles(out)[0] == "Verdict" and "80% recovery" in out.splitlines()[1]
    assert "104 trials: the share" in out
    hopeless = command("plan --models SC,BLW --sigma-ltc 0 --observers 9 --most-trials 1100").out
    assert "No number of trials (up to 1,040 per person) gives 80% recovery of BLW." in hopeless


@pytest.mark.filterwarnings("error")
def test_a_plan_takes_an_absurd_spread_for_infinite(command):
    line = "plan --models BLW --observers 9 --multiples 1 --json --sigma-ltc "
    assert json.loads(command(line + "1.7e308").out)["confusion"]["208"] == {"BLW": {"BLW": 1}}


def test_the_accumulator_is_reached_through_the_same_commands(command):
    assert "p_cued" in json.loads(command("simulate accumulator --cue 0.8 --trials 50 --json").out)
    command("simulate accumulator --trials 100 -o cued.csv")
    assert "Leave out --intervals" in command("fit cued.csv --intervals", status=1).err


def test_no_two_parameters_share_an_option_or_a_setting():
    declared = {p for model in cs.MODELS.values() for p in model.parameters}
    names = [p.name for p in (*declared, *TERMS.values(), *PARAMETERS, SEED)]
    assert sorted(names) == sorted(set(names))


def test_a_fit_loads_no_slow_library(command):
    code = "import sys; from choicescope_app.cli import main"
    code += "; main(['fit', 'trials.csv', '--compare', '--group'])"
    code += (
        "; print({'scipy.stats', 'scipy.optimize', 'panel', 'bokeh', 'jinja2'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8")
    assert done.stdout.endswith("set()\n")


@pytest.mark.parametrize("plain", [False, True])
def test_a_biased_subject_is_printed_and_written_fair_unless_plain(command, plain):
    command("simulate criterion --bias 0.9 --runs 16 -o biased.csv")
    option = "--plain" if plain else ""
    out, err = command(f"fit biased.csv --table fits.csv {option}")
    wanted = cs.fit(cs.read_trials("biased.csv"), terms=() if plain else "bias", plain=True)
    assert pd.read_csv("fits.csv")["aic"].tolist() == pytest.approx(wanted.table()["aic"].tolist())
    assert all(f"{aic:.1f}" in out for aic in wanted.table()["aic"])
    assert ("These are plain fits" in err) == plain
    command(f"report biased.csv -o report.html {option}")
    written = Path("report.html").read_text("utf-8")
    assert all(f"<td>{aic:.1f}</td>" in written for aic in wanted.table()["aic"])
    assert ("These are plain fits" in written) == plain


@pytest.mark.parametrize("line", ["fit", "signal", "report -o r.html", "events -o e.tsv"])
def test_a_wrong_option_is_refused_before_a_file_is_read(command, line):
    assert "no model 'BFX'" in command(f"{line} absent.csv --models BFX", status=1).err
