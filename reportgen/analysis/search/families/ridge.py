"""The elastic net without its lasso part, and with an alpha that is a total over the rows."""

from reportgen.analysis.search.families.elastic_net import ElasticNet
from reportgen.analysis.search.penalty import Penalty
from reportgen.arrays import Floats
from reportgen.engine.problem import Problem
from reportgen.settings import Settings


def penalties(problem: Problem, settings: Settings) -> list[Penalty]:
    return [Ridge(settings.ridge_alphas)]


class Ridge(ElasticNet):
    family = "ridge"

    def _rows_in_alpha(self, problem: Problem) -> float:
        return problem.weight

    def on_part(self, alphas: Floats, part: Problem, whole: Problem) -> Floats:
        return alphas * part.weight / whole.weight
