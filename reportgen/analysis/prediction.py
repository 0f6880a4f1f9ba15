"""A saved model applied to new rows."""

from dataclasses import dataclass

import numpy as np

from reportgen.analysis.prepare.encoder import Encoder
from reportgen.analysis.prepare.extrapolation import FarValue, distance_outside, far_outside
from reportgen.analysis.prepare.linear_model import LinearModel
from reportgen.analysis.tasks.regression.intervals import interval_ends
from reportgen.analysis.tasks.regression.scores import score
from reportgen.arrays import Floats, Integers
from reportgen.records.model import SavedModel
from reportgen.records.scores import Scores

_LARGEST_LOG = 300.0  # whose exponential can still be squared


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

    def against(self, actual: Floats) -> tuple[Scores, float]:
        """Its scores, and the share that its intervals hold, on the rows that have a target."""
        known = ~np.isnan(actual)
        inside = (self.lower <= actual) & (actual <= self.upper)
        return score(actual[known], self.prediction[known], None), float(inside[known].mean())


def forecast(model: SavedModel, x: Floats) -> Forecast:
    encoder, rule = Encoder.restore(model.preparation, model.features), model.interval
    linear = LinearModel(encoder, np.array([model.intercept]), np.array([model.coefficients]))
    prediction = level = fitted = linear.predict(x)[:, 0]
    if model.smearing is not None:
        level = fitted.clip(*model.log_bounds or (-_LARGEST_LOG, _LARGEST_LOG))
        prediction = np.exp(level) * model.smearing
    assert rule
    lower, upper = interval_ends(rule, level, prediction)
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
