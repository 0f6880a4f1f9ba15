"""A table as a header and rows of plain values."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from msgspec import Struct

NO_ENDS = None, None


class CsvTable(NamedTuple):
    header: tuple[str, ...]
    rows: list[tuple[Any, ...]]


def table_of(header: str, rows: Iterable[tuple[Any, ...]]) -> CsvTable:
    return CsvTable(tuple(header.split()), list(rows))


def fields_of(record: Struct | None, names: str) -> tuple[Any, ...]:
    return tuple(record and getattr(record, name) for name in names.split())
