"""Predictions for rows that a fit never saw: the test rows, and each fold's validation rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from msgspec import structs

from reportgen.analysis.describe import histogram, thin
from reportgen.analysis.design import Design
from reportgen.analysis.intervals import FEWEST_TO_RESAMPLE, ErrorSums
from reportgen.analysis.linear_model import LinearModel
from reportgen.analysis.log_target import BackTransform
from reportgen.analysis.results import DominantRows, Interval, Residuals, Scores, TestComparison
from reportgen.analysis.scores import score
from reportgen.analysis.selection import Candidate
from reportgen.analysis.splits import Cut
from reportgen.data.dataset import Floats, Integers
from reportgen.engine.samples import Flags
from reportgen.engine.threads import in_parallel

_MOST_FOLDS = 500  # of leave-one-out's, refitted for their residuals
_LISTED_ROWS = 2000
_MOST_DOMINANT = 20
_WILD = 20  # times the mean square, which normal errors pass once in 100,000 rows
BASELINES = ("mean", "ols", "ols_best")


@dataclass(frozen=True)
class Predictions:
    rows: Integers  # numbers in the dataset, rising
    actual: Floats
    predicted: Floats

    @property
    def residuals(self) -> Floats:
        return self.actual - self.predicted


@dataclass(frozen=True)
class Scored:
    """Every model's errors on the test rows, on one scale."""

    scores: dict[str, Scores]
    chosen: Predictions
    excess: dict[str, Interval | None]  # 95%, for the chosen model's RMSE less each baseline's


@dataclass(frozen=True)
class FinalTest:
    own: Scored
    log: Scored | None
    comparison: TestComparison
    dominant: DominantRows | None
    bounded: Integers  # rows where the chosen model's predicted log met its bounds

    def scores(self, model: str) -> Scores:
        log = self.log.scores[model] if self.log else None
        return structs.replace(self.own.scores[model], log=log)


def predict_rows(design: Design, wanted: Flags, models: Sequence[LinearModel]) -> Floats:
    """Rows by models, for the rows where `wanted` is true."""
    return design.training.source.gather(wanted, partial(_predict, models))


def _predict(models: Sequence[LinearModel], x: Floats) -> Floats:
    terms: dict[int, list[int]] = {}
    for at, model in enumerate(models):
        terms.setdefault(id(model.terms), []).append(at)
    predicted = np.empty((len(x), len(models)))
    for same in terms.values():
        predicted[:, same] = LinearModel.stack([models[at] for at in same]).predict(x)
    return predicted


def final_test(
    design: Design, models: dict[str, LinearModel], backs: dict[str, BackTransform], chosen: str
) -> FinalTest | None:
    rows = np.flatnonzero(~design.trains)
    if not len(rows):
        return None
    fitted = dict(
        zip(models, predict_rows(design, ~design.trains, [*models.values()]).T, strict=True)
    )
    predicted, log, bounded = fitted, None, rows[:0]
    if backs:
        predicted = {key: backs[key](each) for key, each in fitted.items()}
        logs = {key: backs[key].bounded(each) for key, each in fitted.items()}
        log = _scored(design, design.training.source.y, rows, logs, chosen)
        bounded = rows[logs[chosen] != fitted[chosen]]
    own = _scored(design, design.dataset.y, rows, predicted, chosen)
    judged = log or own
    comparison = TestComparison(
        difference=judged.scores[chosen].rmse - judged.scores["ols_best"].rmse,
        interval=judged.excess["ols_best"],
        resampled=design.resampled,
        bootstrapped=bool(design.resampling_units(rows).max() + 1 >= FEWEST_TO_RESAMPLE),
    )
    dominant = _dominant_rows(design, own.chosen, predicted["mean"])
    return FinalTest(own, log, comparison, dominant, bounded)


def _scored(
    design: Design, y: Floats, rows: Integers, predicted: dict[str, Floats], chosen: str
) -> Scored:
    actual, weights, keys = y[rows], design.weights_of(rows), list(predicted)
    squares = ((each - actual) ** 2 for each in predicted.values())
    units = design.resampling_units(rows)
    sums = ErrorSums(squares, weights, units, design.settings.seed, float(np.ptp(y)))
    return Scored(
        {k: score(actual, predicted[k], weights, sums.rmse_interval(keys.index(k))) for k in keys},
        Predictions(rows, actual, predicted[chosen].copy()),
        {key: sums.difference_interval(keys.index(chosen), keys.index(key)) for key in BASELINES},
    )


def _dominant_rows(design: Design, test: Predictions, mean: Floats) -> DominantRows | None:
    weights, count = design.weights_of(test.rows), len(test.rows)
    squares = weights * test.residuals**2
    few = min(_MOST_DOMINANT, max(3, count // 50), count // 5)
    order = np.argsort(-squares, kind="stable")
    after = np.cumsum(squares[order][::-1])[::-1][1 : few + 1]
    wild = squares[order[:few]] > _WILD * after / (count - 1 - np.arange(few))
    named, rest = np.split(order, [np.flatnonzero(wild).max(initial=-1) + 1])
    rounding = 1e-11 * float(weights @ (test.actual - mean) ** 2)
    if squares[named].sum() <= max(squares[rest].sum(), rounding):
        return None
    return DominantRows(
        rows=design.dataset.rows[test.rows[named]].tolist(),
        share=float(squares[named].sum() / squares.sum()),
        without=score(test.actual[rest], test.predicted[rest], weights[rest]),
        mean_rmse_without=score(test.actual[rest], mean[rest], weights[rest]).rmse,
    )


def out_of_fold(design: Design, candidate: Candidate) -> Predictions:
    """For the sampled training rows, from the folds of the first repeat, on the fitted scale."""
    folds, sample = candidate.stage.folds[0], design.sample
    cells = folds.partition.cells[design.sample_index]
    predicted = np.full(sample.count, np.nan)

    def fill(cut: Cut) -> None:
        fold, own = folds[cut], np.isin(cells, cut.valid)
        predicted[own] = fold.linear_model(candidate.fit(fold).coefficients).predict(sample.x[own])[
            :, 0
        ]

    cuts = folds.partition.cuts
    in_parallel(fill, [cuts[at] for at in thin(len(cuts), _MOST_FOLDS)])
    seen = ~np.isnan(predicted)
    rows = design.sample_index[seen]
    return Predictions(rows, design.training.source.y[rows], predicted[seen])


def residuals_record(test: FinalTest | None, validated: Predictions) -> Residuals:
    predictions = test.own.chosen if test else validated
    listed = thin(len(predictions.rows), _LISTED_ROWS)
    return Residuals(
        source="test" if test else "out_of_fold",
        rows=len(predictions.rows),
        actual=predictions.actual[listed].tolist(),
        predicted=predictions.predicted[listed].tolist(),
        histogram=histogram(predictions.residuals),
        dominant=test.dominant if test else None,
    )
