"""The interval for a new row's target."""

import math

import numpy as np
from scipy import stats

from reportgen.analysis.judgements import PREDICTION_LEVEL
from reportgen.arrays import Floats
from reportgen.records.model import IntervalRule
from reportgen.records.results import Scale


def interval_rule(predicted: Floats, actual: Floats, scale: Scale = "own") -> IntervalRule:
    """From out-of-fold predictions: quantiles of residuals, scaled by their size at each level."""
    residuals = actual - predicted
    knots, sizes = _error_sizes(predicted, np.abs(residuals))
    scaled = np.sort(residuals / np.interp(predicted, knots, sizes))
    count, tail = len(scaled), (1 - PREDICTION_LEVEL) / 2
    if count * tail < 2:  # too few to see the tails, so assume normal errors
        above = stats.t.ppf(1 - tail, count) * math.sqrt(np.mean(scaled**2))
        below = -above
    else:
        # These positions make a new residual fall outside with exactly the stated chance.
        below, above = np.quantile(scaled, [tail, 1 - tail], method="weibull")
    return IntervalRule(
        level=PREDICTION_LEVEL,
        scale=scale,
        knots=tuple(knots.tolist()),
        below=tuple((min(below, 0) * sizes).tolist()),
        above=tuple((max(above, 0) * sizes).tolist()),
    )


def interval_ends(rule: IntervalRule, linear: Floats, prediction: Floats) -> tuple[Floats, Floats]:
    centre = linear if rule.scale == "log" else prediction
    lower, upper = (centre + np.interp(centre, rule.knots, s) for s in (rule.below, rule.above))
    if rule.scale == "log":
        return np.minimum(np.exp(lower), prediction), np.maximum(np.exp(upper), prediction)
    return lower, upper


def _error_sizes(predicted: Floats, errors: Floats) -> tuple[Floats, Floats]:
    """The typical error at knots along the predictions; one knot unless it clearly varies."""
    constant = np.array([float(np.median(predicted))]), np.ones(1)
    bins = min(len(errors) // 30, max(5, min(12, len(errors) // 150)))
    if bins < 2 or np.ptp(errors) == 0:
        return constant
    parts = np.array_split(np.argsort(predicted, kind="stable"), bins)
    knots = np.array([np.median(predicted[part]) for part in parts])
    # A 90% interval is set by the larger errors, but not by the wildest.
    sizes = np.array([np.minimum(errors[p], np.quantile(errors[p], 0.95)).mean() for p in parts])
    distinct = (np.diff(knots) > 0).all() and sizes.min() > 0
    if not distinct or stats.kruskal(*(errors[part] for part in parts)).pvalue > 0.02:
        return constant
    # Errors that widen toward an end of the range go on widening out to it.
    ends = np.array([predicted.min(), predicted.max()])
    slopes = np.diff(sizes)[[0, -1]] / np.diff(knots)[[0, -1]]
    outer = sizes[[0, -1]]
    end_sizes = (outer + slopes * (ends - knots[[0, -1]])).clip(outer, 3 * outer)
    knots, sizes = np.r_[ends[0], knots, ends[1]], np.r_[end_sizes[0], sizes, end_sizes[1]]
    knots, first = np.unique(knots, return_index=True)
    return knots, sizes[first]
