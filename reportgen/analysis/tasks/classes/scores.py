"""How well probabilities foretell classes."""

import numpy as np

from reportgen.analysis.evaluate.loss_intervals import LossSums
from reportgen.analysis.evaluate.uncertainty import Clustered
from reportgen.analysis.tasks.classes.auc import auc
from reportgen.arrays import Floats, Integers
from reportgen.records.scores import ClassScores, Interval


def by_class(predicted: Floats) -> Floats:
    """Rows by classes, also from the event's probability alone."""
    return predicted if predicted.ndim == 2 else np.column_stack([1 - predicted, predicted])


def judged(probabilities: Floats) -> range:
    """The classes that are each set against the rest."""
    return range(probabilities.shape[1] == 2, probabilities.shape[1])


def brier_scores(actual: Integers, probabilities: Floats) -> Floats:
    return np.sum(
        [(probabilities[:, k] - (actual == k)) ** 2 for k in judged(probabilities)], axis=0
    )


def score(
    actual: Integers,
    probabilities: Floats,
    losses: Floats,
    rows: Clustered,
    intervals: tuple[Interval | None, Floats | None, int] | None = None,
) -> ClassScores:
    """`intervals` holds the log loss's, the Brier scores of other rows, and a seed."""
    classes, squares = judged(probabilities), brier_scores(actual, probabilities)
    area = auc([actual == k for k in classes], [probabilities[:, k] for k in classes], rows)
    accuracy = rows.share(probabilities.argmax(axis=1) == actual)
    spread = (
        LossSums([squares], rows.weights, rows.units, intervals[2]).interval(0, intervals[1])
        if intervals
        else None
    )
    return ClassScores(
        log_loss=float(rows.shares @ losses),
        brier=float(rows.shares @ squares),
        auc=area.value if area else None,
        accuracy=accuracy.value,
        log_loss_interval=intervals[0] if intervals else None,
        brier_interval=spread and (spread[0], min(spread[1], 1.0 + (len(classes) > 1))),
        auc_interval=area.interval if area and intervals else None,
        accuracy_interval=accuracy.interval if intervals else None,
    )
