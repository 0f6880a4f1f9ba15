"""Rows inside a table that add up other rows."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from reportgen.arrays import Flags, Floats, Integers
from reportgen.data.columns.values import Values
from reportgen.data.files.cells import Text
from reportgen.data.files.footer import TOTAL
from reportgen.data.notation.spelling import normalize
from reportgen.records.data import ColumnRule

SUBTOTAL = "the row is a subtotal"

_LABEL = re.compile(rf"total\b|ergebnis\b|summe\b|^\W*({TOTAL.pattern}|sum|totaa?le?)\W*$")
_PHRASE = re.compile(r"(?i)total\W+\w")  # "total loss" may be a value, even among numbers
_LOOKED_AT = 20  # marked rows, and columns of numbers


@dataclass(frozen=True)
class Subtotals:
    """What the sampled rows showed. Columns are given by their place in their own file."""

    # The columns whose cells such as "North Total" mark sums, each with those cells that do not.
    marking: dict[int, frozenset[str]] = field(default_factory=dict)
    sample_sums: dict[int, float] = field(default_factory=dict)  # if the table has further rows
    spared: frozenset[int] = frozenset()

    def rows(self, values: Values, rules: Iterable[ColumnRule]) -> Flags:
        rows, huge = np.zeros((2, len(values.numbers)), bool)
        # One row that outweighs half of the sample adds up rows beyond it.
        for at, total in self.sample_sums.items():
            huge |= np.abs(values.numbers[:, at]) > total / 2
        for at, text in values.texts.items():
            if at in self.marking:
                rows |= text.rows_with(_marks(text) - self.marking[at])
            elif at not in self.spared and huge.any():
                rows |= huge & text.rows_with(_marks(text))
        for rule in rules:
            if rule.kind != "category" and rule.position in values.texts:
                text = values.texts[rule.position]
                rows |= text.rows_with(_sure_marks(text, rule))
        return rows


def find_subtotals(
    values: Values, rules: Iterable[ColumnRule], spared: frozenset[int], is_sample: bool
) -> Subtotals:
    """Most marks prove nothing: "Subtotal" may be a kind of surgery, and "total loss" a damage."""
    numeric = [each.position for each in rules if each.kind == "numeric"][-_LOOKED_AT:]
    columns = {at: values.numbers[:, at] for at in numeric}
    with np.errstate(over="ignore", invalid="ignore"):
        marking = {
            at: others
            for at, text in values.texts.items()
            if at not in spared
            and (others := _marks_in_data(text, [*columns.values()])) is not None
        }
        sums = {at: np.nansum(np.abs(columns[at])) for at in numeric if is_sample}
    # In a sparse or very skewed column, a single row may well be that large.
    steady = {
        at: float(total)
        for at, total in sums.items()
        if total > 10 * np.fmax.reduce(np.abs(columns[at]), initial=0)
    }
    return Subtotals(marking, steady, spared)


def _marks(text: Text) -> frozenset[str]:
    return frozenset(cell for cell in text.cells if _LABEL.search(cell[:70].lower()))


def _sure_marks(text: Text, rule: ColumnRule) -> frozenset[str]:
    """Those among numbers or dates that need no sums, since they cannot stand for a value."""
    marks = _marks(text) - {rule.name}
    if rule.kind == "date":
        return marks
    # A bare "total" labels its row only from the first column. Elsewhere it may be an extent.
    return frozenset(
        cell
        for cell in marks
        if not _PHRASE.search(cell) and (rule.position == 0 or normalize(cell) != "total")
    )


def _marks_in_data(text: Text, columns: list[Floats]) -> frozenset[str] | None:
    """The marks that stand in rows of data, or None if no marks stand in rows of sums."""
    if not (marks := _marks(text)):
        return None
    first = np.flatnonzero(text.rows_with(marks))[: _LOOKED_AT + 1]
    commonest = text.cells[np.bincount(text.codes[first]).argmax()]
    phrases = frozenset(cell for cell in marks if _PHRASE.search(cell))
    found, most = None, 0
    # A row of data that is taken for a mark splits its group, whose sum then fails.
    for others in dict.fromkeys([frozenset[str](), phrases, frozenset([commonest])]):
        marked = text.rows_with(marks - others)
        rows = first[marked[first]]
        count = max((_count_summaries(column, marked, rows) for column in columns), default=0)
        if count > most and 2 * count >= min(len(rows), _LOOKED_AT):
            found, most = others, count
    return found


def _count_summaries(column: Floats, marked: Flags, rows: Integers) -> int:
    """How many of `rows` hold a sum (above, below, so far or in all), or the mean above."""
    data = np.where(marked, np.nan, column)
    sums = means = 0
    groups = np.split(data, rows)
    for at, row in enumerate(rows[:_LOOKED_AT].tolist()):
        value, near = float(column[row]), groups[at : at + 2]
        # A group of one row, or of zeros and a one, adds up by chance.
        if not value or any(value in group for group in near):
            continue
        totals = [float(np.nansum(each)) for each in (*near, data[:row], data)]
        stands_out = not (np.abs(near[0]) > abs(value) / 1.5).any()
        tolerance = 2e-3 if stands_out else 1e-4  # the rows may have been rounded since
        sums += any(math.isclose(value, total, rel_tol=tolerance) for total in totals)
        size = int((~np.isnan(near[0])).sum())
        means += size > 1 and math.isclose(value * size, totals[0], rel_tol=1e-6)
    return max(sums, means if means > 1 else 0)
