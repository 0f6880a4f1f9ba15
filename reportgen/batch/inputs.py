"""Finding a study's files, and telling whether anything that goes into it has changed."""

import glob
import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from reportgen.batch.naming import INDEX, SUMMARY
from reportgen.report.document.templating import BUILT_IN
from reportgen.report.folder.destination import STATE
from reportgen.report.folder.files import sha256_of
from reportgen.settings import Settings
from reportgen.version import __version__

WILDCARD = re.compile(r"[*?]|\[.+?\]")
_YEAR_FIRST = re.compile(r"(?<!\d)(19|20)\d\d[-_.]?(0[1-9]|1[0-2]|[Qq][1-4]|[Ww]\d\d)[-_.:T \d]*")
_NOT_IN_A_REPORT = ("out", "open", "strict", "quiet")


def is_pattern(text: str, folder: Path) -> bool:
    """A file that is really called "sales [old].csv" is no pattern."""
    return bool(WILDCARD.search(text) and not glob.glob(glob.escape(str(folder / text))))  # noqa: PTH207


def matches(pattern: str, folder: Path, out: Path) -> list[Path]:
    """In order of name, without hidden files, Office's lock files or what a batch wrote."""
    found = glob.glob(str(Path(pattern).expanduser()), root_dir=folder, recursive=True)  # noqa: PTH207
    paths = sorted({folder / name for name in found})
    return [path for path in paths if not path.name.startswith("~$") and not _is_output(path, out)]


def _is_output(path: Path, out: Path) -> bool:
    path, out = path.resolve(), out.resolve()
    if not path.is_relative_to(out) or path == out:
        return path == out
    first = path.relative_to(out).parts[0]
    return first in (INDEX, SUMMARY) or (out / first / STATE).is_dir()


def newest(paths: list[Path]) -> Path:
    """By the date in the name if all have one, since a copy or a checkout resets file times."""
    dates = {path: _YEAR_FIRST.search(path.name) for path in paths}
    dated = all(dates.values())

    def age(path: Path) -> tuple[str, int, Path]:
        date = dates[path]
        digits = re.sub(r"\D", "", date[0]) if date and dated else ""
        return digits, path.stat().st_mtime_ns if path.exists() else 0, path

    return max(paths, key=age)


class InputHasher:
    """Hashes of all that goes into a report. A file that several studies use is read once."""

    def __init__(self, out: Path) -> None:
        self._out = out
        self._known: dict[Path, object] = {}

    def key(self, data: Path, settings: Settings, other_targets: tuple[str, ...]) -> str | None:
        """None if an input cannot be read now, or can be read only once."""
        try:
            values = {
                name: self._contents(value) if isinstance(value, Path) else value
                for name, value in vars(settings).items()
                if name not in _NOT_IN_A_REPORT
            }
            parts = __version__, self._contents(BUILT_IN), self._contents(data)
        except OSError:
            return None
        return hashlib.sha256(ascii((parts, values, other_targets)).encode()).hexdigest()

    def _contents(self, path: Path) -> object:
        if path not in self._known:
            files = [(file.relative_to(path).parts, sha256_of(file)) for file in self._files(path)]
            self._known[path] = path.name, files
        return self._known[path]

    def _files(self, path: Path) -> Iterator[Path]:
        if path.is_dir():
            for each in sorted(path.iterdir()):
                # Templates or parts may lie in a folder that also holds the reports.
                ours = not path.is_relative_to(BUILT_IN) and _is_output(each, self._out)
                if not each.name.startswith(".") and not ours:
                    yield from self._files(each)
        elif path.is_file():
            yield path
        else:
            raise OSError(f"{path} is not a regular file")
