"""Regression with squared error."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
import pandas as pd

from reportgen.analysis.checks.case import Case, CheckResult
from reportgen.analysis.evaluate.held_out import BASELINES, REFERENCES, FinalTest, Link, Predictions
from reportgen.analysis.explain.describe import histogram
from reportgen.analysis.prepare.basis import Basis
from reportgen.analysis.prepare.linear_model import LinearModel
from reportgen.analysis.prepare.row_blocks import RowBlocks, refuse_extreme, thin
from reportgen.analysis.tasks.regression import residual_checks, score_checks, target_checks
from reportgen.analysis.tasks.regression.baseline import geometry, scaling_check
from reportgen.analysis.tasks.regression.folds import MomentFolds
from reportgen.analysis.tasks.regression.intervals import ErrorSums, interval_rule
from reportgen.analysis.tasks.regression.ols_table import ols_table
from reportgen.analysis.tasks.regression.scores import dominant_rows, score
from reportgen.analysis.tasks.regression.validation import validation
from reportgen.analysis.validate.folds import FoldFactory, Learned
from reportgen.analysis.validate.partitions import Partition, SamplingUnits
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Flags, Floats, Integers
from reportgen.data.dataset import Dataset
from reportgen.engine.samples import Rows
from reportgen.records import results
from reportgen.records.effects import Estimates
from reportgen.records.model import IntervalRule
from reportgen.records.scores import Scores
from reportgen.settings import Settings

_LISTED_ROWS = 2000


class Regression:
    checks: Sequence[Callable[[Case], CheckResult]] = (
        score_checks.worse_than_baseline,
        target_checks.two_valued_target,
        target_checks.skewed_target,
        target_checks.capped_target,
        score_checks.test_far_from_cv,
        residual_checks.influential_rows,
        residual_checks.residual_curvature,
        residual_checks.uneven_spread,
        residual_checks.order_dependence,
    )

    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        refuse_extreme(dataset.target.name, float(dataset.y.min()), float(dataset.y.max()))
        self.scale: results.Scale = "own"
        self.response, self._numbers, self._seed = dataset.y, dataset.rows, settings.seed
        self._weights_of = RowBlocks((), dataset.y, dataset.weights).weights_of

    def strata(self, unit_of_row: Integers, units: Integers, folds: int) -> Integers:
        level = np.bincount(unit_of_row, self.response)[units] / np.bincount(unit_of_row)[units]
        bins = min(10, len(units) // folds)
        return pd.qcut(pd.Series(level).rank(method="first"), bins, labels=False).to_numpy()

    def negligible_loss(self, trains: Flags) -> float:
        return 1e-13 * float(self.response[trains].var()) or 1e-200

    def fold_factory(
        self, rows: RowBlocks, partition: Partition, width: int, shared: Basis | Learned | None
    ) -> FoldFactory[Learned]:
        return MomentFolds(rows, partition, width, shared)

    def link(self, model: LinearModel, training: Training) -> Link:
        return Link()

    def score(self, rows: Integers, predicted: Floats) -> Scores:
        return score(self.response[rows], predicted, self._weights_of(rows))

    def _sums(self, rows: Integers, predicted: list[Floats], units: SamplingUnits) -> ErrorSums:
        squares = ((each - self.response[rows]) ** 2 for each in predicted)
        codes, span = units.for_resampling(rows), float(np.ptp(self.response))
        return ErrorSums(squares, self._weights_of(rows), codes, self._seed, span)

    def test(
        self,
        held: dict[str, Predictions],
        chosen: str,
        units: SamplingUnits,
        validated: Predictions,
        logs: FinalTest | None = None,
    ) -> FinalTest:
        """`logs` is the same test on the log scale, which is then the one that compares."""
        rows, keys, own = held[chosen].rows, list(held), held[chosen].predicted
        actual, weights = self.response[rows], self._weights_of(rows)
        sums = self._sums(rows, [each.predicted for each in held.values()], units)
        squares = (self.response[validated.rows] - validated.predicted) ** 2
        spread = float(np.std(squares / (squares.mean() or 1)))
        on_log = logs.scores if logs else {}
        scores = {
            key: score(
                actual, each.predicted, weights, sums.rmse_interval(at, spread), on_log.get(key)
            )
            for at, (key, each) in enumerate(held.items())
        }
        excess = {
            key: sums.difference_interval(keys.index(chosen), at)
            for at, key in enumerate(keys)
            if key in BASELINES + REFERENCES
        }
        comparisons = {
            key: results.TestComparison(
                difference=scores[chosen].rmse - scores[key].rmse,
                interval=interval,
                resampled=units.resampled,
                bootstrapped=sums.can_resample,
            )
            for key, interval in excess.items()
        }
        dominant = dominant_rows(self._numbers[rows], actual, own, held["mean"].predicted, weights)
        residuals = _residuals("test", actual, own, dominant)
        comparisons = logs.comparisons if logs else comparisons
        return FinalTest(held[chosen], scores, excess, comparisons, residuals, logs)

    def nested(
        self,
        outer: list[Predictions],
        families: list[str],
        degrees: list[int],
        units: SamplingUnits,
        log_rmse: float | None = None,
    ) -> results.Nested:
        rows, order = np.unique(np.concatenate([each.rows for each in outer]), return_index=True)
        predicted = np.concatenate([each.predicted for each in outer])[order]
        overall = self.score(rows, predicted)
        return results.Nested(
            fold_loss=[self.score(each.rows, each.predicted).mse for each in outer],
            families=families,
            degrees=degrees,
            mse=overall.mse,
            rmse=overall.rmse,
            rmse_interval=self._sums(rows, [predicted], units).rmse_interval(0),
            log_rmse=log_rmse,
        )

    def out_of_fold(self, validated: Predictions) -> Scores | None:
        return None

    def residuals(self, validated: Predictions) -> results.Residuals:
        return _residuals("out_of_fold", self.response[validated.rows], validated.predicted, None)

    def interval_rule(self, validated: Predictions, constant: bool) -> IntervalRule:
        predicted, actual = validated.linear, self.response[validated.rows]
        if constant:  # the folds' predictions differ, but not in level
            predicted = np.full(len(predicted), predicted.mean())
            actual = predicted + (actual - validated.linear)
        return interval_rule(predicted, actual, self.scale)

    def gradient_sd(self, loss: float) -> float:
        return loss**0.5

    def boosted(self, rows: Rows, options: dict[str, int]) -> Callable[[Floats], Floats]:
        from sklearn.ensemble import HistGradientBoostingRegressor

        # Its sums are in single precision, which a target of any size must fit.
        center, scale = rows.y.mean(), rows.y.std() or 1.0
        model = HistGradientBoostingRegressor(**options, random_state=self._seed)
        model.fit(rows.x, (rows.y - center) / scale, rows.weights)
        return lambda x: center + scale * model.predict(x)

    def ols_table(self, training: Training) -> Estimates | str:
        return ols_table(training)

    def validation(
        self,
        tested: Predictions,
        rule: IntervalRule,
        units: SamplingUnits,
        shifts: list[results.Shift],
    ) -> results.Validation:
        actual, weights = self.response[tested.rows], self._weights_of(tested.rows)
        return validation(tested, actual, weights, rule, units.for_resampling(tested.rows), shifts)

    def baseline(
        self, training: Training, degree: int, x: Floats
    ) -> tuple[results.Scaling, results.Baseline]:
        return scaling_check(training, degree, x, self._seed), geometry(training, degree)


def _residuals(
    source: Literal["test", "out_of_fold"],
    actual: Floats,
    predicted: Floats,
    dominant: results.DominantRows | None,
) -> results.Residuals:
    listed = thin(len(actual), _LISTED_ROWS)
    return results.Residuals(
        source=source,
        rows=len(actual),
        actual=actual[listed].tolist(),
        predicted=predicted[listed].tolist(),
        histogram=histogram(actual - predicted),
        dominant=dominant,
    )
