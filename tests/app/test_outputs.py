"""No command destroys a file, and a damaged result is refused in words."""

import json
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

import choicescope as cs
import scans
from choicescope_app.cli import main

DATA = "subject,run,stimulus,choice,rt\nP01,1,-1,0,0.61\n"
FIT = "trials.csv --models BFW"
# Each command line, and the files that it writes.
WRITERS = {
    f"fit {FIT} --table out": ["out"],
    f"fit {FIT} --trial-table out": ["out"],
    f"fit {FIT} --save out": ["out"],
    f"report {FIT} -o out": ["out"],
    f"signal {FIT} --simulated -o out": ["out"],
    "plan --observers 2 --multiples 1 --most-trials 0 --table out": ["out"],
    "simulate criterion -o out": ["out"],
    "simulate criterion --feedback 0.2 -o out": ["out"],
    "simulate accumulator --trials 50 -o out": ["out"],
    f"events {FIT} -o {{run}}.tsv": ["1.tsv", "2.json"],
    f"brain {FIT} --bold BOLD -o .": ["regions.csv", "time-courses.csv", "maps.json"],
}
each_writer = pytest.mark.parametrize("line", WRITERS)
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    _, bold = scans.experiment(tmp_path, subjects=1)

    def run(line, status=0):
        assert main([bold if word == "BOLD" else word for word in line.split()]) == status
        return capsys.readouterr().err

    return run


@each_writer
def test_an_output_replaces_its_own_kind_and_anything_else_only_by_force(run, line):
    run(line)
    run(line)
    for path in map(Path, WRITERS[line]):
        written = path.read_bytes()
        path.write_text(DATA)
        assert "--force" in run(line, 1) and path.read_text() == DATA
        run(line + " --force")
        assert path.read_bytes()[:40] == written[:40]


def test_a_forgotten_name_costs_no_subject(run):
    for name in "P01.csv", "P02.csv":
        run(f"simulate criterion -o {name}")
    before = Path("P01.csv").read_bytes()
    assert "P01.csv exists" in run("fit --table P01.csv P02.csv", 1)
    assert "is an input" in run("fit P01.csv --table P01.csv --force", 1)
    assert Path("P01.csv").read_bytes() == before


def test_simulated_trials_never_replace_real_ones_with_the_same_columns(run):
    real = "subject,run,stimulus,choice,rt\n1,1,0.5,1,0.612\n"
    Path("trials.csv").write_text(real)
    assert "--force" in run("simulate criterion -o trials.csv", 1)
    assert Path("trials.csv").read_text() == real


def test_brain_writes_nothing_beside_a_strangers_map(run):
    Path("t.nii.gz").write_text("another analysis")
    assert "t.nii.gz exists" in run(f"brain {FIT} --bold BOLD -o .", 1)
    assert not Path("maps.json").exists()


@each_writer
def test_an_unwritable_folder_is_found_before_the_work(run, line, monkeypatch):
    # Permissions would not stop a test that runs as root.
    denied = Mock(side_effect=PermissionError(13, "Permission denied"))
    monkeypatch.setattr("tempfile.TemporaryDirectory", denied)
    said = run(line, 1)
    assert said.startswith("choicescope: Cannot write in the folder") and said.count("\n") == 1


@posix
def test_a_replaced_file_keeps_its_permissions(run):
    run(f"fit {FIT} --table out")
    Path("out").chmod(0o640)
    run(f"fit {FIT} --table out")
    assert Path("out").stat().st_mode & 0o777 == 0o640


@posix
def test_the_log_is_not_replaced_through_standard_output(run):
    Path("log.txt").write_text("earlier\n")
    line = f"{sys.executable} -m choicescope_app fit {FIT} --force --table /dev/stdout >> log.txt"
    done = subprocess.run(line, shell=True, stderr=subprocess.PIPE, text=True, env=os.environ)
    assert done.returncode == 1 and "what is printed goes there" in done.stderr
    assert Path("log.txt").read_text() == "earlier\n"


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: saved["subjects"][1]["fits"].pop("SC"),
        lambda saved: saved["subjects"][0]["fits"]["BFW"]["values"].clear(),
        lambda saved: saved["subjects"][0]["data"]["choice"].pop(),
        lambda saved: saved["subjects"][0].update(scored=0),
        lambda saved: saved.update(seed=float("inf")),
        lambda saved: saved.update(subjects=3),
    ],
)
def test_an_inconsistent_result_gets_a_sentence(damage):
    saved = json.loads(cs.fit(cs.simulate_trials(subjects=2, runs=2), "SC,BFW").to_json())
    damage(saved)
    with pytest.raises(cs.InputError, match=r"^[^()]+\.$"):
        cs.Result.from_json(json.dumps(saved))
