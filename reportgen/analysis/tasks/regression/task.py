"""Regression with squared error."""

from collections.abc import Callable
from typing import Any

import numpy as np
lazy from sklearn.ensemble import HistGradientBoostingRegressor

from reportgen.analysis.evaluate.held_out import (
    ActualVsPredicted,
    Diagnostics,
    ErrorModel,
    Link,
    Predictions,
)
from reportgen.analysis.evaluate.uncertainty import Clustered
from reportgen.analysis.explain.baseline import converted_scaling
from reportgen.analysis.explain.describe import residuals
from reportgen.analysis.explain.estimates import TableDesign
from reportgen.analysis.judgements import NEGLIGIBLE_LOSS
from reportgen.analysis.prepare.basis import Basis
from reportgen.analysis.prepare.encoder import Encoder
from reportgen.analysis.prepare.linear_model import LinearModel
from reportgen.analysis.prepare.row_blocks import RowBlocks, refuse_extreme
from reportgen.analysis.prepare.screening import Screening, left_out_residuals
from reportgen.analysis.tasks.regression import residual_checks, target_checks
from reportgen.analysis.tasks.regression.folds import MomentFold, MomentFolds, squares_folds
from reportgen.analysis.tasks.regression.intervals import interval_ends, interval_rule
from reportgen.analysis.tasks.regression.ols_table import ols_table
from reportgen.analysis.tasks.regression.scaling import scaling_check
from reportgen.analysis.tasks.regression.scores import dominant_rows, score
from reportgen.analysis.tasks.regression.validation import validation
from reportgen.analysis.tasks.task import Task
from reportgen.analysis.validate.folds import Fold, FoldFactory, Size, Terms
from reportgen.analysis.validate.partitions import Partition, SamplingUnits
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Flags, Floats
from reportgen.data.dataset import Dataset
from reportgen.engine.samples import Rows
from reportgen.families import FAMILIES
from reportgen.records import results
from reportgen.records.effects import Estimates
from reportgen.records.model import IntervalRule
from reportgen.records.scores import AnyScores, Interval, Scores
from reportgen.settings import Settings


class Regression(Task):
    error_name, unpenalized_name = "RMSE", "OLS"
    error_is_root, unbeatable = True, 1e-3
    checks = (
        target_checks.few_directions,
        target_checks.two_valued_target,
        target_checks.count_target,
        target_checks.skewed_target,
        target_checks.capped_target,
        residual_checks.influential_rows,
        residual_checks.residual_curvature,
        residual_checks.uneven_spread,
        residual_checks.order_dependence,
    )

    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        refuse_extreme(dataset.target.name, float(dataset.y.min()), float(dataset.y.max()))
        super().__init__(dataset, settings)
        self._needs_moments = any(FAMILIES[key].on_request for key in settings.families)

    def negligible_loss(self, trains: Flags) -> float:
        return NEGLIGIBLE_LOSS * float(self.response[trains].var()) or 1e-200

    def fold_factory[Learned: Terms](
        self, rows: RowBlocks, partition: Partition, size: Size, shared: Basis | Learned | None
    ) -> FoldFactory[Learned]:
        if self._needs_moments:
            return MomentFolds(rows, partition, size.terms, shared)
        return squares_folds(rows, partition, size, shared)

    def link(self, model: LinearModel, training: Training) -> Link:
        return Link()

    def _scored_losses(self, predictions: Predictions) -> Floats:
        return (self.response[predictions.rows] - predictions.predicted) ** 2

    def score(self, own: Predictions, interval: Interval | None = None) -> Scores:
        return score(self.response[own.rows], own.predicted, self._weights_of(own.rows), interval)

    def _score(
        self,
        own: Predictions,
        rows: Clustered | None,
        interval: Interval | None,
        validated: Predictions | None,
    ) -> Scores:
        return self.score(own, interval)

    def _test_diagnostics(
        self, own: Predictions, mean: Predictions, validated: Predictions, units: SamplingUnits
    ) -> Diagnostics:
        actual, weights = self.response[own.rows], self._weights_of(own.rows)
        numbers = self._dataset.rows[own.rows]
        dominant = dominant_rows(numbers, actual, own.predicted, mean.predicted, weights)
        return Diagnostics(residuals("test", actual, own.predicted, dominant))

    def _in_nested(self, scores: AnyScores) -> dict[str, Any]:
        assert isinstance(scores, Scores)
        return {"mse": scores.mse, "rmse": scores.rmse, "rmse_interval": scores.rmse_interval}

    def out_of_fold(self, validated: Predictions) -> Scores | None:
        return None

    def diagnostics(self, validated: Predictions, units: SamplingUnits) -> Diagnostics:
        return Diagnostics(
            residuals("out_of_fold", self.response[validated.rows], validated.predicted)
        )

    def error_model(self, validated: Predictions, constant: bool) -> IntervalRule:
        predicted, actual = validated.linear, self.response[validated.rows]
        if constant:  # the folds' predictions differ, but not in level
            predicted = np.full(len(predicted), predicted.mean())
            actual = predicted + (actual - validated.linear)
        return interval_rule(predicted, actual, self.scale)

    def losses(self, predictions: Predictions) -> Floats:
        return (self.response[predictions.rows] - predictions.linear) ** 2

    def errors(self, validated: Predictions) -> Floats:
        return (self.response[validated.rows] - validated.clipped)[:, None]

    def screening(self, rows: Rows) -> Screening:
        targets, weights = rows.y[:, None], rows.row_weights[:, None]
        return Screening(
            rows.x, targets, lambda terms: left_out_residuals(terms, targets) * weights
        )

    def fit_work(self, rows: int, terms: int) -> float:
        smaller = min(rows, terms)
        return terms * (2000 * smaller + rows * (10 + smaller / 40))

    def resample_work(self, rows: int, terms: int) -> float:
        return self.fit_work(min(rows, 2 * terms), terms)  # moments by cell make further rows free

    def refit_work(self, rows: int, terms: int, used: int) -> float:
        return terms * min(terms, rows) * (30 + min(used, rows) / 20)

    def boosted(self, rows: Rows, options: dict[str, int]) -> Callable[[Floats], Floats]:

        # Its sums are in single precision, which a target of any size must fit.
        center, scale = rows.y.mean(), rows.y.std() or 1.0
        model = HistGradientBoostingRegressor(**options, random_state=self._seed)
        model.fit(rows.x, (rows.y - center) / scale, rows.weights)
        return lambda x: center + scale * model.predict(x)

    def estimates(self, design: TableDesign) -> Estimates | str:
        return ols_table(design)

    def actual_vs_predicted(self, own: Predictions, error_model: ErrorModel) -> ActualVsPredicted:
        assert isinstance(error_model, IntervalRule)
        ends = interval_ends(error_model, own.clipped, own.predicted)
        return ActualVsPredicted(self.observed(own.rows)[:, 0], own.predicted, ends)

    def validation(
        self,
        tested: Predictions,
        error_model: ErrorModel,
        units: SamplingUnits,
        shifts: list[results.Shift],
    ) -> results.Validation:
        assert isinstance(error_model, IntervalRule)
        return validation(
            tested,
            self.response[tested.rows],
            self._clustered(tested.rows, units),
            error_model,
            shifts,
        )

    def scaling(self, fold: Fold[Encoder], x: Floats) -> results.Scaling:
        if not isinstance(fold, MomentFold):
            return converted_scaling(fold)
        return scaling_check(fold, x, self._seed)
