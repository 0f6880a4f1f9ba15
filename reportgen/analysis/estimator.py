"""The sweep and the choice alone, as a scikit-learn estimator."""

import numbers
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import check_cv
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from reportgen.analysis.prepare.row_blocks import RowBlocks
from reportgen.analysis.search.sweep import FoldMaker, Sweeps, lowest, plan_grids
from reportgen.analysis.tasks.regression.folds import MomentFolds
from reportgen.analysis.validate.folds import ALL_ROWS, Fold, Folds
from reportgen.analysis.validate.partitions import FoldCells, Partition
from reportgen.analysis.validate.statistics import CvStatistics
from reportgen.arrays import Floats, Integers
from reportgen.data.dataset import Block
from reportgen.engine.threads import single_threaded_blas
from reportgen.errors import InputError
from reportgen.settings import Settings


class RegularizedRegressionCV(RegressorMixin, BaseEstimator):
    """Ridge, lasso and elastic net, with the family and alpha of lowest cross-validated MSE.

    Columns are standardized inside each fold, so the pipeline needs no scaler.

    Parameters
    ----------
    cv : int, splitter or iterable of (train, test) indices
        As in scikit-learn: a number gives that many unshuffled folds, or one for each row if the
        rows are fewer.
    l1_ratios : sequence of float or None
        Elastic net's shares of lasso penalty, from 0 to 1, as scikit-learn takes them. None gives
        0.1, 0.5 and 0.9 on the standardized target, so that its units do not matter.
    n_alphas : int
        Alphas in each grid. A grid whose best lies on an edge is extended, at most twice.

    Attributes
    ----------
    coef_, intercept_ : the chosen model, in the units of X and y.
    family_ : "ridge", "lasso" or "elastic_net".
    alpha_ : what scikit-learn's estimator of that name takes on standardized columns.
    l1_ratio_ : 0 for ridge, 1 for lasso.
    cv_mse_ : the mean of the folds' MSEs for the chosen model.
    optimality_ : the largest optimality residual of any fit, in standard deviations of y.
    """

    coef_: Floats
    intercept_: float

    def __init__(
        self, cv: Any = 10, l1_ratios: Sequence[float] | None = None, n_alphas: int = 100
    ) -> None:
        self.cv = cv
        self.l1_ratios = l1_ratios
        self.n_alphas = n_alphas

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Sweep, choose, and refit on all rows. `groups` goes to the splitter."""
        settings = Settings.parse({"l1_ratios": self.l1_ratios})
        if not isinstance(self.n_alphas, numbers.Integral) or self.n_alphas < 1:
            raise InputError(f"n_alphas must be a whole number from 1, not {self.n_alphas!r}.")
        X, y = validate_data(
            self, X, y, dtype=np.float64, order="C", y_numeric=True, ensure_min_samples=2
        )
        weights = None if sample_weight is None else _weights(sample_weight, len(y))
        source = RowBlocks((Block(0, len(y), lambda: X),), y.astype(np.float64), weights)
        cv = min(self.cv, len(y)) if isinstance(self.cv, numbers.Integral) else self.cv

        with single_threaded_blas():
            full, folds = _folds(source, X.shape[1], list(check_cv(cv).split(X, y, groups)))
            floor = 1e-13 * full.problem.y_sd**2
            statistics = CvStatistics(
                "folds", np.full(len(folds), 1 / len(folds)), len(folds), 0, floor
            )
            grids = plan_grids(full.problem, settings, int(self.n_alphas))
            sweeps = Sweeps(folds, grids, statistics, baselines=False)
            sweeps.run()
            paths = list(sweeps.paths.values())
            path, at = lowest(paths, statistics)
            best = paths[path]
            fits = best.penalty.fit_one(full, best.alphas[at])
        if not (sweeps.converged and fits.converged):
            message = "Some fits stopped short of the solver's tolerance; see `optimality_`."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)

        model = full.linear_model(fits.coefficients)
        self.coef_, self.intercept_ = model.slopes[0], float(model.intercepts[0])
        self.family_, self.l1_ratio_ = best.penalty.family, best.penalty.lasso_share
        self.alpha_, self.cv_mse_ = float(best.alphas[at]), float(best.valid[:, at].mean())
        self.optimality_ = sweeps.optimality
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False) @ self.coef_ + self.intercept_


def _weights(given: Any, count: int) -> Floats:
    given = np.full(count, given) if isinstance(given, numbers.Number) else given
    weights = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (count,) or weights.min() < 0:
        raise InputError(f"sample_weight needs a number of 0 or more for each of {count:,} rows.")
    if not weights.any():
        raise InputError("sample_weight is zero for all rows. Give some rows a weight.")
    return weights


@dataclass(frozen=True)
class _AsGiven:
    """The columns are the terms."""

    free: list[int] = field(default_factory=list)
    rescale: float = 1.0

    def __call__(self, x: Floats) -> Floats:
        return x


def _folds(
    source: RowBlocks, width: int, splits: list[tuple[Integers, Integers]]
) -> tuple[Fold[_AsGiven], list[FoldMaker]]:
    """The fit to all rows, and the folds. Those that leave out one part each share one pass."""
    count, terms = len(source.y), _AsGiven()
    if not splits:
        raise InputError("cv gave no splits. Pass a number of folds or a splitter.")

    def folds_of(rows: RowBlocks, cells: Integers, parts: int, share: bool) -> Folds[_AsGiven]:
        if rows.weights is not None:
            cells[rows.weights == 0] = -1
        partition = Partition(cells, parts, tuple(FoldCells((part,)) for part in range(parts)))
        factory = MomentFolds(rows, partition, width, terms if share else None)
        return Folds(partition, lambda _: terms, factory, width)

    def weighs(rows: Integers) -> bool:
        return len(rows) > 0 and (source.weights is None or bool(source.weights[rows].any()))

    usable = [(train, test) for train, test in splits if weighs(train) and weighs(test)]
    if not usable:
        raise InputError("No split has rows of positive weight on both sides. Use other splits.")
    if len(usable) == len(splits) < 2**15 and (cells := _parts(splits, count)) is not None:
        shared = folds_of(source, cells, len(splits), share=True)
        return shared[ALL_ROWS], [
            partial(shared.__getitem__, fold_cells) for fold_cells in shared.partition.folds
        ]

    def alone(train: Integers, test: Integers) -> Fold[_AsGiven]:
        index = np.concatenate([train, test])
        x = source.blocks[0].load()
        weights = None if source.weights is None else source.weights[index]
        rows = RowBlocks((Block(0, len(index), lambda: x[index]),), source.y[index], weights)
        return folds_of(rows, np.repeat([0, 1], [len(train), len(test)]), 2, False)[FoldCells((1,))]

    makers: list[FoldMaker] = [partial(alone, *split) for split in usable]
    if len(makers) * width * min(width, count) < 2e7:
        makers = [cache(maker) for maker in makers]
    return folds_of(source, np.zeros(count, np.int16), 1, False)[ALL_ROWS], makers


def _parts(splits: list[tuple[Integers, Integers]], count: int) -> Integers | None:
    """Each row's fold, if every row is tested once and trained on in all the other folds."""
    cells = np.full(count, -1, np.int16)
    for part, (train, test) in enumerate(splits):
        seen = np.zeros(count, bool)
        seen[train] = seen[test] = True
        if len(train) + len(test) != count or not seen.all() or (cells[test] >= 0).any():
            return None
        cells[test] = part
    return cells if cells.min() >= 0 else None
