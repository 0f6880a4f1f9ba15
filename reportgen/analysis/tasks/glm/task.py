"""A task that is fitted by likelihood."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np

from reportgen.analysis.evaluate.held_out import Diagnostics, Predictions
from reportgen.analysis.explain.baseline import converted_scaling
from reportgen.analysis.explain.estimates import TableDesign
from reportgen.analysis.prepare.basis import Basis
from reportgen.analysis.prepare.encoder import Encoder
from reportgen.analysis.prepare.row_blocks import RowBlocks, draw_evenly, thin
from reportgen.analysis.prepare.screening import Screening, left_out_residuals
from reportgen.analysis.tasks.glm.estimates import likelihood_table
from reportgen.analysis.tasks.glm.sampled import Anchors, glm_folds, sample_size
from reportgen.analysis.tasks.task import Task
from reportgen.analysis.validate.folds import Fold, FoldFactory, Size, Terms
from reportgen.analysis.validate.partitions import Partition, SamplingUnits
from reportgen.arrays import Flags, Floats, Integers
from reportgen.data.dataset import Dataset
from reportgen.engine.glm import GlmProblem
from reportgen.engine.likelihood import POISSON, Likelihood
from reportgen.engine.samples import Rows
from reportgen.errors import InputError
from reportgen.families import FAMILIES
from reportgen.records.effects import Estimates
from reportgen.records.results import Scaling
from reportgen.records.scores import AnyScores, Source
from reportgen.settings import Settings

_RARE = 0.1


class GlmTask(Task):
    def __init__(self, dataset: Dataset, settings: Settings, likelihood: Likelihood) -> None:
        super().__init__(dataset, settings)
        if further := [key for key in settings.families if FAMILIES[key].on_request]:
            raise InputError(
                f"The family {further[0]} is for regression, and this study is of {dataset.task}. "
                "Leave it out, or pass --task regression."
            )
        self.likelihood, self._anchors = likelihood, Anchors(settings.seed)

    def fold_factory[Learned: Terms](
        self, rows: RowBlocks, partition: Partition, size: Size, shared: Basis | Learned | None
    ) -> FoldFactory[Learned]:
        return glm_folds(self.likelihood, self._anchors, rows, partition, size, shared)

    def negligible_loss(self, trains: Flags) -> float:
        return 1e-12

    def rarest_share(self, rows: Integers) -> float:
        return self.likelihood.rarest_share(self.response[rows])

    def for_screening(self, rows: Integers, most: int) -> tuple[Integers, Floats | None]:
        if len(rows) <= most or self.rarest_share(rows) >= _RARE:
            return super().for_screening(rows, most)
        strata = self.likelihood.strata(self.response[rows])
        places = draw_evenly(strata, most, thin)
        weights, drawn = self._weights_of(rows[places]), strata[places]
        # Drawing by class moves only the intercepts of a logistic model, but bends a log rate.
        if self.likelihood.code == POISSON:
            weights = weights * np.bincount(strata)[drawn] / np.bincount(drawn)[drawn]
        return places, weights

    def screening(self, rows: Rows) -> Screening:
        likelihood, actual = self.likelihood, self.likelihood.targets(rows.y)
        targets = actual if rows.offset is None else actual / np.exp(rows.offset)[:, None]

        def unexplained(terms: Floats) -> Floats:
            """Least squares finds the direction. Through the link, it leaves no false bend."""
            scores = targets - left_out_residuals(terms, targets)
            problem = GlmProblem(replace(rows, x=scores), likelihood)
            means = likelihood.means(problem.linear_parts(problem.least_penalized()))[: rows.count]
            return (actual - means) * rows.row_weights[:, None]

        return Screening(rows.x, targets, unexplained)

    def _cells(self, rows: int, terms: int) -> float:
        """That one pass of the solver reads. A row's exponentials cost as much as 50 terms."""
        outputs = self.likelihood.outputs
        size = sample_size(terms * outputs)
        return (size if rows > 2 * size else rows) * (terms + 50.0) * outputs

    def fit_work(self, rows: int, terms: int) -> float:
        coefficients = terms * self.likelihood.outputs
        summed = rows * coefficients * (20 + coefficients / 40)
        return (
            400 * self._cells(rows, terms) + 4000 * coefficients * min(rows, coefficients) + summed
        )

    def resample_work(self, rows: int, terms: int) -> float:
        return 300 * self._cells(rows, terms) + 1000 * terms * min(rows, terms)

    def refit_work(self, rows: int, terms: int, used: int) -> float:
        return (
            15 * self._cells(rows, terms)
            + (terms * self.likelihood.outputs) * min(used, rows) ** 2 / 20
        )

    def _with_offset(self, predictions: Predictions) -> Floats:
        """Rows by outputs."""
        linear = predictions.clipped.reshape(len(predictions.rows), -1)
        return linear if self.offset is None else linear + self.offset[predictions.rows, None]

    def losses(self, predictions: Predictions) -> Floats:
        return self.likelihood.losses(
            self.response[predictions.rows], self._with_offset(predictions)
        )

    def errors(self, validated: Predictions) -> Floats:
        means = self.likelihood.means(self._with_offset(validated))
        return self.likelihood.targets(self.response[validated.rows]) - means

    @abstractmethod
    def _examine(
        self, source: Source, own: Predictions, validated: Predictions, units: SamplingUnits
    ) -> Diagnostics: ...

    def _test_diagnostics(
        self, own: Predictions, mean: Predictions, validated: Predictions, units: SamplingUnits
    ) -> Diagnostics:
        return self._examine("test", own, validated, units)

    def out_of_fold(self, validated: Predictions) -> AnyScores:
        return self._score(validated, None, None, None)

    def diagnostics(self, validated: Predictions, units: SamplingUnits) -> Diagnostics:
        return self._examine("out_of_fold", validated, validated, units)

    def estimates(self, design: TableDesign) -> Estimates | str:
        return likelihood_table(design, self.likelihood, self.outputs)

    def scaling(self, fold: Fold[Encoder], x: Floats) -> Scaling:
        return converted_scaling(fold)
