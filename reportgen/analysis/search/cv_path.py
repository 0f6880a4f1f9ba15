"""One penalty's cross-validation losses, and the lowest among several."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from reportgen.analysis.search.penalty import Penalty
from reportgen.analysis.validate.folds import Losses
from reportgen.analysis.validate.statistics import CvStatistics
from reportgen.arrays import Floats

type Edge = Literal["low", "high"]


@dataclass(frozen=True)
class CvPath:
    """One penalty's losses along falling alphas."""

    penalty: Penalty
    alphas: Floats
    train: Floats
    valid: Floats  # folds by alphas
    extensions: int = 0

    def joined(self, alphas: Floats, losses: Losses) -> Self:
        valid = np.hstack([self.valid, losses.valid]) if len(self.alphas) else losses.valid
        alphas, train = np.append(self.alphas, alphas), np.append(self.train, losses.train)
        order = np.argsort(-alphas)
        return replace(self, alphas=alphas[order], train=train[order], valid=valid[:, order])

    def edge(self, at: int) -> Edge | None:
        """Whether a better alpha might lie beyond the grid, for a best one at this index."""
        if self.penalty.components(1.0):
            return None
        if len(self.alphas) > 1 and at == len(self.alphas) - 1 and self.alphas[at] > 0:
            return "low"
        open_ended = self.penalty.listed or not self.penalty.lasso_share
        return "high" if len(self.alphas) > 1 and at == 0 and open_ended else None

    def excess(self, minimum: int, statistics: CvStatistics) -> Floats:
        """Of each CV loss, over the lowest and its standard error."""
        means = statistics.mean(self.valid)
        return means - (means[minimum] + statistics.standard_error(self.valid[:, minimum]))

    def within_one_se(self, minimum: int, statistics: CvStatistics) -> int:
        """The strongest penalty whose CV loss is within a standard error of the lowest."""
        return int(np.argmax(self.excess(minimum, statistics) <= 0))


def lowest(paths: Sequence[CvPath], statistics: CvStatistics) -> tuple[int, int]:
    """Which path and alpha have the lowest CV loss; among equals, the strongest penalty."""
    means = [np.maximum(statistics.mean(path.valid), statistics.floor) for path in paths]
    best = int(np.argmin([each.min() for each in means]))
    return best, int(means[best].argmin())
