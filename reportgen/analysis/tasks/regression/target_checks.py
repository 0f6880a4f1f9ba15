"""Checks on whether squared error suits the target."""

import numpy as np

from reportgen.analysis.checks.case import Case, CheckResult, Concern

_SKEWED = 1.5


def two_valued_target(case: Case) -> CheckResult:
    if len(np.unique(case.sample.y)) != 2:
        return None
    return Concern(
        "warning",
        f"{case.target} takes only two values. A linear fit estimates the chance of one of them, "
        "and its predictions can fall outside the two.",
        "For classifying, use logistic regression.",
        [case.target],
    )


def skewed_target(case: Case) -> CheckResult:
    skewness = case.results.profile.skewness
    if case.settings.log_target or len(np.unique(case.sample.y)) <= 2:
        return None
    if abs(skewness) <= _SKEWED:
        return f"The target is not strongly skewed (skewness {round(skewness, 1) + 0.0})."
    can_log = skewness > 0 and case.dataset.y.min() > 0
    return Concern(
        "warning",
        f"{case.target} has a long tail of {'high' if skewness > 0 else 'low'} values (skewness "
        f"{skewness:.1f}). A few rows then weigh heavily in every squared error.",
        "Try fitting its logarithm. The test is still scored in these units too, for comparison."
        if can_log
        else "Look at the MAE beside the RMSE, or transform the target in the file.",
        [case.target],
        case.rerun(log_target=True) if can_log else None,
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
