"""Intervals for an RMSE, for a difference of two, and for a new row's target."""

import math
from collections.abc import Iterable

import numpy as np
from scipy import stats

from reportgen.arrays import Floats, Integers
from reportgen.records.model import IntervalRule
from reportgen.records.results import Scale
from reportgen.records.scores import Interval

PREDICTION_LEVEL = 0.9
_RESAMPLES = 2000
_MOST_UNITS = 400  # more are merged into this many batches, which keeps the variance of their sum
_FEWEST_TO_RESAMPLE = 8
# Of an upper end over its RMSE. The bootstrap passes it only when a few rows dominate, because
# resamples without them look steady. Then the RMSE errs high, and this limit costs no coverage.
_FARTHEST = 4


class ErrorSums:
    """Squared errors of several models, summed within the units that are resampled."""

    def __init__(
        self,
        squares: Iterable[Floats],
        weights: Floats,
        units: Integers,
        seed: int,
        span: float = math.inf,
    ) -> None:
        """An interval that passes `span`, the target's range, says nothing and is not given."""
        self._span = span
        batches = units % _MOST_UNITS
        self._weights = np.bincount(batches, weights).astype(float)
        self._sums: Floats = np.array([np.bincount(batches, weights * s) for s in squares], float)
        self._rows, self._count = len(units), len(self._weights)
        self.can_resample = self._count >= _FEWEST_TO_RESAMPLE
        self._draws = np.random.default_rng(seed).integers(
            self._count, size=(_RESAMPLES, self._count)
        )
        self._drawn_weights = self._weights[self._draws]

    def rmse_interval(self, model: int, known_spread: float = 0) -> Interval | None:
        """95%, by the studentized bootstrap of log MSE.

        `known_spread` is the sd of squared errors over their mean, as other rows have shown it.
        """
        mse, influence = _mse(self._sums[model], self._weights)
        if self._count < 2:
            return None
        if mse == 0:
            return 0.0, 0.0
        if not self.can_resample:  # so assume normal errors
            low, high = mse * self._count / stats.chi2.ppf([0.975, 0.025], self._count)
        else:
            drawn, drawn_influence = _mse(self._sums[model][self._draws], self._drawn_weights)
            with np.errstate(divide="ignore", invalid="ignore"):
                pivots = np.log(drawn / mse) * drawn / _spread(drawn_influence)
            # A sample that missed the large errors looks both low and steady. So the upper end
            # never assumes less spread than normal errors would have, or than other rows had.
            error = float(_spread(influence) / mse)
            reach = _pivot_quantiles(pivots) * [error, max(error, math.sqrt(2 / self._rows))]
            reach[1] = min(reach[1], -2 * known_spread / math.sqrt(self._rows))
            low, high = mse * np.exp(-reach.clip(-2 * math.log(_FARTHEST), 20))
        return (math.sqrt(low), math.sqrt(high)) if high <= self._span**2 else None

    def difference_interval(self, model: int, reference: int) -> Interval | None:
        """95% for the model's RMSE less the reference's, resampling both on the same units."""
        own, other = self.rmse_interval(model), self.rmse_interval(reference)
        if not (self.can_resample and own and other):
            return None
        pair = self._sums[[model, reference]]
        with np.errstate(divide="ignore", invalid="ignore"):
            value, error = _rmse_difference(pair, self._weights)
            drawn, drawn_error = _rmse_difference(pair[:, self._draws], self._drawn_weights)
            reach = _pivot_quantiles((drawn - value) / drawn_error) * np.nan_to_num(error)
        low, high = (value - reach).clip(own[0] - other[1], own[1] - other[0]).tolist()
        return low, high


def _mse(sums: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The ratio of totals along the last axis, and each unit's influence on it."""
    total = weights.sum(axis=-1, keepdims=True)
    mse = sums.sum(axis=-1, keepdims=True) / total
    return mse[..., 0], (sums - mse * weights) / total


def _spread(influence: Floats) -> Floats:
    return np.sqrt(np.einsum("...i,...i->...", influence, influence))


def _rmse_difference(pair: Floats, weights: Floats) -> tuple[Floats, Floats]:
    mse, influence = _mse(pair, weights)
    rmse = np.sqrt(mse)
    influence /= 2 * rmse[..., None]
    return rmse[0] - rmse[1], _spread(influence[0] - influence[1])


def _pivot_quantiles(pivots: Floats) -> Floats:
    """The upper one first, since it sets the lower end. The interval always holds its estimate."""
    upper, lower = np.quantile(np.nan_to_num(pivots).clip(-50, 50), [0.975, 0.025])
    return np.array([max(upper, 0), min(lower, 0)])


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
