"""Predictions for new rows, in a few lines of plain text."""

from collections.abc import Iterator

import numpy as np

from reportgen.analysis.judgements import PREDICTION_LEVEL
from reportgen.analysis.prediction import impossible_targets
from reportgen.records.scores import AnyScores, ClassScores, CountScores
from reportgen.report.export.predictions import PredictedRows
from reportgen.report.numbers import count, fixed, number, percent, r_squared, row_numbers
from reportgen.text import counted, listed, quoted


def prediction_lines(predictions: PredictedRows) -> list[str]:
    rows, made = predictions.rows, predictions.made
    lines = [_opening(predictions), *filter(None, [predictions.exposure_notice])]
    if made.outside_range:
        doubt = "intervals may be too narrow"
        if made.probabilities is not None:
            doubt = "probabilities may be too sure"
        lines.append(
            f"Rows with a value outside the training range: {count(made.outside_range)}. "
            f"Their {doubt}."
        )
    if made.farthest:
        lines.append(
            "Warning (far_outside_training): values lie far outside the training range in "
            f"{row_numbers(made.far_rows)}. In row {made.farthest.row}, {made.farthest}."
        )
    if len(made.bounded):
        lines.append(
            "Predictions far beyond the training values of the target were bounded in "
            f"{row_numbers(made.bounded)}."
        )
    if made.unseen_levels:
        lines.append(f"Rows with a label that the study never saw: {count(made.unseen_levels)}.")
    if rows.unreadable:
        cells = ", ".join(f"{count(many)} in {name}" for name, many in rows.unreadable.items())
        lines.append(f"Cells that could not be read, and were treated as gaps: {cells}.")
    if rows.censored:
        cells = ", ".join(f"{count(many)} in {name}" for name, many in rows.censored.items())
        lines.append(f"Cells that gave only a bound, which was used as the value: {cells}.")
    lines += [f"{each}." for each in rows.skipped]
    return lines + list(_score_lines(predictions))


def _opening(predictions: PredictedRows) -> str:
    made, classes = predictions.made, predictions.model.target.levels
    opening = f"Predicted {counted(int((~predictions.no_exposure).sum()), 'row')}"
    if made.probabilities is None:
        return f"{opening}, each with a {percent(PREDICTION_LEVEL)} interval."
    sizes = np.bincount(made.prediction.astype(int), minlength=len(classes)).tolist()
    parts = (f"{count(n)} as {quoted(label)}" for label, n in zip(classes, sizes, strict=True) if n)
    return f"{opening}, each as its likeliest class: {listed(parts, 0)}."


def _score_lines(predictions: PredictedRows) -> Iterator[str]:
    model, rows = predictions.model, predictions.rows
    if rows.y is None or (model.exposure and rows.exposure is None):
        return
    invalid = impossible_targets(model, rows.y, rows.exposure)
    if invalid.any():
        what = "none of the study's classes" if model.target.levels else "no count"
        what += " that their exposure allows" * bool(model.exposure)
        yield f"Rows not scored, since their target is {what}: {count(int(invalid.sum()))}."
    actual = np.where(invalid | predictions.no_exposure, np.nan, rows.y)
    if known := int((~np.isnan(actual)).sum()):
        scores, covered = predictions.made.against(actual)
        held = "" if covered is None else f"; the intervals hold {percent(covered)}"
        yield f"On the {count(known)} with a target: {', '.join(_worded(scores))}{held}."


def _worded(scores: AnyScores) -> list[str]:
    if isinstance(scores, ClassScores):
        auc = [] if scores.auc is None else [f"AUC {fixed(scores.auc, 3)}"]
        losses = [f"log loss {number(scores.log_loss)}", f"Brier score {number(scores.brier)}"]
        return [*auc, *losses, f"accuracy {percent(scores.accuracy)}"]
    errors = [f"RMSE {number(scores.rmse)}", f"MAE {number(scores.mae)}"]
    if isinstance(scores, CountScores):
        return [f"mean deviance {number(scores.deviance)}", *errors]
    fit = [] if scores.r2 is None else [f"R² {r_squared(scores.r2)}"]
    return [f"MSE {number(scores.mse)}", *errors, *fit]
