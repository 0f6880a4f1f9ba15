"""The sweep and the choice alone, as scikit-learn estimators."""

import numbers
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from reportgen.analysis.array_folds import array_folds
from reportgen.analysis.judgements import NEGLIGIBLE_LOSS
from reportgen.analysis.prepare.linear_model import LinearModel
from reportgen.analysis.prepare.row_blocks import RowBlocks
from reportgen.analysis.search.cv_path import lowest
from reportgen.analysis.search.sweep import Sweeps, plan_grids
from reportgen.analysis.tasks.classes.scores import by_class
from reportgen.analysis.validate.statistics import CvStatistics
from reportgen.arrays import Floats, Integers
from reportgen.data.dataset import Block
from reportgen.engine.likelihood import Likelihood, Poisson, of_classes
from reportgen.engine.threads import single_threaded_blas
from reportgen.errors import InputError
from reportgen.settings import Settings

_ARRAY = {"dtype": np.float64, "order": "C", "ensure_min_samples": 2}


class _RegularizedCV(BaseEstimator):
    def __init__(self, cv: Any, l1_ratios: Sequence[float] | None, n_alphas: int) -> None:
        self.cv = cv
        self.l1_ratios = l1_ratios
        self.n_alphas = n_alphas

    def _sweep(
        self,
        X: Floats,
        y: Floats | Integers,
        weights: Floats | None,
        groups: Any,
        cv: Any,
        likelihood: Likelihood | None,
    ) -> tuple[LinearModel, float]:
        """Choose, and refit on all rows. Gives the model and its CV loss."""
        settings = Settings.parse({"l1_ratios": self.l1_ratios})
        if not isinstance(self.n_alphas, numbers.Integral) or self.n_alphas < 1:
            raise InputError(f"n_alphas must be a whole number from 1, not {self.n_alphas!r}.")
        source = RowBlocks((Block(0, len(y), lambda: X),), y.astype(np.float64), weights)
        with warnings.catch_warnings():  # a fold may lack a class
            warnings.filterwarnings("ignore", "The least populated class")
            splits = list(self._splitter(cv, y, groups).split(X, y, groups))
        likelihood = likelihood and replace(likelihood, weights_are_rows=True)
        with single_threaded_blas():
            full, folds = array_folds(source, splits, likelihood)
            problem, shares = full.problem, np.full(len(folds), 1 / len(folds))
            floor = NEGLIGIBLE_LOSS * problem.y_sd**2
            statistics = CvStatistics("folds", shares, len(folds), 0, floor)
            grids = plan_grids(problem, settings, int(self.n_alphas))
            sweeps = Sweeps(folds, grids, statistics, problem, baselines=False)
            sweeps.run(whole=sweeps.is_small)
            paths = list(sweeps.paths.values())
            path, at = lowest(paths, statistics)
            best = paths[path]
            fits = full.on_every_row(partial(best.penalty.fit_one, alpha=best.alphas[at]))
        if not (sweeps.converged and fits.converged):
            message = "Some fits stopped short of the solver's tolerance; see `optimality_`."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        self.family_, self.l1_ratio_ = best.penalty.family, best.penalty.lasso_share
        self.alpha_ = float(best.alphas[at])
        self.optimality_ = max(sweeps.optimality, fits.optimality)
        model = full.linear_model(fits)
        shift = model.slopes @ full.terms(np.zeros(X.shape[1]))
        return replace(model, intercepts=model.intercepts + shift), float(best.valid[:, at].mean())

    def _splitter(self, cv: Any, y: Floats | Integers, groups: Any) -> Any:
        if groups is None or not isinstance(cv, numbers.Integral):
            return check_cv(cv, y, classifier=is_classifier(self))
        if (count := len(np.unique(groups))) < 2:
            raise InputError("groups holds only one group, and folds need two or more.")
        return (StratifiedGroupKFold if is_classifier(self) else GroupKFold)(min(int(cv), count))

    def _at_most(self, folds: int) -> Any:
        return min(self.cv, folds) if isinstance(self.cv, numbers.Integral) else self.cv

    def _linear(self, X: Any) -> Floats:
        check_is_fitted(self)
        return (
            validate_data(self, X, dtype=np.float64, reset=False) @ self.coef_.T + self.intercept_
        )


class RegularizedRegressionCV(RegressorMixin, _RegularizedCV):
    """Ridge, lasso and elastic net, with the family and alpha of lowest cross-validated MSE.

    Columns are standardized inside each fold, so the pipeline needs no scaler.

    Parameters
    ----------
    cv : int, splitter or iterable of (train, test) indices
        As in scikit-learn: a number gives that many unshuffled folds, or one for each row if the
        rows are fewer. With `groups`, those folds keep each group whole.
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

    def __init__(
        self, cv: Any = 10, l1_ratios: Sequence[float] | None = None, n_alphas: int = 100
    ) -> None:
        super().__init__(cv, l1_ratios, n_alphas)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Sweep, choose, and refit on all rows. `groups` goes to the splitter."""
        X, y = validate_data(self, X, y, y_numeric=True, **_ARRAY)
        model, self.cv_mse_ = self._sweep(
            X, y, _weights(sample_weight, len(y)), groups, self._at_most(len(y)), None
        )
        self.coef_, self.intercept_ = model.slopes[0], float(model.intercepts[0])
        return self

    def predict(self, X: Any) -> Floats:
        return self._linear(X)


class RegularizedLogisticCV(ClassifierMixin, _RegularizedCV):
    """As `RegularizedRegressionCV`, for two or more classes and by the log loss.

    A number of folds gives stratified ones. `alpha_` is glmnet's lambda in every family, and
    `LogisticRegression`'s alpha is rows x alpha_. `coef_` and `intercept_` are shaped as in
    that class, for the classes in `classes_`. `cv_log_loss_` is the chosen model's.
    """

    def __init__(
        self, cv: Any = 10, l1_ratios: Sequence[float] | None = (0.1, 0.5, 0.9), n_alphas: int = 100
    ) -> None:
        super().__init__(cv, l1_ratios, n_alphas)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        X, y = validate_data(self, X, y, **_ARRAY)
        check_classification_targets(y)
        weights = _weights(sample_weight, len(y))
        self.classes_, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        if np.count_nonzero(np.bincount(codes, weights)) < 2:
            raise InputError("The rows that have a weight are all of one class. Bring another.")
        cv, likelihood = self._at_most(max(2, int(counts.max()))), of_classes(len(counts))
        model, self.cv_log_loss_ = self._sweep(X, codes, weights, groups, cv, likelihood)
        self.coef_, self.intercept_ = model.slopes, model.intercepts
        self.intercept_ -= self.intercept_.mean() * (len(counts) > 2)
        return self

    def decision_function(self, X: Any) -> Floats:
        linear = self._linear(X)
        return linear if linear.shape[1] > 1 else linear[:, 0]

    def predict_proba(self, X: Any) -> Floats:
        linear = self.decision_function(X)
        return by_class(of_classes(len(self.classes_)).means(linear))

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class RegularizedPoissonCV(RegressorMixin, _RegularizedCV):
    """As `RegularizedRegressionCV`, for counts and by the Poisson deviance, `cv_deviance_`.

    `alpha_` is glmnet's lambda, and `coef_` is on the scale of the log of the mean. For an
    exposure, fit the rates with it as `sample_weight`.
    """

    def __init__(
        self, cv: Any = 10, l1_ratios: Sequence[float] | None = (0.1, 0.5, 0.9), n_alphas: int = 100
    ) -> None:
        super().__init__(cv, l1_ratios, n_alphas)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, **_ARRAY)
        if y.min() < 0:
            raise InputError(f"Counts cannot be negative, and y holds {y.min():g}.")
        weights, cv = _weights(sample_weight, len(y)), self._at_most(len(y))
        model, self.cv_deviance_ = self._sweep(X, y, weights, groups, cv, Poisson())
        self.coef_, self.intercept_ = model.slopes[0], float(model.intercepts[0])
        return self

    def predict(self, X: Any) -> Floats:
        return Poisson().means(self._linear(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags


def _weights(given: Any, count: int) -> Floats | None:
    if given is None:
        return None
    given = np.full(count, given) if isinstance(given, numbers.Number) else given
    weights = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (count,) or weights.min() < 0:
        raise InputError(f"sample_weight needs a number of 0 or more for each of {count:,} rows.")
    if not weights.any():
        raise InputError("sample_weight is zero for all rows. Give some rows a weight.")
    return weights
