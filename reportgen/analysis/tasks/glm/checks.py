"""Checks on a fit by likelihood."""

import numpy as np

from reportgen.analysis.checks.case import Case, CheckResult, Concern
from reportgen.text import listed

_FEWEST_PER_TERM = 10


def separation(case: Case) -> CheckResult:
    results, is_counts = case.results, case.results.task == "counts"
    if not results.unpenalized.separated:
        return "The unpenalized fit exists: no feature or sum of features separates the rows."
    pure = _pure_levels(case, is_counts)
    if results.baseline.more_terms_than_rows:
        cause = "With more terms than rows, the training rows can be fitted perfectly"
    elif pure:
        outcome = "only counts of 0" if is_counts else "none of some class"
        cause = f"The training rows with {listed(pure, 3, 'or')} have {outcome}"
    elif is_counts:
        cause = "The features mark off training rows whose counts are all 0"
    else:
        cause = (
            "In some training rows, perhaps only a few, the features leave no doubt of the class"
        )
    stands_in = results.chosen.separated
    return Concern(
        "warning" if stands_in or not results.baseline.more_terms_than_rows else "info",
        f"{cause}, so the unpenalized fit does not exist: some of its coefficients would grow "
        "without end. A very weak ridge penalty stands in for it, and its sizes mean little.",
        "Choose a penalized family."
        if stands_in
        else "Use the penalized fits, which exist all the same.",
        list(dict.fromkeys(pure.values())),
    )


def _pure_levels(case: Case, is_counts: bool) -> dict[str, str]:
    """Indicators whose training rows lack a class, or any count above 0, and their columns."""
    training, y = case.training, case.training.rows.y
    if not training.encoder.levels:
        return {}
    labels = np.where(case.splits.trains, (y > 0) - 1 if is_counts else y, -1).astype(np.int8)
    summaries = training.summarize(labels).values()
    return {
        f"{case.feature(column)}={training.encoder.level_name(column, level)}": case.feature(column)
        for column, alone in training.encoder.levels.items()
        for level in alone
        if not all(each.levels[column][0, level] for each in summaries)
    }


def few_events(case: Case) -> CheckResult:
    results, y = case.results, case.training.rows.y[case.splits.trains]
    terms = results.baseline.rank
    events = min(filter(None, results.class_rows)) if results.class_rows else int(y.sum())
    what = "rows of the rarest class" if results.class_rows else "counted events"
    what = what.replace("rarest", "rarer") if len(results.class_rows or ()) == 2 else what
    if results.baseline.more_terms_than_rows:
        return None
    if events >= _FEWEST_PER_TERM * terms:
        return f"Each term has at least {_FEWEST_PER_TERM} {what} to learn from."
    return Concern(
        "warning" if events < _FEWEST_PER_TERM * terms / 2 else "info",
        f"There are {events / terms:.2g} {what} for each independent term ({events:,} for "
        f"{terms:,}), below the customary {_FEWEST_PER_TERM}. Unpenalized coefficients then come "
        "out too large, and even the best penalty is uncertain.",
        "Rely on the penalized models, and read every score through its interval.",
    )
