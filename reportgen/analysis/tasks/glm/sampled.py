"""Folds of a very tall table: a sample in memory, and the rest summed around an anchor.

The anchor is the sample's fit, corrected by one pass. It is only the point at which sums are
taken: each fold's fits still minimize the loss of its own training rows. See engine/expansion.py.
"""

import threading
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from reportgen.analysis.prepare.basis import Basis
from reportgen.analysis.prepare.linear_model import LinearModel
from reportgen.analysis.prepare.row_blocks import RowBlocks, draw_evenly
from reportgen.analysis.tasks.glm.folds import GlmFold, GlmFolds, fold_bytes, is_sparse
from reportgen.analysis.validate.folds import (
    ALL_ROWS,
    KEPT_BYTES,
    FoldFactory,
    Losses,
    Size,
    Terms,
)
from reportgen.analysis.validate.partitions import FoldCells, Partition
from reportgen.arrays import Floats, Integers
from reportgen.engine.expansion import Expansion
from reportgen.engine.glm import GlmProblem, Whole
from reportgen.engine.likelihood import Likelihood
from reportgen.engine.problem import Fits
from reportgen.engine.samples import Moments, Rows

_FEWEST_ROWS = 20_000
_ROWS_PER_COEFFICIENT = 50
_MOST_CELLS = 3e7
_NEAR = 3e-4  # rms gap between linear parts, within which a fit needs no new anchor
_MOST_PASSES = 8


def glm_folds[Learned: Terms](
    likelihood: Likelihood,
    anchors: Anchors,
    rows: RowBlocks,
    partition: Partition,
    size: Size,
    shared: Basis | Learned | None,
) -> FoldFactory[Learned]:
    coefficients = size.terms * likelihood.outputs
    tall = np.count_nonzero(partition.cells >= 0) > 2 * sample_size(coefficients)
    if tall and not is_sparse(likelihood, partition, size):
        by_cell = 8 * coefficients**2 * partition.count < KEPT_BYTES
        shared = shared if by_cell else None
        return SampledFolds(likelihood, anchors, rows, partition, size.terms, shared)
    return GlmFolds(likelihood, rows, partition, size, shared)


def sample_size(coefficients: int) -> int:
    wanted = min(_ROWS_PER_COEFFICIENT * coefficients, _MOST_CELLS // coefficients)
    return int(max(_FEWEST_ROWS, wanted, 4 * coefficients))


@dataclass(frozen=True)
class _Sums:
    moments: Moments
    expansion: Expansion

    @classmethod
    def of(
        cls,
        likelihood: Likelihood,
        anchor: LinearModel,
        columns: Callable[[Floats], Floats],
        rows: Rows,
    ) -> Self:
        around, rows = anchor.predict(rows.x), rows.through(columns)
        return cls(rows.moments(), Expansion.of(likelihood, rows, around))

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        moments = Moments.merge([part.moments for part in parts])
        return cls(moments, Expansion.merge([part.expansion for part in parts]))

    def mapped(self, matrix: Any, offset: Floats) -> Self:
        expansion = self.expansion.mapped(matrix.toarray()[:-1, :-1], offset[:-1])
        return type(self)(self.moments.mapped(matrix, offset), expansion)


@dataclass
class SampledFold[Learned: Terms](GlmFold[Learned]):
    sums: list[_Sums]  # of all validation rows, less the sample's expansion
    targets: Callable[[], list[Rows]]  # all rows of each side, without their features
    anchored: Callable[[LinearModel], SampledFold[Learned] | None]  # None if it is near enough

    def mean(self) -> Fits:
        """This lies far from the anchor, but needs no features."""
        likelihood, rows = self.problem.likelihood, self.targets()[0]
        fits = self.problem.mean()
        if not len(likelihood.absent(rows.y)):
            intercepts = likelihood.intercepts(rows.y, rows.row_weights, rows.offset)
            fits = replace(fits, intercepts=intercepts[None])
        return replace(fits, train_loss=self._without_terms(fits, rows))

    def _without_terms(self, fits: Fits, rows: Rows) -> Floats:
        model = replace(self.linear_model(fits), slopes=np.empty((self.problem.outputs, 0)))
        return self.summed_losses(model, rows) / rows.weight

    def losses(self, fits: Fits) -> Losses:
        if len(fits.coefficients) == 1 and not fits.coefficients.any():
            valid = [self._without_terms(fits, rows) for rows in self.targets()[1:]]
            return Losses(fits.train_loss, np.array(valid))
        model, factor = self.linear_model(fits), self.problem.likelihood.loss_factor
        packed = np.column_stack([model.slopes, model.intercepts]).reshape(
            len(fits.coefficients), -1
        )
        valid = [
            (self.summed_losses(model, rows) + factor * sums.expansion(packed))
            / sums.moments.weight
            for rows, sums in zip(self.valid, self.sums, strict=True)
        ]
        return Losses(fits.train_loss, np.maximum(valid, 0))

    def on_every_row(self, fit: Callable[[Any], Fits]) -> Fits:
        fold: SampledFold[Learned] = self
        fits = fit(fold)
        for _ in range(_MOST_PASSES):
            nearer = fold.anchored(fold.linear_model(fits)) if fits.coefficients.any() else None
            if not nearer:
                return fits
            fold, fits = nearer, fit(nearer)
        return replace(fits, converged=False)


@dataclass
class Anchors:
    """Samples and anchors cost passes, so partitions of the same rows share them."""

    seed: int
    samples: dict[tuple[int, int], tuple[Integers, Rows]] = field(default_factory=dict)
    models: dict[tuple[int, int], LinearModel] = field(default_factory=dict)


class SampledFolds:
    def __init__(
        self,
        likelihood: Likelihood,
        anchors: Anchors,
        rows: RowBlocks,
        partition: Partition,
        width: int,
        shared: Basis | Terms | None,
    ) -> None:
        self._likelihood, self._rows, self._partition = likelihood, rows, partition
        self._anchors, self._shared, self._width = anchors, shared, width
        used, size = partition.cells >= 0, sample_size(width * likelihood.outputs)
        self._key = zlib.crc32(used.tobytes()), width
        if (self._key[0], size) not in anchors.samples:
            anchors.samples[self._key[0], size] = self._draw(np.flatnonzero(used), size)
        self._index, self._sample = anchors.samples[self._key[0], size]
        self.fold_bytes = fold_bytes(size, width, likelihood)
        self._cells: dict[int, _Sums] = {}
        self._lock = threading.Lock()

    def _draw(self, index: Integers, size: int) -> tuple[Integers, Rows]:
        """Equally many of each class, or of zeros and other counts, so that rare ones are seen."""
        rows, random = self._rows, np.random.default_rng(self._anchors.seed)
        strata = self._likelihood.strata(rows.y)
        chosen = index[draw_evenly(strata[index], size, lambda n, k: random.choice(n, k, False))]
        sample, totals = rows.take(chosen), np.bincount(strata[index], rows.weights_of(index))
        own = np.bincount(strata[chosen], sample.row_weights)[strata[chosen]]
        return chosen, replace(sample, weights=sample.row_weights * totals[strata[chosen]] / own)

    def _sums(
        self, labels: Integers, columns: Callable[[Floats], Floats], anchor: LinearModel
    ) -> dict[int, _Sums]:
        measure = partial(_Sums.of, self._likelihood, anchor, columns)
        found = self._rows.reduce(labels, measure, _Sums.merge, self._width)
        for label, sums in found.items():
            if len(own := np.flatnonzero(labels[self._index] == label)):
                less = measure(self._sample.take(own)).expansion.times(-1)
                found[label] = replace(sums, expansion=Expansion.merge([sums.expansion, less]))
        return found

    def __call__[Learned: Terms](self, fold: FoldCells, terms: Learned) -> SampledFold[Learned]:
        shared, models = self._shared, self._anchors.models
        with self._lock:
            if self._key not in models:
                problem = GlmProblem(
                    self._sample.through(terms), self._likelihood, (), terms.rescale
                )
                rough = GlmFold(terms, problem, [], np.inf).linear_model(problem.least_penalized())
                first = self._around(ALL_ROWS, terms, rough)
                models[self._key] = first.linear_model(first.problem.least_penalized())
            if shared is not None and not self._cells:
                self._cells = self._sums(self._partition.cells, shared, models[self._key])
        if shared is None:
            return self._around(fold, terms, models[self._key])
        sums = [
            _Sums.merge([self._cells[c] for c in cells]) for cells in self._partition.sides(fold)
        ]
        if isinstance(shared, Basis):
            linear = shared.map_to(terms)
            sums = [each.mapped(*linear) for each in sums]
        return self._fold(fold, terms, models[self._key], sums)

    def _labels(self, fold: FoldCells) -> Integers:
        return self._partition.side_of_rows(self._partition.sides(fold))

    def _around[Learned: Terms](
        self, fold: FoldCells, terms: Learned, anchor: LinearModel
    ) -> SampledFold[Learned]:
        sums = self._sums(self._labels(fold), terms, anchor)
        return self._fold(fold, terms, anchor, [sums[side] for side in sorted(sums)])

    def _fold[Learned: Terms](
        self, fold: FoldCells, terms: Learned, anchor: LinearModel, sums: list[_Sums]
    ) -> SampledFold[Learned]:
        labels, linear = self._labels(fold)[self._index], anchor.predict(self._sample.x)
        whole = self._sample.through(terms)
        train, *valid = (whole.take(np.flatnonzero(labels == side)) for side in range(len(sums)))
        design = np.column_stack([train.x, np.ones(train.count)])
        sizes = np.linalg.norm(design, axis=0) + 1e-300
        design /= sizes
        around = (
            np.linalg.lstsq(design.T @ design, design.T @ linear[labels == 0], 1e-12)[0].T / sizes
        )
        rest = Whole(sums[0].moments, sums[0].expansion, around)
        problem = GlmProblem(train, self._likelihood, terms.free, terms.rescale, rest)

        def targets() -> list[Rows]:
            sides = self._labels(fold)
            own = (np.flatnonzero(sides == side) for side in range(len(sums)))
            return [self._rows.beside(np.empty((len(each), 0)), each) for each in own]

        def anchored(model: LinearModel) -> SampledFold[Learned] | None:
            gap = float(np.sqrt(np.mean((model.predict(self._sample.x) - linear) ** 2)))
            return self._around(fold, terms, model) if gap > _NEAR else None

        return SampledFold(terms, problem, valid, np.inf, sums[1:], targets, anchored)
