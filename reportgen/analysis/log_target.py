"""The way back from a fit to the logarithm of the target."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from reportgen.analysis.linear_model import LinearModel
from reportgen.analysis.results import Interval
from reportgen.analysis.source import Source
from reportgen.engine.samples import Flags, Floats, Rows

_MARGIN = math.log(2)


@dataclass(frozen=True)
class BackTransform:
    """A mistyped input moves a log in proportion, and its exponential out of all proportion."""

    bounds: Interval  # on the predicted log
    smearing: Floats  # Duan's factor, for each fit

    @classmethod
    def learn(cls, model: LinearModel, source: Source, trains: Flags, in_time: bool) -> Self:
        low, high = float(source.y[trains].min()), float(source.y[trains].max())
        margin = max(_MARGIN, high - low) if in_time else _MARGIN  # a trend may go as far again
        bounds = low - margin, high + margin
        measure, total = partial(_ratio_sums, model, bounds), partial(np.sum, axis=0)
        labels = trains.astype(np.int8) - 1
        weight, *ratios = source.reduce(labels, measure, total, sum(model.slopes.shape))[0]
        return cls(bounds, np.array(ratios) / weight)

    def bounded(self, logs: Floats) -> Floats:
        return logs.clip(*self.bounds)

    def __call__(self, logs: Floats) -> Floats:
        """Rows by fits, in the target's own units."""
        return np.exp(self.bounded(logs)) * self.smearing


def _ratio_sums(model: LinearModel, bounds: Interval, rows: Rows) -> Floats:
    ratios = np.exp(rows.y[:, None] - model.predict(rows.x).clip(*bounds))
    return np.append(1, rows.average(ratios)) * rows.weight
