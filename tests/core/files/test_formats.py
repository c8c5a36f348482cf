"""One table, saved in many ways, gives the same trials."""

import gzip
import json

import hdf5storage
import numpy as np
import pandas as pd
import pytest

from choicescope.files.table import File
from choicescope.files.trials import read_trials
from core.files.tables import CLEAN, ONE, answered, assert_same, csv, mat, xlsx

TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
HEADER, *LINES = TEXT.splitlines(keepends=True)
SAVED = {
    "old Mac line ends": TEXT.replace("\n", "\r"),
    "Windows line ends": TEXT.replace("\n", "\r\n"),
    "semicolons and decimal commas": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": CLEAN.to_csv(index=False, decimal=","),
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "single spaces": CLEAN.to_csv(index=False, sep=" "),
    "aligned": CLEAN.to_string(index=False),
    "spaces after commas": TEXT.replace(",", ", "),
    "all quoted": CLEAN.to_csv(index=False, quoting=1),
    "pandas index": CLEAN.to_csv(),
    "R row names": CLEAN.to_csv(sep="\t", index_label=False, na_rep="NA"),
    "separator hint": "sep=;\n" + TEXT.replace(",", ";"),
    "titles": "Ring sizes, spring,,,\nSubject:,12,,,\n,,,,\n" + TEXT,
    "comments": "# made today; by us\n# " + TEXT + "# the end\n",
    "units row": HEADER + ",,deg,key,s\n" + "".join(LINES),
    "blank rows": HEADER + "\n,,,,\n".join(LINES),
    "header again": HEADER + "".join(LINES[:120]) + HEADER + "".join(LINES[120:]),
    "means below": TEXT + "\nMean,,0.1,0.52,0.8\n",
    "trailing commas": HEADER + "".join(LINES).replace("\n", ",\n"),
    "short rows": TEXT.replace(",,\n", "\n"),
    "true minus": TEXT.replace("-", "−"),
    "units in cells": CLEAN.assign(
        rt=(CLEAN.rt * 1000).map("{:.0f} ms".format, na_action="ignore")
    ).to_csv(index=False),
    "keys typed by hand": CLEAN.assign(
        choice=CLEAN.choice.map({0: "left", 1: "right"}).mask(CLEAN.index == 0, "Ｒight.")
    ).to_csv(index=False),
    "headings": "Subject ID,Block #,Stimulus (deg),Choice,RT (s)\n" + "".join(LINES),
    "merged cells": CLEAN.assign(
        subject=CLEAN.subject.mask(CLEAN.subject.duplicated()),
        run=CLEAN.run.mask(CLEAN.run.diff() == 0),
    ).to_csv(index=False),
    "styles in a cell": CLEAN.assign(html='<p style="a; b">1, 2</p>').to_csv(index=False),
    "bars in a cell": CLEAN.assign(tags="a|b;c d").to_csv(index=False),
    "JSON": CLEAN.to_json(orient="records"),
    "JSON columns": json.dumps(CLEAN.to_dict("list")),
}


@pytest.mark.parametrize("way", SAVED)
def test_text(way):
    assert_same(read_trials(File("trials.xls", SAVED[way].encode())))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_names_survive_the_encoding(encoding):
    table = CLEAN.replace({"s1": "Feë Dîfî", "s2": "Müller"})
    assert list(read_trials(csv(table, encoding=encoding)).rows) == ["Feë Dîfî", "Müller"]


@pytest.mark.parametrize("pair", [["007", "7"], ["NA", "AB"], ["1.1", "1.10"]])
def test_subjects_stay_as_spelled(pair):
    table = CLEAN.replace(dict(zip(["s1", "s2"], pair, strict=True)))
    assert list(read_trials(csv(table)).rows) == pair


@pytest.mark.parametrize("separator, mark", [("\t", ","), (";", ".")])
@pytest.mark.parametrize("slower", [0, 0.5])
def test_marks_between_thousands(separator, mark, slower):
    table = CLEAN.assign(rt=CLEAN.rt + slower)
    rt = (table.rt * 1000).map(lambda ms: f"{ms:,.0f}".replace(",", mark))
    assert_same(read_trials(csv(table.assign(rt=rt), sep=separator)), table)


def test_names_in_another_encoding_stay_apart():
    table = CLEAN.replace({"s1": "Ťa", "s2": "Źa"})
    assert_same(read_trials(csv(table, encoding="cp1250")))


def test_gzip():
    assert_same(read_trials(File("events.tsv.gz", gzip.compress(TEXT.encode()))))


def test_a_data_frame_of_any_types_is_left_as_it_was():
    table = CLEAN.astype({"subject": "category", "choice": "boolean", "rt": "Float64"})
    table = table.assign(when=pd.Timestamp(0), gaze=[[1, 2]] * len(table)).set_index("subject")
    before = table.copy()
    assert_same(read_trials(table))
    pd.testing.assert_frame_equal(table, before)


def test_without_a_header_the_guess_is_only_offered():
    table = CLEAN.replace({"s1": 1, "s2": 2})
    trials = answered(csv(table, header=False), "Which is the stimulus")
    assert_same(trials, columns=["run", "stimulus", "choice"])


def test_excel_finds_the_sheet_and_the_table_in_it():
    trials = read_trials(xlsx(notes=pd.DataFrame({"age": [20, 30], "hand": "left"}), data=CLEAN))
    assert_same(trials)
    assert "'notes'" in trials.source.notes[0]


def test_excel_with_a_sheet_for_each_subject():
    sheets = {name: rows.drop(columns="subject") for name, rows in CLEAN.groupby("subject")}
    trials = read_trials(xlsx(**sheets))
    assert_same(trials)
    assert list(trials.rows) == ["s1", "s2"]


def cells(items):
    return np.fromiter(items, object)


def vectors(table):
    return {name: table[name].to_numpy(float) for name in ("run", "stimulus", "choice", "rt")}


def matrices(table):
    return {k: v.reshape(3, 40).T for k, v in vectors(table).items() if k != "run"}


EACH = [rows for _, rows in CLEAN.groupby("subject")]
NUMBERED = CLEAN.replace({"s1": 1, "s2": 2}).astype(float)
LAYOUTS = {
    "vectors": (vectors(ONE) | {"gamma": np.zeros((256, 3)), "note": "pilot"}, ONE),
    "nested struct": ({"exp": {"seed": 1.0, "data": vectors(ONE)}}, ONE),
    "trials by runs": (matrices(ONE), ONE),
    "runs by trials": ({k: v.T for k, v in matrices(ONE).items()}, ONE),
    "cells": ({k: cells(matrices(t)[k] for t in EACH) for k in matrices(ONE)}, CLEAN),
    "pages": ({k: np.dstack([matrices(t)[k] for t in EACH]) for k in matrices(ONE)}, CLEAN),
    "a struct per subject": ({"data": cells(map(vectors, EACH))}, CLEAN),
    "a struct per block": ({"blocks": cells(vectors(t) for _, t in ONE.groupby("run"))}, ONE),
    "a struct per trial": ({"trial": ONE.astype(object).to_records(index=False)}, ONE),
    "matrix and names": ({"data": NUMBERED.to_numpy(), "columns": cells(CLEAN)}, CLEAN),
    "cell grid": ({"data": np.vstack([cells(ONE), ONE.to_numpy(object)])}, ONE),
    "words": (vectors(ONE) | {"choice": cells(ONE.choice.map({1: "R", 0: "L"}).fillna(""))}, ONE),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_matlab(layout):
    variables, table = LAYOUTS[layout]
    assert_same(read_trials(mat(variables, do_compression=True)), table)


@pytest.mark.parametrize("layout", ["nested struct", "cells", "a struct per trial", "words"])
def test_matlab_7_3(layout, tmp_path):
    variables, table = LAYOUTS[layout]
    plain = {k: np.asarray(v) if isinstance(v, np.recarray) else v for k, v in variables.items()}
    hdf5storage.savemat(str(tmp_path / "trials.mat"), plain, store_python_metadata=False)
    assert_same(read_trials(tmp_path / "trials.mat"), table)
