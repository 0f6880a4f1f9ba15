"""Checks on whether the rows are independent, enough, and like one another."""

from functools import partial

import numpy as np

from reportgen.analysis.checks.case import Case, CheckResult, Concern
from reportgen.analysis.judgements import SMALL_TEST
from reportgen.analysis.prepare.extrapolation import distance_outside, far_outside
from reportgen.text import counted

_FEW_ROWS = 30


def duplicate_rows(case: Case) -> CheckResult:
    copies = case.splits.copies
    if not copies.count:
        return "No row repeats another."
    repeated = "the features of an earlier row" if copies.replicates else "an earlier row"
    repeat = f"{counted(copies.count, 'row')} repeat{'s' * (copies.count == 1)} {repeated}"
    if copies.sets is None:
        return Concern(
            "info",
            f"{repeat}. The columns take so few values that chance can explain this, so the rows "
            "were split as separate observations.",
            "If some are the same record entered twice, remove them from the file.",
        )
    if case.settings.split_copies and case.splits.units.kind == "rows":
        return Concern(
            "serious" if copies.count > 0.2 * len(copies.sets) else "warning",
            f"{repeat}, and --split-copies lets copies fall on both sides of a split. Scores on "
            "rows that the fit has already seen are too good.",
            "Keep the copies together, as by default.",
            command=case.rerun(split_copies=False),
        )
    seen = 0
    if case.dataset.is_test is not None:
        seen = int(np.isin(copies.sets[~case.splits.trains], copies.sets[case.splits.trains]).sum())
    if seen:
        return Concern(
            "serious" if seen > 0.2 * case.results.split.test_rows else "warning",
            f"{repeat}. Of the test rows that you chose, {seen:,} also occur among the training "
            "rows, which makes the test score too good.",
            "Remove those rows from the test set or from the training rows.",
        )
    changed = case.splits.units.kind == "copies"
    return Concern(
        "info",
        f"{repeat}. Copies were kept on one side of every split"
        + (", so the split differs from scikit-learn's for this seed." if changed else "."),
        (
            "If they are repeated measurements, nothing needs to change."
            if copies.replicates
            else "If they were entered twice by mistake, remove them from the file."
        )
        + (" --split-copies gives scikit-learn's rows back." if changed else ""),
    )


def repeated_entity(case: Case) -> CheckResult:
    if case.splits.units.kind in ("groups", "times"):
        return None
    for name, codes in case.dataset.entities:
        own = codes[case.splits.trains]
        count = len(np.unique(own))
        if count < 0.8 * len(own):
            return Concern(
                "warning",
                f"{name} looks like an identifier, and its {count:,} values repeat over "
                f"{len(own):,} training rows. Rows of one {name} lie on both sides of the splits, "
                f"so the scores may be too good for a new {name}.",
                f"If the model is meant for new values of {name}, group by it.",
                [name],
                case.rerun_by(name, group=name),
            )
    return "No column looks like the identifier of something measured several times."


def time_order(case: Case) -> CheckResult:
    settings = case.settings
    dates = [c.name for c in case.results.data.columns if c.kind == "date" and c.role == "feature"]
    if not dates or settings.time or settings.group or settings.test_where or settings.test_file:
        return None
    cv = "holdout" if settings.cv == "holdout" else "kfold"
    return Concern(
        "warning",
        f"{dates[0]} is a date, and the splits are random. The scores are for filling in among "
        "known dates, which is easier than predicting later ones.",
        "If the model is meant to forecast, validate and test on later rows.",
        dates[:1],
        case.rerun_by(dates[0], time=dates[0], repeats=1, cv=cv),
    )


def few_rows(case: Case) -> CheckResult:
    split, units = case.results.split, len(case.splits.train_units)
    noun = {"copies": "distinct row", "groups": "group", "times": "distinct time"}
    if units >= _FEW_ROWS:
        return None
    fewer = f" There are only {split.folds} folds." if split.folds_shrunk else ""
    untested = " None could be spared for a test." if split.test_dropped else ""
    return Concern(
        "warning",
        f"The models learn from {counted(units, noun.get(case.splits.units.kind, 'row'))}."
        f"{fewer}{untested} That is too few to tell which model is best or which features matter, "
        "and a real effect can go unseen.",
        "Read the result as a description of these rows, and collect more if you can.",
    )


def small_test_set(case: Case) -> CheckResult:
    rows = case.results.split.test_rows
    if not rows:
        return None
    size, small = counted(rows, "row"), rows < SMALL_TEST
    if case.splits.units.kind == "groups":
        groups = len(case.splits.units.among(np.flatnonzero(~case.splits.trains)))
        size, small = f"{size} in {counted(groups, 'group')}", small or groups < 10
    if not small:
        return f"The test set has {size}."
    message = f"The test set has only {size}, so another split could give a very different score."
    if case.results.nested:
        return Concern(
            "warning", message, "Quote the nested estimate, with the test score beside it."
        )
    movable = case.dataset.is_test is None and len(case.splits.train_units) >= 10
    return Concern(
        "warning",
        message,
        "Read the test error through its interval, or score every row with --nested.",
        command=case.rerun(nested=True, test_size=None) if movable else None,
    )


def far_outside_training(case: Case) -> CheckResult:
    if not case.test:
        return None
    encoder = case.training.encoder
    distances = case.training.rows.gather(~case.splits.trains, partial(distance_outside, encoder))
    far, farthest = far_outside(encoder, distances)
    rows, evidence = case.test.chosen.rows, []
    bounded = case.test.chosen.bounded
    if farthest:
        where = f"in row {case.dataset.rows[rows[farthest.row]]}, " if len(far) > 1 else ""
        evidence.append(
            f"Test row{case.named_rows(rows[far])} {'lies' if len(far) == 1 else 'lie'} far "
            f"outside the training range: {where}{farthest}."
        )
    if len(bounded):
        evidence.append(
            f"Test row{case.named_rows(bounded)} would have been predicted far beyond any "
            f"training value of {case.target}, so the bound on predictions acted there."
        )
    if not evidence:
        return "No test row lies far outside the range of the training rows."
    return Concern(
        "warning",
        " ".join(evidence) + " Rows count from 0, as in split.csv.",
        "Check for a slip in the data. If it is right, the model has no evidence for such rows.",
        [farthest.column] if farthest else [],
    )
