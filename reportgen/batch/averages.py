"""Means of rows that may resemble their neighbours, and tests of whether two such means differ."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft, stats

from reportgen.arrays import Floats, Integers
from reportgen.records.snapshot import Average

SIGNIFICANCE = 0.01  # a batch makes many comparisons, so 5% would raise an alarm at most runs
_FEWEST_ROWS = 5


def averages(
    series: Floats, orders: Sequence[Integers], weights: Floats | None = None
) -> list[Average | None]:
    """Of each column, without its gaps. In each of `orders`, neighbouring rows may be alike."""
    present = np.isfinite(series)
    rows = present.sum(axis=0)
    shares = present * (1.0 if weights is None else weights[:, None])
    shares /= np.where(rows, shares.sum(axis=0), 1)
    values = np.where(present, series, 0)
    # From a value of the column itself, so that a constant one has no variance at all.
    origin = values[present.argmax(axis=0), np.arange(len(rows))]
    means = origin + (shares * (values - origin)).sum(axis=0)
    influence = (values - means) * shares * rows
    variances = (influence**2).sum(axis=0) / np.maximum(rows - 1, 1)
    inflations = np.max([_inflation(influence[order]) for order in orders], axis=0)
    return [
        Average(value=mean, variance=variance, rows=count, inflation=min(inflation, count))
        if count and math.isfinite(mean + variance + inflation)
        else None
        for mean, variance, count, inflation in zip(
            means.tolist(), variances.tolist(), rows.tolist(), inflations.tolist(), strict=True
        )
    ]


def _inflation(centred: Floats) -> Floats:
    """The sum of each column's autocorrelations at all lags: Geyer's initial positive sequence."""
    count = len(centred)
    size = fft.next_fast_len(2 * count, real=True)
    covariances = fft.irfft(np.abs(fft.rfft(centred, size, axis=0)) ** 2, size, axis=0)
    correlations = covariances[: count // 2 * 2] / np.where(covariances[0] > 0, covariances[0], 1)
    pairs = correlations[::2] + correlations[1::2]
    summed = np.logical_and.accumulate(pairs > 0, axis=0)
    total = 2 * (np.minimum.accumulate(pairs, axis=0) * summed).sum(axis=0) - 1
    # Taking out the mean lowers every correlation, by about this sum over the count.
    return np.maximum(1, total / np.maximum(0.25, 1 - 4 * summed.sum(axis=0) / count))


def effective_rows(rows: float, inflation: float) -> float:
    """How many independent rows these are worth."""
    return max(1, rows / inflation)


class Difference(NamedTuple):
    t: float
    freedom: float

    def p_value(self, overdispersion: float = 1) -> float:
        """Two-sided."""
        return 2 * stats.t.sf(abs(self.t) / math.sqrt(overdispersion), self.freedom)


def difference(
    old: Average, new: Average, expected_variance: float = 0, leverage: float = 1
) -> Difference:
    """Few rows can miss the large values or hold a wild one, so the larger variance counts.

    How far neighbours are alike comes from the old rows: a change within the new would pass for it.
    """
    before, after = (effective_rows(each.rows, old.inflation) for each in (old, new))
    pooled = (old.rows * old.variance + new.rows * new.variance) / (old.rows + new.rows)
    variance = max(expected_variance or old.variance, new.variance)
    error = math.sqrt(leverage * max(old.variance, pooled) / before + variance / after)
    if min(old.rows, new.rows) < _FEWEST_ROWS or not error:
        return Difference(0, before)
    return Difference((new.value - old.value) / error, before)


def share_p_value(counts: tuple[int, int], rows: tuple[int, int], inflation: float) -> float:
    """Fisher's two-sided test of two shares, on their effective rows."""
    sizes = [round(effective_rows(each, inflation)) for each in rows]
    old, new = (round(count * size / n) for count, size, n in zip(counts, sizes, rows, strict=True))
    drawn = sum(sizes), old + new, sizes[1]
    return 2 * min(stats.hypergeom.cdf(new, *drawn), stats.hypergeom.sf(new - 1, *drawn))
