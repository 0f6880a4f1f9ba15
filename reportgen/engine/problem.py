"""One training set, standardized once and then fitted under any number of penalties.

Coefficients here belong to the standardized terms. Alphas are scikit-learn's:

    ridge         |y - Z w|² + alpha |w|²
    elastic net   |y - Z w|² / 2n + alpha l1_ratio |w|₁ + alpha (1 - l1_ratio) |w|² / 2
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import linalg

from reportgen.arrays import Flags, Floats, Integers
from reportgen.engine.descent import descend
from reportgen.engine.gram import LARGE, WELL_POSED, Gram
from reportgen.engine.samples import Moments, Rows, Sample

SWEEP_TOLERANCE = 1e-5  # optimality residual, in sds of the target
FINAL_TOLERANCE = 1e-11
_BY_FIT = "coefficients", "train_loss", "intercepts"
_CONSTANT = 1e-14  # a spread this small beside the mean is rounding


@dataclass(frozen=True)
class Fits:
    coefficients: Floats  # a row for each alpha
    train_loss: Floats
    optimality: float = 0.0  # the worst residual, in sds of the target
    converged: bool = True
    # With several outputs, a row of `coefficients` holds each one's in turn.
    intercepts: Floats | None = None  # fits by outputs; None where they are the target's mean
    separated: bool = False  # no unpenalized fit exists, and a weak ridge stands in for it

    def take(self, index: Integers) -> Self:
        fields = {name: getattr(self, name) for name in _BY_FIT}
        return replace(self, **{name: v[index] for name, v in fields.items() if v is not None})

    def then(self, later: Self) -> Self:
        pairs = ((getattr(self, name), getattr(later, name)) for name in _BY_FIT)
        joined: Any = [None if own is None else np.concatenate([own, more]) for own, more in pairs]
        return replace(
            self,
            optimality=max(self.optimality, later.optimality),
            converged=self.converged and later.converged,
            **dict(zip(_BY_FIT, joined, strict=True)),
        )


class Solver(ABC):
    """One training set with standardized terms, under some loss."""

    count: int
    weight: float
    center: Floats  # taken off each term: its mean, unless the terms are sparse
    means: Floats
    sd: Floats
    unit: Floats  # multiplies a centred term to standardize it, and a coefficient to undo that
    free: list[int]  # the terms that carry no penalty
    y_mean = 0.0  # the intercept of fits that have none of their own
    y_sd: float
    outputs = 1
    sampled: int | None = None  # rows held, where the rest count through an expansion
    sparse_entries = 0  # that a pass reads, where the terms are held sparse
    least_alpha = 0.0  # where grids end
    kernel_size: int  # the coefficients, or the rows if a step costs only as much as those
    ridge_iterates = True  # so that its weak alphas cost more than its strong ones
    # For the conventions of scikit-learn and glmnet, which differ by loss:
    ridge_rows = 1.0  # ridge's alpha is a total over this many rows
    target_scale: float | None = None  # glmnet divides the target by this

    def _standardize(self, mean: Floats, variance: Floats, rescale: Floats | float | None) -> None:
        """`rescale` is the spread that each term is brought to. None leaves them as they are."""
        spread = np.sqrt(np.maximum(variance, 0))
        varies = spread > _CONSTANT * np.abs(mean)
        self.center = self.means = mean
        self.sd = np.where(varies, spread, 0.0)
        factors = 1.0 if rescale is None else rescale / np.where(varies, self.sd, 1.0)
        self.unit = np.where(varies, factors, 0.0)

    def used(self, coefficients: Floats) -> Flags:
        """Fits by terms: whether any output has the term."""
        return np.asarray(coefficients.reshape(-1, self.outputs, len(self.unit)).any(axis=1))

    def standardized(self, coefficients: Floats) -> Floats:
        """For one sd of each term, also where that was brought to another spread."""
        return coefficients * np.tile(self.unit * self.sd, self.outputs)

    @property
    @abstractmethod
    def largest_gradient(self) -> float:
        """The smallest lasso alpha that keeps no term."""

    @property
    @abstractmethod
    def mean_eigenvalue(self) -> float: ...

    @abstractmethod
    def elastic_net(
        self,
        alphas: Floats,
        l1_ratio: float,
        start: Floats | None = None,
        tolerance: float = SWEEP_TOLERANCE,
    ) -> Fits:
        """Alphas fall and stay above 0. `start` is the solution for a nearby alpha."""

    @property
    @abstractmethod
    def singular_values(self) -> Floats:
        """Of the penalized terms, falling, up to a factor. Those that are rounding are left out."""

    @abstractmethod
    def least_penalized(self, start: Floats | None = None) -> Fits:
        """At `least_alpha`. It serves for the unpenalized fit where that is only summarized."""

    @abstractmethod
    def free_alone(self) -> Fits:
        """With every penalized term at 0."""


def tightened(tolerance: float, strength: Floats) -> Floats:
    """A weak penalty needs a residual that is small beside it, or it might as well be absent."""
    return np.maximum(tolerance * np.minimum(1, 300 * strength), 1e-13)


def is_wide(rows: int, terms: int, summed: bool = False) -> bool:
    """Whether the rows are cheaper to work on than the terms' cross-products.

    Those are `summed` if one pass gives them for all folds.
    """
    return terms >= rows * (2 if terms < 600 else 1.6 if summed else 1)


class Problem(Solver):
    """Held as cross-products, or as the rows themselves if it `is_wide`.

    Terms listed in `free` carry no penalty: they are regressed out of the rest and solved last.
    """

    def __init__(
        self, sample: Sample, free: Sequence[int] = (), rescale: Floats | float | None = 1.0
    ) -> None:
        if isinstance(sample, Rows) and not is_wide(sample.count, sample.x.shape[1]):
            sample = sample.moments()
        self.count, self.weight = sample.count, sample.weight
        self.tall = isinstance(sample, Moments)
        if isinstance(sample, Moments):
            mean, variance = sample.mean, sample.scatter.diagonal() / self.weight
        else:
            table, first = sample.shifted(order="F")
            self._roots = table[:, -1] / np.sqrt(self.weight)
            shift = self._roots @ table[:, :-1]
            columns = linalg.blas.dger(-1.0, self._roots, shift, a=table[:, :-1], overwrite_a=1).T
            mean = first + shift / np.sqrt(self.weight)
            variance = np.einsum("ij,ij->i", columns, columns) / self.weight

        self._standardize(mean[:-1], variance[:-1], rescale)
        self.y_mean, self.y_sd = float(mean[-1]), max(float(variance[-1]), 0) ** 0.5
        self.ridge_rows, self.target_scale = self.weight, self.y_sd
        factor = self.unit / np.sqrt(self.weight)
        if isinstance(sample, Moments):
            self._rows = np.multiply(sample.scatter[:-1, :-1], factor, order="C")
            self._rows *= factor[:, None]
            self._target = sample.scatter[-1, :-1] * factor / np.sqrt(self.weight)
        else:
            self._rows, self._target = columns[:-1], columns[-1] / np.sqrt(self.weight)
            self._rows *= factor[:, None]
        self._diagonal = (self.sd * self.unit) ** 2
        self._unexplained = self.y_sd**2
        self._own_gram: Gram | None = None
        self.kernel_size = min(len(factor), self.count)
        # Only near as many terms as rows are the weak alphas hard for Lanczos's method.
        self.ridge_iterates = self.kernel_size >= LARGE and len(factor) > 0.75 * self.count
        self.free = list(free)
        if self.free:
            self._regress_out_free_terms()

    def without(self, dropped: Flags, free: Sequence[int]) -> Self:
        """Of a problem that has no free terms. The dropped terms keep their places, at 0."""
        rest, kept = copy(self), ~dropped
        rest._rows, rest._diagonal = self._rows * kept[:, None], self._diagonal * kept
        rest._target = self._target * (kept if self.tall else 1)
        if self.tall:
            rest._rows[:, dropped] = 0
        rest._own_gram, rest.free = None, [k for k in free if kept[k]]
        if rest.free:
            rest._regress_out_free_terms()
        return rest

    def _regress_out_free_terms(self) -> None:
        own = self._rows[self.free]
        products = own if self.tall else own @ self._rows.T
        gradients = self._gradients()[self.free]
        inverse = np.linalg.pinv(products[:, self.free], rcond=1e-11, hermitian=True)
        self._free_alone, self._free_per_term = inverse @ gradients, inverse @ products
        self._rows -= self._free_per_term.T @ own
        self._target -= self._free_alone @ own
        self._unexplained -= float(self._free_alone @ gradients)
        left = self._diagonal - np.einsum("ij,ij->j", products, self._free_per_term)
        explained = left <= 1e-11 * self._diagonal
        self._diagonal = np.where(explained, 0.0, left)
        self._rows[explained] = 0
        if self.tall:
            self._rows[:, explained] = self._target[explained] = 0

    def _with_free_terms(self, coefficients: Floats) -> Floats:
        if self.free:
            coefficients[:, self.free] = 0
            coefficients[:, self.free] = self._free_alone - coefficients @ self._free_per_term.T
        return coefficients

    def _gradients(self) -> Floats:
        return self._target if self.tall else self._rows @ self._target

    @property
    def largest_gradient(self) -> float:
        return float(np.abs(self._gradients()).max())

    @property
    def mean_eigenvalue(self) -> float:
        return float(self._diagonal.sum()) / min(len(self._diagonal), self.count) or 1.0

    @property
    def _gram(self) -> Gram:
        """Z'Z or Z Z'."""
        if self._own_gram is None and self.tall:
            self._own_gram = Gram(self._rows, self._target)
        elif self._own_gram is None:
            self._own_gram = Gram(self._rows.T @ self._rows, self._target, self._roots)
        return self._own_gram

    @property
    def singular_values(self) -> Floats:
        return np.sqrt(self._gram.eigen[0][::-1])

    @property
    def well_posed(self) -> bool:
        """Whether least squares from cross-products is accurate enough to cross-validate."""
        if self._gram.unshifted is not None:
            return True
        values = self._gram.eigen[0]
        return not len(values) or bool(values[0] > WELL_POSED * values[-1])

    def compressed(self) -> Rows:
        """As few independent rows as have the same least-squares fits."""
        values, vectors = self._gram.eigen
        if self.tall:
            return Rows((vectors * np.sqrt(values)).T, self._target @ vectors / np.sqrt(values))
        return Rows((self._rows @ vectors).T, self._target @ vectors)

    def principal_axes(self) -> tuple[Floats, Floats]:
        """The terms' variance along each axis, rising, and its covariance with the target."""
        values, vectors = self._gram.eigen
        return values, self._target @ vectors * (1 if self.tall else np.sqrt(values))

    def along_axes(self, slopes: Floats) -> Fits:
        """The fits that have these slopes on the principal axes."""
        (values, covariances), vectors = self.principal_axes(), self._gram.eigen[1]
        if self.tall:
            coefficients = slopes @ vectors.T
        else:
            coefficients = (slopes / np.sqrt(values)) @ vectors.T @ self._rows.T
        explained = (slopes * (2 * covariances - slopes * values)).sum(axis=1)
        return self._fits(coefficients, explained)

    def _fits(self, coefficients: Floats, explained: Floats) -> Fits:
        coefficients[:, self._diagonal == 0] = 0
        losses = np.maximum(self._unexplained - explained, 0)
        return Fits(self._with_free_terms(coefficients), losses)

    def least_penalized(self, start: Floats | None = None) -> Fits:
        solution = self._gram.unshifted
        return self.ridge(np.zeros(1)) if solution is None else self._from_gram(solution[None], 0)

    def free_alone(self) -> Fits:
        return self.on_terms(np.zeros((1, len(self.center)), bool))

    def ridge(self, alphas: Floats, tolerance: float = FINAL_TOLERANCE) -> Fits:
        """Alpha 0 gives the least-squares fit of smallest norm."""
        shifts = alphas / self.weight
        if shifts.min() > self._least_shift:
            solutions = self._gram.shifted(shifts, self.y_sd * tightened(tolerance, shifts))
            if solutions is not None:
                return self._from_gram(solutions, shifts)
        values, covariances = self.principal_axes()
        return self.along_axes(covariances / (values + shifts[:, None]))

    def _from_gram(self, solutions: Floats, shifts: Floats | float) -> Fits:
        coefficients = solutions if self.tall else solutions @ self._rows.T
        explained = coefficients @ self._gradients() + shifts * np.square(coefficients).sum(axis=1)
        return self._fits(coefficients, explained)

    @property
    def _least_shift(self) -> float:
        """Of the eigenvalues, that leaves a Cholesky factor eight digits."""
        return 1e-8 * float(self._diagonal.sum())

    def on_terms(self, chosen: Flags) -> Fits:
        """Least squares on each row's terms alone."""
        coefficients, gradients = np.zeros(chosen.shape), self._gradients()
        for own, row in zip(map(np.flatnonzero, chosen), coefficients, strict=True):
            if not self.tall and len(own) >= self.count:
                rows = self._rows[own]
                row[own] = rows @ _solve(rows.T @ rows, self._target)
            elif len(own):
                rows = self._rows[own]
                row[own] = _solve(rows[:, own] if self.tall else rows @ rows.T, gradients[own])
        return self._fits(coefficients, coefficients @ gradients)

    def elastic_net(
        self,
        alphas: Floats,
        l1_ratio: float,
        start: Floats | None = None,
        tolerance: float = SWEEP_TOLERANCE,
    ) -> Fits:
        if not l1_ratio:
            return self.ridge(alphas * self.weight, tolerance)
        y_sd = self.y_sd or 1.0
        l1, l2 = alphas * l1_ratio, alphas * (1 - l1_ratio)
        tolerances = y_sd * tightened(tolerance, np.maximum(l1 / y_sd, l2 / 100))
        if start is not None:
            start = np.where(self._diagonal > 0, start, 0.0)
        penalties = np.column_stack([l1, l2, tolerances])
        path, states, residuals = descend(
            self._rows, self._diagonal, self.tall, self.count, self._target, penalties, start
        )
        if self.tall:
            train_loss = self._unexplained - np.einsum("ij,ij->i", path, states + self._target)
        else:
            train_loss = np.einsum("ij,ij->i", states, states)
        worst = float(residuals.max()) / y_sd
        converged = bool((residuals <= np.maximum(tolerances, 1e-8 * y_sd)).all())
        return Fits(self._with_free_terms(path), np.maximum(train_loss, 0), worst, converged)

    def predict(self, x: Floats, coefficients: Floats) -> Floats:
        """Rows by fits."""
        return self.y_mean + (x - self.center) @ (coefficients * self.unit).T

    def mse(self, sample: Sample, coefficients: Floats) -> Floats:
        if isinstance(sample, Moments):
            return sample.mse(coefficients * self.unit, self.center, self.y_mean)
        return sample.average((self.predict(sample.x, coefficients) - sample.y[:, None]) ** 2)


def _solve(products: Floats, right: Floats) -> Floats:
    return linalg.lstsq(products, right, 1e-13, check_finite=False, lapack_driver="gelsy")[0]
