"""gamma times the lasso, plus 1 - gamma times least squares on the terms that the lasso keeps."""

from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

import numpy as np

from reportgen.analysis.search.families.lasso import Lasso
from reportgen.analysis.search.penalty import Penalty, Start
from reportgen.arrays import Floats
from reportgen.engine.problem import Fits, Problem, Solver
from reportgen.settings import Settings

_GAMMAS = (1.0, 0.75, 0.5, 0.25, 0.0)  # glmnet's
_Ends = WeakKeyDictionary[Problem, tuple[tuple[bytes, float], Fits, Fits]]


def penalties(problem: Solver, settings: Settings) -> list[Penalty]:
    shared: _Ends = WeakKeyDictionary()
    return [RelaxedLasso(settings.lasso_alphas, gamma=gamma, latest=shared) for gamma in _GAMMAS]


@dataclass(frozen=True)
class RelaxedLasso(Lasso):
    family = "relaxed_lasso"
    # Every gamma blends the same two fits, so each problem's latest are kept for the next one.
    latest: _Ends = field(default_factory=WeakKeyDictionary, compare=False)

    def path(self, problem: Solver, alphas: Floats, start: Start | None, tolerance: float) -> Fits:
        assert isinstance(problem, Problem)
        key, ends = (alphas.tobytes(), tolerance), self.latest.get(problem)
        if not ends or ends[0] != key:
            lasso = super().path(problem, alphas, start, tolerance)
            # The twin of a kept term can be left holding rounding.
            kept = np.abs(lasso.coefficients) > 1e-12 * problem.y_sd
            sets, place = np.unique(kept, axis=0, return_inverse=True)
            ends = key, lasso, problem.on_terms(sets).take(place.ravel())
            self.latest[problem] = ends
        (_, lasso, free), gamma = ends, self.gamma or 0.0
        return replace(
            lasso,
            coefficients=gamma * lasso.coefficients + (1 - gamma) * free.coefficients,
            train_loss=gamma**2 * lasso.train_loss + (1 - gamma**2) * free.train_loss,
        )
