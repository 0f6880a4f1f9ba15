"""Rows inside a table that add up other rows."""

import math
import re
from collections.abc import Iterable

import numpy as np

from reportgen.arrays import Flags, Floats
from reportgen.data.columns.values import Values
from reportgen.data.files.cells import Text
from reportgen.data.files.footer import TOTAL
from reportgen.records.data import ColumnRule

SUBTOTAL = "the row is a subtotal"

_LABEL = re.compile(rf"total\b|ergebnis\b|summe\b|^\W*({TOTAL.pattern}|sum|totaa?le?)\W*$")
_LOOKED_AT = 20  # marked rows, and columns of numbers


def marked_rows(text: Text) -> Flags | None:
    cells = [at for at, cell in enumerate(text.cells) if _LABEL.search(cell[:70].lower())]
    return np.isin(text.codes, cells) if cells else None


def marks_subtotals(values: Values, rule: ColumnRule, rules: Iterable[ColumnRule]) -> bool:
    """Among labels, "Subtotal" may be a kind of surgery: only the sums can tell."""
    if rule.kind != "category" or (marked := marked_rows(values.texts[rule.position])) is None:
        return False
    numeric = [each.position for each in rules if each.kind == "numeric"][-_LOOKED_AT:]
    enough = min(marked.sum(), _LOOKED_AT) / 2
    return any(_sums(values.numbers[:, at], marked) >= enough for at in numeric)


def _sums(column: Floats, marked: Flags) -> int:
    """How many marked rows hold the sum of the group above or below, of all so far, or of all."""
    rows = np.flatnonzero(marked)[: _LOOKED_AT + 1]
    groups = np.split(np.where(marked, 0, np.nan_to_num(column, posinf=0, neginf=0)), rows)
    with np.errstate(over="ignore", invalid="ignore"):
        sums = [float(group.sum()) for group in groups]
    count = 0
    for at, value in enumerate(column[rows[:_LOOKED_AT]].tolist()):
        totals = (sums[at], sums[at + 1], sum(sums[: at + 1]), sum(sums))
        adds_up = any(math.isclose(value, each, rel_tol=1e-4) for each in totals)
        # A group of one row, or of zeros and a one, adds up by chance.
        count += bool(adds_up and value and value not in groups[at] and value not in groups[at + 1])
    return count
