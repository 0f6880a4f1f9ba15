"""Opening one file. Its first bytes tell its format, whatever its name says."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from reportgen.data.files.table import Expected, RawTable
from reportgen.data.files.text import open_text
from reportgen.data.files.text_piece import open_bytes, read_whole
from reportgen.data.files.typed_formats import TYPED_FORMATS, library
from reportgen.data.files.workbook import check_sheet_sizes, open_workbook
from reportgen.data.limits import check_unpacked
from reportgen.errors import InputError
from reportgen.settings import Settings
lazy from reportgen.data.files.parquet import open_parquet

_COMPRESSIONS: list[tuple[bytes, str, Callable[[IO[bytes]], Any]]] = [
    (rb"\x1f\x8b", "gzip", gzip.open),
    (rb"BZh\d1AY", "bz2", bz2.open),
    (rb"\xfd7zXZ", "xz", lzma.open),
]
_NOT_TABLES = {
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\x00|MM\x00\*": "a picture",
    rb"(?i)\s*<(!doctype|html|\?xml|table|head)": "a web page or an XML document",
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|.{257}ustar(  )?\x00": "an archive to unpack first",
    rb"SQLite format 3": "a database",
    rb"ARROW1|\x93NUMPY|\x80[\x02-\x05]|\x89HDF": "another program's binary format",
    rb"version https://git-lfs": "a Git LFS pointer to the data",
    rb"\{\\rtf": "a text document",
}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError, OSError)


@contextmanager
def naming_file(name: str) -> Iterator[None]:
    """Say which file a refusal is about."""
    try:
        yield
    except InputError as error:
        error.args = (f"{name}: {error}",)
        raise
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Check the path.") from None
    except MemoryError:
        raise InputError(
            f"{name} does not fit in memory. Set REPORTGEN_BLOCK_ROWS=100000 to read it in blocks."
        ) from None


def open_file(content: Path | bytes, settings: Settings, expected: Expected) -> RawTable:
    try:
        content, compression = _unpacked(content)
        if compression:  # it may have held a workbook, whose size needs checking too
            _unpacked(content)
    except _DAMAGE as error:
        raise InputError(
            f"The archive or workbook is damaged, cut off or locked ({error}). "
            "Save or download it again."
        ) from None
    table = _open_unpacked(content, settings, expected)
    if compression:
        table.plain = None
        table.reading.insert(1, ("Compression", compression))
    return table


def _opening(content: Path | bytes, size: int = 512) -> bytes:
    with open_bytes(content) as file:
        return file.read(size).removeprefix(b"\xef\xbb\xbf")


def _whole(content: Path | bytes) -> bytes:
    with open_bytes(content) as file:
        return read_whole(file)


def _unpacked(content: Path | bytes) -> tuple[Path | bytes, str | None]:
    opening = _opening(content)
    with open_bytes(content) as file:
        for magic, compression, unpack in _COMPRESSIONS:
            if re.match(magic, opening):
                with unpack(file) as stream:
                    return read_whole(stream), compression
        if not opening.startswith(b"PK\x03\x04"):
            return content, None
        with zipfile.ZipFile(file) as archive:
            check_unpacked(sum(each.file_size for each in archive.infolist()))
            if {"[Content_Types].xml", "mimetype"}.intersection(archive.namelist()):
                check_sheet_sizes(archive)
                return content, None
            return archive.read(_only_table(archive)), "zip"


def is_data_file(path: str) -> bool:
    """False for what systems and writers leave beside data: _SUCCESS, .DS_Store, a README."""
    beside = r"(^|/)(\.(?!/)|_|~\$|(readme|licen[cs]e)(\.\w+)?$)|/$|\.(crc|md)$"
    return not re.search(beside, path, re.IGNORECASE)


def _only_table(archive: zipfile.ZipFile) -> str:
    members = list(filter(is_data_file, archive.namelist()))
    if len(members) != 1:
        raise InputError(
            f"The archive holds {len(members)} data files {members[:5]}, not one. "
            "Unpack it and name the file to read."
        )
    return members[0]


def _open_unpacked(content: Path | bytes, settings: Settings, expected: Expected) -> RawTable:
    opening = _opening(content)
    for magic, what in _NOT_TABLES.items():
        if re.match(magic, opening, re.DOTALL):
            raise InputError(f"This is {what}, not a table. Give a CSV, Excel or Parquet file.")
    if opening.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return open_workbook(_whole(content), settings, expected)
    if opening.startswith(b"PAR1\x15"):
        library("pyarrow", "Parquet")
        return open_parquet(content)
    for magic, name, read in TYPED_FORMATS:
        if re.match(magic, _opening(content, 1 << 16), re.DOTALL):
            try:
                return read(_whole(content), settings)
            except InputError, MemoryError:
                raise
            except Exception as e:  # each library has its own, and few document them
                raise InputError(
                    f"This looks like {name}, but cannot be read as a table. "
                    "Save it again, or as CSV."
                ).noting(f"Its reader says: {str(e)[:200]}") from None
    return open_text(content, settings, expected)
