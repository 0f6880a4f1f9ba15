"""Changes of level and slope, which show in a model's residuals long before its error moves."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from reportgen.batch.averages import SIGNIFICANCE, difference
from reportgen.batch.drift import fitted_rows
from reportgen.records.batch import Pattern
from reportgen.records.results import Results
from reportgen.records.snapshot import FitSnapshot, ResidualSnapshot

_SMALLEST = 0.25  # in standard deviations of the residuals


class Patterns(NamedTuple):
    found: tuple[Pattern, ...] = ()  # the largest first
    bias_z: float | None = None


def find_patterns(
    results: Results, own: FitSnapshot, new: FitSnapshot, overdispersion: float
) -> Patterns:
    later = {each.label: each for each in new.residuals}
    pairs = [(each, later[each.label]) for each in own.residuals if each.label in later]
    exact = results.task == "regression" and new.loss.value < (1e-6 * results.profile.sd) ** 2
    if exact or not pairs:
        return Patterns()
    # The model's own error counts too, and it may have been fitted on only some of its rows.
    leverage, threshold = results.data.rows_used / fitted_rows(results), SIGNIFICANCE / len(pairs)
    found, squares = [], 0.0
    for before, after in pairs:
        bias = difference(before.mean, after.mean, leverage=leverage * (1 + new.trend_leverage))
        squares += bias.t**2
        sized = list(_slopes(before, after, threshold, leverage))
        if bias.p_value(overdispersion) < threshold:
            size = min(abs(after.mean.value - before.mean.value), abs(after.mean.value))
            sized.append((size, Pattern(column=None, label=before.label, size=after.mean.value)))
        found += [each for each in sized if each[0] > _SMALLEST * math.sqrt(before.mean.variance)]
    found.sort(key=lambda each: -each[0])
    return Patterns(tuple(pattern for _, pattern in found), math.sqrt(squares / len(pairs)))


def _slopes(
    old: ResidualSnapshot, new: ResidualSnapshot, threshold: float, leverage: float
) -> Iterator[tuple[float, Pattern]]:
    """Each that passes its test, with its size in the residuals' units."""
    for name, before in old.slopes.items():
        if after := new.slopes.get(name):
            expected = before.slope.variance * (before.input_sd / after.input_sd) ** 2
            p_value = difference(before.slope, after.slope, expected, leverage).p_value()
            if p_value < threshold / len(old.slopes):
                change = after.slope.value - before.slope.value
                yield (
                    abs(change) * after.input_sd,
                    Pattern(column=name, label=old.label, size=change),
                )
