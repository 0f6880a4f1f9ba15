"""The table of unpenalized estimates. Nothing was selected, so its errors are free of that bias."""

from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter

import numpy as np
from scipy.special import stdtr, stdtrit

from reportgen.analysis.prepare.encoder import Encoder
from reportgen.analysis.prepare.inputs import POOL
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Flags, Floats, Integers
from reportgen.records.data import MISSING_LEVEL
from reportgen.records.effects import Estimate, Estimates

_MOST_TERMS = 400
_MOST_WORK = 2e9  # rows times terms squared
_SPARE_ROWS = 8
_FEWEST_CLUSTERS = 8
_FEWEST_WITH_LEVEL = 3
_ALIASED = 1e-11  # of a term's variance, that earlier terms leave
_FULL_LEVERAGE = 1e-8  # from 1
TOO_FEW = "the rows are too few for so many terms"


def estimates(training: Training) -> Estimates | str:
    """Or why there are none."""
    rows, width = training.splits.train_rows, _reference_coded(training.encoder)[0].factors + 1
    width *= max(1, len(training.task.outputs) - 1)
    if width > max(rows, _MOST_TERMS):
        return TOO_FEW
    if width > _MOST_TERMS or rows * width**2 > _MOST_WORK or len(training.rows.blocks) > 1:
        return "data of this size is past its budget"
    design = TableDesign(training)
    if design.count < _FEWEST_CLUSTERS:
        units = training.splits.units.resampled
        return f"robust ones need {_FEWEST_CLUSTERS} independent {units} to train on"
    return training.task.estimates(design)


class TableDesign:
    """The inputs against each category's first level, and the rows' clusters."""

    def __init__(self, training: Training) -> None:
        self.training, self._units = training, training.splits.units
        self.encoder, self._references = _reference_coded(training.encoder)
        self.index = np.flatnonzero(training.splits.trains)
        self.clusters = self._units.for_resampling(self.index)
        self.count = int(self.clusters.max()) + 1
        self.clustered = self.count < len(self.index)
        self.grouped = self.clustered and self._units.kind != "copies"
        self._independent = len(self.index) if self.grouped else self.count
        inputs = self.encoder.inputs
        self.in_own_units = np.diag(np.append(1, 1 / inputs.scale))
        self.in_own_units[0, 1:] = -inputs.center / inputs.scale

    def has_rows_for(self, coefficients: int) -> bool:
        return self._independent >= coefficients + _SPARE_ROWS

    def table(
        self,
        kept: list[int],
        values: Floats,
        errors: Floats,
        robust: bool = True,
        classes: Sequence[str] = (),
    ) -> Estimates:
        """From outputs by kept terms. An error of 0 is unknown. The first class is the base."""
        freedom = self._independent - values.size
        if self.grouped:  # with the customary correction for few clusters
            errors = (
                errors * (self.count / (self.count - 1) * (len(self.index) - 1) / freedom) ** 0.5
            )
            freedom = self.count - 1
            # The residuals of a cluster that has a term to itself sum to 0, whatever its error.
            errors *= ~_within_few_clusters(self.training, self.encoder, self.clusters)[kept]
        names, t = ["(intercept)", *self.encoder.input_names], freedom if robust else np.inf
        prefixes, quantile = [f"{each}: " for each in classes[1:]] or [""], float(stdtrit(t, 0.975))
        return Estimates(
            errors=self._units.resampled
            if self.grouped
            else "copies"
            if self.clustered
            else "rows"
            if robust
            else "likelihood",
            degrees_of_freedom=freedom if robust else None,
            reference_class=classes[0] if classes else None,
            terms=[
                Estimate(
                    term=prefix + names[k],
                    estimate=value,
                    se=se or None,
                    interval=(value - quantile * se, value + quantile * se) if se else None,
                    p_value=float(2 * stdtr(t, -abs(value / se))) if se else None,
                )
                for prefix, *own in zip(prefixes, values.tolist(), errors.tolist(), strict=True)
                for k, value, se in zip(kept, *own, strict=True)
            ],
            references=self._references,
            aliased=[name for k, name in enumerate(names) if k not in kept],
        )


def _reference_coded(encoder: Encoder) -> tuple[Encoder, dict[str, str]]:
    """Without the indicator of each category's first real level, where there is one."""
    inputs, references = encoder.inputs, {}
    wanted = np.ones(len(inputs.column), bool)
    for column, alone in encoder.levels.items():
        own = np.flatnonzero(inputs.column == column)
        if len(own):
            levels = [*alone, POOL]
            if len(own) == 1:  # of two levels, one has no indicator as it is
                levels.remove(inputs.level[own[0]])
            first = min(
                levels,
                key=lambda level: (
                    level == POOL or encoder.level_name(column, level) == MISSING_LEVEL
                ),
            )
            wanted[own] = inputs.level[own] != first
            references[encoder.options.features[column].name] = encoder.level_name(column, first)
    return replace(encoder, inputs=inputs.take(wanted), components=None), references


def independent_terms(products: Floats) -> tuple[list[int], Floats]:
    """The terms that earlier ones do not explain, and the Cholesky factor of their products."""
    factor, kept = np.zeros(products.shape), []
    for k, row in enumerate(products):
        left = row[k:] - factor[:k, k] @ factor[:k, k:]
        if left[0] > _ALIASED * row[k]:
            factor[k, k:] = left / np.sqrt(left[0])
            kept.append(k)
    return kept, factor[np.ix_(kept, kept)]


def hc3(leverage: Floats, rows: Floats, to_estimates: Floats, sds: Floats) -> tuple[Floats, Flags]:
    """HC3's divisor of each residual, and the estimates that a row of leverage 1 decides.

    `rows @ to_estimates` is each row's effect on the estimates, whose plain errors are `sds`.
    """
    effects = np.abs(rows[1 - leverage < _FULL_LEVERAGE] @ to_estimates)
    decided = np.count_nonzero(effects > 1e-6 * sds, axis=0) > 0
    return np.maximum(1 - leverage, _FULL_LEVERAGE), decided


def _within_few_clusters(training: Training, encoder: Encoder, clusters: Integers) -> Flags:
    """For the intercept and each input: too few clusters have its level, or its reference."""
    few = np.zeros(encoder.factors + 1, bool)
    for column, alone in encoder.levels.items():
        codes = training.rows.gather(training.splits.trains, itemgetter(np.s_[:, [column]]))[:, 0]
        seen = {level: len(np.unique(clusters[codes == level])) for level in alone}
        own = np.flatnonzero(encoder.inputs.column == column)
        others = (count for level, count in seen.items() if level not in encoder.inputs.level[own])
        reference = min(others, default=_FEWEST_WITH_LEVEL)
        for k in own:
            least = min(seen.get(int(encoder.inputs.level[k]), _FEWEST_WITH_LEVEL), reference)
            few[k + 1] = least < _FEWEST_WITH_LEVEL
    return few
