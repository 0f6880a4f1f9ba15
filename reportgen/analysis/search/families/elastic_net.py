"""The solver's loss + alpha l1_ratio |w|₁ + alpha (1 - l1_ratio) |w|² / 2."""

import numpy as np

from reportgen.analysis.search.penalty import Penalty, Start
from reportgen.arrays import Floats
from reportgen.engine.problem import Fits, Solver
from reportgen.settings import Settings

_MIXES = (0.1, 0.5, 0.9)
_LONGEST_STEP = 0.6  # between successive log alphas, so that each fit starts near its answer


def penalties(problem: Solver, settings: Settings) -> list[Penalty]:
    # Listed alphas mean something only beside scikit-learn's ratios, which a notebook has too.
    if (
        settings.l1_ratios
        or settings.enet_alphas
        or settings.textbook
        or problem.target_scale is None
    ):
        return [ElasticNet(settings.enet_alphas, ratio) for ratio in settings.l1_ratios or _MIXES]
    # The lasso part grows with the target's units and the ridge part does not.
    return [ElasticNet(None, m / (m + (1 - m) / (problem.target_scale or 1)), m) for m in _MIXES]


class ElasticNet(Penalty):
    family = "elastic_net"

    def _rows_in_alpha(self, problem: Solver) -> float:
        return 1.0

    def grid(self, problem: Solver, count: int) -> Floats:
        share, eigenvalue = self.lasso_share, problem.mean_eigenvalue
        if not share:
            ends = 1e3, max(1e-4, problem.least_alpha / eigenvalue)
            return self._rows_in_alpha(problem) * eigenvalue * np.geomspace(*ends, count)
        depth = 1e-3 if problem.count > len(problem.center) else 1e-2
        top = max(problem.largest_gradient, 1e-9 * (problem.y_sd or 1)) / share
        bottom = top * depth
        if share < 1:  # go on until the ridge part is weak too
            bottom = min(bottom, depth * eigenvalue / (1 - share))
        bottom = max(bottom, self.weakest(problem.least_alpha))
        return np.geomspace(np.clip(top, 2 * bottom, 1e10 * bottom), bottom, count)

    def path(self, problem: Solver, alphas: Floats, start: Start | None, tolerance: float) -> Fits:
        share = self.lasso_share
        if not share:
            near = start[1] if start else None
            return problem.elastic_net(alphas / self._rows_in_alpha(problem), 0.0, near, tolerance)
        first, coefficients = start or (problem.largest_gradient / share, None)
        stops = np.log(np.append(max(first, alphas[0]), alphas))
        steps = np.ceil(-np.diff(stops) / _LONGEST_STEP).clip(1, 60).astype(int)
        if steps.max() == 1:
            return problem.elastic_net(alphas, share, coefficients, tolerance)
        ends = np.cumsum(steps)
        dense = np.exp(np.interp(np.arange(ends[-1]) + 1, np.append(0, ends), stops))
        dense[ends - 1] = alphas
        return problem.elastic_net(dense, share, coefficients, tolerance).take(ends - 1)

    def in_glmnet_terms(self, problem: Solver, alpha: float) -> tuple[float, float] | None:
        """It refuses one term, scales the target, and rescales penalty factors to average 1."""
        if len(problem.center) < 2:
            return None
        share = self.lasso_share
        l1, l2 = alpha * share, alpha * (1 - share) / self._rows_in_alpha(problem)
        strength = l1 + l2 * (problem.target_scale or 1)
        penalized = 1 - len(problem.free) / len(problem.center)
        return (l1 / strength if strength else share), strength * penalized
