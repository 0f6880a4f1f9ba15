"""The penalized families: their grids of alphas, and their fits along a grid."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from reportgen.analysis.folds import Fold
from reportgen.data.dataset import Floats
from reportgen.engine.problem import FINAL_TOLERANCE, SWEEP_TOLERANCE, Fits, Problem

PENALIZED = ("ridge", "lasso", "elastic_net")
MIXES = (0.1, 0.5, 0.9)
_LONGEST_STEP = 0.6  # between successive log alphas, so that each fit starts near its answer


@dataclass(frozen=True)
class Penalty:
    family: str
    l1_ratio: float | None = None  # elastic net's, as scikit-learn takes it
    mix: float | None = None  # the share on the standardized target that l1_ratio came from

    @classmethod
    def mixed(cls, mix: float, y_sd: float) -> Self:
        """The lasso part grows with the target's units and the ridge part does not."""
        return cls("elastic_net", mix / (mix + (1 - mix) / (y_sd or 1)), mix)

    @property
    def lasso_share(self) -> float:
        return self.l1_ratio or float(self.family == "lasso")

    def _rows_in_alpha(self, problem: Problem) -> float:
        """Ridge's alpha is a total over the rows, and the others' is for each row."""
        return problem.weight if self.family == "ridge" else 1.0

    def grid(self, problem: Problem, count: int) -> Floats:
        """Falling alphas, from a fit that is nearly the mean to one that is nearly OLS."""
        share, eigenvalue = self.lasso_share, problem.mean_eigenvalue
        if not share:
            return self._rows_in_alpha(problem) * eigenvalue * np.geomspace(1e3, 1e-4, count)
        depth = 1e-3 if problem.count > len(problem.center) else 1e-2
        top = max(problem.largest_gradient, 1e-9 * (problem.y_sd or 1)) / share
        bottom = top * depth
        if share < 1:
            # The ridge part ignores the target's units, so a large target needs far smaller alphas.
            bottom = min(bottom, depth * eigenvalue / (1 - share))
        return np.geomspace(min(top, bottom * 1e10), bottom, count)

    def fit(
        self,
        problem: Problem,
        alphas: Floats,
        after: tuple[float, Floats] | None = None,
        tolerance: float = SWEEP_TOLERANCE,
    ) -> Fits:
        """Fits at falling alphas above 0. `after` is a larger alpha with its coefficients."""
        share = self.lasso_share
        if not share:
            return problem.ridge(alphas * (problem.weight / self._rows_in_alpha(problem)))
        first, start = after or (problem.largest_gradient / share, None)
        stops = np.log(np.append(max(first, alphas[0]), alphas))
        steps = np.ceil(-np.diff(stops) / _LONGEST_STEP).clip(1, 60).astype(int)
        if steps.max() == 1:
            return problem.elastic_net(alphas, share, start, tolerance)
        ends = np.cumsum(steps)
        dense = np.exp(np.interp(np.arange(ends[-1]) + 1, np.append(0, ends), stops))
        dense[ends - 1] = alphas
        fits = problem.elastic_net(dense, share, start, tolerance)
        return replace(
            fits, coefficients=fits.coefficients[ends - 1], train_mse=fits.train_mse[ends - 1]
        )

    def fit_all(
        self,
        fold: Fold[Any],
        alphas: Floats,
        after: tuple[float, Floats] | None = None,
        tolerance: float = SWEEP_TOLERANCE,
    ) -> Fits:
        """As `fit`, where the last alpha may be 0, for OLS."""
        if alphas[-1] > 0:
            return self.fit(fold.problem, alphas, after, tolerance)
        ols = fold.ols()
        if len(alphas) == 1:
            return ols
        fits = self.fit(fold.problem, alphas[:-1], after, tolerance)
        coefficients = np.vstack([fits.coefficients, ols.coefficients])
        return replace(
            fits, coefficients=coefficients, train_mse=np.append(fits.train_mse, ols.train_mse)
        )

    def fit_one(self, fold: Fold[Any], alpha: float, start: Floats | None = None) -> Fits:
        """One fit, to the last digits that matter. `start` is a rougher fit at the same alpha."""
        if alpha == 0:
            return fold.ols()
        alphas = np.array([alpha])
        if not self.lasso_share:
            return self.fit(fold.problem, alphas)
        if start is None:
            start = self.fit(fold.problem, alphas).coefficients[0]
        fits = self.fit(fold.problem, alphas, (alpha, start), FINAL_TOLERANCE)
        # The twin of a kept term can be left holding rounding.
        fits.coefficients[np.abs(fits.coefficients) < 1e-12 * fold.problem.y_sd] = 0
        return fits

    def in_glmnet_terms(self, problem: Problem, alpha: float) -> tuple[float, float] | None:
        """glmnet's (alpha, lambda); None for a single term, which it refuses.

        It scales the target before it penalizes, and rescales penalty factors to average 1.
        """
        if len(problem.center) < 2:
            return None
        share = self.lasso_share
        l1, l2 = alpha * share, alpha * (1 - share) / self._rows_in_alpha(problem)
        strength = l1 + l2 * problem.y_sd
        penalized = 1 - len(problem.free) / len(problem.center)
        return (l1 / strength if strength else share), strength * penalized
