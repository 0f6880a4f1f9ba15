"""The losses of classes and counts. The last axis of linear parts runs over the outputs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import ClassVar

import numpy as np
from scipy.special import expit, softmax, xlogy

from reportgen.arrays import Floats, Integers

BINOMIAL, MULTINOMIAL, POISSON, GAUSSIAN = range(4)
LARGEST_LOG = 300.0  # whose exponential can still be squared
_FARTHEST = 10  # times the highest training rate
_WORST_LOG_LOSS = -float(np.log(np.finfo(float).eps))  # as in scikit-learn


@dataclass(frozen=True)
class Likelihood(ABC):
    code: ClassVar[int]  # for the compiled solver
    loss_factor: ClassVar[float] = 1.0  # the loss, over the negative log-likelihood
    outputs: int = 1
    weights_are_rows: bool = False  # as scikit-learn has it; otherwise only their ratios matter

    def targets(self, y: Floats) -> Floats:
        """Rows by outputs: what the means estimate."""
        return y[:, None]

    @abstractmethod
    def means(self, linear: Floats) -> Floats: ...

    @abstractmethod
    def losses(self, y: Floats, linear: Floats) -> Floats:
        """`y` has the shape of `linear` without its last axis, or broadcasts to that."""

    @abstractmethod
    def covariance(self, means: Floats, first: int, second: int) -> Floats:
        """Of two outputs' targets, in each row."""

    @abstractmethod
    def intercepts(self, y: Floats, weights: Floats, offset: Floats | None) -> Floats:
        """Of the model without terms. No class may be `absent`."""

    @abstractmethod
    def absent(self, y: Floats) -> Floats:
        """Values of y without which an intercept would be infinite."""

    def strata(self, y: Floats) -> Integers:
        """The kinds of outcome of which a sample should hold enough."""
        return y.astype(np.int8)

    def rarest_share(self, y: Floats) -> float:
        counts = np.bincount(self.strata(y))
        return float(counts[counts > 0].min() / len(y))

    def ceiling(self, y: Floats, offset: Floats | None) -> float:
        """On the linear part of a prediction, from the training rows."""
        return np.inf

    def hessian(self, design: Floats, linear: Floats, weights: Floats) -> Floats:
        """Of the summed negative log-likelihood, with each output's columns in turn."""
        means, width = self.means(linear), design.shape[1]
        found = np.empty((self.outputs, width, self.outputs, width))
        for first, second in combinations_with_replacement(range(self.outputs), 2):
            scaled = (
                design * np.sqrt(weights * np.abs(self.covariance(means, first, second)))[:, None]
            )
            sign = 1 if first == second else -1
            found[first, :, second] = found[second, :, first] = sign * (scaled.T @ scaled)
        return found.reshape(self.outputs * width, -1)


class Binomial(Likelihood):
    code = BINOMIAL

    def means(self, linear: Floats) -> Floats:
        return expit(linear)

    def losses(self, y: Floats, linear: Floats) -> Floats:
        against = np.minimum(linear[..., 0] * (1 - 2 * y), _WORST_LOG_LOSS)
        return np.log1p(np.exp(against, out=against), out=against)

    def covariance(self, means: Floats, first: int, second: int) -> Floats:
        return means[:, 0] * (1 - means[:, 0])

    def intercepts(self, y: Floats, weights: Floats, offset: Floats | None) -> Floats:
        return np.log([(weights @ y) / (weights @ (1 - y))])

    def absent(self, y: Floats) -> Floats:
        return np.flatnonzero([y.min() > 0, y.max() < 1]).astype(float)


class Multinomial(Likelihood):
    """Every class has its own coefficients, as in glmnet and scikit-learn."""

    code = MULTINOMIAL

    def targets(self, y: Floats) -> Floats:
        return np.eye(self.outputs)[y.astype(int)]

    def means(self, linear: Floats) -> Floats:
        return softmax(linear, axis=-1)

    def losses(self, y: Floats, linear: Floats) -> Floats:
        each = np.moveaxis(linear, -1, 0)
        own = sum(scores * (y == code) for code, scores in enumerate(each))
        odds = sum(np.exp(np.minimum(scores - own, LARGEST_LOG)) for scores in each)
        return np.minimum(np.log(odds), _WORST_LOG_LOSS)

    def covariance(self, means: Floats, first: int, second: int) -> Floats:
        return means[:, first] * ((first == second) - means[:, second])

    def intercepts(self, y: Floats, weights: Floats, offset: Floats | None) -> Floats:
        logs = np.log(np.bincount(y.astype(int), weights))
        return logs - logs.mean()

    def absent(self, y: Floats) -> Floats:
        return np.flatnonzero(np.bincount(y.astype(int), minlength=self.outputs) == 0).astype(float)


class Poisson(Likelihood):
    code = POISSON
    loss_factor = 2.0

    def means(self, linear: Floats) -> Floats:
        return np.exp(np.minimum(linear, LARGEST_LOG))

    def losses(self, y: Floats, linear: Floats) -> Floats:
        """The deviance."""
        excess = self.means(linear)[..., 0] - y * linear[..., 0] + (xlogy(y, y) - y)
        return 2 * np.maximum(excess, 0)

    def covariance(self, means: Floats, first: int, second: int) -> Floats:
        return means[:, 0]

    def intercepts(self, y: Floats, weights: Floats, offset: Floats | None) -> Floats:
        at_risk = weights.sum() if offset is None else weights @ np.exp(offset)
        return np.log([weights @ y / at_risk])

    def absent(self, y: Floats) -> Floats:
        return np.ones(int(not y.any()))

    def ceiling(self, y: Floats, offset: Floats | None) -> float:
        """A mistyped input would otherwise multiply a rate out of all proportion."""
        rates = (y if y.any() else y + 1) / (1 if offset is None else np.exp(offset))
        return float(np.log(_FARTHEST * rates.max()))

    def strata(self, y: Floats) -> Integers:
        return (y > 0).astype(np.int8)

    def rarest_share(self, y: Floats) -> float:
        """Rare zeros tell no more than other counts."""
        return max(1, int(np.count_nonzero(y))) / len(y)


class Gaussian(Likelihood):
    """Squared error, for sparse terms. Dense ones need only their moments."""

    code = GAUSSIAN
    loss_factor = 2.0

    def means(self, linear: Floats) -> Floats:
        return linear

    def losses(self, y: Floats, linear: Floats) -> Floats:
        return (y - linear[..., 0]) ** 2

    def covariance(self, means: Floats, first: int, second: int) -> Floats:
        return np.ones(len(means))

    def intercepts(self, y: Floats, weights: Floats, offset: Floats | None) -> Floats:
        return np.array([np.average(y, weights=weights)])

    def absent(self, y: Floats) -> Floats:
        return np.empty(0)


def of_classes(count: int) -> Likelihood:
    return Binomial() if count == 2 else Multinomial(count)
