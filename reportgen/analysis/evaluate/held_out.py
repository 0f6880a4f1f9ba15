"""Predictions for rows that a fit never saw: the test rows, and each fold's validation rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen.analysis.prepare.linear_model import LinearModel
from reportgen.analysis.prepare.row_blocks import thin
from reportgen.analysis.search.selection import Candidate
from reportgen.analysis.validate.partitions import FoldCells
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Flags, Floats, Integers
from reportgen.engine.threads import in_parallel
from reportgen.records.model import IntervalRule
from reportgen.records.results import Residuals, TestComparison
from reportgen.records.scores import AnyScores, Classification, CountFit, Dispersion, Interval

_MOST_FOLDS = 500  # of leave-one-out's, refitted for their residuals

ErrorModel = IntervalRule | Dispersion | None  # how new rows lie around their predictions


@dataclass(frozen=True)
class Link:
    """From the linear part of each fit to its prediction. This one leaves it as it is."""

    bounds: Interval | None = None  # on the linear part
    smearing: tuple[float, ...] = ()
    outputs: int = 1

    @property
    def of_ratios(self) -> bool:
        """Whether the linear part is a log of odds or of a rate."""
        return False

    def clip(self, linear: Floats) -> Floats:
        return linear.clip(*self.bounds) if self.bounds else linear

    def __call__(self, linear: Floats) -> Floats:
        return linear

    def predictions(self, rows: Integers, linear: Floats) -> Predictions:
        """From rows by outputs. A single output loses that axis."""
        linear = linear.reshape(len(rows), -1) if self.outputs > 1 else linear.reshape(-1)
        return Predictions(rows, linear, self.clip(linear), self(linear))


@dataclass(frozen=True)
class Predictions:
    rows: Integers  # numbers in the dataset, rising
    linear: Floats
    clipped: Floats  # the linear part, within its bounds
    predicted: Floats

    @property
    def bounded(self) -> Integers:
        """The rows on which the bounds acted."""
        return self.rows[(self.clipped != self.linear).reshape(len(self.rows), -1).any(axis=1)]

    @classmethod
    def join(cls, parts: Sequence[Predictions]) -> Predictions:
        rows, *others = (
            np.concatenate(same) for same in zip(*(vars(p).values() for p in parts), strict=True)
        )
        rows, order = np.unique(rows, return_index=True)
        return cls(rows, *(each[order] for each in others))


@dataclass(frozen=True)
class ActualVsPredicted:
    """What happened beside what was predicted, in the target's own units."""

    actual: Floats
    predicted: Floats
    ends: tuple[Floats, Floats] | None  # of the prediction intervals

    @property
    def inside(self) -> Flags:
        assert self.ends
        return (self.ends[0] <= self.actual) & (self.actual <= self.ends[1])


@dataclass(frozen=True)
class Diagnostics:
    """The chosen model's predictions examined. Each task fills in its own."""

    residuals: Residuals | None = None
    classification: Classification | None = None
    count_fit: CountFit | None = None


@dataclass(frozen=True)
class FinalTest:
    chosen: Predictions
    scores: Mapping[str, AnyScores]
    comparisons: dict[str, TestComparison]  # of the chosen model with each baseline and reference
    diagnostics: Diagnostics
    logs: FinalTest | None = None  # the same on the log scale, under --log-target

    @property
    def compared(self) -> dict[str, TestComparison]:
        """On the scale that chooses."""
        return (self.logs or self).comparisons


def predict_rows(
    training: Training, wanted: Flags, models: dict[str, tuple[LinearModel, Link]]
) -> dict[str, Predictions]:
    linear = training.rows.gather(wanted, partial(_linear, [each for each, _ in models.values()]))
    rows = np.flatnonzero(wanted)
    linear = linear.reshape(len(rows), len(models), -1)
    return {
        key: link.predictions(rows, linear[:, at])
        for at, (key, (_, link)) in enumerate(models.items())
    }


def _linear(models: Sequence[LinearModel], x: Floats) -> Floats:
    terms: dict[int, list[int]] = {}
    for at, model in enumerate(models):
        terms.setdefault(id(model.terms), []).append(at)
    predicted = np.empty((len(x), len(models), len(models[0].slopes)))
    for same in terms.values():
        stacked = LinearModel.stack([models[at] for at in same]).predict(x)
        predicted[:, same] = stacked.reshape(len(x), len(same), -1)
    return predicted.reshape(len(x), -1)


def final_test(
    training: Training,
    models: dict[str, tuple[LinearModel, Link]],
    chosen: str,
    others: dict[str, Predictions],
    validated: Predictions,
) -> FinalTest | None:
    held = ~training.splits.trains
    if not held.any():
        return None
    predictions = predict_rows(training, held, models) | others
    own = predictions[chosen]  # it is kept, and as a view would keep every model's in memory
    predictions[chosen] = models[chosen][1].predictions(own.rows, own.linear.copy())
    return training.task.test(predictions, chosen, training.splits.units, validated)


def out_of_fold(
    training: Training, candidate: Candidate, link: Link, rows: Integers, x: Floats
) -> Predictions:
    """For some of the training rows, from the folds of the first repeat."""
    folds = training.folds(candidate.terms)[0]
    cells, linear = folds.partition.cells[rows], np.full((len(rows), link.outputs), np.nan)

    def fill(fold_cells: FoldCells) -> None:
        fold, own = folds[fold_cells], np.isin(cells, fold_cells.valid)
        linear[own] = fold.linear_model(candidate.fit(fold)).predict(x[own])

    everything = folds.partition.folds
    in_parallel(fill, [everything[at] for at in thin(len(everything), _MOST_FOLDS)])
    seen = ~np.isnan(linear[:, 0])
    return link.predictions(rows[seen], linear[seen])
