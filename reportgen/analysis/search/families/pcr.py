"""Least squares on the leading principal components of the standardized terms."""

import numpy as np

from reportgen.analysis.search.penalty import Components, Penalty
from reportgen.arrays import Floats
from reportgen.engine.problem import Solver
from reportgen.settings import Settings


def penalties(problem: Solver, settings: Settings) -> list[Penalty]:
    return [PrincipalComponents()]


class PrincipalComponents(Components):
    family = "pcr"

    def grid(self, problem: Solver, count: int) -> Floats:
        """Every number up to `count`, then ever longer steps."""
        rank = max(1, len(problem.singular_values))
        first = np.arange(1, min(rank, count) + 1)
        return 1 / np.union1d(first, np.geomspace(first[-1], rank, count // 3).round())

    def slopes(self, variances: Floats, covariances: Floats, counts: list[int]) -> Floats:
        place = np.arange(len(variances))[::-1]
        return np.greater.outer(counts, place) * (covariances / variances)
