"""Checks on a target of classes."""

from itertools import pairwise

import numpy as np

from reportgen.analysis.checks.case import Case, CheckResult, Concern
from reportgen.arrays import Floats, Integers
from reportgen.text import counted, listed

_FEW_ROWS = 20
_RARE_SHARE = 0.02
_GIVES_AWAY, _NEARLY = 0.99, 0.97  # mean recall, from one column
_SUSPECTS = 20
_FEWEST_TO_TELL = 5  # rows of a class


def rare_class(case: Case) -> CheckResult:
    labels, results = case.dataset.target.levels, case.results
    rows = dict(zip(labels, results.class_rows or (), strict=True))
    few = [
        f"{count} with {case.target} = {label}"
        for label, count in rows.items()
        if count < _FEW_ROWS
    ]
    tested = set(case.dataset.y[~case.splits.trains].tolist())
    untested = [label for k, label in enumerate(labels) if tested and k not in tested]
    evidence = []
    if few:
        evidence.append(
            f"The training rows include only {listed(few)}, too few to learn or to score well."
        )
        if min(rows.values()) < results.split.folds:
            evidence.append("Some folds have none to validate on.")
        if min(rows.values()) < 2:
            evidence.append("A fit that sees none of a class gives it the chance of half a row.")
    if untested:
        evidence.append(
            f"The test rows include none with {case.target} = {listed(untested, word='or')}."
        )
    if evidence:
        several = len(labels) > 2
        remedy = "Merge such a class with a related one, or collect" if several else "Collect"
        return Concern("warning", " ".join(evidence), f"{remedy} more rows of it.", [case.target])
    rarest = min(rows, key=rows.__getitem__)
    if (share := rows[rarest] / sum(rows.values())) >= _RARE_SHARE:
        return f"Every class has at least {counted(rows[rarest], 'training row')}."
    return Concern(
        "info",
        f"Only {share:.2%} of the training rows have {case.target} = {rarest}, so never predicting "
        "that is nearly always right, and accuracy says little. The rows were not rebalanced, "
        "which would distort the probabilities.",
        "Judge by the AUC and the log loss, and set a threshold by what each kind of error costs.",
        [case.target],
    )


def target_leak(case: Case) -> CheckResult:
    recalls = _recalls(case)
    if not recalls:
        return None
    columns = [name for name, recall in recalls.items() if recall >= _GIVES_AWAY]
    if not columns:
        return "No single feature gives the class away."
    return Concern(
        "serious",
        f"{listed(columns)} {'each give' if columns[1:] else 'gives'} {case.target} away, in all "
        "or nearly all training rows. A model that sees the answer scores well without "
        "predicting it.",
        "Leave out what is computed from the target, or is known only once the target is.",
        columns,
        case.rerun_without(columns) if len(case.dataset.features) > len(columns) else None,
    )


def near_copy(case: Case) -> CheckResult:
    close = [name for name, recall in _recalls(case).items() if _NEARLY <= recall < _GIVES_AWAY]
    if not close:
        return None
    return Concern(
        "warning",
        f"{listed(close)} alone {'each tell' if close[1:] else 'tells'} the classes apart in at "
        f"least {_NEARLY:.0%} of their rows, which is rare for something measured apart.",
        "Check that each is known before the target is; if not, leave it out.",
        close,
        case.rerun_without(close) if len(case.dataset.features) > len(close) else None,
    )


def _recalls(case: Case) -> dict[str, float]:
    """For the suspect columns. With one feature, a close tie is the study's result."""
    sample, features = case.sample, case.dataset.features
    classes = sample.y.astype(int)
    usable = np.bincount(classes)[classes] >= _FEWEST_TO_TELL
    classes = np.unique(classes[usable], return_inverse=True)[1]
    if len(features) < 2 or len(classes) < _FEW_ROWS or not classes.any():
        return {}
    strongest = np.argsort(-np.abs(case.associations.strengths), kind="stable")[:_SUSPECTS]
    gappy = np.flatnonzero(np.isnan(sample.x).any(axis=0))[: 5 * _SUSPECTS]
    return {
        features[k].name: _recall(sample.x[usable, k], classes, features[k].kind == "category")
        for k in np.union1d(strongest, gappy)
    }


def _recall(values: Floats, classes: Integers, is_category: bool) -> float:
    """The mean over the classes, of the best guess from levels or from one range for each class."""
    known, count = ~np.isnan(values), int(classes.max()) + 1
    if not is_category and known.any():
        medians = [
            np.median(values[own]) for k in range(count) if (own := known & (classes == k)).any()
        ]
        values = np.where(
            known, np.searchsorted(_cuts(values[known], classes[known], medians), values), -1
        )
    bins = np.unique(values, return_inverse=True)[1]
    table = np.zeros((bins.max() + 1, count))
    np.add.at(table, (bins, classes), 1)
    # A level's own row is no evidence for it, or a column of names would seem to tell all.
    guesses = np.maximum(table - 1, 0) / table.sum(axis=0)
    right = (table * (table > 1))[np.arange(len(table)), guesses.argmax(axis=1)]
    return float(right @ (1 / table.sum(axis=0))[guesses.argmax(axis=1)] / count)


def _cuts(values: Floats, classes: Integers, medians: list[np.floating]) -> list[float]:
    """Between classes that are neighbours by their medians, where the two overlap least."""
    order, cuts = np.unique(classes)[np.argsort(medians, kind="stable")], []
    for pair in pairwise(order):
        low, high = (np.sort(values[classes == k]) for k in pair)
        below = [np.searchsorted(each, low, "right") / len(each) for each in (low, high)]
        cuts.append(float(low[(below[0] - below[1]).argmax()]))
    return sorted(cuts)
