"""Predictions for new rows, as CSV and as a few lines of summary."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from reportgen.analysis.prediction import Forecast
from reportgen.data.new_rows import NewRows
from reportgen.records.scores import Scores
from reportgen.report.export.safe_csv import csv_chunks, safe_text
from reportgen.report.numbers import count, number, percent, r_squared, row_numbers
from reportgen.text import counted

_ADDED = ("prediction", "lower", "upper")


def predictions_csv(table: pd.DataFrame, made: Forecast) -> Iterator[bytes]:
    """The rows as they came, then our three columns. A column of the same name gets a prefix."""
    columns = {}
    for name, cells in table.items():
        label = safe_text(str(name))
        while label in _ADDED or label in columns:
            label = f"input_{label}"
        columns[label] = _safe(cells)
    columns |= {name: getattr(made, name) for name in _ADDED}
    return csv_chunks(pd.DataFrame(columns, copy=False))


def _safe(cells: pd.Series) -> np.ndarray:
    text = cells.astype("string").fillna("")
    safe = text.to_numpy(object)
    # Cells that start with a letter or a digit, and plain negative numbers, are nearly all of them.
    doubtful = ~text.str.match(r"[A-Za-z0-9]|-[0-9.]+$|$").to_numpy(bool)
    safe[doubtful] = [safe_text(cell) for cell in safe[doubtful]]
    return safe


def forecast_lines(rows: NewRows, made: Forecast) -> list[str]:
    actual = rows.y
    lines = [f"Predicted {counted(len(made.prediction), 'row')}, each with a 90% interval."]
    if made.outside_range:
        lines.append(
            f"Rows with a value outside the training range: {count(made.outside_range)}. "
            "Their intervals may be too narrow."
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
    if actual is not None and (known := ~np.isnan(actual)).any():
        scores, covered = made.against(actual)
        if not isinstance(scores, Scores):
            return lines
        fit = "" if scores.r2 is None else f", R² {r_squared(scores.r2)}"
        lines.append(
            f"On the {count(int(known.sum()))} with a target: MSE {number(scores.mse)}, RMSE "
            f"{number(scores.rmse)}, MAE {number(scores.mae)}{fit}; "
            f"the intervals hold {percent(covered)}."
        )
    return lines
