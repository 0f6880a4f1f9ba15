"""Changes several files of a folder, all or none. The caller holds the folder's lock.

The new files and copies of the old ones are put in a staging folder first. While the files are
moved, a journal there names them; a journal that is still there means that they must be put back.
"""

import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from reportgen.report.folder.files import sha256_of


class Transaction:
    def __init__(self, folder: Path, staging: Path, allowed: Collection[str]) -> None:
        self._folder, self._staging, self._allowed = folder, staging, allowed
        self.new, self.old, self._journal = (staging / name for name in ("new", "old", "journal"))

    def stage(self, files: Mapping[str, Iterable[bytes]]) -> None:
        for name, chunks in files.items():
            (self.new / name).parent.mkdir(parents=True, exist_ok=True)
            with (self.new / name).open("wb") as file:
                file.writelines(chunks)

    @contextmanager
    def applied(self, names: Collection[str]) -> Iterator[None]:
        """Move in these files, or delete those not staged. That is final once the block ends."""
        for name in names:
            if (self._folder / name).is_file():
                (self.old / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(self._folder / name, self.old / name)
        self._journal.write_text("".join(f"{name}\n" for name in names), "utf-8")
        for name in names:
            if (self.new / name).exists():
                (self._folder / name).parent.mkdir(exist_ok=True)
                (self.new / name).replace(self._folder / name)
            else:
                self._delete(name)
        yield
        self._journal.unlink()

    def close(self) -> None:
        """Undo what is not final, even what a killed process left. Safe to repeat."""
        if self._journal.exists():
            listed = self._journal.read_text("utf-8", errors="replace").splitlines()
            for name in filter(self._allowed.__contains__, listed):
                path, old = self._folder / name, self.old / name
                if not old.exists():
                    self._delete(name)
                elif not path.exists() or sha256_of(path) != sha256_of(old):
                    path.parent.mkdir(exist_ok=True)
                    shutil.copy2(old, self._staging / "copy")
                    (self._staging / "copy").replace(path)
            self._journal.unlink()
        shutil.rmtree(self._staging, ignore_errors=True)

    def _delete(self, name: str) -> None:
        path = self._folder / name
        path.unlink(missing_ok=True)
        if path.parent != self._folder:
            with suppress(OSError):
                path.parent.rmdir()  # only if it is empty
