"""Folds whose fits need the rows themselves: of classes, of counts, and of sparse terms."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from reportgen.analysis.prepare.basis import Basis
from reportgen.analysis.prepare.linear_model import LinearModel
from reportgen.analysis.prepare.row_blocks import RowBlocks
from reportgen.analysis.validate.folds import Fold, Losses, Size, Terms
from reportgen.analysis.validate.partitions import FoldCells, Partition
from reportgen.arrays import Flags, Floats
from reportgen.engine.glm import GlmProblem
from reportgen.engine.layout import SparseTerms
from reportgen.engine.likelihood import GAUSSIAN, Likelihood
from reportgen.engine.problem import FINAL_TOLERANCE, SWEEP_TOLERANCE, Fits
from reportgen.engine.samples import Rows
from reportgen.engine.sparse_squares import SparseSquares

_PIECE_CELLS = 60_000
_MOST_FILLED = 0.1
_FEWEST_SPARSE = 300
_SQUARES_PER_ENTRY = 5000  # operations of a decomposition, for the cost of one entry in a sweep
_MOST_ENTRIES = 1e7


@dataclass
class GlmFold[Learned: Terms](Fold[Learned]):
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


def is_sparse(likelihood: Likelihood, partition: Partition, size: Size) -> bool:
    """Whether passes over the entries cost less than the work on a matrix of terms by terms."""
    entries = int(np.count_nonzero(partition.cells >= 0)) * size.filled
    coefficients = size.terms * likelihood.outputs
    matrix = (
        size.terms**3 / _SQUARES_PER_ENTRY if likelihood.code == GAUSSIAN else 5.0 * coefficients**2
    )
    return (
        size.filled < _MOST_FILLED * size.terms
        and size.terms > _FEWEST_SPARSE
        and entries < min(matrix, _MOST_ENTRIES)
    )


class GlmFolds:
    """Makes the folds of one partition, from all of its rows."""

    def __init__(
        self,
        likelihood: Likelihood,
        rows: RowBlocks,
        partition: Partition,
        size: Size,
        shared: Basis | Terms | None,
    ) -> None:
        self._likelihood, self._partition = likelihood, partition
        self._index, self._sparse = (
            np.flatnonzero(partition.cells >= 0),
            is_sparse(likelihood, partition, size),
        )
        self._rows = rows.take(self._index)
        self._shared = (
            None if shared is None or isinstance(shared, Basis) else self._as(shared, self._rows)
        )
        entries = 16.0 * len(self._index) * size.filled
        self.fold_bytes = (
            entries if self._sparse else fold_bytes(len(self._index), size.terms, likelihood)
        )

    def _as(self, terms: Terms, rows: Rows) -> Rows:
        convert: Any = partial(SparseTerms.of, terms) if self._sparse else terms
        return rows.through(convert)

    def __call__[Learned: Terms](self, fold: FoldCells, terms: Learned) -> GlmFold[Learned]:
        sides, likelihood = self._partition.sides(fold), self._likelihood
        labels = self._partition.side_of_rows(sides)[self._index]
        own = (np.flatnonzero(labels == side) for side in range(len(sides)))
        train, *valid = (
            self._shared.take(each) if self._shared else self._as(terms, self._rows.take(each))
            for each in own
        )
        problem = (
            SparseSquares(train, terms.free, terms.rescale)
            if likelihood.code == GAUSSIAN
            else GlmProblem(train, likelihood, terms.free, terms.rescale)
        )
        return GlmFold(terms, problem, valid, likelihood.ceiling(train.y, train.offset))


def fold_bytes(rows: int, terms: int, likelihood: Likelihood) -> float:
    return 8.0 * (rows * terms + 2 * min(rows, terms * likelihood.outputs) ** 2)
