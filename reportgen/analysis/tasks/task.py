"""All of the fitting and scoring that depends on the kind of target."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from reportgen.analysis.checks.case import Case, CheckResult
from reportgen.analysis.evaluate.held_out import (
    ActualVsPredicted,
    Diagnostics,
    ErrorModel,
    FinalTest,
    Link,
    Predictions,
)
from reportgen.analysis.evaluate.loss_intervals import LossSums
from reportgen.analysis.evaluate.uncertainty import Clustered
from reportgen.analysis.explain.estimates import TableDesign
from reportgen.analysis.prepare.basis import Basis
from reportgen.analysis.prepare.encoder import Encoder
from reportgen.analysis.prepare.linear_model import LinearModel
from reportgen.analysis.prepare.row_blocks import RowBlocks, thin
from reportgen.analysis.prepare.screening import Screening
from reportgen.analysis.validate.folds import Fold, FoldFactory, Size, Terms
from reportgen.analysis.validate.partitions import Partition, SamplingUnits, Strata
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Flags, Floats, Integers
from reportgen.data.dataset import Dataset
from reportgen.engine.samples import Rows
from reportgen.errors import InputError
from reportgen.records.effects import Estimates
from reportgen.records.keys import KEYS
from reportgen.records.results import Nested, Scale, Scaling, Shift, Validation
from reportgen.records.scores import AnyScores, Interval
from reportgen.settings import Settings


class Task(ABC):
    checks: ClassVar[Sequence[Callable[[Case], CheckResult]]]
    error_is_root: ClassVar[bool] = False  # of the mean loss, as the RMSE is
    # For findings:
    error_name: ClassVar[str]
    unpenalized_name: ClassVar[str] = "the unpenalized fit"
    mean_name: ClassVar[str] = "the mean"
    # A root loss under this share of the mean model's loses to no baseline. Among well-separated
    # classes, a bolder fit has a far smaller loss and is no more right.
    unbeatable: ClassVar[float] = 0.4

    scale: Scale = "own"
    outputs: Sequence[str] = ()  # their labels, where a fit has several
    least_dispersion = 0.0  # the fall in the summed loss that one noise term brings, at least
    offset: Floats | None = None

    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        """This is where a task refuses an unfit target."""
        self.response = dataset.y  # the target as it is fitted
        self.keys, self.strata = KEYS[dataset.task], Strata(self._by_level)
        self._dataset, self._seed = dataset, settings.seed
        self._weights_of = RowBlocks((), dataset.y, dataset.weights).weights_of

    def check_training(self, trains: Flags) -> None:
        name = self._dataset.target.name
        if np.ptp(self.response[trains]) == 0:
            raise InputError(
                f"The target {name!r} has one value in all training rows, so there is nothing to "
                "learn. Choose another --target, or hold fewer rows out."
            )

    def _by_level(self, unit_of_row: Integers, units: Integers, folds: int) -> Integers:
        level = np.bincount(unit_of_row, self.response)[units] / np.bincount(unit_of_row)[units]
        bins = min(10, len(units) // folds)
        return pd.qcut(pd.Series(level).rank(method="first"), bins, labels=False).to_numpy()

    def _clustered(self, rows: Integers, units: SamplingUnits) -> Clustered:
        return Clustered(self._weights_of(rows), units.for_resampling(rows))

    # Fitting

    @abstractmethod
    def fold_factory[Learned: Terms](
        self, rows: RowBlocks, partition: Partition, size: Size, shared: Basis | Learned | None
    ) -> FoldFactory[Learned]:
        """The path solver. Every fold's terms are linear in the `shared` columns, if any."""

    @abstractmethod
    def negligible_loss(self, trains: Flags) -> float: ...

    def rarest_share(self, rows: Integers) -> float:
        """Of the outcome that a sample of these rows must not miss."""
        return 1.0

    def for_screening(self, rows: Integers, most: int) -> tuple[Integers, Floats | None]:
        """Places among these rows, and the weights that they count with."""
        places, weights = thin(len(rows), most), self._dataset.weights
        return places, None if weights is None else weights[rows[places]]

    @abstractmethod
    def screening(self, rows: Rows) -> Screening: ...

    @abstractmethod
    def link(self, model: LinearModel, training: Training) -> Link: ...

    @abstractmethod
    def boosted(self, rows: Rows, options: dict[str, int]) -> Callable[[Floats], Floats] | str:
        """Gradient boosting, which predicts the linear part. Or why there is none."""

    def smearing(self, rows: Rows, predict: Callable[[Floats], Floats]) -> tuple[float, ...]:
        """`Link.smearing` for a reference model that was fitted on these rows."""
        return ()

    # Costs, in about the operations that they take

    @abstractmethod
    def fit_work(self, rows: int, terms: int) -> float:
        """Of one fold: all paths, and the terms' values."""

    @abstractmethod
    def resample_work(self, rows: int, terms: int) -> float:
        """Of a refit on half the rows."""

    @abstractmethod
    def refit_work(self, rows: int, terms: int, used: int) -> float:
        """Of one more fit in a fold, from a nearby one."""

    # Scoring

    @abstractmethod
    def losses(self, predictions: Predictions) -> Floats:
        """Each row's, as the folds measure it."""

    def _scored_losses(self, predictions: Predictions) -> Floats:
        """Each row's, as the scores measure it."""
        return self.losses(predictions)

    @abstractmethod
    def _score(
        self,
        own: Predictions,
        rows: Clustered | None,
        interval: Interval | None,
        validated: Predictions | None,
    ) -> AnyScores:
        """The `interval` is the error's. Other scores have none unless the `rows` are given."""

    def _sums(self, rows: Clustered, held: list[Predictions]) -> LossSums:
        losses = map(self._scored_losses, held)
        span = float(np.ptp(self.response)) if self.error_is_root else math.inf
        return LossSums(losses, rows.weights, rows.units, self._seed, self.error_is_root, span)

    def test(
        self,
        held: dict[str, Predictions],
        chosen: str,
        units: SamplingUnits,
        validated: Predictions,
    ) -> FinalTest:
        rows, known = self._clustered(held[chosen].rows, units), self._scored_losses(validated)
        sums, scores = self._sums(rows, list(held.values())), {}
        for at, (key, each) in enumerate(held.items()):
            alike = self.error_is_root or key != "mean"  # its losses spread as the validated do
            interval = sums.interval(at, known if alike else None)
            scores[key] = self._score(each, rows, interval, validated if alike else None)
        errors = {key: each.error for key, each in scores.items()}
        diagnostics = self._test_diagnostics(held[chosen], held["mean"], validated, units)
        return FinalTest(held[chosen], scores, sums.comparisons(errors, chosen, units), diagnostics)

    @abstractmethod
    def _test_diagnostics(
        self, own: Predictions, mean: Predictions, validated: Predictions, units: SamplingUnits
    ) -> Diagnostics: ...

    def nested(
        self,
        outer: list[Predictions],
        families: list[str],
        degrees: list[int],
        units: SamplingUnits,
    ) -> Nested:
        joined = Predictions.join(outer)
        rows = self._clustered(joined.rows, units)
        scores = self._score(joined, rows, self._sums(rows, [joined]).interval(0), None)
        fold_loss = [
            float(np.average(self._scored_losses(each), weights=self._weights_of(each.rows)))
            for each in outer
        ]
        return Nested(
            fold_loss=fold_loss, families=families, degrees=degrees, **self._in_nested(scores)
        )

    def _in_nested(self, scores: AnyScores) -> dict[str, Any]:
        """The fields of `Nested` that store them."""
        return {"scores": scores}

    @abstractmethod
    def out_of_fold(self, validated: Predictions) -> AnyScores | None:
        """Where the CV loss is not the whole story."""

    @abstractmethod
    def diagnostics(self, validated: Predictions, units: SamplingUnits) -> Diagnostics:
        """For a study without test rows."""

    @abstractmethod
    def error_model(self, validated: Predictions, constant: bool) -> ErrorModel: ...

    @abstractmethod
    def actual_vs_predicted(
        self, own: Predictions, error_model: ErrorModel
    ) -> ActualVsPredicted | None:
        """None where a row has no single number."""

    @abstractmethod
    def validation(
        self,
        tested: Predictions,
        error_model: ErrorModel,
        units: SamplingUnits,
        shifts: list[Shift],
    ) -> Validation: ...

    # Explaining

    def observed(self, rows: Integers) -> Floats:
        """Rows by outputs: what the predictions estimate, in the same units."""
        return self._dataset.y[rows, None]

    @abstractmethod
    def errors(self, validated: Predictions) -> Floats:
        """Rows by outputs: minus the gradient of the solver's loss along the linear part."""

    @abstractmethod
    def estimates(self, design: TableDesign) -> Estimates | str: ...

    @abstractmethod
    def scaling(self, fold: Fold[Encoder], x: Floats) -> Scaling:
        """Of the fit to the inputs, with some training rows to compare predictions on."""
