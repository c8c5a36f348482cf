"""The lessons: text files, here and in any folders that a teacher names.

docs/teaching.md defines their format, which later releases must still read.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from markdown_it import MarkdownIt
from markupsafe import Markup

from choicescope.errors import InputError, unknown
from choicescope_app import markup
from choicescope_app.lessons.parts import CONTROLS, PLOTS
from choicescope_app.state import (
    MOST_ANSWERS,
    PROGRESS,
    VIEWING,
    from_query,
    read_setting,
)

SUFFIXES = (".md", ".txt")
LARGEST_FILE = 100_000
# `choicescope serve --lessons` adds to these.
folders = [Path(__file__).parent]

FORMAT = 1
FIELDS = ("format", "title", "plots", "controls", "settings")
SECTIONS = ("Predict", "Try", "Explain")
MOST_PLOTS = 4
# A pasted address may hold these, which are the reader's and not the lesson's.
NOT_KEPT = {*VIEWING, *PROGRESS} - {"pinned"}

# As in Markdown, an item goes on until a blank line or the next item.
_ANSWER = re.compile(r"^ *[-*] +\[([ xX]?)\] +(\S.*(?:\n(?! *[-*] )[ \t]*\S.*)*)", re.MULTILINE)
# With no HTML and no pictures, a lesson can neither run code nor fetch anything.
_MARKDOWN = MarkdownIt("js-default").disable("image")
# What Markdown makes of [words](set:r=2).
_SETTER = re.compile(r'<a href="set:([^"]*)">(.*?)</a>', re.DOTALL)


@dataclass(frozen=True, eq=False)
class Lesson:
    """``text`` has each section as HTML, by its name in lower case. ``right`` counts from 1."""

    title: str
    plots: list[str]
    controls: list[str]
    settings: dict[str, Any]
    text: dict[str, Markup]
    answers: list[str]
    right: int


def add_folder(folder: Path) -> None:
    """Offer a teacher's lessons too, if all of them are sound."""
    check_folder(folder)
    folders.append(folder)


def check_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise InputError(f"{folder} is no folder. Give --lessons a folder of lesson files.")
    found, problems = _read_folder(folder)
    if problems:
        raise InputError("\n".join(problems))
    if not found:
        raise InputError(f"{folder} holds no lesson. A lesson's file name ends in .md or .txt.")


def load() -> tuple[dict[str, Lesson], list[str]]:
    """The lessons by name as they are now on disk, and what is wrong with any that are left out.

    A teacher's lesson takes the place of a built-in one of the same name.
    """
    read = [_read_folder(folder) for folder in folders]
    lessons = {name: lesson for found, _ in read for name, lesson in found.items()}
    return lessons, [problem for _, problems in read for problem in problems]


def _read_folder(folder: Path) -> tuple[dict[str, Lesson], list[str]]:
    lessons: dict[str, Lesson] = {}
    problems = []
    for name, path in lesson_files(folder):
        try:
            if name in lessons:
                raise InputError(f"Another file is also the lesson {name!r}. Rename one.")
            lessons[name] = parse(_text(path))
        except InputError as error:
            problems.append(f"Lesson {path.name}: {error}")
    return lessons, problems


def lesson_files(folder: Path) -> Iterator[tuple[str, Path]]:
    """A leading number orders the files. It is no part of the name, so links outlast reordering."""
    paths = (p for p in folder.glob("[!.~]*") if p.suffix.lower() in SUFFIXES)
    numbered = []
    for path in paths:
        number, name = (re.findall(r"^(\d+)[-_ ]+(.+)", path.stem) or [("inf", path.stem)])[0]
        numbered.append((float(number), name, path))
    return ((name, path) for _, name, path in sorted(numbered))


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"It is over {LARGEST_FILE // 1000} kB, too long for a lesson.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("It is not UTF-8 text. Save it again with that encoding.") from None
    except OSError as error:
        raise InputError(f"It cannot be read: {error.strerror}.") from None


def parse(source: str) -> Lesson:
    head, *rest = re.split(r"^## +(.*?) *$", source, flags=re.MULTILINE)
    fields = _fields(head)
    headings = [heading.capitalize() for heading in rest[::2]]
    if headings != list(SECTIONS):
        raise InputError(
            "It needs the headings '## Predict', '## Try' and '## Explain', once each and in that "
            f"order, but has {', '.join(map(repr, rest[::2])) or 'none'}."
        )
    sections = dict(zip(SECTIONS, rest[1::2], strict=True))
    answers = _ANSWER.findall(sections["Predict"])
    right = [place for place, (mark, _) in enumerate(answers, 1) if mark.strip()]
    if not 2 <= len(answers) <= MOST_ANSWERS or len(right) != 1:
        raise InputError(
            f"Predict needs 2 to {MOST_ANSWERS} answers, a line each: '- [x] words' for the one "
            "that is right, and '- [ ] words' for the others."
        )
    sections["Predict"] = _ANSWER.sub("", sections["Predict"])
    if empty := [name for name, words in sections.items() if not words.strip()]:
        raise InputError(f"Write some text under '## {empty[0]}'.")
    plots = _names("plot", fields["plots"], PLOTS)
    if not 1 <= len(plots) <= MOST_PLOTS:
        raise InputError(f"Name 1 to {MOST_PLOTS} plots, not {len(plots)}.")
    controls = _names("control", fields["controls"], CONTROLS)
    return Lesson(
        title=fields["title"],
        plots=plots,
        controls=controls,
        settings=_settings(fields.get("settings", "")),
        text={name.lower(): _html(words, controls) for name, words in sections.items()},
        answers=[" ".join(words.split()) for _, words in answers],
        right=right[0],
    )


def _fields(head: str) -> dict[str, str]:
    pairs = [line.partition(":") for line in head.splitlines() if line.strip()]
    fields = {name.strip().lower(): value.strip() for name, _, value in pairs}
    if "format" not in fields:
        raise InputError(
            f"Begin it with the line 'format: {FORMAT}', or move it if it is no lesson."
        )
    if fields["format"] != str(FORMAT):
        raise InputError(
            f"It is in format {fields['format'][:20]!r}, and this choicescope reads format "
            f"{FORMAT}. Correct that line, or update choicescope."
        )
    for name, colon, _ in pairs:
        if not colon:
            raise InputError(
                f"The line {name[:40]!r} is neither 'field: value' nor a '## ' heading."
            )
    if strangers := [name for name in fields if name not in FIELDS]:
        raise unknown("field", strangers[0][:40], FIELDS)
    if len(fields) < len(pairs):
        raise InputError("A field is given twice. Keep one line for each.")
    if missing := [name for name in FIELDS if name != "settings" and not fields.get(name)]:
        raise InputError(f"Add the line '{missing[0]}: …' above the first heading.")
    return fields


def _names(kind: str, written: str, valid: Collection[str]) -> list[str]:
    names = list(dict.fromkeys(written.replace(",", " ").split()))
    if strangers := [name for name in names if name not in valid]:
        raise unknown(kind, strangers[0], valid)
    return names


def _settings(written: str) -> dict[str, Any]:
    """From a whole address, or from its part after the question mark."""
    query = written.partition("?")[2] if "?" in written or "://" in written else written
    settings = {}
    for name, value in parse_qsl(query, keep_blank_values=True):
        try:
            settings[name] = read_setting(name, value)
        except ValueError:
            raise InputError(
                f"The setting {name}={value} cannot be used. Set the dashboard as the lesson "
                "should begin, and paste its address after 'settings:'."
            ) from None
    return {name: value for name, value in settings.items() if name not in NOT_KEPT}


def _html(words: str, controls: Collection[str]) -> Markup:
    def setter(link: re.Match[str]) -> str:
        values, _ = from_query(query := Markup(link[1]).unescape())
        if len(values) < len(parse_qsl(query, keep_blank_values=True)) or values.keys() - controls:
            raise InputError(
                f"The link set:{query[:40]} must give values to the lesson's controls."
            )
        return f'<button class="setter" value="{link[1]}">{link[2]}</button>'

    return markup.text(Markup(_SETTER.sub(setter, _MARKDOWN.render(words))))
