"""The training rows with their folds: learns each fold's preparation and serves it by degree."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from reportgen.analysis.prepare.basis import Basis
from reportgen.analysis.prepare.column_summary import ColumnSummary
from reportgen.analysis.prepare.encoder import Encoder, EncoderOptions
from reportgen.analysis.prepare.row_blocks import RowBlocks, refuse_extreme
from reportgen.analysis.prepare.support import Support, sketch_size
from reportgen.analysis.validate.folds import ALL_ROWS, Fold, FoldFactory, Folds
from reportgen.analysis.validate.partitions import FoldCells
from reportgen.analysis.validate.splits import Splits
from reportgen.analysis.validate.statistics import CvStatistics
from reportgen.arrays import Flags, Integers

if TYPE_CHECKING:
    from reportgen.analysis.tasks.task import Task

_MOST_CELLS = 250  # past this, as in leave-one-out, sums by cell cost more than they save


class Training:
    def __init__(
        self, rows: RowBlocks, splits: Splits, options: EncoderOptions, task: "Task", loo: bool
    ) -> None:
        self.rows, self.splits, self.options, self.task = rows, splits, options, task
        self._by_cell = [
            self._summarize(each.cells) if each.count <= _MOST_CELLS else None
            for each in splits.partitions
        ]
        self._learned: dict[tuple[int, FoldCells], Encoder] = {}
        self._folds: dict[int, list[Folds[Encoder]]] = {}
        self.summary = self._summary(0, ALL_ROWS)
        ranges = zip(self.summary.low.tolist(), self.summary.high.tolist(), strict=True)
        for rule, (low, high) in zip(options.features, ranges, strict=True):
            refuse_extreme(rule.name, low, high)
        self.encoder = self._encoder(0, ALL_ROWS)
        floor = task.negligible_loss(splits.trains)
        self.statistics = CvStatistics.of(splits.partitions, splits.units, rows.weights, floor, loo)

    def folds(self, degree: int) -> list[Folds[Encoder]]:
        """For each repeat."""
        if degree not in self._folds:
            width, partitions = self.encoder.count_terms(degree), self.splits.partitions
            self._folds[degree] = []
            for repeat, partition in enumerate(partitions):
                basis = self._basis(repeat) if degree == 1 else None
                factory: FoldFactory[Encoder] = self.task.fold_factory(
                    self.rows, partition, width, basis
                )
                learn = partial(self._terms, repeat, degree)
                self._folds[degree].append(Folds(partition, learn, factory, width, len(partitions)))
        return self._folds[degree]

    def full(self, degree: int) -> Fold[Encoder]:
        """The fit to all training rows."""
        return self.folds(degree)[0][ALL_ROWS]

    def _basis(self, repeat: int) -> Basis | None:
        few_rows = self.splits.train_rows < 4 * len(self.encoder.inputs.column)
        if self.options.pca or self._by_cell[repeat] is None or few_rows:
            return None
        folds = (ALL_ROWS, *self.splits.partitions[repeat].folds)
        encoders = [self._encoder(repeat, each) for each in folds]
        levels = {
            column: {level for encoder in encoders for level in encoder.levels[column]}
            for column in self.options.level_counts
        }
        return Basis(self.summary, levels)

    def _terms(self, repeat: int, degree: int, fold: FoldCells) -> Encoder:
        encoder = self._encoder(repeat, fold).with_degree(degree)
        if encoder.bounds is None:
            return encoder
        measure = partial(Support.of, encoder, sketch_size(encoder.terms))
        labels = self._trains(repeat, fold).astype(np.int8) - 1
        support = self.rows.reduce(labels, measure, Support.merge, len(encoder.terms))[0]
        return encoder.within(support)

    def _encoder(self, repeat: int, fold: FoldCells) -> Encoder:
        encoder = self._learned.get((repeat, fold))
        if encoder is None:
            encoder = Encoder.learn(self._summary(repeat, fold), self.options)
            if self.options.pca:
                rows = self.rows.take(np.flatnonzero(self._trains(repeat, fold)))
                encoder = encoder.with_components(rows)
            if self._by_cell[repeat] is not None:
                self._learned[repeat, fold] = encoder
        return encoder

    def _summary(self, repeat: int, fold: FoldCells) -> ColumnSummary:
        by_cell = self._by_cell[repeat]
        if by_cell is None:
            return self._summarize(self._trains(repeat, fold).astype(np.int8) - 1)[0]
        cells = self.splits.partitions[repeat].train_cells(fold)
        return ColumnSummary.merge([by_cell[cell] for cell in cells])

    def _trains(self, repeat: int, fold: FoldCells) -> Flags:
        partition = self.splits.partitions[repeat]
        return np.isin(partition.cells, partition.train_cells(fold), kind="table")

    def _summarize(self, labels: Integers) -> dict[int, ColumnSummary]:
        measure = partial(ColumnSummary.of, self.options.level_counts)
        return self.rows.reduce(labels, measure, ColumnSummary.merge, len(self.options.features))
