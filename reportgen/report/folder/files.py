"""Naming and writing single files. Light enough for a batch that has nothing to do."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from reportgen.errors import OutputError

_PACKED = re.compile(r"\.(gz|bz2|xz|zip|zst)$", re.IGNORECASE)


def stem_of(path: Path) -> str:
    return Path(_PACKED.sub("", path.name)).stem


def default_folder(data_name: str) -> Path:
    return Path(f"{stem_of(Path(data_name))}-report")


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_whole(path: Path, chunks: Iterable[bytes]) -> None:
    """Written aside and then moved, so that the file is never seen half done.

    The name aside is always the same, so the next write clears what a kill left.
    """
    # A device or a pipe must be written to, not replaced.
    direct = path.exists() and not path.is_file()
    path = path if direct else path.resolve()
    aside = path if direct else path.with_name(f".{path.name}.reportgen-part")
    try:
        with aside.open("wb") as file:
            file.writelines(chunks)
        if not direct:
            aside.replace(path)
    except OSError as error:
        raise OutputError(
            f"Cannot write {path}: {error.strerror}. Check that the disk has room and that no "
            "other program has the file open, or choose another place with -o."
        ) from None
    finally:
        if not direct:
            aside.unlink(missing_ok=True)
