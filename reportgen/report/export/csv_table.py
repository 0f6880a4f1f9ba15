"""A table as a header and rows of plain values, built from rows that name their own cells."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from typing import Any, NamedTuple

from msgspec import Struct

from reportgen.records.scores import Interval

CsvRow = dict[str, Any]  # by the names of its columns, which all rows of a table share
CsvRows = Iterator[CsvRow]


class CsvTable(NamedTuple):
    header: tuple[str, ...]
    rows: list[tuple[Any, ...]]


def fields_of(record: Struct | None, names: str, prefix: str = "") -> CsvRow:
    """Each of `names` is a field, or COLUMN=FIELD where the column has another name."""
    pairs = (name.rpartition("=") for name in names.split())
    return {prefix + (head or field): record and getattr(record, field) for head, _, field in pairs}


def ends_of(interval: Interval | None, prefix: str = "") -> CsvRow:
    low, high = interval or (None, None)
    return {f"{prefix}low": low, f"{prefix}high": high}


def by_row(columns: Mapping[str, Iterable[Any] | None], beside: CsvRow | None = None) -> CsvRows:
    """Columns side by side, after the cells that every row has. One that is None stays empty."""
    for cells in zip_longest(*(each or () for each in columns.values())):
        yield (beside or {}) | dict(zip(columns, cells, strict=True))
