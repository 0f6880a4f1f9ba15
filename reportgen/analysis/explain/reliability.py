"""Stability selection by source column, on complementary halves (Shah and Samworth, 2013).

If a noise column is selected in a share t of the halves on average, its chance of being selected
in three quarters of them is at most about t². So each column gets a lasso penalty that noise
passes rarely enough for those chances to sum to 1 at most.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr

from reportgen.analysis.evaluate.held_out import Predictions
from reportgen.analysis.explain.describe import unit_columns
from reportgen.analysis.prepare.encoder import Encoder
from reportgen.analysis.prepare.row_blocks import thin
from reportgen.analysis.search.families.lasso import Lasso
from reportgen.analysis.validate.folds import Fold
from reportgen.analysis.validate.statistics import sums_by
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Flags, Floats, Integers
from reportgen.engine.problem import Solver

THRESHOLD = 0.75
_MOST_OFTEN = 0.1  # that a noise column may be selected in a half
_Z = np.array([40, 28, 20, 15, 11.5, 9, 7, 5.5, 4.5, 4, 3.6, 3.2, 2.9, 2.6, 2.3, 2.05, 1.85, 1.65])


@dataclass(frozen=True)
class ColumnSelector:
    sources: Integers
    columns: Integers  # those that have terms and are not forced in
    steps: Integers  # for each of those, the place in _Z at which it is looked at
    chances: Floats  # and that noise is selected there
    gradient_sd: float  # of the mean gradient over all training rows
    factor: float  # of the bound

    @classmethod
    def plan(
        cls,
        training: Training,
        full: Fold[Encoder],
        validated: Predictions,
        pairs: int,
    ) -> Self:
        weights = training.rows.weights_of(training.sample.index)
        errors = training.task.errors(validated).T
        sds = np.maximum(errors.std(axis=1), 1e-150)
        gradient_sd = float(sds.max() * np.linalg.norm(weights) / weights.sum())
        gradient_sd *= (len(weights) / training.splits.train_rows) ** 0.5
        encoder, factor = full.terms, 1 / (2 * (2 * THRESHOLD - 1 - 1 / (2 * pairs)))
        columns = np.setdiff1d(encoder.inputs.column, encoder.options.keep)
        spread = np.maximum(full.problem.sd * full.problem.unit, 1e-9)
        by_term = np.zeros((len(spread), len(_Z)))
        for own, sd in zip(errors, sds / sds.max(), strict=True):
            effects = _design_effects(training, encoder, validated.rows, own)
            by_term += 2 * ndtr(-_Z / (sd * spread * effects**0.5)[:, None])
        by_column = np.zeros((encoder.sources.max() + 1, len(_Z)))
        sources = np.sort(encoder.sources, axis=1)
        terms, places = np.nonzero(np.diff(sources, axis=1, prepend=-1))
        np.add.at(by_column, sources[terms, places], by_term[terms])
        allowed = min(_MOST_OFTEN, (factor * max(1, len(columns))) ** -0.5)
        steps = np.maximum((by_column[columns] <= allowed).sum(axis=1) - 1, 0)
        return cls(sources, columns, steps, by_column[columns, steps], gradient_sd, factor)

    def select(self, half: Solver, whole: Solver, tolerance: float) -> Flags:
        sd = max(self.gradient_sd * (whole.count / half.count) ** 0.5, 1e-5 * whole.y_sd)
        alphas = _Z[: self.steps.max(initial=0) + 1] * sd
        fits = Lasso().path(half, alphas, None, tolerance)
        used = np.zeros((len(alphas), self.sources.max() + 1), bool)
        steps, terms = np.nonzero(half.used(fits.coefficients))
        used[steps[:, None], self.sources[terms]] = True
        return used[self.steps, self.columns]

    def false_bound(self, shares: Floats) -> float:
        """Noise is also selected no more often than the average column."""
        chances = np.minimum(shares.sum() / max(1, len(shares)), self.chances)
        return self.factor * float(chances @ chances)


def _design_effects(training: Training, encoder: Encoder, rows: Integers, errors: Floats) -> Floats:
    """The factor on each gradient's variance, from uneven spread or rows that err together."""
    own = thin(len(rows), max(500, 2_000_000 // len(encoder.terms)))
    rows, residuals, sample = rows[own], errors[own], training.sample
    weights = training.rows.weights_of(rows)
    parts = unit_columns(encoder(sample.x[np.searchsorted(sample.index, rows)])) * weights[:, None]
    if_even = np.square(parts).sum(axis=0) * residuals.var()
    parts *= (residuals - residuals.mean())[:, None]
    units = training.splits.units.for_resampling(rows)
    sums = sums_by(units, parts, int(units.max()) + 1)
    alone = np.square(parts).sum(axis=0)
    # A sample holds only some of the pairs of rows that share a unit.
    together = (
        np.maximum(np.square(sums).sum(axis=0) - alone, 0) * training.splits.train_rows / len(rows)
    )
    return np.maximum((alone + together) / np.maximum(if_even, 1e-300), 1)
