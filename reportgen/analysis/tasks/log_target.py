"""Regression on the logarithm of the target, and the way back."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from msgspec import structs

from reportgen.analysis.evaluate.held_out import (
    Diagnostics,
    ErrorModel,
    FinalTest,
    Link,
    Predictions,
)
from reportgen.analysis.prepare.linear_model import LinearModel
from reportgen.analysis.tasks.regression.task import Regression
from reportgen.analysis.validate.partitions import SamplingUnits
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Floats, Integers
from reportgen.data.dataset import Dataset
from reportgen.engine.samples import Rows
from reportgen.errors import InputError
from reportgen.records.results import Nested, Shift, Validation
from reportgen.records.scores import Interval, Scores
from reportgen.settings import Settings

_MARGIN = math.log(2)


@dataclass(frozen=True)
class BackTransform(Link):
    def __call__(self, linear: Floats) -> Floats:
        return np.exp(self.clip(linear)) * np.array(self.smearing)


class LogTarget(Regression):
    """Fits and chooses as regression on the logs does, and scores in the target's units too."""

    scale = "log"

    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        self._own_units = Regression(dataset, settings)
        if dataset.y.min() <= 0:
            raise InputError(
                f"--log-target needs every value of {dataset.target.name!r} above 0, and "
                f"{int((dataset.y <= 0).sum()):,} are not. Leave the option out, or shift the "
                "target yourself."
            )
        super().__init__(replace(dataset, y=np.log(dataset.y)), settings)

    def link(self, model: LinearModel, training: Training) -> Link:
        """A mistyped input moves a log in proportion, and its exponential out of all proportion."""
        trains, in_time = training.splits.trains, training.splits.units.kind == "times"
        low, high = float(self.response[trains].min()), float(self.response[trains].max())
        margin = max(_MARGIN, high - low) if in_time else _MARGIN  # a trend may go as far again
        bounds = low - margin, high + margin
        measure, total = partial(_ratio_sums, model, bounds), partial(np.sum, axis=0)
        labels = trains.astype(np.int8) - 1
        weight, *ratios = training.rows.reduce(labels, measure, total, sum(model.slopes.shape))[0]
        return BackTransform(bounds, tuple((np.array(ratios) / weight).tolist()))

    def smearing(self, rows: Rows, predict: Callable[[Floats], Floats]) -> tuple[float, ...]:
        return (float(np.average(np.exp(rows.y - predict(rows.x)), weights=rows.weights)),)

    def test(
        self,
        held: dict[str, Predictions],
        chosen: str,
        units: SamplingUnits,
        validated: Predictions,
    ) -> FinalTest:
        as_logs = {key: _as_logs(each) for key, each in held.items()}
        logs = super().test(as_logs, chosen, units, _as_logs(validated))
        own = self._own_units.test(held, chosen, units, validated)
        scores = {
            key: structs.replace(each, log=logs.scores[key]) for key, each in own.scores.items()
        }
        return replace(own, scores=scores, logs=logs)

    def nested(
        self,
        outer: list[Predictions],
        families: list[str],
        degrees: list[int],
        units: SamplingUnits,
    ) -> Nested:
        logs = super().nested([*map(_as_logs, outer)], families, degrees, units)
        return structs.replace(
            self._own_units.nested(outer, families, degrees, units), log_rmse=logs.rmse
        )

    def out_of_fold(self, validated: Predictions) -> Scores | None:
        return self._own_units.score(validated)

    def validation(
        self,
        tested: Predictions,
        error_model: ErrorModel,
        units: SamplingUnits,
        shifts: list[Shift],
    ) -> Validation:
        return self._own_units.validation(tested, error_model, units, shifts)

    def diagnostics(self, validated: Predictions, units: SamplingUnits) -> Diagnostics:
        return self._own_units.diagnostics(validated, units)

    def observed(self, rows: Integers) -> Floats:
        return self._own_units.observed(rows)


def _as_logs(predictions: Predictions) -> Predictions:
    return replace(predictions, predicted=predictions.clipped)


def _ratio_sums(model: LinearModel, bounds: Interval, rows: Rows) -> Floats:
    ratios = np.exp(rows.y[:, None] - model.predict(rows.x).clip(*bounds))
    return np.append(1, rows.average(ratios)) * rows.weight
