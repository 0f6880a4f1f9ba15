"""What could make a study wrong. A check is one function, and its name is its finding's code."""

from collections.abc import Callable
from typing import Any

from msgspec import structs

from reportgen.analysis.checks import (
    columns,
    fit,
    leaks,
    reading,
    rows,
    scores,
)
from reportgen.analysis.checks.case import Case, CheckResult, Concern
from reportgen.records.results import Finding, PassedCheck, Results

# A task has further checks of its own, and replaces any of these that has the same name.
CHECKS: tuple[Callable[[Case], CheckResult], ...] = (
    leaks.target_leak,
    reading.unread_column,
    reading.censored_values,
    rows.far_outside_training,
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
    scores.worse_than_baseline,
    scores.test_far_from_cv,
    scores.recent_bias,
)


def run_checks(case: Case) -> Results:
    findings, passed = [], []
    for check in {each.__name__: each for each in (*CHECKS, *case.training.task.checks)}.values():
        found = check(case)
        if isinstance(found, Concern):
            fields: dict[str, Any] = vars(found) | {"columns": list(found.columns)}
            findings.append(Finding(code=check.__name__, **fields))
        elif found:
            passed.append(PassedCheck(code=check.__name__, message=found))
    findings.sort(key=lambda each: ["serious", "warning", "info"].index(each.severity))
    return Results(**structs.asdict(case.results), findings=findings, passed=passed)
