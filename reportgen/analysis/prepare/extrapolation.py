"""How far rows lie outside the range of the training rows."""

from dataclasses import dataclass

import numpy as np

from reportgen.analysis.prepare.encoder import Encoder
from reportgen.arrays import Floats, Integers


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


def distance_outside(encoder: Encoder, x: Floats) -> Floats:
    """For each row, in ranges of the training rows: how far out it lies, its column, its value."""
    numbers = np.flatnonzero(
        ~encoder.inputs.is_indicator
        & (encoder.inputs.wave == 0)
        & np.isfinite(encoder.inputs.scale)
    )
    if not len(numbers):
        return np.zeros((len(x), 3))
    values, (low, high) = (
        np.take(x, encoder.inputs.column[numbers], axis=1),
        encoder.ranges[numbers].T,
    )
    beyond = values.clip(low, high)  # and from here on in place, as a block is large
    beyond -= values
    beyond /= high - low
    np.fmax(np.abs(beyond, out=beyond), 0, out=beyond)
    worst = np.arange(len(x)), beyond.argmax(axis=1)
    return np.column_stack([beyond[worst], numbers[worst[1]], values[worst]])


def far_outside(encoder: Encoder, distances: Floats) -> tuple[Integers, FarValue | None]:
    rows = np.flatnonzero(distances[:, 0] > 1)
    rows = rows[np.argsort(-distances[rows, 0], kind="stable")]
    if not len(rows):
        return rows, None
    at, value = int(distances[rows[0], 1]), float(distances[rows[0], 2])
    rule, (low, high) = (
        encoder.options.features[encoder.inputs.column[at]],
        encoder.ranges[at].tolist(),
    )
    return rows, FarValue(int(rows[0]), rule.name, value, low, high, rule.kind == "date")
