"""What the cells of a column mean: numbers however spelled, labels, and misses."""

import math
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from choicescope.arrays import Bools, Floats, Ints

MISSING = frozenset(
    ",na,n/a,n.a.,#n/a,<na>,nan,-nan,nat,none,null,nil,undefined,[masked],masked,"  # noqa: SIM905
    "missing,--,-,–,—,.,?,[],#null!,#value!,#div/0!,#num!,#ref!,timeout,time out,timed out,"
    "too slow,no response,noresponse,no_response,noresp,missed".split(",")
)
YES = frozenset({"1", "true", "yes", "y", "t", "wahr", "vrai"})
NO = frozenset({"0", "-1", "false", "no", "n", "f", "falsch", "faux"})
RIGHT = YES | {"correct", "hit", "right", "rewarded"}
WRONG = NO | {"incorrect", "wrong", "error", "miss", "unrewarded"}
_LARGE = re.compile(
    r"(arrow)?(right|up)(arrow|wards?)?|r|large[r]?|big(ger)?|high(er)?|long(er)?|more|yes|true"
    r"|bright(er)?|fast(er)?|strong(er)?|loud(er)?|heav(y|ier)|clockwise|cw|present|second|rechts"
    r"|\+"
)
_SMALL = re.compile(
    r"(arrow)?(left|down)(arrow|wards?)?|small(er)?|low(er)?|short(er)?|less|fewer|no|false|links"
    r"|dark(er)?|slow(er)?|weak(er)?|(counter|anti)-?clockwise|ccw|absent|first"
)
_MISS_CODES = {"-9", "-10", "-99", "-999", "-9999", "9", "99", "999", "9999", "miss"}
_SIZES = ({"s": -1, "m": 0, "l": 1}, {"small": -1, "medium": 0, "large": 1})
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|[+-]?inf(inity)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+")
_SPELLING = str.maketrans("−–", "--", " \xa0\u202f'’%°")


def printable(value: object) -> str:
    """Text on one line, with nothing in it that a terminal would obey."""
    text = str(value)
    if not text.isprintable():
        text = "".join(c if c.isprintable() else " " for c in text)
    return text.strip()


@lru_cache(maxsize=4096)
def number(text: str) -> float:
    """The number that some text spells, with either decimal mark. NaN if it is none."""
    text = text.lower().translate(_SPELLING)
    if text.startswith("[") and "," not in text:
        text = text.strip("[]")  # PsychoPy saves a list of one, if it stores all keys.
    if "," in text and "." in text:
        text = text.replace(min(",.", key=text.rfind), "")
    return float(text.replace(",", ".")) if len(text) < 40 and _NUMBER.fullmatch(text) else math.nan


def label(value: Any) -> str:
    """One spelling for equal values: 1.0 is "1", and "['J']" is "j". A missing one is ""."""
    text = normalize("NFKC", printable(value)).casefold()
    if key := re.fullmatch(r"""\[u?['"]?([^'",]*)['"]?\]""", text):
        text = key[1]
    if text in ("-", "−", "–"):
        return "-"  # A sign or a gap, as the rest of its column shows.
    if text in MISSING:
        return ""
    return text.removesuffix(".") if math.isnan(x := number(text)) else f"{x + 0.0:.15g}"


def larger(pair: list[str]) -> str | None:
    """Which of two labels stands for "large", if the labels themselves say."""
    if set(pair) == {"0", "180"}:
        return "0"  # In degrees, rightward.
    if not np.isnan([number(text) for text in pair]).any():
        return max(pair, key=number)
    if set(pair) == {"s", "l"}:
        return "l"
    large = [a for a, b in (pair, pair[::-1]) if _LARGE.fullmatch(a) or _SMALL.fullmatch(b)]
    return large[0] if len(large) == 1 else None


def is_word(cell: str) -> bool:
    """Whether a cell is filled with something other than a number."""
    return cell.strip().casefold() not in MISSING and math.isnan(number(cell))


@dataclass(frozen=True, eq=False)
class Column:
    """A column's cells, read as numbers or as labels. Each distinct value is read once."""

    cells: pd.Series

    @cached_property
    def numeric(self) -> bool:
        return pd.api.types.is_numeric_dtype(self.cells)

    @cached_property
    def distinct(self) -> tuple[Ints, pd.Index]:
        return pd.factorize(self.cells)

    @cached_property
    def _labelled(self) -> tuple[Ints, list[str]]:
        codes, distinct = self.distinct
        texts = np.array([*map(label, distinct.tolist()), ""], object)
        if "+" not in texts:
            texts[texts == "-"] = ""
        merged, labels = pd.factorize(texts)
        return merged[codes], list(labels)

    @cached_property
    def few(self) -> bool:
        """Whether it holds categories, as opposed to measurements or free text."""
        return self.cells.iloc[:5000].nunique() <= 100

    @cached_property
    def counts_rows(self) -> bool:
        """Whether it nearly always rises, and often by no more than 2."""
        step = np.diff(self.numbers[self.filled][:5000] if self.numeric else [])
        rises = np.sum(step > 0) > max(9, 0.85 * len(step))
        return bool(rises and np.isin(step, (1, 2)).mean() > 0.4)

    @cached_property
    def codes(self) -> Ints:
        """A number for each label, and −1 where the cell is empty."""
        if self.numeric:
            return self.distinct[0]
        codes, labels = self._labelled
        return np.where(codes == labels.index(""), -1, codes)

    @cached_property
    def filled(self) -> Bools:
        return self.cells.notna().to_numpy() if self.numeric else self.codes >= 0

    def counts(self, rows: Bools | slice = slice(None)) -> dict[str, int]:
        """How often each label occurs, the commonest first."""
        codes, labels = self._labelled
        counts = np.bincount(codes[rows], minlength=len(labels))
        order = np.argsort(-counts, kind="stable")
        return {labels[i]: int(counts[i]) for i in order if counts[i] and labels[i]}

    @cached_property
    def answers(self) -> dict[str, int]:
        """The counts without the codes, such as −10, that stand for a miss."""
        counts = self.counts()
        real = {text: count for text, count in counts.items() if text not in _MISS_CODES}
        return real if len(real) >= 2 else counts

    def among(self, wanted: frozenset[str] | list[str]) -> Bools:
        codes, labels = self._labelled
        return np.array([text in wanted for text in labels])[codes]

    def flag(self, yes: frozenset[str] | list[str], no: frozenset[str] | list[str]) -> Floats:
        """1 or 0 by label, and NaN for any other."""
        return np.where(self.among(yes), 1.0, np.where(self.among(no), 0.0, np.nan))

    @cached_property
    def numbers(self) -> Floats:
        """NaN where a cell is empty or is no number."""
        if self.numeric:
            return self.cells.to_numpy(float, na_value=np.nan)
        codes, distinct = self.distinct
        texts = [str(value).strip().lower() for value in distinct.tolist()]
        for sizes in _SIZES:
            if set(texts) - MISSING == set(sizes):
                return np.array([*(sizes.get(text, np.nan) for text in texts), np.nan])[codes]
        unit = "ms" if all(text.endswith("ms") or text in MISSING for text in texts) else "s"
        texts = [text.removesuffix(unit).strip() for text in texts]
        if _commas_group_thousands(texts):
            texts = [text.replace(",", "") for text in texts]
        return np.array([*map(number, texts), np.nan])[codes]

    @cached_property
    def levels(self) -> Floats:
        """The numbers or, in names such as tone2_step_7.wav, the number that varies most."""
        if self.numeric or np.isfinite(self.numbers).any():
            return self.numbers
        codes, labels = self._labelled
        # A dash that every name has is a hyphen, and no minus.
        sign = "" if all(re.search(r"-\d|^$", text) for text in labels) else "-?"
        pattern = re.compile(sign + r"\d+(?:\.\d+)?")
        found = pd.DataFrame([dict(enumerate(pattern.findall(text[:200]))) for text in labels])
        if found.empty or found.nunique().max() < 3:
            return self.numbers
        return found[found.nunique().idxmax()].to_numpy(float, na_value=np.nan)[codes]


def _commas_group_thousands(texts: list[str]) -> bool:
    """Whether 1,234 is above a thousand, as it is beside 987 or 0.5."""
    marked = (text.partition(".")[0] for text in texts if "," in text)
    return all(map(_GROUPED.fullmatch, marked)) and any(
        "." in text or abs(number(text)) >= 100 for text in texts if "," not in text
    )
