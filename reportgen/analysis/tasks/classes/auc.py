"""The area under the ROC curve, and its interval."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from reportgen.analysis.evaluate.uncertainty import Clustered, Z
from reportgen.arrays import Flags, Floats
from reportgen.records.scores import Estimated

_FEW = 50  # of the smaller class, below which the rows understate their own spread


def auc(events: list[Flags], scores: list[Floats], rows: Clustered) -> Estimated | None:
    """The mean over those of the classes that the rows hold beside another.

    The interval is DeLong's on the logit scale. With few rows of a class it also takes in
    Newcombe's score interval, which stays wide where the rows happen to be ranked perfectly.
    """
    pairs = [
        (own, each) for own, each in zip(events, scores, strict=True) if 0 < own.sum() < len(own)
    ]
    if not pairs:
        return None
    areas, influences = zip(*(_area(own, each, rows.weights) for own, each in pairs), strict=True)
    value = round(float(np.mean(areas)), 12) + 0.0
    if all(np.ptp(each) == 0 for _, each in pairs) or rows.count < 2:
        return Estimated(value=value, interval=None)
    ends = [value]
    if 1e-9 < value < 1 - 1e-9 and (plain := rows.interval(0, np.mean(influences, axis=0))):
        ends += expit(logit(value) + np.array(plain) / (value * (1 - value))).tolist()
    sizes = np.array([(rows.independent(own), rows.independent(~own)) for own, _ in pairs])
    if sizes.min() < _FEW or np.ptp(ends) == 0:
        ends += _score_interval(value, sizes)
    return Estimated(value=value, interval=(min(ends), max(ends)))


def _area(events: Flags, scores: Floats, weights: Floats) -> tuple[float, Floats]:
    """And each row's part in its error."""
    place = np.unique(scores, return_inverse=True)[1]
    shares = np.where(events, weights / (weights @ events), weights / (weights @ ~events))
    at_each = [np.bincount(place, shares * own) for own in (events, ~events)]
    events_below, others_below = ((np.cumsum(each) - each / 2)[place] for each in at_each)
    placements = np.where(events, others_below, 1 - events_below)
    area = float((shares * events) @ placements)
    return area, shares * (placements - area)


def _score_interval(value: float, sizes: Floats) -> list[float]:
    def excess(area: float) -> float:
        tail = (1 - area) / (2 - area) + area / (1 + area)
        each = area * (1 - area) * (1 + (sizes.mean(axis=1) - 1) * tail) / sizes.prod(axis=1)
        return float((area - value) ** 2 - Z**2 * each.sum() / len(each) ** 2)

    inside = min(max(value, 1e-12), 1 - 1e-12)
    return [
        brentq(excess, end, inside) if excess(end) > 0 > excess(inside) else end
        for end in (0.0, 1.0)
    ]
