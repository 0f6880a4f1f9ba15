"""The training rows and the test rows, side by side."""

import numpy as np

from reportgen.analysis.prepare.column_summary import ColumnSummary
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Floats
from reportgen.data.dataset import Dataset
from reportgen.records.data import MISSING_LEVEL
from reportgen.records.results import Shift

_MOST_FEATURES = 30


def shifts(dataset: Dataset, training: Training) -> list[Shift]:
    """Of observed values. A column that is alike and constant on both sides is left out."""
    trains = training.splits.trains
    sides = [np.flatnonzero(trains), np.flatnonzero(~trains)]
    targets = [
        ColumnSummary.of({}, training.rows.beside(training.task.observed(own), own))
        for own in sides
    ]
    both = [training.summary, training.summarize(-trains.astype(np.int8))[0]]
    found = []
    for k, rule in enumerate(dataset.features):
        if k >= len(dataset.features) - sum(
            part.first is None for part in training.options.calendar
        ):
            break  # a date's parts shift only with the date
        if k in training.summary.levels:
            shares = np.array([side.levels[k][1] / side.weight for side in both])
            level = int(np.abs(shares[1] - shares[0]).argmax())
            found.append(_of_shares(rule.name, rule.levels[level], shares[:, level]))
            continue
        if any(side.gaps[0, k] for side in both):
            gaps = np.array([1 - side.present[k] / side.weight for side in both])
            found.append(_of_shares(rule.name, MISSING_LEVEL, gaps))
        if all(side.present[k] > 0 for side in both):
            found.append(_of_numbers(rule.name, both, k))
    varied = sorted(
        (each for each in found if any(each.sds) or each.difference),
        key=lambda s: -abs(s.difference),
    )
    name, outputs = dataset.target.name, len(targets[0].mean)
    labels = dataset.target.levels[-outputs:] if dataset.task == "classes" else [None]
    own = [_of_numbers(name, targets, k, label) for k, label in enumerate(labels)]
    return [max(own, key=lambda each: abs(each.difference)), *varied[:_MOST_FEATURES]]


def _of_shares(name: str, level: str, shares: Floats) -> Shift:
    shares = shares.clip(0, 1)
    return _shift(name, level, shares, np.sqrt(shares - shares**2))


def _of_numbers(name: str, both: list[ColumnSummary], k: int, level: str | None = None) -> Shift:
    sds = [np.sqrt(side.squares[k] / side.present[k]) for side in both]
    return _shift(name, level, np.array([side.mean[k] for side in both]), np.array(sds))


def _shift(name: str, level: str | None, means: Floats, sds: Floats) -> Shift:
    (first, second), (sd, other) = means.tolist(), sds.tolist()
    difference = (second - first) / (sd or other or 1)
    return Shift(
        column=name, level=level, means=(first, second), sds=(sd, other), difference=difference
    )
