"""Bias, calibration and coverage on test rows that the user set apart."""

import numpy as np
from scipy import stats

from reportgen.analysis.evaluate.held_out import Predictions
from reportgen.analysis.tasks.regression.intervals import interval_ends
from reportgen.arrays import Floats, Integers
from reportgen.records.model import IntervalRule
from reportgen.records.results import Shift, Validation
from reportgen.records.scores import Interval

_FEWEST_UNITS = 5


def validation(
    tested: Predictions,
    actual: Floats,
    weights: Floats,
    rule: IntervalRule,
    units: Integers,
    shifts: list[Shift],
) -> Validation:
    shares, count = weights / weights.sum(), int(units.max()) + 1

    def variance(influence: Floats) -> float:
        """Of an estimate, from each row's part in its error. Rows of one unit err together."""
        return float(np.square(np.bincount(units, influence)).sum()) * count / max(1, count - 1)

    def interval(estimate: float, influence: Floats) -> Interval | None:
        if count < _FEWEST_UNITS:
            return None
        reach = float(stats.t.ppf(0.975, count - 1)) * variance(influence) ** 0.5
        return estimate - reach, estimate + reach

    errors = actual - tested.predicted
    bias = float(shares @ errors)

    x, y = tested.held, np.log(actual) if rule.scale == "log" else actual
    slope = slope_interval = None
    if np.ptp(x) > 1e-12 * np.abs(x).max():
        x, y = x - shares @ x, y - shares @ y
        along = shares * x / (shares @ x**2)
        slope, leverage = float(along @ y), shares + along * x
        slope_interval = interval(slope, along * (y - slope * x) / np.maximum(1 - leverage, 1e-8))

    lower, upper = interval_ends(rule, tested.held, tested.predicted)
    inside = (lower <= actual) & (actual <= upper)
    coverage = float(inside.mean())
    spread = variance((inside - coverage) / len(inside))
    trials = (
        len(inside) if count == len(inside) or not spread else coverage * (1 - coverage) / spread
    )
    trials = max(1, min(len(inside), round(trials)))
    ends = stats.binomtest(round(coverage * trials), trials).proportion_ci(method="wilson")
    return Validation(
        bias=bias,
        bias_interval=interval(bias, shares * (errors - bias)),
        slope=slope,
        slope_interval=slope_interval,
        level=rule.level,
        coverage=coverage,
        coverage_interval=(float(ends.low), float(ends.high)),
        shifts=shifts,
    )
