"""Predictions for new rows, as columns and as CSV."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reportgen.analysis.prediction import Forecast, forecast
from reportgen.arrays import Flags
from reportgen.data.columns.options import Names
from reportgen.data.files.sources import DataSource
from reportgen.data.new_rows import NewRows, read_new_rows
from reportgen.errors import InputError
from reportgen.records.model import SavedModel
from reportgen.report.export.safe_csv import csv_chunks, safe_text
from reportgen.report.numbers import row_numbers
from reportgen.settings import Settings


@dataclass(frozen=True)
class PredictedRows:
    model: SavedModel
    rows: NewRows
    made: Forecast
    no_exposure: Flags  # rows with a gap in the exposure, whose count cannot be predicted

    def columns(self) -> dict[str, Any]:
        """Ours, by their names in the CSV."""
        made, classes = self.made, self.model.target.levels
        if made.probabilities is None:
            ends = {"prediction": made.prediction, "lower": made.lower, "upper": made.upper}
            return {name: pd.Series(each).mask(self.no_exposure) for name, each in ends.items()}
        labels = np.array([*map(safe_text, classes)], object)[made.prediction.astype(int)]
        names = (f"probability_{label}" for label in classes)
        return {"prediction": labels, **dict(zip(names, made.probabilities.T, strict=True))}

    @property
    def exposure_notice(self) -> str | None:
        if not (exposure := self.model.exposure):
            return None
        if self.rows.exposure is None:
            return (
                f"There is no column {exposure.name!r}, so each prediction and interval is for an "
                "exposure of 1. Add that column for each row's own count."
            )
        if not len(gaps := np.flatnonzero(self.no_exposure)):
            return None
        return (
            f"The prediction is empty in {row_numbers(gaps)}, where {exposure.name!r} is missing."
        )


def predict_rows(model: SavedModel, source: DataSource, settings: Settings) -> PredictedRows:
    rows = read_new_rows(source, model.features, model.target, settings, model.exposure)
    if rows.exposure is None:
        made, gaps = forecast(model, rows.features), np.zeros(len(rows.features), bool)
    else:
        gaps = np.isnan(rows.exposure)
        made = forecast(model, rows.features, np.where(gaps, 1, rows.exposure))
    return PredictedRows(model, rows, made, gaps)


def predictions_csv(predictions: PredictedRows, wanted: Sequence[str] = ()) -> Iterator[bytes]:
    """The rows as they came, then our columns. One of theirs with the same name gets a prefix."""
    ours, theirs = predictions.columns(), {}
    for name, cells in predictions.rows.table.items():
        label = str(name)
        while label in ours or label in theirs:
            label = f"input_{label}"
        theirs[label] = cells
    if predictions.model.task == "counts":
        ours |= {end: ours[end].map("{:.0f}".format, "ignore") for end in ("lower", "upper")}
    names = [*theirs, *ours]
    chosen = _chosen(names, wanted) if wanted else dict(zip(names, names, strict=True))
    columns = {new: ours[old] if old in ours else _safe(theirs[old]) for new, old in chosen.items()}
    return csv_chunks(pd.DataFrame(columns, copy=False).rename(columns=safe_text))


def _chosen(available: list[str], wanted: Sequence[str]) -> dict[str, str]:
    """The columns of --columns by their new names. Any name may hold a comma or an equals sign."""
    names = Names(available)

    def parsed(item: str) -> tuple[str, int] | None:
        for start in [0, *(at + 1 for at, character in enumerate(item) if character == "=" and at)]:
            if (place := names.find(item[start:])) is not None:
                return item[: max(start - 1, 0)].strip(), place
        return None

    def is_one(text: str) -> bool:
        return (found := parsed(text)) is not None and "," not in found[0]

    chosen: dict[str, str] = {}
    for item in filter(str.strip, names.rejoined(wanted, is_one)):
        if not (found := parsed(item)):
            error = names.unknown(item.rpartition("=")[2], "columns")
            raise error.noting("A new name comes first, as in Price=prediction." * ("=" in item))
        new, old = found[0] or available[found[1]], available[found[1]]
        if new in chosen:
            raise InputError(f"--columns names {new!r} twice. Rename one, as in other={old}.")
        chosen[new] = old
    if not chosen:
        raise InputError("--columns names no column. Give names such as Id,Price=prediction.")
    return chosen


def _safe(cells: pd.Series) -> np.ndarray:
    text = cells.astype("string").fillna("")
    safe = text.to_numpy(object)
    # Cells that start with a letter or a digit, and plain negative numbers, are nearly all of them.
    doubtful = ~text.str.match(r"[A-Za-z0-9]|-[0-9.]+$|$").to_numpy(bool)
    safe[doubtful] = [safe_text(cell) for cell in safe[doubtful]]
    return safe
