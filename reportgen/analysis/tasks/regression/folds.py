"""Folds for squared error, whose paths and losses all follow from the moments of the rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from reportgen.analysis.prepare.basis import Basis
from reportgen.analysis.prepare.row_blocks import RowBlocks
from reportgen.analysis.tasks.glm.folds import GlmFolds, is_sparse
from reportgen.analysis.validate.folds import (
    KEPT_BYTES,
    Fold,
    FoldFactory,
    Losses,
    Size,
    Terms,
)
from reportgen.analysis.validate.partitions import FoldCells, Partition
from reportgen.arrays import Flags, Floats, Integers
from reportgen.engine.least_squares import LeastSquares, join_triangles, least_squares, triangle
from reportgen.engine.likelihood import Gaussian
from reportgen.engine.problem import Fits, Problem, is_wide
from reportgen.engine.samples import Moments, Rows, Sample

_MOST_FOR_DIGITS = 1000  # terms; past this, QR takes seconds, and five digits will do
_NEEDS_QR = 100  # past this condition number, cross-products keep fewer than twelve digits


@dataclass
class MomentFold[Learned: Terms](Fold[Learned]):
    problem: Problem
    ols: Problem  # without free terms, which would change the fit of smallest norm
    valid: list[Sample]
    rows: RowBlocks
    sides: Callable[[], Integers]  # for each row: 0 trains, 1 and up validate, -1 neither

    @cached_property
    def exact(self) -> LeastSquares:
        """OLS from the rows themselves, to the digits that cross-products lose."""
        return least_squares(self.problem, self._triangles(train_only=True)[0])

    @property
    def needs_qr(self) -> bool:
        values = self.ols.singular_values
        if len(values) > _MOST_FOR_DIGITS:
            return not self.ols.well_posed
        return bool(len(values) and values[0] > _NEEDS_QR * values[-1])

    @property
    def singular_values(self) -> Floats:
        return (self.exact if self.needs_qr else self.ols).singular_values

    def _triangles(self, train_only: bool) -> dict[int, Floats]:
        problem, sides = self.problem, self.sides()
        measure = partial(_triangle, self.terms, problem.center, problem.unit, problem.y_mean)
        labels = np.where(sides > 0, -1, sides) if train_only else np.where(sides == 0, -1, sides)
        return self.rows.reduce(labels, measure, join_triangles, len(problem.center))

    def mean(self) -> Fits:
        return Fits(np.zeros((1, len(self.problem.center))), np.array([self.problem.y_sd**2]))

    def unpenalized(self, reported: bool = False) -> Fits:
        if not self.needs_qr if reported else self.ols.well_posed:
            return self.ols.least_penalized()
        return Fits(self.exact.coefficients[None], np.array([self.exact.mse]))

    def without(self, dropped: Flags) -> Problem:
        return self.ols.without(dropped, self.problem.free)

    def losses(self, fits: Fits) -> Losses:
        valid = [self.problem.mse(sample, fits.coefficients) for sample in self.valid]
        return Losses(fits.train_loss, np.array(valid))

    def unpenalized_losses(self) -> Losses:
        fits = self.unpenalized()
        if self.ols.well_posed:
            return self.losses(fits)
        # Huge coefficients that cancel would drown an error taken from moments.
        residual = np.concatenate([[0.0], -fits.coefficients[0], [1.0]])
        sums = [np.sum((r @ residual) ** 2) for _, r in sorted(self._triangles(False).items())]
        valid = np.array(sums) / [sample.weight for sample in self.valid]
        return Losses(fits.train_loss, valid[:, None])


class MomentFolds:
    """Makes the folds of one partition.

    With `shared`, moments come from one pass over those columns: a `Basis`, or the terms themselves
    where every fold has the same. Without it, each fold's rows are prepared afresh.
    """

    def __init__(
        self, rows: RowBlocks, partition: Partition, width: int, shared: Basis | Terms | None
    ) -> None:
        self._rows, self._partition, self._width, self._shared = rows, partition, width, shared
        self._sizes = np.bincount(partition.cells[partition.cells >= 0], minlength=partition.count)
        lines = 3 * min(width, int(self._sizes.sum())) + partition.count * partition.batched
        self.fold_bytes: float = 8 * width * lines
        self._cells: list[Moments] = []
        basis_width = shared.width if isinstance(shared, Basis) else width
        affordable = 8 * basis_width**2 * partition.count < KEPT_BYTES
        wide = is_wide(int(0.8 * self._sizes.sum()), width, summed=True)
        if shared is not None and affordable and not wide:
            measure = partial(_moments, shared)
            found = rows.reduce(partition.cells, measure, Moments.merge, basis_width)
            self._cells = [found[cell] for cell in range(partition.count)]
            self._total = Moments.merge(self._cells)

    def __call__[Learned: Terms](self, fold: FoldCells, terms: Learned) -> MomentFold[Learned]:
        partition, width = self._partition, self._width
        groups = partition.sides(fold)
        sides = partial(partition.side_of_rows, groups)
        counts = [int(self._sizes[cells].sum()) for cells in groups]
        wide = is_wide(counts[0], width, summed=bool(self._cells))
        as_rows = [wide] + [sum(counts[1:]) <= width] * (len(groups) - 1)

        samples: dict[int, Sample] = {}
        if self._cells:
            linear = self._shared.map_to(terms) if isinstance(self._shared, Basis) else None
            for side, cells in enumerate(groups):
                if not as_rows[side]:
                    moments = self._union(cells)
                    samples[side] = moments.mapped(*linear) if linear else moments
        elif not all(as_rows):
            labels = np.array([-1 if rows else k for k, rows in enumerate(as_rows)] + [-1])[sides()]
            samples |= self._rows.reduce(labels, partial(_moments, terms), Moments.merge, width)
        if any(as_rows):
            labels = sides()
            index = np.flatnonzero(np.array([*as_rows, False])[labels])
            rows = self._rows.take(index)
            for side in np.flatnonzero(as_rows).tolist():
                samples[side] = rows.take(labels[index] == side).through(terms)
        train, *valid = (samples[side] for side in range(len(groups)))
        problem = Problem(train, terms.free, terms.rescale)
        ols = Problem(train, (), terms.rescale) if terms.free else problem
        return MomentFold(terms, problem, ols, valid, self._rows, sides)

    def _union(self, cells: list[int]) -> Moments:
        others = set(range(len(self._cells))).difference(cells)
        if not others:
            return self._total
        rest = self._total.without(self._cells[min(others)]) if len(others) == 1 else None
        return rest or Moments.merge([self._cells[cell] for cell in cells])


def _moments(terms: Callable[[Floats], Floats], rows: Rows) -> Moments:
    return rows.through(terms).moments()


def _triangle(terms: Terms, center: Floats, unit: Floats, y_mean: float, rows: Rows) -> Floats:
    return triangle(rows.through(terms), center, unit, y_mean)


def squares_folds[Learned: Terms](
    rows: RowBlocks, partition: Partition, size: Size, shared: Basis | Learned | None
) -> FoldFactory[Learned]:
    if is_sparse(Gaussian(), partition, size):
        return GlmFolds(Gaussian(), rows, partition, size, shared)
    return MomentFolds(rows, partition, size.terms, shared)
