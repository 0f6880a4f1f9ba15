"""Numbers and names as HTML, and the columns of tables. Templates use these."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from markupsafe import Markup, escape

from reportgen import text as plain
from reportgen.report import names, numbers

_TABLE_EMS = 52  # the text block, in the tables' type size
_GUTTER = 1.1
_SLACK = 7  # ems beside a column's cells, beyond which the eye loses its row
_WRAPPED = 17  # ems, to which a column of long text can shrink
_MOST_PAD = 4.5  # digits
_BARE = ("0", numbers.UNDEFINED)
_LONGEST_NAME = 27  # ems


def typeset(text: str) -> Markup:
    """A formatted number with a true minus sign, and a power of ten for its exponent."""
    if text == numbers.UNDEFINED:
        return Markup("–")
    html = str(escape(text)).replace("-", "−")
    return Markup(re.sub(r"(?<=\d)e(−?\d+)", "\u00a0×\u00a010<sup>\\1</sup>", html))


def short_names(columns: Iterable[str]) -> dict[str, str]:
    """Long names shortened together, so that each stays distinct wherever it is mentioned."""
    long = [text for text in columns if names.width(text) > _LONGEST_NAME]
    return dict(zip(long, names.shorten(long, _LONGEST_NAME), strict=True))


def name(text: str) -> Markup:
    """A column's name in a sentence. A short one is never split between lines."""
    short = names.clip(plain.printable(text), _LONGEST_NAME + 1)
    kind = "whole" if names.width(short) < 10 else "name"
    return Markup('<i class="{}">{}</i>').format(kind, short)


def message(text: str) -> Markup:
    """A finding's sentences, with our own commands and options set as code."""
    html = str(escape(plain.printable(text)))
    html = re.sub(r"`((?:reportgen |--)[^`]*)`", r"<code>\1</code>", html)
    return Markup(re.sub(r"(?<= )--[a-z][a-z0-9-]+", r"<code>\g<0></code>", html))


def opening(text: str, letters: int) -> str:
    """As many whole sentences as fit in this many letters, or failing that the first words."""
    if len(text) <= letters:
        return text
    sentences, stop, _ = text[: letters + 1].rpartition(". ")
    return sentences + "." if stop else text[:letters].rsplit(" ", 1)[0] + "…"


def top(items: Sequence[Any], limit: int) -> Sequence[Any]:
    """The first items, or all of them if only one or two would be left out."""
    return items if len(items) <= limit + 2 else items[:limit]


def listed_html(items: Iterable[str], limit: int = 0, word: str = "and") -> Markup:
    return Markup(plain.listed(map(escape, items), limit, word))


def upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def product(term: str, inputs: Iterable[str]) -> Markup:
    """A term in an equation, with raised powers, unless an input's own name has ^ or * in it."""
    if any("^" in each or "*" in each for each in inputs):
        return name(term)
    factors = (factor.partition("^") for factor in term.split("*"))
    return Markup("\u00a0·\u00a0").join(
        name(base) + (Markup("<sup>{}</sup>").format(power) if power else "")
        for base, _, power in factors
    )


class TableCell(NamedTuple):
    html: str
    value: float | None = None  # what a number sorts by
    pad: float = 0  # digit widths after a number, which line up the decimal points


class TableColumn(NamedTuple):
    head: str
    cells: list[TableCell]
    numeric: bool = False


def text_column(head: str, values: Iterable[str | None], right: bool = False) -> TableColumn:
    return TableColumn(head, [TableCell(value or "") for value in values], numeric=right)


def name_column(head: str, values: Iterable[str], room: float = _LONGEST_NAME) -> TableColumn:
    """Names shortened to `room` ems."""
    return text_column(head, names.shorten(values, room))


def number_column(
    head: str,
    values: Iterable[float | None],
    style: int | str | list[int] = 4,
    like: Iterable[float | None] = (),
) -> TableColumn:
    """`style` is the significant digits, of all rows or of each, or "r2", "percent" or "fixed".

    `like` holds the numbers of other columns whose decimals this one should share.
    """
    given = list(values)
    if isinstance(style, int):
        texts = numbers.column([*given, *like], style)[: len(given)]
    elif isinstance(style, list):
        texts = list(map(numbers.written, given, style))
    else:
        formats = {"r2": numbers.r_squared, "percent": numbers.percent}
        texts = [formats.get(style, lambda value: numbers.fixed(value, 2))(v) for v in given]
    shown = [typeset(text) for text in texts]
    tails = [_tail(text) for text in texts]
    pads = [max(tails) - tail for tail in tails]
    # Lining up the points of numbers that are far apart in size would scatter them.
    spread = [pad for text, pad in zip(texts, pads, strict=True) if text not in _BARE]
    if style == "percent" or max(spread, default=0) > _MOST_PAD:
        pads = [0] * len(texts)
    pads = [0 if text in _BARE else pad for text, pad in zip(texts, pads, strict=True)]
    cells = [TableCell(*parts) for parts in zip(shown, given, pads, strict=True)]
    return TableColumn(head, cells, numeric=True)


def _tail(text: str) -> float:
    """The width of what follows a number's whole part, in digits."""
    mantissa, e, exponent = text.partition("e")
    _, point, decimals = mantissa.partition(".")
    power = 4.3 + 0.7 * len(exponent) if e else 0
    return round(len(point) / 2 + len(decimals) + power, 1)


def range_column(
    head: str, ranges: Iterable[Sequence[float] | None], digits: int = 4
) -> TableColumn:
    given = list(ranges)
    texts = iter(numbers.column([end for ends in given if ends for end in ends], digits))
    cells = [
        TableCell(typeset(next(texts)) + " to " + typeset(next(texts)), ends[0])
        if ends
        else TableCell("–")
        for ends in given
    ]
    return TableColumn(head, cells, numeric=True)


def column_widths(columns: Sequence[TableColumn]) -> tuple[list[int], int, float]:
    """In percent, with the table's own, and a factor on the type size that keeps it on the page."""
    widest = list(map(_widest, columns))
    roomy = sum(ems + _SLACK for ems in widest) / _TABLE_EMS
    tight = sum(min(ems, _WRAPPED) + _GUTTER for ems in widest) / _TABLE_EMS
    shares = [round(100 * (ems + _SLACK) / _TABLE_EMS / roomy) for ems in widest]
    return shares, 100 if roomy > 0.85 else round(100 * roomy), round(min(1, 1 / tight), 2)


def _widest(column: TableColumn) -> float:
    cells = (names.width(escape(cell.html).striptags()) + cell.pad / 2 for cell in column.cells)
    return max([*cells, *(1.1 * names.width(word) for word in column.head.split())])  # it is bold
