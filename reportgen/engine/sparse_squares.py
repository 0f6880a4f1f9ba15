"""Squared error on sparse terms, with the alphas of `Problem` and the path of `GlmProblem`."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.linalg import LinearOperator, lsqr

from reportgen.arrays import Floats
from reportgen.engine.glm import GlmProblem
from reportgen.engine.likelihood import Gaussian
from reportgen.engine.problem import SWEEP_TOLERANCE, Fits
from reportgen.engine.samples import Rows

_MOST_ITERATIONS = 3000
_STOPPED_SHORT = 3, 6, 7  # LSQR's codes for poor conditioning, and for the last iteration


class SparseSquares(GlmProblem):
    def __init__(self, rows: Rows, free: Sequence[int], rescale: Floats | float | None) -> None:
        super().__init__(rows, Gaussian(), free, rescale)
        self.least_alpha, self.ridge_rows, self.target_scale = 0.0, self.weight, self.y_sd

    def least_penalized(self, start: Floats | None = None) -> Fits:
        return self.unpenalized(100 * SWEEP_TOLERANCE)

    def unpenalized(self, tolerance: float = SWEEP_TOLERANCE) -> Fits:
        """LSQR finds the fit of smallest norm, and decomposes nothing."""
        weights, y = self._given[1][0], self._given[0][0, 0] - self._intercepts[0]
        roots, used = np.sqrt(weights), self._movable[:-1]
        shift = (self.means - self.center) * self.unit

        def times(slopes: Floats) -> Floats:
            return (
                roots
                * self._layout.times(np.append(slopes * used, -(slopes * used) @ shift)[None])[:, 0]
            )

        def against(values: Floats) -> Floats:
            sums = self._layout.against((roots * values)[:, None])[0]
            return (sums[:-1] - shift * sums[-1]) * used

        design = LinearOperator((len(y), len(used)), times, against, dtype=float)
        aim = tolerance / 10
        slopes, stop, *_ = lsqr(design, roots * y, 0, aim, aim, 1e12, _MOST_ITERATIONS)
        return Fits(
            slopes[None],
            np.array([np.sum((roots * y - times(slopes)) ** 2)]),
            converged=stop not in _STOPPED_SHORT,
            intercepts=(self._intercepts - slopes @ shift)[None],
        )
