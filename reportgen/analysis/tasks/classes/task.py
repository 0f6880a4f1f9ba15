"""Logistic regression, of two classes or of several."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy from sklearn.ensemble import HistGradientBoostingClassifier

from reportgen.analysis.evaluate.held_out import (
    ActualVsPredicted,
    Diagnostics,
    ErrorModel,
    Link,
    Predictions,
)
from reportgen.analysis.evaluate.uncertainty import Clustered
from reportgen.analysis.prepare.linear_model import LinearModel
from reportgen.analysis.tasks.classes import checks as class_checks
from reportgen.analysis.tasks.classes.curves import best_threshold, confusion, curves
from reportgen.analysis.tasks.classes.scores import brier_scores, by_class, judged, score
from reportgen.analysis.tasks.glm import checks as glm_checks
from reportgen.analysis.tasks.glm.task import GlmTask
from reportgen.analysis.validate.partitions import SamplingUnits, Strata
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Flags, Floats, Integers
from reportgen.data.dataset import Dataset
from reportgen.engine.likelihood import of_classes
from reportgen.engine.samples import Rows
from reportgen.errors import InputError
from reportgen.records.results import Shift, Validation
from reportgen.records.scores import Classification, ClassScores, Interval, Source
from reportgen.settings import Settings
from reportgen.text import listed

_FEWEST_ROWS = 2  # of each of two classes


@dataclass(frozen=True)
class ToProbabilities(Link):
    @property
    def of_ratios(self) -> bool:
        return self.outputs == 1

    def __call__(self, linear: Floats) -> Floats:
        by_fit = linear.reshape(len(linear), -1, self.outputs)
        return of_classes(max(2, self.outputs)).means(by_fit).reshape(linear.shape)


class Classes(GlmTask):
    error_name, mean_name, least_dispersion = "log loss", "the base rate", 0.5
    checks = (
        class_checks.target_leak,
        class_checks.near_copy,
        glm_checks.separation,
        class_checks.rare_class,
        glm_checks.few_events,
    )

    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        self._labels, self._codes = dataset.target.levels, dataset.y.astype(np.int8)
        super().__init__(dataset, settings, of_classes(len(self._labels)))
        self.outputs = self._labels if len(self._labels) > 2 else ()
        self.strata = Strata(self._by_class, always=True)

    def _by_class(self, unit_of_row: Integers, units: Integers, folds: int) -> Integers:
        """Numbered as the labels sort, on which scikit-learn's split depends."""
        numbers = pd.to_numeric(np.array(self._labels), errors="coerce")
        ranks = np.argsort(self._labels if np.isnan(numbers).any() else numbers).argsort()
        # A unit of several classes counts as its rarest, which is the one to spread evenly.
        by_rarity = np.argsort(np.bincount(self._codes, None, len(ranks)), kind="stable")
        of_unit = np.empty(unit_of_row.max() + 1, np.int8)
        for code in by_rarity[::-1]:
            of_unit[unit_of_row[self._codes == code]] = ranks[code]
        return of_unit[units]

    def check_training(self, trains: Flags) -> None:
        counts = np.bincount(self._codes[trains], None, len(self._labels))
        if np.sort(counts)[-2] < _FEWEST_ROWS:
            held = listed(
                f"{count:,} of {label!r}" for label, count in zip(self._labels, counts, strict=True)
            )
            raise InputError(
                f"A study needs at least {_FEWEST_ROWS} training rows of each of two classes of "
                f"{self._dataset.target.name!r}, and this one has {held}. Bring more rows of the "
                "rare class, or hold fewer out for the test."
            )

    def link(self, model: LinearModel, training: Training) -> Link:
        return ToProbabilities(outputs=self.likelihood.outputs)

    def observed(self, rows: Integers) -> Floats:
        return self.likelihood.targets(self.response[rows])

    def boosted(self, rows: Rows, options: dict[str, int]) -> Callable[[Floats], Floats] | str:
        if np.bincount(rows.y.astype(int), None, len(self._labels)).min() < _FEWEST_ROWS:
            return "its rows hold too few of some class"
        model = HistGradientBoostingClassifier(**options, random_state=self._seed)
        return model.fit(rows.x, rows.y, rows.weights).decision_function

    def _score(
        self,
        own: Predictions,
        rows: Clustered | None,
        interval: Interval | None,
        validated: Predictions | None,
    ) -> ClassScores:
        known = (
            brier_scores(self._codes[validated.rows], by_class(validated.predicted))
            if validated
            else None
        )
        alone = rows or Clustered(self._weights_of(own.rows), np.arange(len(own.rows)))
        intervals = (interval, known, self._seed) if rows else None
        return score(
            self._codes[own.rows], by_class(own.predicted), self.losses(own), alone, intervals
        )

    def _examine(
        self, source: Source, own: Predictions, validated: Predictions, units: SamplingUnits
    ) -> Diagnostics:
        actual, probabilities = self._codes[own.rows], by_class(own.predicted)
        rows, threshold = self._clustered(own.rows, units), None
        if not self.outputs and np.ptp(own.predicted) > 0:
            events, weights = self._codes[validated.rows] == 1, self._weights_of(validated.rows)
            threshold = best_threshold(events, validated.predicted, weights)
        found = (
            curves(self._labels[k], actual == k, probabilities[:, k], rows)
            for k in judged(probabilities)
        )
        return Diagnostics(
            classification=Classification(
                source=source,
                rows=len(actual),
                confusion=confusion(actual, probabilities, None if self.outputs else 0.5, rows),
                tuned=confusion(actual, probabilities, threshold, rows) if threshold else None,
                curves=list(filter(None, found)),
            )
        )

    def error_model(self, validated: Predictions, constant: bool) -> None:
        """The probabilities say it all."""

    def actual_vs_predicted(
        self, own: Predictions, error_model: ErrorModel
    ) -> ActualVsPredicted | None:
        if self.outputs:
            return None
        return ActualVsPredicted(self.response[own.rows], own.predicted, None)

    def validation(
        self,
        tested: Predictions,
        error_model: ErrorModel,
        units: SamplingUnits,
        shifts: list[Shift],
    ) -> Validation:
        return Validation(shifts=shifts)
