"""Confusion matrices, ROC and precision-recall curves, and calibration."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.metrics import roc_curve

from reportgen.analysis.evaluate.uncertainty import Clustered
from reportgen.analysis.tasks.classes.auc import auc
from reportgen.arrays import Flags, Floats, Integers
from reportgen.engine.glm import GlmProblem
from reportgen.engine.likelihood import Binomial
from reportgen.engine.problem import FINAL_TOLERANCE
from reportgen.engine.samples import Rows
from reportgen.records.scores import CalibrationBin, ClassCurves, Confusion, Estimated

_POINTS = 200
_MOST_BINS, _BIN_ROWS = 10, 15
_FEWEST_EVENTS = 5  # to tune a threshold on


def confusion(
    actual: Integers, probabilities: Floats, threshold: float | None, rows: Clustered
) -> Confusion:
    count = probabilities.shape[1]
    called = probabilities.argmax(axis=1) if threshold is None else probabilities[:, 1] > threshold
    pairs, right = actual.astype(int) * count + called, called == actual
    weighed = np.bincount(pairs, rows.weights, count**2).reshape(count, count)
    alarms = weighed.sum(axis=0) - weighed.diagonal()
    recall, precision = (
        [rows.share(right, own == k) if (own == k).any() else None for k in range(count)]
        for own in (actual, called)
    )
    return Confusion(
        threshold=threshold,
        counts=np.bincount(pairs, None, count**2).reshape(count, count).tolist(),
        recall=recall,
        precision=precision,
        false_alarms=[
            float(max(wrong, 0) / true) if true else None
            for wrong, true in zip(alarms, weighed.sum(axis=1), strict=True)
        ],
        specificity=tuple(
            rows.share(called != k, actual != k) if (actual != k).any() else None
            for k in range(count)
        ),
    )


def best_threshold(events: Flags, probabilities: Floats, weights: Floats) -> float | None:
    """Of the highest sensitivity plus specificity, to two digits."""
    if min(events.sum(), (~events).sum()) < _FEWEST_EVENTS:
        return None
    false, true, cuts = roc_curve(
        events, probabilities, sample_weight=weights, drop_intermediate=False
    )
    best = int((true - false).argmax())
    if not 0 < best < len(cuts) - 1:
        return None
    middle = float(cuts[best : best + 2].mean())
    return float(f"{middle:.2g}") if middle < 0.9 else round(1 - float(f"{1 - middle:.2g}"), 15)


def curves(label: str, events: Flags, probabilities: Floats, rows: Clustered) -> ClassCurves | None:
    if not (area := auc([events], [probabilities], rows)):
        return None
    share = float(rows.shares @ events)
    false, true, _ = roc_curve(
        events, probabilities, sample_weight=rows.weights, drop_intermediate=False
    )
    precision = share * true[1:] / (share * true[1:] + (1 - share) * false[1:])
    precision = np.append(precision[0], precision)
    shown = np.unique(np.searchsorted(false + true, np.linspace(0, 2 - 1e-12, _POINTS)))
    shown = shown if len(true) > _POINTS else np.arange(len(true))
    linear = logit(probabilities.clip(1e-15, 1 - 1e-15))
    return ClassCurves(
        label=label,
        share=share,
        auc=area,
        false_positive_rates=false[shown].tolist(),
        true_positive_rates=true[shown].tolist(),
        precisions=precision[shown].tolist(),
        average_precision=float(np.diff(true) @ precision[1:]),
        calibration=_bins(events, probabilities, rows),
        slope=_slope(events, linear, rows),
        intercept=_intercept(events, linear, rows),
    )


def _bins(events: Flags, probabilities: Floats, rows: Clustered) -> list[CalibrationBin]:
    count = int(np.clip(len(events) // _BIN_ROWS, 2, _MOST_BINS))
    # Equal bins would put all of a rare class in the last, so its rows count as half of all.
    rarer = events if 2 * events.sum() <= len(events) else ~events
    expected = probabilities if rarer is events else 1 - probabilities
    mass = 1 / len(events) + (expected / max(expected.sum(), 1e-300) if rarer.mean() < 0.2 else 0)
    mass = np.broadcast_to(mass, len(events))
    edges = np.quantile(
        probabilities, np.arange(1, count) / count, method="inverted_cdf", weights=mass
    )
    place = np.searchsorted(edges, probabilities)
    return [
        CalibrationBin(
            rows=int(own.sum()),
            predicted=float(np.average(probabilities[own], weights=rows.weights[own])),
            observed=rows.share(events, own),
        )
        for own in (place == k for k in np.unique(place))
    ]


def _slope(events: Flags, linear: Floats, rows: Clustered) -> Estimated | None:
    if np.ptp(linear) < 1e-9:
        return None
    problem = GlmProblem(Rows(linear[:, None], events.astype(float), rows.weights), Binomial())
    fits = problem.unpenalized(FINAL_TOLERANCE)
    if fits.separated:
        return None
    means = expit(problem.linear_parts(fits)[: len(events), 0])
    working_weights = rows.weights * means * (1 - means)
    centred, value = (
        linear - working_weights @ linear / working_weights.sum(),
        float(fits.coefficients[0, 0] * problem.unit[0]),
    )
    return _with_interval(value, centred / (working_weights @ centred**2), events, means, rows)


def _intercept(events: Flags, linear: Floats, rows: Clustered) -> Estimated:
    value = brentq(lambda shift: rows.shares @ (events - expit(linear + shift)), -100, 100)
    means = expit(linear + value)
    return _with_interval(value, 1 / (rows.weights @ (means * (1 - means))), events, means, rows)


def _with_interval(
    value: float, lever: Floats, events: Flags, means: Floats, rows: Clustered
) -> Estimated:
    """The wider of the likelihood's interval and the robust one, which few events can shrink."""
    robust, known = (
        lever * rows.weights * each for each in (events - means, np.sqrt(means * (1 - means)))
    )
    scale = max(1.0, float(known @ known) / max(rows.variance(robust), 1e-300)) ** 0.5
    return Estimated(value=value, interval=rows.interval(value, scale * robust))
