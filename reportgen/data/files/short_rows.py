"""Whether a row with too few fields has left off its last cells, or has lost one in between."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from reportgen.data.files.shapes import COLUMNS_LOOKED_AT, Body, Row, is_blank, shape
from reportgen.data.notation.numbers import read_number
from reportgen.data.notation.spelling import normalize


def omits_empty_ends(rows: Sequence[Row], fields_needed: int, body: Body) -> bool:
    """Whether short rows are the writer's habit, so that none of them needs a closer look."""
    short = [row for row in rows if len(row) < fields_needed and not is_blank(row)]

    def is_shifted(row: Row) -> bool:
        words = (shape(row[at]) for at in body.word_columns if at < len(row))
        return bool(body.match(row)[1]) or any(each in ("number", "date") for each in words)

    def ends_for_certain(row: Row) -> bool:
        """Its last cell cannot have come from the next column, which is of another kind."""
        return body.value_shapes.get(len(row) - 1) != body.value_shapes.get(len(row))

    # Among columns of one kind, only many short rows show a habit rather than a few slips.
    always = not any(row and not row[-1] for row in rows)
    is_habit = len(short) >= (3 if always and all(map(ends_for_certain, short)) else 16)
    return is_habit and not any(map(is_shifted, short[:100]))


class _Seen(NamedTuple):
    """What one column holds in the rows that are longer than the one in question."""

    shapes: frozenset[str]
    labels: frozenset[str]
    sizes: list[float]  # of its numbers, sorted, on a scale that is logarithmic far from 0
    whole: bool


class ShortRows:
    """Judges single short rows by the table's first rows."""

    def __init__(self, sample: Sequence[Row], fields_needed: int, decimal: str) -> None:
        self._sample, self._needed, self._decimal = sample, fields_needed, decimal
        self._longest = max(map(len, sample), default=0)
        self._seen = cache(self._column)

    def is_in_place(self, row: Row) -> bool:
        """A lost field would have moved the last value, so it must suit its own column alone."""
        last = next((at for at in reversed(range(len(row))) if shape(row[at])), 0)
        if not min(2, self._needed - 1) <= len(row) < self._longest:
            return False
        for at in range(max(last - COLUMNS_LOOKED_AT, 0), last + 1):
            usual = self._seen(at, len(row)).shapes
            if usual and shape(row[at]) not in ("", *usual):
                return False
        cell, own = row[last], self._seen(last, len(row))
        later = (self._seen(last + by, len(row)) for by in range(1, self._needed - len(row) + 1))
        rivals = [each for each in later if shape(cell) in each.shapes]
        if not rivals:
            return True
        return self._suits(cell, own, own) and not any(self._suits(cell, r, own) for r in rivals)

    def ends_as_others_do(self, row: Row) -> bool:
        """Only this tells a last line without a line end from one that was cut off."""
        return any(len(other) == len(row) and other != row for other in self._sample)

    def _column(self, at: int, length: int) -> _Seen:
        cells = [row[at] for row in self._sample if len(row) > max(at, length) and shape(row[at])]
        numbers = [each for each in map(self._value, cells) if math.isfinite(each)]
        return _Seen(
            frozenset(map(shape, cells)),
            frozenset(map(normalize, cells)),
            sorted(map(math.asinh, numbers)),
            all(each.is_integer() for each in numbers),
        )

    def _value(self, cell: str) -> float:
        number = read_number(cell)
        return number.values.get(self._decimal, math.nan) if number else math.nan

    def _suits(self, cell: str, column: _Seen, own: _Seen) -> bool:
        if shape(cell) == "word":
            return normalize(cell) in column.labels
        value, sizes = self._value(cell), column.sizes
        if math.isnan(value) or not sizes:
            return True
        if column.whole and len(sizes) > 20 and not value.is_integer():
            return False
        # The fewer values were seen, the farther the next may lie outside them.
        spread = sizes[-1] - sizes[0]
        widest = max(spread, own.sizes[-1] - own.sizes[0] if own.sizes else 0)
        margin = 0.1 * spread + 2 * widest / len(sizes)
        return sizes[0] - margin <= math.asinh(value) <= sizes[-1] + margin
