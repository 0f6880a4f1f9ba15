"""How widely counts spread around their means: negative binomial, where more than a Poisson's."""

from typing import Any

import numpy as np
from scipy import stats
from scipy.optimize import minimize_scalar

from reportgen.analysis.judgements import PREDICTION_LEVEL
from reportgen.analysis.prepare.row_blocks import thin
from reportgen.arrays import Floats
from reportgen.records.scores import Dispersion

_POISSON = Dispersion(linear=0.0, quadratic=0.0)
_MOST_BINS = 20
_MOST_ROWS = 5000
_LARGEST_MEAN = 1e15  # SciPy's quantiles fail beyond it


def distribution(dispersion: Dispersion, means: Floats) -> Any:
    means = means.clip(1e-12, _LARGEST_MEAN)
    excess = dispersion.linear + dispersion.quadratic * means
    if dispersion == _POISSON:
        return stats.poisson(means)
    return stats.nbinom(means / excess, 1 / (1 + excess))


def fit_dispersion(counts: Floats, means: Floats) -> Dispersion:
    """The likelier of an excess variance in proportion to the mean, or to its square."""
    own = thin(len(counts), _MOST_ROWS)
    counts, means = counts[own], means[own]

    def cost(dispersion: Dispersion) -> float:
        return -float(np.maximum(distribution(dispersion, means).logpmf(counts), -700).sum())

    def fitted(linear: float, quadratic: float) -> Dispersion:
        def at(log: float) -> Dispersion:
            return Dispersion(
                linear=linear * float(np.exp(log)), quadratic=quadratic * float(np.exp(log))
            )

        return at(
            minimize_scalar(lambda log: cost(at(log)), bounds=(-5, 25), options={"xatol": 1e-3}).x
        )

    return min(_POISSON, fitted(1.0, 0.0), fitted(0.0, 1 / float(means.mean())), key=cost)


def interval_ends(dispersion: Dispersion, means: Floats) -> tuple[Floats, Floats]:
    """Whole numbers. Quantiles are slow, so means that agree to four digits share theirs."""
    rounded, place = np.unique(np.log(means.clip(1e-12)).round(4), return_inverse=True)
    tail, spread = (1 - PREDICTION_LEVEL) / 2, distribution(dispersion, np.exp(rounded))
    return spread.ppf(tail)[place], spread.ppf(1 - tail)[place]


def bin_starts(counts: Floats) -> list[int]:
    top = int(np.quantile(counts, 0.99, method="higher")) + 1
    step = next(
        lead * 10**power
        for power in range(20)
        for lead in (1, 2, 5)
        if lead * 10**power * _MOST_BINS >= top
    )
    return list(range(0, top + step, step))[: _MOST_BINS + 1]


def expected_rows(dispersion: Dispersion, means: Floats, starts: list[int]) -> list[float]:
    own = np.sort(means)[thin(len(means), _MOST_ROWS)]
    below = distribution(dispersion, own[:, None]).cdf(np.array(starts[1:]) - 1).mean(axis=0)
    return (len(means) * np.diff(below, prepend=0, append=1).clip(0)).tolist()
