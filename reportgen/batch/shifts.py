"""Which columns differ between earlier and later rows: far, and beyond chance over all columns."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec import structs
from scipy import stats

from reportgen.batch.averages import SIGNIFICANCE, difference, effective_rows, share_p_value
from reportgen.data.notation.spelling import normalize
from reportgen.records.batch import GapShift, NewLevels, ValueShift
from reportgen.records.snapshot import ColumnSnapshot

_SMALLEST_SHIFT = 0.25  # of a mean or a level's share, in standard deviations
_SMALLEST_STRETCH = 1.5  # of a standard deviation
_SMALLEST_GAP_SHIFT = 0.05  # of the rows
_FEWEST_FOR_A_SPREAD = 10  # rows

Columns = Mapping[str, ColumnSnapshot]


class Shifts(NamedTuple):
    shifted: list[ValueShift]  # the farthest first
    gaps: tuple[GapShift, ...]
    new_levels: tuple[NewLevels, ...]


def find_shifts(before: Columns, after: Columns) -> Shifts:
    pairs = {name: (old, after[name]) for name, old in before.items() if name in after}
    threshold = SIGNIFICANCE / max(1, len(pairs))
    sized = [
        found
        for name, (old, new) in pairs.items()
        for found in (
            *_of_numbers(name, old, new, threshold),
            *_of_levels(name, old, new, threshold),
        )
    ]
    gaps = (_of_gaps(name, *pair, threshold) for name, pair in pairs.items())
    new_levels = (_new_levels(name, *pair) for name, pair in pairs.items())
    return Shifts(
        [shift for _, shift in sorted(sized, key=lambda each: -each[0])],
        tuple(filter(None, gaps)),
        tuple(filter(None, new_levels)),
    )


def as_shuffled(columns: Columns) -> Columns:
    """For what a filter left of these rows: the question is whether it took them at random."""
    return {
        name: structs.replace(
            column,
            gap_inflation=1,
            level_inflation=1,
            values=column.values and structs.replace(column.values, inflation=1),
            squares=column.squares and structs.replace(column.squares, inflation=1),
        )
        for name, column in columns.items()
    }


def _of_numbers(
    name: str, old: ColumnSnapshot, new: ColumnSnapshot, threshold: float
) -> Iterator[tuple[float, ValueShift]]:
    if not (old.values and new.values):
        return
    means = old.values.value, new.values.value
    sds = math.sqrt(old.values.variance), math.sqrt(new.values.variance)
    shift = ValueShift(column=name, mean=means, sd=sds)
    size = abs(means[1] - means[0]) / max(sds) if max(sds) else 0
    if size > _SMALLEST_SHIFT and difference(old.values, new.values).p_value() < threshold / 2:
        yield size, shift
    elif old.squares and new.values.rows >= _FEWEST_FOR_A_SPREAD and sds[0]:
        inflation = max(old.values.inflation, old.squares.inflation)
        # A variance is as certain as one from normal values with this freedom.
        spread = max(2, old.squares.variance, new.squares.variance if new.squares else 0)
        freedom = [
            2 * (effective_rows(each.rows, inflation) - 1) / spread
            for each in (new.values, old.values)
        ]
        ratio = sds[1] / sds[0]
        far = not 1 / _SMALLEST_STRETCH < ratio < _SMALLEST_STRETCH
        if far and min(freedom) >= 1 and not _stuck_by_chance(old, new, threshold):
            tail = min(stats.f.cdf(ratio**2, *freedom), stats.f.sf(ratio**2, *freedom))
            if 2 * tail < threshold / 2:
                yield abs(math.log(max(ratio, 0.01))), shift


def _stuck_by_chance(old: ColumnSnapshot, new: ColumnSnapshot, threshold: float) -> bool:
    """A column that mostly has one value often has no other. Its kurtosis bounds how often."""
    assert old.squares and old.values and new.values
    rows = effective_rows(new.values.rows, old.values.inflation)
    return not new.squares and (1 - 1 / (old.squares.variance + 4)) ** rows >= threshold / 2


def _of_levels(
    name: str, old: ColumnSnapshot, new: ColumnSnapshot, threshold: float
) -> Iterator[tuple[float, ValueShift]]:
    rows = old.rows - old.gaps, new.rows - new.gaps
    if not (old.levels and new.levels and min(rows)):
        return
    later = _as_spelled(old.levels, new.levels)
    labels = list(old.levels | later)
    for label in labels[len(labels) == 2 :]:  # one of two mirrors the other
        counts = old.levels.get(label, 0), later.get(label, 0)
        shares = counts[0] / rows[0], counts[1] / rows[1]
        sds = math.sqrt(shares[0] * (1 - shares[0])), math.sqrt(shares[1] * (1 - shares[1]))
        size = abs(shares[1] - shares[0]) / (max(sds) or 0.5)
        far = size > _SMALLEST_SHIFT
        if far and share_p_value(counts, rows, old.level_inflation) < threshold / len(labels):
            yield size, ValueShift(column=f"{name}={label}", mean=shares, sd=sds, share=True)


def _as_spelled(known: dict[str, int], later: dict[str, int]) -> dict[str, int]:
    """A level is shown in its commonest spelling, which can change from file to file."""
    spellings = {normalize(label): label for label in known if label not in later}
    return {
        label if label in known else spellings.pop(normalize(label), label): rows
        for label, rows in later.items()
    }


def _of_gaps(
    name: str, old: ColumnSnapshot, new: ColumnSnapshot, threshold: float
) -> GapShift | None:
    shares = old.gaps / old.rows, new.gaps / new.rows
    if abs(shares[1] - shares[0]) < _SMALLEST_GAP_SHIFT:
        return None
    p_value = share_p_value((old.gaps, new.gaps), (old.rows, new.rows), old.gap_inflation)
    return GapShift(column=name, share=shares) if p_value < threshold else None


def _new_levels(name: str, old: ColumnSnapshot, new: ColumnSnapshot) -> NewLevels | None:
    if not (old.levels and new.levels):
        return None
    later = _as_spelled(old.levels, new.levels)
    unknown = {label: rows for label, rows in later.items() if rows and label not in old.levels}
    levels = sorted(unknown, key=lambda label: -unknown[label])
    share = sum(unknown.values()) / new.rows
    return NewLevels(column=name, levels=levels, share=share) if levels else None
