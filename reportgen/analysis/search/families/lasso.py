"""The elastic net without its ridge part."""

from reportgen.analysis.search.families.elastic_net import ElasticNet
from reportgen.analysis.search.penalty import Penalty
from reportgen.engine.problem import Solver
from reportgen.settings import Settings


def penalties(problem: Solver, settings: Settings) -> list[Penalty]:
    return [Lasso(settings.lasso_alphas)]


class Lasso(ElasticNet):
    family = "lasso"
    lasso_share = 1.0
