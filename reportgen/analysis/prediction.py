"""A saved model applied to new rows."""

from dataclasses import dataclass

import numpy as np

from reportgen.analysis.evaluate.held_out import Link
from reportgen.analysis.evaluate.uncertainty import Clustered
from reportgen.analysis.prepare.calendar import with_parts
from reportgen.analysis.prepare.encoder import Encoder
from reportgen.analysis.prepare.extrapolation import FarValue, distance_outside, far_outside
from reportgen.analysis.prepare.linear_model import LinearModel
from reportgen.analysis.tasks.classes import scores as class_scores
from reportgen.analysis.tasks.classes.task import ToProbabilities
from reportgen.analysis.tasks.counts import dispersion
from reportgen.analysis.tasks.counts import task as count_task
from reportgen.analysis.tasks.log_target import BackTransform
from reportgen.analysis.tasks.regression import scores as regression_scores
from reportgen.analysis.tasks.regression.intervals import interval_ends
from reportgen.arrays import Flags, Floats, Integers
from reportgen.engine.likelihood import LARGEST_LOG, Poisson
from reportgen.records.keys import TaskName
from reportgen.records.model import SavedModel
from reportgen.records.scores import AnyScores


@dataclass(frozen=True)
class Forecast:
    task: TaskName
    prediction: Floats  # for classes, the index of the likeliest
    probabilities: Floats | None  # rows by classes
    lower: Floats | None  # None for classes
    upper: Floats | None
    outside_range: int  # rows with a number beyond those of the training rows
    far_rows: Integers  # those beyond them by more than their range, the farthest first
    farthest: FarValue | None
    bounded: Integers  # rows whose predicted log met its bounds
    unseen_levels: int  # rows with a label that the study's data lacked

    def losses(self, actual: Floats) -> Floats:
        """Each row's squared error, log loss or deviance; NaN without a target.

        A class of -1 is one that the model lacks, and so gave no chance.
        """
        if self.probabilities is not None:
            own = (
                self.probabilities * (actual[:, None] == np.arange(self.probabilities.shape[1]))
            ).sum(axis=1)
            return np.where(np.isnan(actual), np.nan, -np.log(np.maximum(own, np.finfo(float).eps)))
        if self.task == "counts":
            return Poisson().losses(actual, np.log(self.prediction)[:, None])
        return (actual - self.prediction) ** 2

    def against(self, actual: Floats) -> tuple[AnyScores, float | None]:
        """Its scores, and the share that its intervals hold, on the rows that have a target."""
        known = ~np.isnan(actual)
        if self.probabilities is not None:
            rows = Clustered(np.ones(known.sum()), np.arange(known.sum()))
            codes, losses = actual[known].astype(int), self.losses(actual)[known]
            return class_scores.score(codes, self.probabilities[known], losses, rows), None
        assert self.lower is not None and self.upper is not None
        inside = (self.lower <= actual) & (actual <= self.upper)
        score = count_task.score if self.task == "counts" else regression_scores.score
        return score(actual[known], self.prediction[known], None), float(inside[known].mean())


def forecast(model: SavedModel, x: Floats, exposure: Floats | None = None) -> Forecast:
    """Without an exposure, a count is predicted for one unit of it."""
    encoder = Encoder.restore(model.preparation, model.features)
    x = with_parts(model.preparation.calendar, x)
    intercepts = np.array(model.class_intercepts or [model.intercept])
    slopes = np.reshape(model.coefficients, (len(intercepts), -1))
    own = _link(model).predictions(
        np.arange(len(x)), LinearModel(encoder, intercepts, slopes).predict(x)
    )
    prediction, probabilities, lower, upper = own.predicted, None, None, None
    if model.interval:
        lower, upper = interval_ends(model.interval, own.clipped, prediction)
        lower = lower if model.smearing is None else np.maximum(lower, 0)
    elif model.dispersion:
        prediction = prediction * (1 if exposure is None else exposure)
        lower, upper = dispersion.interval_ends(model.dispersion, prediction)
    else:
        probabilities = class_scores.by_class(prediction)
        prediction = probabilities.argmax(axis=1).astype(float)
    distances = distance_outside(encoder, x)
    far_rows, farthest = far_outside(encoder, distances)
    return Forecast(
        task=model.task,
        prediction=prediction,
        probabilities=probabilities,
        lower=lower,
        upper=upper,
        outside_range=int(np.count_nonzero(distances[:, 0])),
        far_rows=far_rows,
        farthest=farthest,
        bounded=own.bounded,
        unseen_levels=int((x[:, list(encoder.levels)] < 0).any(axis=1).sum()),
    )


def impossible_targets(model: SavedModel, y: Floats, exposure: Floats | None) -> Flags:
    """The rows whose target the model gives no chance, so that they cannot be scored."""
    if model.target.levels:  # also of two labels that are fitted as 0 and 1
        return y < 0
    if model.task == "counts":
        unexposed = False if exposure is None else (exposure == 0) & (y > 0)
        return (y < 0) | (y % 1 > 0) | unexposed
    return np.zeros(len(y), bool)


def _link(model: SavedModel) -> Link:
    bounds = model.log_bounds or (-LARGEST_LOG, LARGEST_LOG)
    if model.task == "classes":
        return ToProbabilities(outputs=len(model.class_intercepts) or 1)
    if model.task == "counts":
        return count_task.ToRates(bounds)
    return Link() if model.smearing is None else BackTransform(bounds, (model.smearing,))
