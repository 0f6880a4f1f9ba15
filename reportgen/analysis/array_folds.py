"""Folds of a plain array, from any of scikit-learn's splits."""

from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from reportgen.analysis.prepare.row_blocks import RowBlocks
from reportgen.analysis.search.sweep import FoldMaker
from reportgen.analysis.tasks.glm.sampled import Anchors, glm_folds
from reportgen.analysis.tasks.regression.folds import squares_folds
from reportgen.analysis.validate.folds import ALL_ROWS, Fold, FoldFactory, Folds, Size
from reportgen.analysis.validate.partitions import FoldCells, Partition
from reportgen.arrays import Floats, Integers
from reportgen.data.dataset import Block
from reportgen.engine.likelihood import Likelihood
from reportgen.errors import InputError


@dataclass(frozen=True)
class _AsGiven:
    """The columns are the terms."""

    origin: Floats | None  # taken off, for sums that a large offset would spoil
    free: list[int] = field(default_factory=list)
    rescale: float = 1.0

    def __call__(self, x: Floats) -> Floats:
        return x if self.origin is None else x - self.origin


def array_folds(
    source: RowBlocks, splits: list[tuple[Integers, Integers]], likelihood: Likelihood | None
) -> tuple[Fold[_AsGiven], list[FoldMaker]]:
    """The fit to all rows, and the folds. Those that leave out one part each share one pass."""
    x = source.blocks[0].load()
    (count, width), terms = x.shape, _AsGiven(x[0] if likelihood else None)
    some = x[:: count // 30 + 1]
    size = Size(width, np.count_nonzero(some != some[0]) / len(some))
    if not splits:
        raise InputError("cv gave no splits. Pass a number of folds or a splitter.")

    def folds_of(rows: RowBlocks, cells: Integers, parts: int, share: bool) -> Folds[_AsGiven]:
        if rows.weights is not None:
            cells[rows.weights == 0] = -1
        partition = Partition(cells, parts, tuple(FoldCells((part,)) for part in range(parts)))
        make = partial(glm_folds, likelihood, Anchors(0)) if likelihood else squares_folds
        factory: FoldFactory[_AsGiven] = make(rows, partition, size, terms if share else None)
        return Folds(partition, lambda _: terms, factory)

    def weighs(rows: Integers) -> bool:
        return len(rows) > 0 and (source.weights is None or bool(source.weights[rows].any()))

    usable = [(train, test) for train, test in splits if weighs(train) and weighs(test)]
    if not usable:
        raise InputError("No split has rows of positive weight on both sides. Use other splits.")
    if len(usable) == len(splits) < 2**15 and (cells := _parts(splits, count)) is not None:
        shared = folds_of(source, cells, len(splits), share=True)
        return shared[ALL_ROWS], [
            partial(shared.__getitem__, fold_cells) for fold_cells in shared.partition.folds
        ]

    def alone(train: Integers, test: Integers) -> Fold[_AsGiven]:
        index = np.concatenate([train, test])
        weights = None if source.weights is None else source.weights[index]
        rows = RowBlocks((Block(0, len(index), lambda: x[index]),), source.y[index], weights)
        return folds_of(rows, np.repeat([0, 1], [len(train), len(test)]), 2, False)[FoldCells((1,))]

    makers: list[FoldMaker] = [partial(alone, *split) for split in usable]
    if len(makers) * width * (count if likelihood else min(width, count)) < 2e7:
        makers = [cache(maker) for maker in makers]
    return folds_of(source, np.zeros(count, np.int16), 1, False)[ALL_ROWS], makers


def _parts(splits: list[tuple[Integers, Integers]], count: int) -> Integers | None:
    """Each row's fold, if every row is tested once and trained on in all the other folds."""
    cells = np.full(count, -1, np.int16)
    for part, (train, test) in enumerate(splits):
        seen = np.zeros(count, bool)
        seen[train] = seen[test] = True
        if len(train) + len(test) != count or not seen.all() or (cells[test] >= 0).any():
            return None
        cells[test] = part
    return cells if cells.min() >= 0 else None
