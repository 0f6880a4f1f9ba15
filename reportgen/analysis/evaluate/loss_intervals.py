"""Intervals for a model's error on held-out rows, and for the difference of two."""

import math
from collections.abc import Iterable

import numpy as np
from scipy import stats

from reportgen.analysis.validate.partitions import SamplingUnits
from reportgen.arrays import Floats, Integers
from reportgen.families import FAMILIES
from reportgen.records.results import TestComparison
from reportgen.records.scores import Interval

_RESAMPLES = 2000
_MOST_UNITS = 400  # more are merged into this many batches, which keeps the variance of their sum
_FEWEST_TO_RESAMPLE = 8
# Of an upper end over its RMSE. The bootstrap passes it only when a few rows dominate, because
# resamples without them look steady. Then the RMSE errs high, and this limit costs no coverage.
_FARTHEST = 4


class LossSums:
    """The losses of several models, summed within the units that are resampled.

    A model's error is its mean loss, or the root of that where the losses are `squared` errors.
    """

    def __init__(
        self,
        losses: Iterable[Floats],
        weights: Floats,
        units: Integers,
        seed: int,
        squared: bool = False,
        span: float = math.inf,
    ) -> None:
        """An interval that passes `span`, the target's range, says nothing and is not given."""
        self._span, self._squared, self._power = span, squared, 0.5 if squared else 1.0
        batches = units % _MOST_UNITS
        self._weights = np.bincount(batches, weights).astype(float)
        self._sums: Floats = np.array([np.bincount(batches, weights * s) for s in losses], float)
        self._rows, self._count = len(units), len(self._weights)
        self.can_resample = self._count >= _FEWEST_TO_RESAMPLE
        self._draws = np.random.default_rng(seed).integers(
            self._count, size=(_RESAMPLES, self._count)
        )
        self._drawn_weights = self._weights[self._draws]
        self._resampled: dict[int, tuple[Floats, Floats]] = {}

    def interval(self, model: int, known: Floats | None = None) -> Interval | None:
        """95%, by the studentized bootstrap of the log of the mean loss.

        `known` are the losses of other rows, which show how widely they spread.
        """
        mean, influence = _mean(self._sums[model], self._weights)
        if self._count < 2 or not (self.can_resample or self._squared):
            return None
        if mean == 0:
            return 0.0, 0.0
        if not self.can_resample:  # so assume normal errors
            low, high = mean * self._count / stats.chi2.ppf([0.975, 0.025], self._count)
        else:
            drawn, drawn_influence = self._resample(model)
            with np.errstate(divide="ignore", invalid="ignore"):
                pivots = np.log(drawn / mean) * drawn / _spread(drawn_influence)
            # A sample that missed the large errors looks both low and steady. So the upper end
            # never assumes less spread than normal errors would have, or than other rows had.
            error = float(_spread(influence) / mean)
            reach = _pivot_quantiles(pivots) * [
                error,
                max(error, math.sqrt(2 * self._squared / self._rows)),
            ]
            known_spread = 0.0 if known is None else float(np.std(known / (known.mean() or 1)))
            reach[1] = min(reach[1], -2 * known_spread / math.sqrt(self._rows))
            low, high = mean * np.exp(-reach.clip(-2 * math.log(_FARTHEST), 20))
        return (
            (float(low**self._power), float(high**self._power)) if high <= self._span**2 else None
        )

    def difference_interval(self, model: int, reference: int) -> Interval | None:
        """95% for the model's error less the reference's, resampling both on the same units."""
        own, other = self.interval(model), self.interval(reference)
        if not (self.can_resample and own and other):
            return None
        pair = model, reference
        with np.errstate(divide="ignore", invalid="ignore"):
            value, error = _difference(
                [_mean(self._sums[k], self._weights) for k in pair], self._power
            )
            drawn, drawn_error = _difference([*map(self._resample, pair)], self._power)
            reach = _pivot_quantiles((drawn - value) / drawn_error) * np.nan_to_num(error)
        low, high = (value - reach).clip(own[0] - other[1], own[1] - other[0]).tolist()
        return low, high

    def comparisons(
        self, errors: dict[str, float], chosen: str, units: SamplingUnits
    ) -> dict[str, TestComparison]:
        """Of the chosen model with each baseline and reference. `errors` is in our order."""
        return {
            key: TestComparison(
                difference=errors[chosen] - error,
                interval=self.difference_interval([*errors].index(chosen), at),
                resampled=units.resampled,
                bootstrapped=self.can_resample,
            )
            for at, (key, error) in enumerate(errors.items())
            if key not in FAMILIES
        }

    def _resample(self, model: int) -> tuple[Floats, Floats]:
        if model not in self._resampled:
            self._resampled[model] = _mean(self._sums[model][self._draws], self._drawn_weights)
        return self._resampled[model]


def _mean(sums: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The ratio of totals along the last axis, and each unit's influence on it."""
    total = weights.sum(axis=-1, keepdims=True)
    mean = sums.sum(axis=-1, keepdims=True) / total
    return mean[..., 0], (sums - mean * weights) / total


def _spread(influence: Floats) -> Floats:
    return np.sqrt(np.einsum("...i,...i->...", influence, influence))


def _difference(pair: list[tuple[Floats, Floats]], power: float) -> tuple[Floats, Floats]:
    """Of two means to the `power`, with its standard error."""
    own, other = (influence * (power * mean[..., None] ** (power - 1)) for mean, influence in pair)
    return pair[0][0] ** power - pair[1][0] ** power, _spread(own - other)


def _pivot_quantiles(pivots: Floats) -> Floats:
    """The upper one first, since it sets the lower end. The interval always holds its estimate."""
    upper, lower = np.quantile(np.nan_to_num(pivots).clip(-50, 50), [0.975, 0.025])
    return np.array([max(upper, 0), min(lower, 0)])
