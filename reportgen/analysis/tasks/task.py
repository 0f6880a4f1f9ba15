"""The seam. The rest of the analysis says "loss", and never asks which task it has."""

from collections.abc import Callable, Sequence
from typing import Protocol

from reportgen.analysis.checks.case import Case, CheckResult
from reportgen.analysis.evaluate.held_out import FinalTest, Link, Predictions
from reportgen.analysis.prepare.basis import Basis
from reportgen.analysis.prepare.linear_model import LinearModel
from reportgen.analysis.prepare.row_blocks import RowBlocks
from reportgen.analysis.validate.folds import FoldFactory, Learned
from reportgen.analysis.validate.partitions import Partition, SamplingUnits
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Flags, Floats, Integers
from reportgen.engine.samples import Rows
from reportgen.records.effects import Estimates
from reportgen.records.model import IntervalRule
from reportgen.records.results import Baseline, Nested, Residuals, Scale, Scaling, Shift, Validation
from reportgen.records.scores import Scores


class Task(Protocol):
    """Made from a dataset and the settings, which is where it refuses an unfit target."""

    scale: Scale
    response: Floats  # the target as it is fitted
    checks: Sequence[Callable[[Case], CheckResult]]

    def strata(self, unit_of_row: Integers, units: Integers, folds: int) -> Integers: ...

    def negligible_loss(self, trains: Flags) -> float: ...

    def fold_factory(
        self, rows: RowBlocks, partition: Partition, width: int, shared: Basis | Learned | None
    ) -> FoldFactory[Learned]:
        """The path solver. Every fold's terms are linear in the `shared` columns, if any."""

    def link(self, model: LinearModel, training: Training) -> Link: ...

    def test(
        self,
        held: dict[str, Predictions],
        chosen: str,
        units: SamplingUnits,
        validated: Predictions,
    ) -> FinalTest: ...

    def nested(
        self,
        outer: list[Predictions],
        families: list[str],
        degrees: list[int],
        units: SamplingUnits,
    ) -> Nested: ...

    def out_of_fold(self, validated: Predictions) -> Scores | None:
        """In the target's own units, where the CV loss is not."""

    def residuals(self, validated: Predictions) -> Residuals: ...

    def interval_rule(self, validated: Predictions, constant: bool) -> IntervalRule: ...

    def gradient_sd(self, loss: float) -> float:
        """Of one row's gradient for a standardized term that is noise, at this mean loss."""

    def boosted(self, rows: Rows, options: dict[str, int]) -> Callable[[Floats], Floats]:
        """Gradient boosting, which predicts the linear part."""

    def ols_table(self, training: Training) -> Estimates | str: ...

    def validation(
        self, tested: Predictions, rule: IntervalRule, units: SamplingUnits, shifts: list[Shift]
    ) -> Validation: ...

    def baseline(self, training: Training, degree: int, x: Floats) -> tuple[Scaling, Baseline]:
        """The unpenalized fit examined, with some training rows to compare predictions on."""
