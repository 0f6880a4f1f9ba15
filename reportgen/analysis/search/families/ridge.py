"""The elastic net without its lasso part, whose alpha may be a total over the rows."""

from reportgen.analysis.search.families.elastic_net import ElasticNet
from reportgen.analysis.search.penalty import Penalty
from reportgen.arrays import Floats
from reportgen.engine.problem import Solver
from reportgen.settings import Settings


def penalties(problem: Solver, settings: Settings) -> list[Penalty]:
    return [Ridge(settings.ridge_alphas)]


class Ridge(ElasticNet):
    family = "ridge"

    def _rows_in_alpha(self, problem: Solver) -> float:
        return problem.ridge_rows

    def on_part(self, alphas: Floats, part: Solver, whole: Solver) -> Floats:
        return alphas * part.ridge_rows / whole.ridge_rows
