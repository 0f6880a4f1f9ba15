"""Opening whatever holds the data: a DataFrame, standard input, a file or a folder of parts."""

import hashlib
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from reportgen.data.files.folder import open_folder
from reportgen.data.files.formats import naming_file, open_file
from reportgen.data.files.table import Expected, RawTable, hash_of_frame, table_of_frame
from reportgen.data.files.text_piece import open_bytes, read_whole
from reportgen.data.notation.spelling import tidy
from reportgen.errors import InputError, suggest
from reportgen.records.data import PlainFile
from reportgen.settings import Settings

type DataSource = str | os.PathLike[str] | pd.DataFrame


def name_of(source: DataSource) -> str:
    if isinstance(source, pd.DataFrame):
        return "DataFrame"
    return "stdin" if str(source) == "-" else tidy(Path(os.path.abspath(source)).name)  # noqa: PTH100


def can_reread(source: str) -> bool:
    """False for standard input, a named pipe, and whatever could not be opened."""
    path = Path(source).expanduser()
    return source != "-" and (os.path.isfile(path) or os.path.isdir(path))  # noqa: PTH112, PTH113


def open_source(
    source: DataSource, settings: Settings, expected: Expected | None = None
) -> tuple[RawTable, Callable[[], str]]:
    """The table, and a function that gives the SHA-256 of its content."""
    expected = expected or Expected()
    if isinstance(source, pd.DataFrame):
        with naming_file("DataFrame"):
            table = table_of_frame(source, "DataFrame")
        table.plain = PlainFile(format="frame")
        return table, partial(hash_of_frame, table)
    contents: list[Path | bytes]
    path, piped = Path(source).expanduser(), str(source) == "-"
    with naming_file(name_of(source)):
        absent = not piped and not path.exists()
    if absent:
        hint = suggest(path.name, (each.name for each in path.parent.glob("*")))
        raise InputError(f"There is no file {str(path)!r}.{hint or ' Check the path.'}")
    with naming_file(name_of(source)):
        if not piped and path.is_dir():
            table = open_folder(path.absolute(), settings, expected)
            contents = [path.absolute() / part for part in table.parts]
        else:
            contents = [read_whole(sys.stdin.buffer) if piped else _content(path)]
            table = open_file(contents[0], settings, expected)
    table.name = name_of(source)
    return table, partial(_hash_of, contents)


def _content(path: Path) -> Path | bytes:
    with path.open("rb") as file:  # a pipe can be read only once
        return path.absolute() if path.is_file() else read_whole(file)


def _hash_of(contents: list[Path | bytes]) -> str:
    digest = hashlib.sha256()
    for content in contents:
        with open_bytes(content) as file:
            while chunk := file.read(1 << 20):
                digest.update(chunk)
    return digest.hexdigest()
