"""A folder of parts as one table. Each of its files is read or named."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

import pandas as pd

from reportgen.data.files.cells import Piece
from reportgen.data.files.formats import is_data_file, naming_file, open_file
from reportgen.data.files.table import Expected, RawTable, no_rows
from reportgen.data.limits import check_unpacked
from reportgen.data.notation.spelling import normalize
from reportgen.errors import InputError
from reportgen.settings import Settings
from reportgen.text import counted, listed

_PART_SUFFIXES = {".csv", ".tsv", ".parquet", ".pq"}
_MARKERS = re.compile(r"\..*|_(SUCCESS|(common_)?metadata|(started|committed)_.*)|.*\.crc")
_OF_EACH_PART = ("Not data", "Short rows")
_LOGS = {
    "_delta_log": "a Delta Lake",
    ".hoodie": "a Hudi",
    "metadata/*.metadata.json": "an Iceberg",
}


@dataclass(frozen=True)
class PartPiece:
    """A piece of one part, with the first part's column order and its folders' values."""

    piece: Piece
    name: str
    order: tuple[int, ...]
    partition: tuple[str, ...]

    @property
    def rows(self) -> int:
        return self.piece.rows

    def read(self, as_text: frozenset[int] | None) -> pd.DataFrame:
        own = as_text and frozenset(place for at, place in enumerate(self.order) if at in as_text)
        with naming_file(self.name):
            frame = self.piece.read(own)
        keys = pd.DataFrame(dict(enumerate(self.partition)), frame.index)
        keys.attrs = frame.attrs  # pandas keeps only those that all frames share
        return pd.concat([frame.iloc[:, list(self.order)], keys], axis=1)


def _files_in(folder: Path) -> Iterator[Path]:
    for pattern, kind in _LOGS.items():
        if any(folder.glob(pattern)):
            raise InputError(
                f"This is {kind} table, whose folder also keeps rows that were since deleted. "
                "Export its current rows as Parquet or CSV."
            )
    for path in sorted(folder.iterdir()):
        if _MARKERS.fullmatch(path.name):
            continue
        if not path.is_dir() or (path.is_symlink() and "=" not in path.name):
            yield path
        elif not (path / "results.json").exists():  # a report that was written here
            yield from _files_in(path)


def open_folder(folder: Path, settings: Settings, expected: Expected) -> RawTable:
    """Files that are plainly parts must fit together. Any other is a part if it fits them."""
    names = [path.relative_to(folder).as_posix() for path in _files_in(folder)]
    data = [name for name in names if is_data_file(name) and (folder / name).is_file()]
    typical = [name for name in data if _PART_SUFFIXES.intersection(Path(name.lower()).suffixes)]
    direct = [name for name in typical if all("=" in each for each in name.split("/")[:-1])]
    required = dict.fromkeys(direct or typical or data)
    if not required:
        raise InputError("The folder holds no CSV or Parquet files. Name the file to read.")
    whole: RawTable | None = None
    unread = set(names)
    for name in required | dict.fromkeys(data):
        try:
            with naming_file(name):
                whole = _with_part(whole, folder, name, settings, expected)
            unread.remove(name)
        except InputError:
            if name in required:
                raise
    if whole is None:
        raise no_rows()
    whole.plain = None
    whole.reading.append(("Parts", f"{counted(len(whole.parts), 'file')}, in order of name"))
    whole.reading += [("Not read", listed(map(repr, sorted(unread)), 12))] * bool(unread)
    return whole


def _with_part(
    whole: RawTable | None, folder: Path, name: str, settings: Settings, expected: Expected
) -> RawTable | None:
    try:
        part = open_file(folder / name, settings, expected)
    except InputError as error:
        if error.args == no_rows().args:  # writers leave parts without rows
            return whole
        raise
    pairs = (map(unquote, each.split("=", 1)) for each in name.split("/")[:-1] if "=" in each)
    keys = {key: value for key, value in pairs if key not in part.header}
    if whole is None:
        header = [*part.header, *keys]
        whole = replace(part, header=header, pieces=[], parts=[], as_text=frozenset(), bytes_held=0)
        whole.keys |= {at for at, each in enumerate(header) if f"/{each}=" in f"/{unquote(name)}"}
    values = tuple(value.replace("__HIVE_DEFAULT_PARTITION__", "") for value in keys.values())
    order = _order_of(part, [*keys], whole)
    if not whole.decimal:
        whole.decimal, whole.parser_decimal = part.decimal, part.parser_decimal
    elif part.decimal not in (None, whole.decimal):
        raise InputError("Its decimal mark differs from the first part's. Save the parts alike.")
    if whole.parts:
        whole.reading += [(k, f"{name}: {text}") for k, text in part.reading if k in _OF_EACH_PART]
    whole.parts.append(name)
    whole.pieces += [PartPiece(piece, name, order, values) for piece in part.pieces]
    whole.as_text |= {order.index(own) for own in part.as_text}
    whole.bytes_held += part.bytes_held
    check_unpacked(whole.bytes_held)
    return whole


def _order_of(part: RawTable, keys: list[str], whole: RawTable) -> tuple[int, ...]:
    own, wanted = ([normalize(name) for name in table.names()] for table in (part, whole))
    own += map(normalize, keys)
    if own == wanted:
        return tuple(range(len(part.header)))
    width = len(part.header)
    if sorted(own) != sorted(wanted) or own[width:] != wanted[width:] or len(set(own)) < len(own):
        raise InputError(
            f"Its columns differ from those of {whole.parts[0]}: "
            f"{sorted(set(own) ^ set(wanted))[:5]}. A folder must hold parts of one table; "
            "use `reportgen batch` for separate studies."
        )
    return tuple(map(own.index, wanted[:width]))
