"""A saved model applied to new rows."""

from dataclasses import dataclass

import numpy as np

from reportgen.analysis.linear_model import LinearModel
from reportgen.analysis.log_target import BackTransform
from reportgen.analysis.model import SavedModel
from reportgen.analysis.preparation import Encoder
from reportgen.data.dataset import Floats, Integers

_LARGEST_LOG = 300.0  # whose exponential can still be squared


@dataclass(frozen=True)
class FarValue:
    row: int
    column: str
    value: float
    low: float
    high: float
    is_date: bool

    def __str__(self) -> str:
        value, low, high = (
            str(np.datetime64(int(each), "D")) if self.is_date else f"{each:,.7g}"
            for each in (self.value, self.low, self.high)
        )
        return f"{self.column} is {value}, where the training rows run from {low} to {high}"


@dataclass(frozen=True)
class Forecast:
    prediction: Floats
    lower: Floats
    upper: Floats
    outside_range: int  # rows with a number beyond those of the training rows
    far_rows: Integers  # those beyond them by more than their range, the farthest first
    farthest: FarValue | None
    bounded: Integers  # rows whose predicted log met its bounds
    unseen_levels: int  # rows with a label that the study's data lacked


def distance_outside(encoder: Encoder, x: Floats) -> Floats:
    """For each row, in ranges of the training rows: how far out it lies, its column, its value."""
    numbers = np.flatnonzero(~encoder.is_indicator & np.isfinite(encoder.scale))
    if not len(numbers):
        return np.zeros((len(x), 3))
    values, (low, high) = np.take(x, encoder.columns[numbers], axis=1), encoder.ranges[numbers].T
    beyond = np.fmax(np.maximum(low - values, values - high) / (high - low), 0)
    worst = np.arange(len(x)), beyond.argmax(axis=1)
    return np.column_stack([beyond[worst], numbers[worst[1]], values[worst]])


def far_outside(encoder: Encoder, distances: Floats) -> tuple[Integers, FarValue | None]:
    rows = np.flatnonzero(distances[:, 0] > 1)
    rows = rows[np.argsort(-distances[rows, 0], kind="stable")]
    if not len(rows):
        return rows, None
    at, value = int(distances[rows[0], 1]), float(distances[rows[0], 2])
    rule, (low, high) = encoder.recipe.features[encoder.columns[at]], encoder.ranges[at].tolist()
    return rows, FarValue(int(rows[0]), rule.name, value, low, high, rule.kind == "date")


def forecast(model: SavedModel, x: Floats) -> Forecast:
    encoder, rule = Encoder.restore(model.preparation, model.features), model.interval
    linear = LinearModel(encoder, np.array([model.intercept]), np.array([model.coefficients]))
    prediction = level = fitted = linear.predict(x)[:, 0]
    if model.smearing is not None:
        bounds = model.log_bounds or (-_LARGEST_LOG, _LARGEST_LOG)
        back = BackTransform(bounds, np.array([model.smearing]))
        prediction, level = back(fitted), back.bounded(fitted)
    centre = level if rule.scale == "log" else prediction
    lower, upper = (centre + np.interp(centre, rule.knots, s) for s in (rule.below, rule.above))
    if rule.scale == "log":
        lower, upper = np.minimum(np.exp(lower), prediction), np.maximum(np.exp(upper), prediction)
    distances = distance_outside(encoder, x)
    far_rows, farthest = far_outside(encoder, distances)
    return Forecast(
        prediction=prediction,
        lower=lower if model.smearing is None else np.maximum(lower, 0),
        upper=upper,
        outside_range=int(np.count_nonzero(distances[:, 0])),
        far_rows=far_rows,
        farthest=farthest,
        bounded=np.flatnonzero(level != fitted),
        unseen_levels=int((x[:, list(encoder.levels)] < 0).any(axis=1).sum()),
    )
