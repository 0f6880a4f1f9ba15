"""Numbers and names as HTML, and table columns with their widths. Templates use these."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from markupsafe import Markup, escape

from reportgen import text as plain
from reportgen.report import names, numbers

_TABLE_EMS = 52  # the text block, in the tables' type size
_GUTTER = 1.1
_MOST_SLACK = 4.5  # ems added to a column, beyond which the eye loses its row
_MOST_PAD = 4.5  # digits
_BARE = ("0", numbers.UNDEFINED)
_LONGEST_NAME = 27  # ems
_WHOLE_NAME = 19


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


def listed(items: Iterable[str], limit: int = 0, word: str = "and") -> Markup:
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


@dataclass(frozen=True)
class TableColumn:
    head: str
    cells: list[TableCell]
    numeric: bool
    least: float  # ems that it must have
    most: float  # ems in which nothing wraps


def _shown(html: str) -> str:
    return html.striptags() if isinstance(html, Markup) else html


def _column(head: str, cells: list[TableCell], numeric: bool, *, wraps: bool) -> TableColumn:
    widest = max((names.width(_shown(cell.html)) + cell.pad / 2 for cell in cells), default=0)
    heading = 1.08 * names.width(head)  # it is bold
    word = 1.08 * max(map(names.width, head.split(" ")))
    least = widest
    if wraps:
        words = (each for cell in cells for each in _shown(cell.html).split())
        least = min(widest, max(9, min(17, 1.03 * max(map(names.width, words), default=0))))
    least = max(least, min(word, heading))
    return TableColumn(head, cells, numeric, least + _GUTTER, max(widest * 1.03, heading) + _GUTTER)


def text_column(head: str, values: Iterable[str | None]) -> TableColumn:
    return _column(head, [TableCell(value or "") for value in values], False, wraps=True)


def name_column(head: str, values: Iterable[str], room: float = _LONGEST_NAME) -> TableColumn:
    """Names shortened to `room` ems. Only long ones may take a second line."""
    short = names.shorten(values, room)
    wraps = any(names.width(each) > _WHOLE_NAME for each in short)
    return _column(head, [TableCell(each) for each in short], False, wraps=wraps)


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
    return _column(head, cells, True, wraps=False)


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
    return _column(head, cells, True, wraps=False)


def column_widths(columns: Sequence[TableColumn]) -> tuple[list[float], float, float]:
    """Percentages of width for each column and for the table, and a factor on its type size.

    Fixed widths are much faster to lay out than automatic ones, and no column can be clipped.
    """
    least, most = sum(each.least for each in columns), sum(each.most for each in columns)
    if most <= _TABLE_EMS:
        slack = min(_MOST_SLACK, (_TABLE_EMS - most) / len(columns))
        widths = [each.most + slack for each in columns]
    elif least >= _TABLE_EMS:
        widths = [each.least for each in columns]
    else:
        share = (_TABLE_EMS - least) / (most - least)
        widths = [each.least + share * (each.most - each.least) for each in columns]
    total = sum(widths)
    shares = [round(100 * each / total, 2) for each in widths]
    extent = 100 if total > 0.85 * _TABLE_EMS else round(100 * total / _TABLE_EMS)
    return shares, extent, round(min(1, _TABLE_EMS / total), 2)
