"""Folds of classes or counts, whose fits and losses need the rows themselves."""

from dataclasses import dataclass, field

import numpy as np

from reportgen.analysis.prepare.basis import Basis
from reportgen.analysis.prepare.linear_model import LinearModel
from reportgen.analysis.prepare.row_blocks import RowBlocks
from reportgen.analysis.validate.folds import Fold, Learned, Losses, Terms
from reportgen.analysis.validate.partitions import FoldCells, Partition
from reportgen.arrays import Flags, Floats
from reportgen.engine.glm import GlmProblem
from reportgen.engine.likelihood import Likelihood
from reportgen.engine.problem import FINAL_TOLERANCE, SWEEP_TOLERANCE, Fits
from reportgen.engine.samples import Rows

_PIECE_CELLS = 60_000


@dataclass
class GlmFold(Fold[Learned]):
    problem: GlmProblem
    valid: list[Rows]  # as terms
    ceiling: float  # on the linear part of a prediction
    _unpenalized: dict[bool, Fits] = field(default_factory=dict, kw_only=True)

    def mean(self) -> Fits:
        return self.problem.mean()

    def unpenalized(self, reported: bool = False) -> Fits:
        if reported not in self._unpenalized:
            tolerance = FINAL_TOLERANCE if reported else SWEEP_TOLERANCE
            self._unpenalized[reported] = self.problem.unpenalized(tolerance)
        return self._unpenalized[reported]

    @property
    def singular_values(self) -> Floats:
        return self.problem.all_penalized().singular_values

    def without(self, dropped: Flags) -> GlmProblem:
        return self.problem.without(dropped, self.problem.free)

    def losses(self, fits: Fits) -> Losses:
        model = self.linear_model(fits)
        valid = [self.summed_losses(model, rows) / rows.weight for rows in self.valid]
        return Losses(fits.train_loss, np.array(valid))

    def summed_losses(self, model: LinearModel, rows: Rows) -> Floats:
        likelihood, step = self.problem.likelihood, max(16, _PIECE_CELLS // len(model.slopes))
        sums = np.zeros(len(model.slopes) // likelihood.outputs)
        for start in range(0, rows.count, step):
            piece = rows.take(slice(start, start + step))
            linear = piece.with_offset(np.minimum(model.from_terms(piece.x), self.ceiling))
            linear = linear.reshape(piece.count, len(sums), -1)
            sums += piece.row_weights @ likelihood.losses(piece.y[:, None], linear)
        return sums


class GlmFolds:
    """Makes the folds of one partition, from all of its rows."""

    def __init__(
        self,
        likelihood: Likelihood,
        rows: RowBlocks,
        partition: Partition,
        width: int,
        shared: Basis | Terms | None,
    ) -> None:
        self._likelihood, self._partition = likelihood, partition
        self._index = np.flatnonzero(partition.cells >= 0)
        self._rows = rows.take(self._index)
        self._as_terms = not (shared is None or isinstance(shared, Basis))
        if shared is not None and self._as_terms:
            self._rows = self._rows.through(shared)
        self.fold_bytes = fold_bytes(len(self._index), width, likelihood)

    def __call__(self, fold: FoldCells, terms: Learned) -> GlmFold[Learned]:
        sides = self._partition.sides(fold)
        labels = self._partition.side_of_rows(sides)[self._index]
        parts = (self._rows.take(np.flatnonzero(labels == side)) for side in range(len(sides)))
        train, *valid = (rows if self._as_terms else rows.through(terms) for rows in parts)
        problem = GlmProblem(train, self._likelihood, terms.free, terms.rescale)
        return GlmFold(terms, problem, valid, self._likelihood.ceiling(train.y, train.offset))


def fold_bytes(rows: int, terms: int, likelihood: Likelihood) -> float:
    return 8.0 * (rows * terms + 2 * min(rows, terms * likelihood.outputs) ** 2)
