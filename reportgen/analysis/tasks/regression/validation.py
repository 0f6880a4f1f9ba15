"""Bias, calibration and coverage on test rows that the user set apart."""

import numpy as np

from reportgen.analysis.evaluate.held_out import Predictions
from reportgen.analysis.evaluate.uncertainty import Clustered
from reportgen.analysis.tasks.regression.intervals import interval_ends
from reportgen.arrays import Floats
from reportgen.records.model import IntervalRule
from reportgen.records.results import Shift, Validation


def validation(
    tested: Predictions,
    actual: Floats,
    clustered: Clustered,
    rule: IntervalRule,
    shifts: list[Shift],
) -> Validation:
    shares, bias = clustered.shares, clustered.mean(actual - tested.predicted)
    x, y = tested.clipped, np.log(actual) if rule.scale == "log" else actual
    slope = slope_interval = None
    if np.ptp(x) > 1e-12 * np.abs(x).max():
        x, y = x - shares @ x, y - shares @ y
        along = shares * x / (shares @ x**2)
        slope, leverage = float(along @ y), shares + along * x
        slope_interval = clustered.interval(
            slope, along * (y - slope * x) / np.maximum(1 - leverage, 1e-8)
        )

    lower, upper = interval_ends(rule, tested.clipped, tested.predicted)
    coverage = clustered.share((lower <= actual) & (actual <= upper))
    return Validation(
        bias=bias.value,
        bias_interval=bias.interval,
        slope=slope,
        slope_interval=slope_interval,
        level=rule.level,
        coverage=coverage.value,
        coverage_interval=coverage.interval,
        shifts=shifts,
    )
