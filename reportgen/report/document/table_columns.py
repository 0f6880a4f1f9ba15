"""The columns of the documents' tables. Only the rows that a document shows are formatted."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from markupsafe import Markup, escape

from reportgen.report import names, numbers
from reportgen.report.document.typography import LONGEST_NAME, top, typeset
from reportgen.text import printable

_TABLE_EMS = 52  # the text block, in the tables' type size
_GUTTER = 1.1
_SLACK = 7  # ems beside a column's cells, beyond which the eye loses its row
_WRAPPED = 17  # ems, to which a column of long text can shrink
_MOST_PAD = 4.5  # digits
_BARE = ("0", numbers.UNDEFINED)
_FORMATS = {"r2": numbers.r_squared, "percent": numbers.percent, "factor": numbers.factor}
_UNHALVED_ROWS = 8
_HALVED_EMS = 56  # the type shrinks a little to fit
_MEASURED_ROWS = 100  # more are only on a screen, where the browser widens a column at need


class TableCell(NamedTuple):
    html: str
    value: float | None = None  # what a number sorts by
    pad: float = 0  # digit widths after a number, which line up the decimal points
    whole: str = ""  # the name that `html` shortens


@dataclass(frozen=True)
class TableColumn:
    head: str
    entries: list[Any]
    format: Callable[[list[Any]], list[TableCell]]
    numeric: bool = False

    @property
    def size(self) -> int:
        return len(self.entries)

    @cached_property
    def cells(self) -> list[TableCell]:
        return self.format(self.entries)

    def only(self, rows: Iterable[int]) -> Self:
        return replace(self, entries=[self.entries[row] for row in rows])


def rows_to_print(total: int, limit: int | None, kept: Iterable[int | None]) -> dict[int, int]:
    """The first rows and those `kept`, each with its place on paper."""
    first = range(total) if limit is None else top(range(total), limit)
    rows = sorted({*first, *(row for row in kept if row is not None)})
    return {row: place for place, row in enumerate(rows)}


def text_column(
    head: str,
    values: Iterable[str | None],
    right: bool = False,
    sort_by: Iterable[float | None] | None = None,
) -> TableColumn:
    texts = [value or "" for value in values]
    keys = [None] * len(texts) if sort_by is None else sort_by
    return TableColumn(head, list(map(TableCell, texts, keys, strict=True)), list, numeric=right)


def name_column(head: str, values: Iterable[str], room: float = LONGEST_NAME) -> TableColumn:
    """Names shortened to `room` ems."""

    def cells(given: list[str]) -> list[TableCell]:
        pairs = zip(names.shorten(given, room), given, strict=True)
        return [TableCell(short, whole=printable(name) * (short != name)) for short, name in pairs]

    return TableColumn(head, list(values), cells)


def number_column(
    head: str,
    values: Iterable[float | None],
    style: int | str | list[int] = 4,
    like: Iterable[float | None] = (),
) -> TableColumn:
    """`style` is the significant digits, of all rows or of each, or "fixed" or a key of `_FORMATS`.

    `like` holds the numbers of other columns whose decimals this one should share.
    """
    others = list(like)

    def cells(entries: list[Any]) -> list[TableCell]:
        given = entries
        if isinstance(style, int):
            texts = numbers.column([*given, *others], style)[: len(given)]
        elif isinstance(style, list):
            given = [value for value, _ in entries]
            texts = [numbers.written(*entry) for entry in entries]
        else:
            texts = [_FORMATS.get(style, lambda value: numbers.fixed(value, 2))(v) for v in given]
        pads = [0.0] * len(texts) if style == "percent" else _pads(texts)
        return list(map(TableCell, map(typeset, texts), given, pads, strict=True))

    entries = zip(values, style, strict=False) if isinstance(style, list) else values
    return TableColumn(head, list(entries), cells, numeric=True)


def _pads(texts: list[str]) -> list[float]:
    tails = list(map(_tail, texts))
    longest = max(tails, default=0)
    pads = [0 if text in _BARE else longest - tail for text, tail in zip(texts, tails, strict=True)]
    # Lining up the points of numbers that are far apart in size would scatter them.
    return [0] * len(texts) if max(pads, default=0) > _MOST_PAD else pads


def _tail(text: str) -> float:
    """The width of what follows a number's whole part, in digits."""
    mantissa, e, exponent = text.partition("e")
    _, point, decimals = mantissa.partition(".")
    power = 4.3 + 0.7 * len(exponent) if e else 0
    return round(len(point) / 2 + len(decimals) + power, 1)


def range_column(
    head: str, ranges: Iterable[Sequence[float] | None], digits: int = 4
) -> TableColumn:
    def cells(given: list[Sequence[float] | None]) -> list[TableCell]:
        texts = iter(numbers.column([end for ends in given if ends for end in ends], digits))
        return [
            TableCell(typeset(next(texts)) + " to " + typeset(next(texts)), ends[0])
            if ends
            else TableCell("–")
            for ends in given
        ]

    return TableColumn(head, list(ranges), cells, numeric=True)


def table_rows(columns: Sequence[TableColumn], screen: bool) -> list[Markup]:
    """Each row's cells as HTML. A template would take twice as long over thousands of rows."""

    def td(cell: TableCell, numeric: bool) -> str:
        tag = '<td class="n"' if numeric else '<td class="wraps"' if len(cell.html) > 22 else "<td"
        if cell.pad:
            tag += f' style="padding-right: {cell.pad / 2 + 0.4:.3g}em"'
        if screen and cell.whole:
            tag += f' title="{escape(cell.whole)}"'
        if screen and cell.value is not None:
            tag += f' data-value="{cell.value:.12g}"'
        return f"{tag}>{cell.html if isinstance(cell.html, Markup) else escape(cell.html)!s}</td>"

    cells = ([td(cell, column.numeric) for cell in column.cells] for column in columns)
    return [Markup("".join(row)) for row in zip(*cells, strict=False)]


def column_widths(columns: Sequence[TableColumn]) -> tuple[list[int], int, float]:
    """In percent, with the table's own, and a factor on the type size that keeps it on the page."""
    widest = list(map(_widest, columns))
    roomy = sum(ems + _SLACK for ems in widest) / _TABLE_EMS
    tight = sum(min(ems, _WRAPPED) + _GUTTER for ems in widest) / _TABLE_EMS
    shares = [round(100 * (ems + _SLACK) / _TABLE_EMS / roomy) for ems in widest]
    return shares, 100 if roomy > 0.85 else round(100 * roomy), round(min(1, 1 / tight), 2)


def in_halves(columns: Sequence[TableColumn], rows: int) -> list[TableColumn] | None:
    """The first rows of a long, narrow table, with their second half beside the first."""
    shown = [column.only(range(rows)) for column in columns]
    if rows <= _UNHALVED_ROWS or 2 * sum(_widest(each) + _GUTTER for each in shown) > _HALVED_EMS:
        return None
    half, blank = (rows + 1) // 2, [TableCell("")] * (rows % 2)
    return [
        TableColumn(each.head, (each.cells + blank)[start : start + half], list, each.numeric)
        for start in (0, half)
        for each in shown
    ]


def _widest(column: TableColumn) -> float:
    measured = column.cells[:_MEASURED_ROWS]
    cells = (names.width(escape(cell.html).striptags()) + cell.pad / 2 for cell in measured)
    return max([*cells, *(1.1 * names.width(word) for word in column.head.split())])  # it is bold
