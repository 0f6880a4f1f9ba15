"""The training rows with their folds: learns each fold's preparation and serves it by degree."""

from functools import partial

import numpy as np

from reportgen.analysis.basis import Basis
from reportgen.analysis.folds import ALL_ROWS, Folds
from reportgen.analysis.preparation import Encoder, Recipe
from reportgen.analysis.source import Source
from reportgen.analysis.splits import Cut, Partition
from reportgen.analysis.summary import Summary
from reportgen.analysis.support import Support, sketch_size
from reportgen.data.dataset import Integers
from reportgen.engine.samples import Flags
from reportgen.errors import InputError

_MOST_CELLS = 250  # past this, as in leave-one-out, sums by cell cost more than they save
_EXTREME = 1e50


class Training:
    def __init__(self, source: Source, partitions: list[Partition], recipe: Recipe) -> None:
        self.source, self.partitions, self.recipe = source, partitions, recipe
        self.rows = int((partitions[0].cells >= 0).sum())
        self._by_cell = [
            self._summarize(each.cells) if each.count <= _MOST_CELLS else None
            for each in partitions
        ]
        self._learned: dict[tuple[int, Cut], Encoder] = {}
        self.summary = self._summary(0, ALL_ROWS)
        self._refuse_extremes()
        self.encoder = self._encoder(0, ALL_ROWS)

    def folds(self, degree: int) -> list[Folds[Encoder]]:
        """For each repeat."""
        width = self.encoder.count_terms(degree)
        return [
            Folds(
                self.source,
                partition,
                partial(self._terms, repeat, degree),
                width,
                self._basis(repeat) if degree == 1 else None,
                copies_in_memory=len(self.partitions),
            )
            for repeat, partition in enumerate(self.partitions)
        ]

    def _basis(self, repeat: int) -> Basis | None:
        width = len(self.encoder.inputs)
        if self.recipe.pca or self._by_cell[repeat] is None or self.rows < 4 * width:
            return None
        cuts = (ALL_ROWS, *self.partitions[repeat].cuts)
        encoders = [self._encoder(repeat, cut) for cut in cuts]
        levels = {
            column: {level for encoder in encoders for level in encoder.levels[column]}
            for column in self.recipe.level_counts
        }
        return Basis(self.summary, levels)

    def _terms(self, repeat: int, degree: int, cut: Cut) -> Encoder:
        encoder = self._encoder(repeat, cut).with_degree(degree)
        if encoder.bounds is None:
            return encoder
        measure = partial(Support.of, encoder, sketch_size(encoder.terms))
        labels = self._trains(repeat, cut).astype(np.int8) - 1
        support = self.source.reduce(labels, measure, Support.merge, len(encoder.terms))[0]
        return encoder.within(support)

    def _encoder(self, repeat: int, cut: Cut) -> Encoder:
        encoder = self._learned.get((repeat, cut))
        if encoder is None:
            encoder = Encoder.learn(self._summary(repeat, cut), self.recipe)
            if self.recipe.pca:
                rows = self.source.take(np.flatnonzero(self._trains(repeat, cut)))
                encoder = encoder.with_components(rows)
            if self._by_cell[repeat] is not None:
                self._learned[repeat, cut] = encoder
        return encoder

    def _summary(self, repeat: int, cut: Cut) -> Summary:
        by_cell = self._by_cell[repeat]
        if by_cell is None:
            return self._summarize(self._trains(repeat, cut).astype(np.int8) - 1)[0]
        return Summary.merge([by_cell[cell] for cell in self.partitions[repeat].train_cells(cut)])

    def _trains(self, repeat: int, cut: Cut) -> Flags:
        partition = self.partitions[repeat]
        return np.isin(partition.cells, partition.train_cells(cut), kind="table")

    def _summarize(self, labels: Integers) -> dict[int, Summary]:
        measure = partial(Summary.of, self.recipe.level_counts)
        return self.source.reduce(labels, measure, Summary.merge, len(self.recipe.features))

    def _refuse_extremes(self) -> None:
        for rule, low, high in zip(
            self.recipe.features, self.summary.low.tolist(), self.summary.high.tolist(), strict=True
        ):
            refuse_extreme(rule.name, low, high)


def refuse_extreme(name: str, low: float, high: float) -> None:
    """Fourth powers of such values, which standard errors need, leave the range of a float."""
    size = max(abs(low), abs(high))
    if size > _EXTREME or 0 < high - low < 1 / _EXTREME:
        raise InputError(
            f"The values of {name!r} run from {low:.3g} to {high:.3g}, too "
            f"{'large' if size > 1 else 'small'} to square safely. Rescale the column, so that it "
            f"varies on a scale between {1 / _EXTREME:.0e} and {_EXTREME:.0e}."
        )
