"""A site's folder, in which only what an earlier build wrote is ever replaced or deleted."""

import json
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from choicescope.errors import InputError
from choicescope.output import Output, check_folder

# The checksum of each file that was written, by its path.
RECORD = "choicescope-site.json"
FRONT = "index.html"


class Folder:
    """Refuses a path as it is made, so that the command can ask before it starts on its work."""

    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file. Name a folder for the site.")
        check_folder(path)
        self.path = path
        self._ours = {name: sum_ for name, sum_ in self._recorded() if self._holds(name, sum_)}
        self._check(FRONT)

    def write(self, files: Mapping[str, bytes]) -> None:
        """Write the files, by their paths, and delete what is left of earlier builds."""
        sums = {name: sha256(content).hexdigest() for name, content in files.items()}
        # The front page comes last, so that a visitor never gets one whose files are missing.
        new = [name for name in files if not self._holds(name, sums[name])]
        new.sort(key=lambda name: name == FRONT)
        for name in new:
            self._check(name)
        # Both builds are on record meanwhile, so that the next one can clear up after a crash.
        self._record([*self._ours.items(), *sums.items()])
        for name in new:
            with Output(self.path / name, None, force=True, new_folders=True).replacing() as file:
                file.write_bytes(files[name])
        for name in self._ours.keys() - files.keys():
            (self.path / name).unlink()
            with suppress(OSError):  # Any folder that still holds something stays.
                for parent in Path(name).parents[:-1]:
                    (self.path / parent).rmdir()
        self._record(list(sums.items()))

    def _holds(self, name: str, checksum: str) -> bool:
        file = self.path / name
        inside = file.resolve().is_relative_to(self.path.resolve())
        return inside and file.is_file() and sha256(file.read_bytes()).hexdigest() == checksum

    def _check(self, name: str) -> None:
        if (self.path / name).exists() and name not in self._ours:
            raise self._refusal(name)

    def _refusal(self, name: str) -> InputError:
        return InputError(
            f"{self.path / name} was not written by choicescope, or has been changed since. "
            "Move it away, or choose another folder."
        )

    def _recorded(self) -> list[tuple[str, str]]:
        try:
            written = json.loads((self.path / RECORD).read_bytes())["written"]
            return [(str(name), checksum) for name, checksum in written]
        except FileNotFoundError:
            return []
        except (ValueError, KeyError, TypeError):
            raise self._refusal(RECORD) from None

    def _record(self, written: list[tuple[str, str]]) -> None:
        record = Output(self.path / RECORD, None, force=True, new_folders=True)
        record.write(json.dumps({"written": written}, indent=1))
