"""The training rows with their folds: learns each fold's preparation and serves it by degree."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from reportgen.analysis.prepare.basis import Basis
from reportgen.analysis.prepare.column_summary import ColumnSummary
from reportgen.analysis.prepare.encoder import Encoder, EncoderOptions
from reportgen.analysis.prepare.row_blocks import RowBlocks, refuse_extreme, thin
from reportgen.analysis.prepare.screening import (
    Screened,
    screen_hinges,
    screen_products,
    strongest_inputs,
)
from reportgen.analysis.prepare.splines import knot_count
from reportgen.analysis.prepare.support import Support, sketch_size
from reportgen.analysis.validate.folds import ALL_ROWS, Fold, FoldFactory, Folds, Size
from reportgen.analysis.validate.partitions import FoldCells
from reportgen.analysis.validate.splits import Splits
from reportgen.analysis.validate.statistics import CvStatistics
from reportgen.arrays import Flags, Floats, Integers
from reportgen.settings import Settings

if TYPE_CHECKING:
    from reportgen.analysis.tasks.task import Task

_MOST_CELLS = 250  # past this, as in leave-one-out, sums by cell cost more than they save
_SAMPLE_CELLS = 2_000_000
_LARGEST_SAMPLE_CELLS = 8_000_000
_SCREENED_ROWS = 4_000
_RARE_ROWS = _SCREENED_ROWS // 2  # that a sample should hold of each class


@dataclass(frozen=True)
class TermSet:
    """Products up to a degree, and perhaps splines. A limit means that they are screened."""

    degree: int
    splines: bool = False
    most_products: int | None = None
    most_hinges: int | None = None


@dataclass(frozen=True)
class Subsample:
    """All training rows, or a random sample: behind knots, screening, figures and checks."""

    index: Integers
    x: Floats  # unprepared

    def for_terms(self, terms: int) -> Floats:
        """As many of the rows as can be expanded to this many terms at once."""
        return self.x[thin(len(self.x), max(500, _SAMPLE_CELLS // terms))]


def size_of(encoder: Encoder) -> Size:
    spare = (
        0 if encoder.components is not None else encoder.factors - len(set(encoder.inputs.column))
    )
    return Size(len(encoder.terms), len(encoder.terms) - spare)


def _sample_size(inputs: int, rarest_share: float) -> int:
    usual = min(20_000, max(2_000, _SAMPLE_CELLS // inputs))
    return max(usual, min(round(_RARE_ROWS / rarest_share), _LARGEST_SAMPLE_CELLS // (inputs + 10)))


class Training:
    def __init__(
        self,
        rows: RowBlocks,
        splits: Splits,
        options: EncoderOptions,
        task: Task,
        settings: Settings,
    ) -> None:
        self.rows, self.splits, self.options, self.task = rows, splits, options, task
        self._by_cell = [
            self.summarize(each.cells) if each.count <= _MOST_CELLS else None
            for each in splits.partitions
        ]
        self._learned: dict[tuple[int, FoldCells], Encoder] = {}
        self._folds: dict[TermSet, list[Folds[Encoder]]] = {}
        self._listed: dict[TermSet, Screened] = {}
        self.summary = self._summary(0, ALL_ROWS)
        ranges = zip(self.summary.low.tolist(), self.summary.high.tolist(), strict=True)
        for rule, (low, high) in zip(options.features, ranges, strict=True):
            refuse_extreme(rule.name, low, high)
        self.encoder = self._encoder(0, ALL_ROWS)
        floor = task.negligible_loss(splits.trains)
        self.statistics = CvStatistics.of(
            splits.partitions,
            splits.units,
            rows.weights,
            floor,
            task.least_dispersion,
            settings.cv == "loo",
        )
        index = np.flatnonzero(splits.trains)
        size = _sample_size(len(self.encoder.inputs.column), task.rarest_share(index))
        if len(index) > size:
            index = np.sort(np.random.default_rng(settings.seed).choice(index, size, replace=False))
        self.sample = Subsample(index, rows.take(index).x)

    def folds(self, terms: TermSet) -> list[Folds[Encoder]]:
        """For each repeat."""
        if terms not in self._folds:
            size, partitions = size_of(self.listed(terms).encoder), self.splits.partitions
            self._folds[terms] = []
            for repeat, partition in enumerate(partitions):
                basis = self._basis(repeat) if terms == TermSet(1) else None
                factory: FoldFactory[Encoder] = self.task.fold_factory(
                    self.rows, partition, size, basis
                )
                learn = partial(self._terms, terms, repeat)
                self._folds[terms].append(Folds(partition, learn, factory, len(partitions)))
        return self._folds[terms]

    def full(self, terms: TermSet) -> Fold[Encoder]:
        """The fit to all training rows."""
        return self.folds(terms)[0][ALL_ROWS]

    def coefficient_names(self, encoder: Encoder) -> list[str]:
        prefixes = [f"{label}: " for label in self.task.outputs] or [""]
        return [prefix + name for prefix in prefixes for name in encoder.term_names]

    def listed(self, terms: TermSet, repeat: int = 0, fold: FoldCells = ALL_ROWS) -> Screened:
        """The terms, from the fold's own training rows, before those that repeat others go."""
        if fold == ALL_ROWS and terms in self._listed:
            return self._listed[terms]
        found = Screened(self._encoder(repeat, fold).with_degree(1), 0.0)
        if terms.splines or terms.most_products:
            own = np.flatnonzero(self._trains(repeat, fold)[self.sample.index])
            places, weights = self.task.for_screening(self.sample.index[own], _SCREENED_ROWS)
            drawn = self.rows.beside(self.sample.x[own[places]], self.sample.index[own[places]])
            rows = self.task.screening(replace(drawn, weights=weights))
        if terms.splines:
            encoder, knots = (
                found.encoder,
                knot_count(self.splits.train_rows, found.encoder.factors),
            )
            among = (
                strongest_inputs(encoder, rows) if terms.most_hinges else np.arange(encoder.factors)
            )
            hinges = encoder.possible_hinges(rows.x, among, knots)
            found = Screened(replace(encoder, hinges=tuple(hinges)), 0.0)
            if terms.most_hinges:
                found = screen_hinges(found.encoder, among, rows, terms.most_hinges)
        if terms.most_products:
            found = screen_products(found.encoder, terms.degree, rows, terms.most_products)
        else:
            found = replace(found, encoder=found.encoder.with_degree(terms.degree))
        if fold == ALL_ROWS:
            self._listed[terms] = found
        return found

    def _basis(self, repeat: int) -> Basis | None:
        few_rows = self.splits.train_rows < 4 * len(self.encoder.inputs.column)
        if self.options.pca or self.options.seasons or self._by_cell[repeat] is None or few_rows:
            return None
        folds = (ALL_ROWS, *self.splits.partitions[repeat].folds)
        encoders = [self._encoder(repeat, each) for each in folds]
        levels = {
            column: {level for encoder in encoders for level in encoder.levels[column]}
            for column in self.options.level_counts
        }
        return Basis(self.summary, levels)

    def _terms(self, terms: TermSet, repeat: int, fold: FoldCells) -> Encoder:
        encoder = self.listed(terms, repeat, fold).encoder
        if encoder.bounds is None:
            return encoder
        measure = partial(Support.of, replace(encoder, hinges=()), sketch_size(encoder.products))
        labels = self._trains(repeat, fold).astype(np.int8) - 1
        support = self.rows.reduce(labels, measure, Support.merge, len(encoder.products))[0]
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
            return self.summarize(self._trains(repeat, fold).astype(np.int8) - 1)[0]
        cells = self.splits.partitions[repeat].train_cells(fold)
        return ColumnSummary.merge([by_cell[cell] for cell in cells])

    def _trains(self, repeat: int, fold: FoldCells) -> Flags:
        partition = self.splits.partitions[repeat]
        return np.isin(partition.cells, partition.train_cells(fold), kind="table")

    def summarize(self, labels: Integers) -> dict[int, ColumnSummary]:
        measure = partial(ColumnSummary.of, self.options.level_counts)
        return self.rows.reduce(labels, measure, ColumnSummary.merge, len(self.options.features))
