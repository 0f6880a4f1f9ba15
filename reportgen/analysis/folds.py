"""Folds, each prepared from its own training rows and ready to fit and score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Generic, Protocol, TypeVar

import numpy as np

from reportgen.analysis.basis import Basis
from reportgen.analysis.linear_model import LinearModel
from reportgen.analysis.source import Source
from reportgen.analysis.splits import Cut, Partition
from reportgen.data.dataset import Floats, Integers
from reportgen.engine.least_squares import LeastSquares, join_triangles, least_squares, triangle
from reportgen.engine.problem import Fits, Problem, is_wide
from reportgen.engine.samples import Moments, Rows, Sample

ALL_ROWS = Cut(())
_KEPT_BYTES = 400e6


class Terms(Protocol):
    """Turns coded rows into terms."""

    def __call__(self, x: Floats) -> Floats: ...

    @property
    def free(self) -> list[int]: ...

    @property
    def rescale(self) -> bool: ...


Learned = TypeVar("Learned", bound=Terms)


@dataclass(frozen=True)
class Errors:
    """Mean squared errors on the fitted scale, a column for each fit."""

    train: Floats
    valid: Floats  # a row for each fold, or for each batch of a holdout


@dataclass
class Fold(Generic[Learned]):
    terms: Learned
    problem: Problem
    unpenalized: Problem  # without free terms, which would change the fit of smallest norm
    valid: list[Sample]
    source: Source
    sides: Callable[[], Integers]  # for each row: 0 trains, 1 and up validate, -1 neither

    @cached_property
    def exact(self) -> LeastSquares:
        """OLS from the rows themselves, to the digits that cross-products lose."""
        return least_squares(self.problem, self._triangles(train_only=True)[0])

    def _triangles(self, train_only: bool) -> dict[int, Floats]:
        problem, sides = self.problem, self.sides()
        measure = partial(_triangle, self.terms, problem.center, problem.unit, problem.y_mean)
        labels = np.where(sides > 0, -1, sides) if train_only else np.where(sides == 0, -1, sides)
        return self.source.reduce(labels, measure, join_triangles, len(problem.center))

    def score_ols(self) -> Errors:
        if self.unpenalized.well_posed:
            return self.score([self.ols()])[0]
        # Huge coefficients that cancel would drown an error taken from moments.
        fits = self.ols()
        residual = np.concatenate([[0.0], -fits.coefficients[0], [1.0]])
        sums = [np.sum((r @ residual) ** 2) for _, r in sorted(self._triangles(False).items())]
        valid = np.array(sums) / [sample.weight for sample in self.valid]
        return Errors(fits.train_mse, valid[:, None])

    def mean(self) -> Fits:
        return Fits(np.zeros((1, len(self.problem.center))), np.array([self.problem.y_sd**2]))

    def ols(self, exact: bool = False) -> Fits:
        if self.unpenalized.well_posed and not exact:
            return self.unpenalized.ridge(np.zeros(1))
        return Fits(self.exact.coefficients[None], np.array([self.exact.mse]))

    def score(self, fits: Sequence[Fits]) -> list[Errors]:
        return [
            Errors(
                each.train_mse,
                np.array([self.problem.mse(s, each.coefficients) for s in self.valid]),
            )
            for each in fits
        ]

    def linear_model(self, coefficients: Floats) -> LinearModel:
        """Fits, one for each row of `coefficients`, in a form that predicts from coded rows."""
        slopes = coefficients * self.problem.unit
        intercepts = self.problem.y_mean - slopes @ self.problem.center
        return LinearModel(self.terms, intercepts, slopes)


class Folds(Generic[Learned]):
    """The folds of one partition, made on demand and kept while they are small.

    With `shared`, moments come from one pass over those columns: a `Basis`, or the terms themselves
    where every fold has the same. Without it, each fold's rows are prepared afresh.
    """

    def __init__(
        self,
        source: Source,
        partition: Partition,
        learn: Callable[[Cut], Learned],
        width: int,
        shared: Basis | Learned | None,
        copies_in_memory: int = 1,
    ) -> None:
        self.source, self.partition, self.width = source, partition, width
        self._learn, self._shared = learn, shared
        self._sizes = np.bincount(partition.cells[partition.cells >= 0], minlength=partition.count)
        rows = int(self._sizes.sum())
        held = 24 * width * min(width, rows) + 8 * width * partition.count * partition.batched
        self.kept = (held + 20_000) * len(partition.cuts) * copies_in_memory < _KEPT_BYTES
        self._made: dict[Cut, Fold[Learned]] = {}
        self._cells: list[Moments] = []
        basis_width = shared.width if isinstance(shared, Basis) else width
        affordable = 8 * basis_width**2 * partition.count < _KEPT_BYTES
        if shared is not None and affordable and not is_wide(int(0.8 * rows), width):
            found = source.reduce(
                partition.cells, partial(_moments, shared), Moments.merge, basis_width
            )
            self._cells = [found[cell] for cell in range(partition.count)]
            self._total = Moments.merge(self._cells)

    def __getitem__(self, cut: Cut) -> Fold[Learned]:
        fold = self._made.get(cut) or self.make(cut)
        if self.kept or cut == ALL_ROWS:
            self._made[cut] = fold
        return fold

    def make(self, cut: Cut) -> Fold[Learned]:
        terms = self._learn(cut)
        groups = [[cell] for cell in cut.valid] if self.partition.batched else [list(cut.valid)]
        groups = [self.partition.train_cells(cut).tolist(), *filter(None, groups)]
        sides = partial(_sides, self.partition, groups)
        counts = [self._sizes[cells].sum() for cells in groups]
        as_rows = [is_wide(counts[0], self.width)] + [sum(counts[1:]) <= self.width] * (
            len(groups) - 1
        )

        samples: dict[int, Sample] = {}
        if self._cells:
            linear = self._shared.map_to(terms) if isinstance(self._shared, Basis) else None
            for side, cells in enumerate(groups):
                if not as_rows[side]:
                    moments = self._union(cells)
                    samples[side] = moments.mapped(*linear) if linear else moments
        elif not all(as_rows):
            labels = np.array([-1 if rows else k for k, rows in enumerate(as_rows)] + [-1])[sides()]
            samples |= self.source.reduce(
                labels, partial(_moments, terms), Moments.merge, self.width
            )
        if any(as_rows):
            labels = sides()
            index = np.flatnonzero(np.array([*as_rows, False])[labels])
            rows = self.source.take(index)
            for side in np.flatnonzero(as_rows).tolist():
                samples[side] = _as_terms(terms, rows.take(labels[index] == side))
        train, *valid = (samples[side] for side in range(len(groups)))
        problem = Problem(train, terms.free, terms.rescale)
        unpenalized = Problem(train, (), terms.rescale) if terms.free else problem
        return Fold(terms, problem, unpenalized, valid, self.source, sides)

    def _union(self, cells: list[int]) -> Moments:
        others = set(range(len(self._cells))).difference(cells)
        if not others:
            return self._total
        rest = self._total.without(self._cells[min(others)]) if len(others) == 1 else None
        return rest or Moments.merge([self._cells[cell] for cell in cells])


def _sides(partition: Partition, groups: list[list[int]]) -> Integers:
    side_of_cell = np.full(partition.count + 1, -1, np.int16)
    for side, cells in enumerate(groups):
        side_of_cell[cells] = side
    return side_of_cell[partition.cells]


def _as_terms(terms: Callable[[Floats], Floats], rows: Rows) -> Rows:
    return replace(rows, x=terms(rows.x))


def _moments(terms: Callable[[Floats], Floats], rows: Rows) -> Moments:
    return _as_terms(terms, rows).moments()


def _triangle(terms: Terms, center: Floats, unit: Floats, y_mean: float, rows: Rows) -> Floats:
    return triangle(_as_terms(terms, rows), center, unit, y_mean)
