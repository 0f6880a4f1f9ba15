"""What could make a study wrong. A check is one function, and its name is its finding's code."""

from collections.abc import Callable
from typing import Any

from reportgen.analysis.checks import (
    columns,
    fit,
    held_out,
    leaks,
    reading,
    residuals,
    rows,
    target,
)
from reportgen.analysis.checks.case import Case, Concern, Outcome
from reportgen.analysis.results import Finding, PassedCheck

__all__ = ["CHECKS", "Case", "run_checks"]

CHECKS: tuple[Callable[[Case], Outcome], ...] = (
    leaks.target_leak,
    reading.unread_column,
    reading.censored_values,
    held_out.far_outside_training,
    leaks.near_copy,
    rows.duplicate_rows,
    rows.repeated_entity,
    rows.time_order,
    rows.few_rows,
    rows.small_test_set,
    columns.more_columns_than_rows,
    columns.collinear,
    reading.sentinel_value,
    reading.doubtful_code,
    columns.heavy_missingness,
    reading.stray_words,
    fit.not_converged,
    fit.alpha_at_edge,
    held_out.worse_than_baseline,
    target.two_valued_target,
    target.skewed_target,
    target.capped_target,
    held_out.test_far_from_cv,
    residuals.influential_rows,
    residuals.residual_curvature,
    residuals.uneven_spread,
    residuals.order_dependence,
)


def run_checks(case: Case) -> tuple[list[Finding], list[PassedCheck]]:
    findings, passed = [], []
    for check in CHECKS:
        found = check(case)
        if isinstance(found, Concern):
            fields: dict[str, Any] = vars(found) | {"columns": list(found.columns)}
            findings.append(Finding(code=check.__name__, **fields))
        elif found:
            passed.append(PassedCheck(code=check.__name__, message=found))
    return sorted(
        findings, key=lambda each: ["serious", "warning", "info"].index(each.severity)
    ), passed
