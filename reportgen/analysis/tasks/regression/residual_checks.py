"""Checks on the chosen model's out-of-fold errors, so that the test rows steer no remedy."""

import numpy as np
from scipy import stats

from reportgen.analysis.checks.case import Case, CheckResult, Concern
from reportgen.analysis.explain.describe import correlation_with, unit_columns
from reportgen.analysis.tasks.regression.scores import WILD
from reportgen.arrays import Floats, Integers

_FEWEST_ROWS = 30
_RARE = 0.001
_SMALL_CORRELATION = 0.15
_ENOUGH_PAIRS = 500  # for a small correlation to be clear
_FARTHEST_NEIGHBOUR = 5


def _residuals(case: Case) -> Floats:
    return case.training.rows.y[case.validated.rows] - case.validated.linear


def _has_errors(case: Case) -> bool:
    residuals = _residuals(case)
    return (
        len(residuals) >= _FEWEST_ROWS
        and float(residuals.var()) > 100 * case.training.statistics.floor
    )


def _clear_correlation(first: Floats, second: Floats) -> float:
    """Their correlation if it is both sizeable and unlikely by chance, or else 0."""
    r = float(correlation_with(first[:, None], second)[0])
    return (
        r
        if abs(r) > max(_SMALL_CORRELATION, stats.norm.isf(_RARE / 2) / len(first) ** 0.5)
        else 0.0
    )


def influential_rows(case: Case) -> CheckResult:
    if not _has_errors(case):
        return None
    validated = case.validated
    squares = _residuals(case) ** 2 * case.training.rows.weights_of(validated.rows)
    wild = squares > max(WILD * float(np.sort(squares)[:-3].mean()), 0.1 * squares.sum())
    rows, evidence = validated.rows[wild], []
    if wild.any():
        share = squares[wild].sum() / squares.sum()
        evidence.append(f"{_name_rows(case, rows)} {share:.0%} of the out-of-fold squared error.")
    if len(pulling := _high_cook_distance(case)):
        same = np.array_equal(pulling, rows)
        who = ("It also has" if len(rows) == 1 else "They also have") if same else None
        evidence.append(
            f"{who or _name_rows(case, pulling)} a Cook's distance above 1 in a linear fit."
        )
    if not evidence:
        return "No single row dominates the fit or its error."
    return Concern(
        "warning",
        " ".join(evidence) + " Rows count from 0, as in split.csv.",
        "Check for a slip in the data. Remove a row only if it is wrong, not for fitting badly.",
    )


def _name_rows(case: Case, rows: Integers) -> str:
    return f"Row{case.named_rows(rows)} {'has' if len(rows) == 1 else 'have'}"


def _high_cook_distance(case: Case) -> Integers:
    sample = case.sample
    numeric = case.associations.numeric[: min(40, sample.count // 5)]
    if not len(numeric):
        return np.empty(0, int)
    columns, y = unit_columns(np.take(sample.x, numeric, axis=1)), case.training.rows.y
    target = unit_columns(y[case.training.sample.index])
    spread = columns @ np.linalg.pinv(columns.T @ columns, rcond=1e-10, hermitian=True)
    leverage = np.einsum("ij,ij->i", spread, columns) + 1 / sample.count
    residuals = target - spread @ (target @ columns)
    terms = len(numeric) + 1
    variance = max(float(residuals @ residuals), 1e-12) / (sample.count - terms)
    distance = residuals**2 * leverage / (terms * variance * np.maximum(1 - leverage, 1e-6) ** 2)
    return case.training.sample.index[distance > 1]


def residual_curvature(case: Case) -> CheckResult:
    if not _has_errors(case) or not case.results.chosen.nonzero:
        return None
    level = unit_columns(stats.rankdata(case.validated.linear))
    residuals = _residuals(case)
    if not _clear_correlation(level**2, residuals.clip(*np.quantile(residuals, [0.01, 0.99]))):
        return "The errors show no clear bend along the predictions."
    return Concern(
        "warning",
        "The out-of-fold errors bend along the predictions: the model errs one way at both ends "
        "and the other way in the middle, so it misses some curvature.",
        "Try a higher degree on the strongest few features, or transform the target.",
    )


def uneven_spread(case: Case) -> CheckResult:
    if not _has_errors(case) or not case.results.chosen.nonzero:
        return None
    predicted, errors = case.validated.linear, np.abs(_residuals(case))
    if not _clear_correlation(stats.rankdata(predicted), stats.rankdata(errors)):
        return "The size of the errors does not clearly change with the predictions."
    low, _, high = (
        part.mean() for part in np.array_split(errors[np.argsort(predicted, kind="stable")], 3)
    )
    ends = ("highest", "lowest") if high > low else ("lowest", "highest")
    ratio = max(high, low) / max(min(high, low), 1e-3 * errors.mean())
    return Concern(
        "info",
        f"Errors in the {ends[0]} third of the predictions are {ratio:.1f} times as large as in "
        f"the {ends[1]}, so one RMSE fits neither end.",
        "For single rows, use the intervals of `reportgen predict`, which follow the spread.",
    )


def _neighbours(case: Case, units: Integers) -> Integers:
    """Which of these rising units lie close to the next. Those of a sample are mostly far apart."""
    trains = np.zeros(len(case.splits.units.of_row), bool)
    trains[case.splits.train_units] = True
    gaps = np.diff(trains.cumsum()[units])
    reach = min(np.sort(gaps)[:_ENOUGH_PAIRS].max(initial=1), _FARTHEST_NEIGHBOUR)
    return np.flatnonzero(gaps <= reach)


def order_dependence(case: Case) -> CheckResult:
    residuals = _residuals(case)
    if not _has_errors(case) or case.splits.units.kind == "groups":
        return None
    # One row for each time, or each set of copies, in their order.
    units, first = np.unique(case.splits.units.of_row[case.validated.rows], return_index=True)
    ranks, near = stats.rankdata(residuals[first]), _neighbours(case, units)
    if len(near) < _FEWEST_ROWS:
        return None
    r = _clear_correlation(ranks[near + 1], ranks[near])
    if r <= 0:
        return "Neighbouring rows do not have clearly similar errors."
    if case.splits.units.kind == "times":
        return Concern(
            "info",
            f"Errors at neighbouring times are alike (rank correlation {r:.2f}). The splits and "
            "intervals keep stretches of time together to allow for this.",
            "Recent values of the target, added as features, might predict better.",
        )
    return Concern(
        "warning",
        f"Neighbouring rows of the file have similar errors (rank correlation {r:.2f}). If that is "
        "because they share a time or a place, random splits flatter the model. A file sorted by "
        "the target shows the same pattern harmlessly.",
        "Name the column that the rows share with --time or --group.",
    )
