"""Poisson regression. Predictions are rates, which each row's exposure turns into counts."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
lazy from sklearn.ensemble import HistGradientBoostingRegressor

from reportgen.analysis.checks.case import Case, CheckResult, Concern
from reportgen.analysis.evaluate.held_out import (
    ActualVsPredicted,
    Diagnostics,
    ErrorModel,
    Link,
    Predictions,
)
from reportgen.analysis.evaluate.uncertainty import Clustered
from reportgen.analysis.explain.describe import residuals
from reportgen.analysis.judgements import PREDICTION_LEVEL, is_overdispersed
from reportgen.analysis.prepare.linear_model import LinearModel
from reportgen.analysis.prepare.row_blocks import refuse_extreme
from reportgen.analysis.tasks.counts.dispersion import (
    bin_starts,
    expected_rows,
    fit_dispersion,
    interval_ends,
)
from reportgen.analysis.tasks.glm import checks as glm_checks
from reportgen.analysis.tasks.glm.task import GlmTask
from reportgen.analysis.validate.partitions import SamplingUnits
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Floats, Integers
from reportgen.data.dataset import Dataset
from reportgen.engine.likelihood import LARGEST_LOG, Poisson
from reportgen.engine.samples import Rows
from reportgen.errors import InputError
from reportgen.records.results import Shift, Validation
from reportgen.records.scores import CountFit, CountScores, Dispersion, Estimated, Interval, Source
from reportgen.settings import Settings

_LARGE_VARIANCE_RATIO = 1.25
_LARGEST = 1e12


@dataclass(frozen=True)
class ToRates(Link):
    @property
    def of_ratios(self) -> bool:
        return True

    def __call__(self, linear: Floats) -> Floats:
        return np.exp(self.clip(linear))


def overdispersion(case: Case) -> CheckResult:
    assert case.results.count_fit
    ratio = case.results.count_fit.variance_ratio
    found = (
        f"Out of fold, the counts vary {ratio.value:,.2f} times as much as a Poisson model expects"
    )
    if not is_overdispersed(case.results.count_fit):
        return f"{found}: no clear overdispersion."
    return Concern(
        "warning" if ratio.value >= _LARGE_VARIANCE_RATIO else "info",
        f"{found}. The predicted means still hold, and the prediction intervals and standard "
        "errors here allow for it.",
        "Do not take intervals or p-values from a plain Poisson fit. A missing feature is a "
        "common cause.",
        [case.target],
    )


def score(
    counts: Floats, means: Floats, weights: Floats | None, interval: Interval | None = None
) -> CountScores:
    return CountScores(
        deviance=float(
            np.average(Poisson().losses(counts, np.log(means)[:, None]), weights=weights)
        ),
        rmse=float(np.average((counts - means) ** 2, weights=weights) ** 0.5),
        mae=float(np.average(np.abs(counts - means), weights=weights)),
        deviance_interval=interval,
    )


class Counts(GlmTask):
    error_name, least_dispersion = "deviance", 1.0
    checks = (glm_checks.separation, overdispersion, glm_checks.few_events)

    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        super().__init__(dataset, settings, Poisson())
        if dataset.y.max() > _LARGEST:
            raise InputError(
                f"{dataset.target.name!r} reaches {dataset.y.max():.3g}, which is too large for a "
                "count. Study it with --task regression, perhaps with --log-target."
            )
        if dataset.exposure is not None:
            refuse_extreme(
                str(settings.exposure),
                0.0,
                float(max(dataset.exposure.max(), 1 / dataset.exposure.min())),
            )
            self.offset = np.log(dataset.exposure)

    def _exposure(self, rows: Integers) -> Floats:
        return (
            np.ones(len(rows)) if self._dataset.exposure is None else self._dataset.exposure[rows]
        )

    def _means(self, own: Predictions) -> Floats:
        return own.predicted * self._exposure(own.rows)

    def link(self, model: LinearModel, training: Training) -> Link:
        rows = training.rows.beside(np.empty(0), np.flatnonzero(training.splits.trains))
        highest = self.likelihood.ceiling(rows.y, rows.offset)
        return ToRates((-LARGEST_LOG, highest))

    def observed(self, rows: Integers) -> Floats:
        return (self.response[rows] / self._exposure(rows))[:, None]

    def boosted(self, rows: Rows, options: dict[str, int]) -> Callable[[Floats], Floats] | str:
        if np.count_nonzero(rows.y) < 10:
            return "its rows hold too few counts above 0"
        exposure = np.exp(rows.with_offset(np.zeros(rows.count)))
        rate, weights = rows.y.sum() / exposure.sum(), rows.row_weights * exposure / exposure.mean()
        model = HistGradientBoostingRegressor("poisson", **options, random_state=self._seed)
        model.fit(rows.x, rows.y / exposure / rate, None if np.ptp(weights) == 0 else weights)
        return lambda x: np.log(rate * model.predict(x).clip(1e-300, 1e100))

    def _score(
        self,
        own: Predictions,
        rows: Clustered | None,
        interval: Interval | None,
        validated: Predictions | None,
    ) -> CountScores:
        return score(
            self.response[own.rows], self._means(own), self._weights_of(own.rows), interval
        )

    def error_model(self, validated: Predictions, constant: bool = False) -> Dispersion:
        return fit_dispersion(self.response[validated.rows], self._means(validated))

    def actual_vs_predicted(self, own: Predictions, error_model: ErrorModel) -> ActualVsPredicted:
        assert isinstance(error_model, Dispersion)
        means = self._means(own)
        return ActualVsPredicted(self.response[own.rows], means, interval_ends(error_model, means))

    def _coverage(
        self, own: Predictions, error_model: ErrorModel, units: SamplingUnits
    ) -> Estimated:
        inside = self.actual_vs_predicted(own, error_model).inside
        return self._clustered(own.rows, units).share(inside)

    def _examine(
        self, source: Source, own: Predictions, validated: Predictions, units: SamplingUnits
    ) -> Diagnostics:
        counts, means, dispersion = (
            self.response[own.rows],
            self._means(own),
            self.error_model(validated),
        )
        starts, known = bin_starts(counts), self._means(validated)
        pearson = (self.response[validated.rows] - known) ** 2 / np.maximum(
            known, 0.01 * known.mean()
        )
        ratio = self._clustered(validated.rows, units).mean(pearson)
        # On the log scale, as the ratio is skewed and above 0.
        ends = np.exp(np.array(ratio.interval or ()) / (ratio.value or 1) - 1) * ratio.value
        bins = np.searchsorted(starts, counts, "right") - 1
        fit = CountFit(
            source=source,
            rows=len(counts),
            starts=starts,
            observed=[*np.bincount(bins, minlength=len(starts)).tolist()],
            poisson=expected_rows(Dispersion(linear=0, quadratic=0), means, starts),
            negative_binomial=expected_rows(dispersion, means, starts),
            variance_ratio=Estimated(
                value=ratio.value, interval=(float(ends[0]), float(ends[1])) if len(ends) else None
            ),
            dispersion=dispersion,
            level=PREDICTION_LEVEL,
            coverage=self._coverage(own, dispersion, units),
        )
        return Diagnostics(residuals(source, counts, means), count_fit=fit)

    def validation(
        self,
        tested: Predictions,
        error_model: ErrorModel,
        units: SamplingUnits,
        shifts: list[Shift],
    ) -> Validation:
        bias = self._clustered(tested.rows, units).mean(self.errors(tested)[:, 0])
        coverage = self._coverage(tested, error_model, units)
        return Validation(
            bias=bias.value,
            bias_interval=bias.interval,
            level=PREDICTION_LEVEL,
            coverage=coverage.value,
            coverage_interval=coverage.interval,
            shifts=shifts,
        )
