"""Writing a site costs its folder nothing that a user put there."""

import json
from hashlib import sha256

import pytest

from choicescope.errors import InputError
from choicescope_app.cli import main
from choicescope_app.site.folder import RECORD, Folder

FIRST = {"index.html": b"1", "app-1/a.js": b"a", "app-1/css/b.css": b"b", "kept/c.js": b"c"}
SECOND = {"index.html": b"2", "app-2/a.js": b"aa", "kept/c.js": b"c"}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != RECORD)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_a_new_build_clears_away_the_last_one(tmp_path):
    for files in FIRST, SECOND:
        Folder(tmp_path / "new" / "site").write(files)
        assert contents(tmp_path / "new" / "site") == files
    assert not (tmp_path / "new" / "site" / "app-1").exists()


def test_what_a_user_added_or_changed_stays(tmp_path):
    Folder(tmp_path).write(FIRST)
    theirs = {"CNAME": b"lab", "app-1/notes.txt": b"mine", "app-1/css/b.css": b"restyled"}
    for name, content in theirs.items():
        (tmp_path / name).write_bytes(content)
    Folder(tmp_path).write(SECOND)
    assert contents(tmp_path) == SECOND | theirs


@pytest.mark.parametrize("built", [False, True])
@pytest.mark.parametrize("name", ["index.html", "app-2/a.js", RECORD])
def test_a_users_file_in_the_way_stops_the_build_before_it_writes(tmp_path, name, built):
    if built:
        Folder(tmp_path).write(FIRST)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="not written by choicescope"):
        Folder(tmp_path).write(SECOND)
    assert contents(tmp_path) == before and (tmp_path / name).read_text() == "mine"


def test_a_record_cannot_reach_outside_its_folder(tmp_path):
    (tmp_path / "thesis.tex").write_bytes(b"x")
    (site := tmp_path / "site").mkdir()
    (site / RECORD).write_text(
        json.dumps({"written": [["../thesis.tex", sha256(b"x").hexdigest()]]})
    )
    Folder(site).write(FIRST)
    assert (tmp_path / "thesis.tex").exists()


def test_the_command_refuses_before_it_fetches_anything(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("choicescope_app.site.build.runtime", pytest.fail)
    (tmp_path / "index.html").write_text("mine")
    (tmp_path / "half.md").write_text("title: Half done")
    for words, message in [
        ([tmp_path], "index.html was not written by choicescope"),
        ([tmp_path / "index.html"], "is a file"),
        ([tmp_path / "site", "--lessons", tmp_path], "Lesson half.md: Begin it with"),
    ]:
        assert main(["site", *map(str, words)]) == 1
        assert message in capsys.readouterr().err
    assert not (tmp_path / "site").exists()
