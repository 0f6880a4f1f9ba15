"""Partial least squares: each component is the direction that goes most with the residuals."""

import numpy as np

from reportgen.analysis.search.penalty import Components, Penalty
from reportgen.arrays import Floats
from reportgen.engine.problem import Solver
from reportgen.settings import Settings

_MOST_COMPONENTS = 50


def penalties(problem: Solver, settings: Settings) -> list[Penalty]:
    return [PartialLeastSquares()]


class PartialLeastSquares(Components):
    family = "pls"

    def grid(self, problem: Solver, count: int) -> Floats:
        return 1 / np.arange(1, np.clip(len(problem.singular_values), 1, _MOST_COMPONENTS) + 1)

    def slopes(self, variances: Floats, covariances: Floats, counts: list[int]) -> Floats:
        """In units of each axis's spread, the fit is a projection on the components' scores."""
        spread = np.sqrt(variances)
        target = covariances / spread
        scores = np.zeros((max(counts), len(spread)))
        residual = target.copy()
        for score in scores:
            if np.linalg.norm(residual) <= 1e-13 * np.linalg.norm(target):
                break
            new = variances * residual
            for _ in range(2):  # once leaves rounding that later components would amplify
                new -= scores @ new @ scores
            score[:] = new / np.linalg.norm(new)
            residual -= score @ residual * score
        fits = np.cumsum(scores * (scores @ target)[:, None], axis=0)
        return fits[np.array(counts) - 1] / spread
