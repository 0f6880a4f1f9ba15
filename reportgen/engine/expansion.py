"""A loss to second order around one model. It sums over rows, as moments do.

Of a very tall table only a sample is held. Its loss, plus the expansion of all rows less that of
the sample, is exact to second order near that model and stays as close as the sample far from it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from reportgen.arrays import Floats
from reportgen.engine.likelihood import Likelihood
from reportgen.engine.samples import Rows


@dataclass(frozen=True)
class Expansion:
    """The summed negative log-likelihood, as constant - first_order' b + b' second_order b / 2.

    b holds each output's slopes and then its intercept.
    """

    constant: float
    first_order: Floats
    second_order: Floats

    @classmethod
    def of(cls, likelihood: Likelihood, rows: Rows, around: Floats) -> Self:
        """`around` holds the rows' linear parts, without their offset."""
        design = np.column_stack([rows.x, np.ones(rows.count)])
        weights, linear = rows.row_weights, rows.with_offset(around)
        means, outputs = likelihood.means(linear), range(likelihood.outputs)
        residuals = likelihood.targets(rows.y) - means
        bent = np.column_stack(
            [
                sum(likelihood.covariance(means, k, j) * around[:, j] for j in outputs)
                for k in outputs
            ]
        )
        at_zero = likelihood.losses(rows.y, linear) / likelihood.loss_factor
        at_zero += ((residuals + bent / 2) * around).sum(axis=1)
        first_order = ((residuals + bent).T * weights) @ design
        return cls(
            float(weights @ at_zero),
            first_order.ravel(),
            likelihood.hessian(design, linear, weights),
        )

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        return cls(
            float(np.sum([part.constant for part in parts])),
            np.sum([part.first_order for part in parts], axis=0),
            np.sum([part.second_order for part in parts], axis=0),
        )

    def times(self, factor: float) -> Self:
        return type(self)(
            factor * self.constant, factor * self.first_order, factor * self.second_order
        )

    def mapped(self, matrix: Floats, offset: Floats) -> Self:
        """For the columns `matrix @ row + offset`."""
        one = np.block([[matrix, offset[:, None]], [np.zeros(matrix.shape[1]), 1]])
        each = np.kron(np.eye(len(self.first_order) // one.shape[1]), one)
        return type(self)(self.constant, each @ self.first_order, each @ self.second_order @ each.T)

    def __call__(self, coefficients: Floats) -> Floats:
        return self.constant + (
            (coefficients @ self.second_order / 2 - self.first_order) * coefficients
        ).sum(axis=1)

    def convex(self, around: Floats) -> Self:
        """Without its negative curvature, but with the same value and slope at `around`."""
        values, vectors = np.linalg.eigh(self.second_order)
        lift = (vectors * np.maximum(-values, 0)) @ vectors.T
        return type(self)(
            self.constant + float(around @ lift @ around) / 2,
            self.first_order + lift @ around,
            self.second_order + lift,
        )
