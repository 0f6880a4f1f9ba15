"""Checks on whether squared error and these families suit the data."""

import numpy as np

from reportgen.analysis.checks.case import Case, CheckResult, Concern
from reportgen.analysis.prepare.row_blocks import thin
from reportgen.arrays import Floats
from reportgen.text import counted

_SKEWED = 1.5
_MANY_COLUMNS = 15


def two_valued_target(case: Case) -> CheckResult:
    if len(np.unique(case.sample.y)) != 2:
        return None
    return Concern(
        "warning",
        f"{case.target} takes only two values. A linear fit estimates the chance of one of them, "
        "and its predictions can fall outside the two.",
        "Study it as two classes, by logistic regression.",
        [case.target],
        case.rerun(task="classes", log_target=False, also=(), family=None),
    )


def count_target(case: Case) -> CheckResult:
    y = case.dataset.y[case.splits.trains]
    whole = _are_counts(y) and len(np.unique(case.sample.y)) > 2
    # Ratings and ages are whole numbers too, but start higher or have no such tail.
    if not (whole and y.min() <= 1 and np.median(y) <= 30 and case.results.profile.skewness > 0.5):
        return None
    return Concern(
        "info",
        f"{case.target} holds whole numbers, none below 0, with a tail of high values, as counts "
        "do. A linear fit can predict less than 0, and takes no account of larger counts varying "
        "more.",
        "If it counts events, study it as counts. --exposure names the time or size at risk.",
        [case.target],
        case.rerun(task="counts", log_target=False, also=(), family=None)
        if _are_counts(case.dataset.y)  # or the command would be refused
        else None,
    )


def _are_counts(y: Floats) -> bool:
    return bool(y.min() >= 0 and (y == y.round()).all())


def skewed_target(case: Case) -> CheckResult:
    skewness = case.results.profile.skewness
    if case.settings.log_target or len(np.unique(case.sample.y)) <= 2:
        return None
    if abs(skewness) <= _SKEWED:
        return f"The target is not strongly skewed (skewness {round(skewness, 1) + 0.0})."
    can_log = skewness > 0 and case.dataset.y[case.splits.trains].min() > 0
    return Concern(
        "warning",
        f"{case.target} has a long tail of {'high' if skewness > 0 else 'low'} values (skewness "
        f"{skewness:.1f}). A few rows then weigh heavily in every squared error.",
        "Try fitting its logarithm. The test is still scored in these units too, for comparison."
        if can_log
        else "Look at the MAE beside the RMSE, or transform the target in the file.",
        [case.target],
        case.rerun(log_target=True) if can_log and case.dataset.y.min() > 0 else None,
    )


def capped_target(case: Case) -> CheckResult:
    values, counts = np.unique(case.sample.y, return_counts=True)
    if len(values) < 20:
        return None
    ends = {"highest": (-1, counts[-6:-1]), "lowest": (0, counts[1:6])}
    for word, (end, neighbours) in ends.items():
        if counts[end] >= max(5, 0.02 * counts.sum(), 4 * neighbours.mean()):
            return Concern(
                "warning",
                f"{counts[end] / counts.sum():.0%} of the training rows have exactly the {word} "
                f"value of {case.target}, {values[end]:,.10g}. If that is a cap or a floor, the "
                "model understates effects, and it can predict beyond it.",
                "Check how the target was recorded. Censored values call for a Tobit model.",
                [case.target],
            )
    return "The target does not pile up at its highest or lowest value."


def few_directions(case: Case) -> CheckResult:
    """As in spectra."""
    correlations, rows = case.associations.correlations, case.sample.count
    count = min(len(correlations), rows)
    if count < _MANY_COLUMNS or case.settings.pca or {"pcr", "pls"} & set(case.settings.families):
        return None
    own = thin(len(correlations), 300)
    variances = np.linalg.eigvalsh(correlations[np.ix_(own, own)])[::-1]
    needed = int(np.searchsorted(variances.cumsum(), 0.8 * variances.sum())) + 1
    if needed > min(len(own), rows) / 6:
        return None
    return Concern(
        "info",
        f"The numeric features are so correlated that {counted(needed, 'principal component')} "
        f"{'holds' if needed == 1 else 'hold'} 80% of their variance.",
        "Principal components regression and partial least squares suit such data; try them too.",
        command=case.rerun(also=("pcr", "pls", *case.settings.also)),
    )
