"""One path of a family: its grid of alphas, and its fits along a grid."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from reportgen.analysis.validate.folds import Fold
from reportgen.arrays import Floats
from reportgen.engine.problem import FINAL_TOLERANCE, SWEEP_TOLERANCE, Fits, Problem, Solver

Start = tuple[float, Floats]  # a larger alpha, with its coefficients


@dataclass(frozen=True)
class Penalty(ABC):
    """Alphas fall from a fit that is nearly the mean to one that is nearly unpenalized."""

    family: ClassVar[str]
    listed: tuple[float, ...] | None = None  # the user's alphas, in place of the grid
    l1_ratio: float | None = None  # the elastic net's, as scikit-learn takes it
    mix: float | None = None  # the share on the standardized target that l1_ratio came from
    gamma: float | None = None  # the relaxed lasso's share of the lasso

    @property
    def lasso_share(self) -> float:
        """Above 0, fits drop terms, begin at the mean, and each starts from the one before."""
        return self.l1_ratio or 0.0

    def weakest(self, least_alpha: float) -> float:
        """The lasso part must be six times the ridge part to imply as wide a prior."""
        return least_alpha * (1 + 5 * self.lasso_share)

    @abstractmethod
    def grid(self, problem: Solver, count: int) -> Floats: ...

    @abstractmethod
    def path(self, problem: Solver, alphas: Floats, start: Start | None, tolerance: float) -> Fits:
        """Fits at falling alphas above 0."""

    def on_part(self, alphas: Floats, part: Solver, whole: Solver) -> Floats:
        """The alphas that are as strong on a part of the rows."""
        return alphas

    def components(self, alpha: float) -> int | None:
        """Where alpha only stands for a number of components."""
        return None

    def in_glmnet_terms(self, problem: Solver, alpha: float) -> tuple[float, float] | None:
        return None

    def fit(
        self,
        fold: Fold[Any],
        alphas: Floats,
        start: Start | None = None,
        tolerance: float = SWEEP_TOLERANCE,
    ) -> Fits:
        """As `path`, where the last alpha may be 0, for the unpenalized fit."""
        if alphas[-1] > 0:
            return self.path(fold.problem, alphas, start, tolerance)
        last = fold.unpenalized()
        if len(alphas) == 1:
            return last
        return self.path(fold.problem, alphas[:-1], start, tolerance).then(last)

    def fit_one(self, fold: Fold[Any], alpha: float) -> Fits:
        """One fit, to the last digits that matter."""
        alphas = np.array([alpha])
        if not self.lasso_share:
            return self.fit(fold, alphas, None, FINAL_TOLERANCE)
        fits = self.fit(
            fold, alphas, (alpha, self.fit(fold, alphas).coefficients[0]), FINAL_TOLERANCE
        )
        # The twin of a kept term can be left holding rounding.
        fits.coefficients[np.abs(fits.coefficients) < 1e-12 * fold.problem.y_sd] = 0
        return fits


class Components(Penalty):
    """Regularizes by keeping few directions. Alpha is 1 over their number."""

    def components(self, alpha: float) -> int:
        return round(1 / alpha)

    @abstractmethod
    def slopes(self, variances: Floats, covariances: Floats, counts: list[int]) -> Floats:
        """On the principal axes, whose variances rise: a row for each count of components."""

    def path(self, problem: Solver, alphas: Floats, start: Start | None, tolerance: float) -> Fits:
        assert isinstance(problem, Problem)
        counts = [self.components(alpha) for alpha in alphas]
        return problem.along_axes(self.slopes(*problem.principal_axes(), counts))
