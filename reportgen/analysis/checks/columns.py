"""Checks on the features and their cells."""

import numpy as np

from reportgen.analysis.checks.case import Case, CheckResult, Concern, three_digits
from reportgen.analysis.judgements import ILL_CONDITIONED
from reportgen.text import counted, listed

_INFLATION = 10
_CLOSE_PAIR = 0.95
_MOSTLY_MISSING = 0.3


def more_columns_than_rows(case: Case) -> CheckResult:
    baseline, rows = case.results.baseline, case.results.split.train_rows
    if not baseline.more_terms_than_rows:
        return f"The {rows:,} training rows outnumber the {counted(baseline.terms, 'term')}."
    return Concern(
        "warning",
        f"There are {baseline.terms:,} terms and {rows:,} training rows. Without a penalty "
        f"there is then no single best fit{_smallest(case)}, and other sets of features "
        "may predict as well as the chosen one.",
        "Rely on the penalized models, and name only the columns that are found reliable.",
    )


def _smallest(case: Case) -> str:
    if case.results.unpenalized.separated:
        return ""
    return (
        f", so {case.training.task.unpenalized_name} takes the smallest coefficients that fit best"
    )


def collinear(case: Case) -> CheckResult:
    associations, baseline = case.associations, case.results.baseline
    correlations, pair = associations.correlations, associations.closest_pair()
    names = [case.feature(k) for k in associations.numeric[: len(correlations)]]
    evidence, columns, exact = [], [], baseline.collinear
    if exact:
        short, designed = baseline.terms - baseline.rank, baseline.built_in_redundancy
        by_design = f", {designed:,} of that by design" if 0 < designed < short else ""
        evidence.append(
            f"Some terms are exact combinations of others (the rank falls short by {short:,}"
            f"{by_design}){_smallest(case)}."
        )
    regressed = pair and case.sample.count > 3 * len(names)
    if regressed:
        inflation = np.linalg.inv(correlations + 1e-10 * np.eye(len(names))).diagonal()
        columns = [
            names[k] for k in np.argsort(-inflation, kind="stable") if inflation[k] > _INFLATION
        ]
        if columns:
            evidence.append(
                f"{listed(columns)} can {'each ' * (len(columns) > 1)}be predicted from other "
                f"features, to over 90% of {'their' if len(columns) > 1 else 'its'} variance."
            )
    if pair and (columns or abs(pair[2]) >= _CLOSE_PAIR):
        both = [case.feature(pair[0]), case.feature(pair[1])]
        evidence.append(f"The closest pair is {listed(both)} (r = {pair[2]:.3f}).")
        columns = columns or both
    if (
        not evidence
        and baseline.condition_number > ILL_CONDITIONED
        and not baseline.more_terms_than_rows
    ):
        evidence.append(
            "Some terms are nearly combinations of others: the condition number is "
            f"{three_digits(baseline.condition_number)}."
        )
    if not evidence and regressed:
        return "No numeric feature is nearly a combination of the others."
    if not evidence:
        return "No two numeric features are nearly the same." if pair else None
    return Concern(
        "warning",
        " ".join(evidence)
        + " Predictions bear this well, but such features share credit arbitrarily.",
        "Read their coefficients together, or keep one of each set.",
        columns,
    )


def heavy_missingness(case: Case) -> CheckResult:
    data = case.results.data
    features = sorted((c for c in data.columns if c.role == "feature"), key=lambda c: -c.missing)
    # A category's gaps are a level of their own, which assumes nothing.
    heavy = [
        c for c in features if c.kind != "category" and c.missing > _MOSTLY_MISSING * data.rows_used
    ]
    if not heavy:
        return f"No numeric feature lacks over {_MOSTLY_MISSING:.0%} of its values."
    names = [column.name for column in heavy]
    shares = [f"{c.name} ({c.missing * 100 // data.rows_used}%)" for c in heavy]
    return Concern(
        "warning",
        f"Many values are missing from {listed(shares)}. Gaps are filled with the training mean"
        f"{'' if case.settings.textbook else ' and marked by an indicator'}, which can mislead "
        "if a value is missing because of what it would have been.",
        "Compare with a study that leaves these columns out.",
        names,
        case.rerun_without(names) if len(names) < len(features) else None,
    )
