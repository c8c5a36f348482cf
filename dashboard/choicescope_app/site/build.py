"""The files of a site: the front page, the runtime, and our own code with the lessons."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment
from markupsafe import Markup

import choicescope
import choicescope_app
from choicescope_app import lessons
from choicescope_app.shell import STATIC, TEMPLATE
from choicescope_app.site.folder import FRONT, Folder
from choicescope_app.site.runtime import PACKAGES_FOLDER, fingerprint, packed, runtime
from choicescope_app.state import PAGES

HERE = Path(__file__).parent
SERVED = (
    HERE / "page.js",
    HERE / "worker.js",
    STATIC / "app.css",
    STATIC / "icon.svg",
    STATIC / "shortcuts.js",
)


def build(path: Path, lesson_folders: Sequence[Path] = ()) -> None:
    """Write the site into a folder."""
    folder = Folder(path)
    for each in lesson_folders:
        lessons.check_folder(each)
    kept = runtime()
    served = kept / "served"
    theirs = {p.relative_to(served).as_posix(): p for p in served.rglob("*") if p.is_file()}
    ours = {file.name: file.read_bytes() for file in SERVED}
    ours["app.bin"] = _our_code(kept, lesson_folders)
    # A folder is named after its contents, so that no browser's cache can mix two builds.
    app = f"app-{fingerprint(b''.join(ours.values()))}"
    files = {f"{kept.name}/{name}": file.read_bytes() for name, file in theirs.items()}
    files |= {f"{app}/{name}": content for name, content in ours.items()}
    size = sum(len(content) for name, content in files.items() if name.endswith(".bin"))
    folder.write(files | {FRONT: _front_page(kept.name, app, size).encode()})


def _our_code(kept: Path, lesson_folders: Sequence[Path]) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        for package in choicescope, choicescope_app:
            target = root / PACKAGES_FOLDER / package.__name__
            shutil.copytree(
                package.__path__[0], target, ignore=shutil.ignore_patterns("__pycache__")
            )
        for place, source in enumerate(lesson_folders):
            target = root / "lessons" / f"{place:03}"
            target.mkdir(parents=True)
            # Whatever else a teacher keeps beside the lessons must not be published.
            for _, file in lessons.lesson_files(source):
                shutil.copyfile(file, target / file.name)
        return packed(root, kept)


def _front_page(runtime: str, app: str, size: int) -> str:
    """The server's own template, on a base that starts Python in the browser."""
    templates = Environment(autoescape=True)
    return templates.from_string(TEMPLATE.read_text(encoding="utf-8")).render(
        base=templates.from_string((HERE / FRONT).read_text(encoding="utf-8")),
        embed=Markup('<div data-root="{}" style="display: contents"></div>').format,
        roots={name: name for name in ("header", "dropper", *PAGES)},
        pages=PAGES,
        runtime=runtime,
        app=app,
        size=size,
    )
