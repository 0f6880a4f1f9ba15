"""One training set of classes or counts, standardized once and fitted under any penalties.

Alpha is glmnet's lambda, for the mean negative log-likelihood of the rows:

    loss + alpha l1_ratio |w|₁ + alpha (1 - l1_ratio) |w|² / 2
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from reportgen.arrays import Flags, Floats
from reportgen.engine.expansion import Expansion
from reportgen.engine.glm_path import Objective, follow_path
from reportgen.engine.glm_rows import Chunks
from reportgen.engine.gram import LARGE, real_eigenvalues
from reportgen.engine.lapack import argument_memory
from reportgen.engine.layout import NOT_ROUNDED, Chunked, Sparse, SparseTerms
from reportgen.engine.likelihood import MULTINOMIAL, POISSON, Likelihood
from reportgen.engine.problem import (
    SWEEP_TOLERANCE,
    Fits,
    Solver,
    tightened,
)
from reportgen.engine.samples import Moments, Rows

# Rows times the weakest alpha: a prior sd of 4.5 on each standardized coefficient. Where classes
# are separated, weaker penalties only inflate the coefficients.
WEAKEST = 0.05
_BEFORE_LAST_STEP = 60  # on the tolerance, which is met before a step that shrinks the residual
_LOOSEST = 1.5e-3  # beyond it, one step no longer comes close
_FINEST_ROUNDED = 1e-7  # tolerance, far above what single precision does to a mean over the rows
_MOST_IN_HESSIAN = 4000
_STAGES = 5  # of a hundredfold weaker ridge, on the way to no penalty
_SETTLED = 0.02  # the largest change of a linear part in one stage
_DIVERGING = 3.0  # under separation, that change is near log(100)


@dataclass(frozen=True)
class Whole:
    """All the rows of which a problem holds only a sample, in the sample's columns."""

    moments: Moments
    correction: Expansion  # of all rows, less that of the sample
    around: Floats  # the coefficients at which that is exact: outputs by (slopes, intercept)


class GlmProblem(Solver):
    def __init__(
        self,
        rows: Rows,
        likelihood: Likelihood,
        free: Sequence[int] = (),
        rescale: Floats | float | None = 1.0,
        whole: Whole | None = None,
    ) -> None:
        self.likelihood, self.outputs, self.free = likelihood, likelihood.outputs, list(free)
        everything = whole.moments if whole else rows
        self.weight, self.sampled = everything.weight, rows.count if whole else None
        self.count = max(everything.count, round(self.weight) * likelihood.weights_are_rows)
        self.least_alpha = WEAKEST / self.count
        self._take_targets(rows)
        self._layout: Chunked | Sparse
        if isinstance(rows.x, SparseTerms):
            self._layout = self._sparse(rows.x, rescale)
            self.sparse_entries = self.outputs * rows.x.departures.nnz
        else:
            design = self._design(rows.x, rescale, whole)
            self._layout = Chunked.of(design, self._given[1].shape[1])
        self._movable = np.append(self.unit > 0, True)
        self._ridge = np.zeros(len(self._movable))
        self.kernel_size = self.outputs * len(self.unit)
        self._correction = self._convex = None
        if whole:
            scaled = whole.correction.mapped(np.diag(self.unit), -self.center * self.unit)
            slopes = whole.around[:, :-1]
            around = [
                slopes / np.where(self.unit, self.unit, 1),
                whole.around[:, -1] + slopes @ self.center,
            ]
            self._correction = scaled.times(1 / self.weight)
            self._convex = self._correction.convex(np.column_stack(around).ravel())
        few = self.outputs * len(self._movable) <= min(_MOST_IN_HESSIAN, rows.count / 2)
        self._tall, self._hessian = False, np.empty((0, 0))
        if isinstance(self._layout, Chunked) and (few or whole):
            self._tall, self._hessian = True, self._null_hessian(self._layout)
        self._axes: tuple[Floats, Floats, Chunked | Sparse] | None = None
        self._settle_free_terms()

    def _design(self, x: Floats, rescale: Floats | float | None, whole: Whole | None) -> Floats:
        weights = self._given[1].ravel()
        design, weights = np.zeros((len(weights), x.shape[1] + 1)), weights[: len(x)]
        z = np.subtract(x, x[0], out=design[: len(x), :-1])  # so that a constant is exactly 0
        shift = whole.moments.mean[:-1] - x[0] if whole else weights @ z
        z -= shift
        if whole:
            variance = whole.moments.scatter.diagonal()[:-1] / self.weight
        else:
            variance = np.einsum("i,ij,ij->j", weights, z, z)
        self._standardize(x[0] + shift, variance, rescale)
        z *= self.unit
        design[:, -1] = 1
        return design

    def _sparse(self, x: SparseTerms, rescale: Floats | float | None) -> Sparse:
        weights = self._given[1].ravel()
        shift, squares = (
            weights[: x.shape[0]] @ each for each in (x.departures, x.departures.power(2))
        )
        variance = squares - shift**2
        self._standardize(x.usual + shift, variance * (variance > 1e-12 * squares), rescale)
        self.center, scaled = x.usual, x.departures @ sparse.diags_array(self.unit)
        scaled.resize(len(weights), x.shape[1])
        return Sparse(sparse.hstack([scaled, np.ones((len(weights), 1))], "csc"))

    def _take_targets(self, rows: Rows) -> None:
        """Half a row at the centre stands in for an absent class, to keep its intercept finite."""
        likelihood, count, absent = self.likelihood, rows.count, self.likelihood.absent(rows.y)
        self._lacks_a_class, total = bool(len(absent)), count + len(absent)
        chunks, size = (1, total) if isinstance(rows.x, SparseTerms) else Chunked.shape_for(total)
        y, weights, offset = np.zeros((3, chunks * size))
        y[:total], weights[:count] = np.append(rows.y, absent), rows.row_weights / self.weight
        weights[count:total] = 0.5 / self.count
        if rows.offset is not None:
            offset[:count], offset[count:] = rows.offset, rows.offset.mean()
        self._intercepts = likelihood.intercepts(y[:total], weights[:total], offset[:total])
        self._null = self._intercepts + offset[:, None]
        means = likelihood.means(self._null)
        self._variance = float(
            np.mean([weights @ likelihood.covariance(means, k, k) for k in range(self.outputs)])
        )
        errors = np.square(likelihood.targets(y) - means).mean(axis=1)
        self.y_sd = float(weights @ errors) ** 0.5 or 1.0
        # What the compiled loss leaves out, because no coefficient changes it.
        at_zero = likelihood.losses(y, np.zeros((len(y), self.outputs))) / likelihood.loss_factor
        self._constant = float(weights @ (at_zero - 1)) if likelihood.code == POISSON else 0.0
        targets = np.ascontiguousarray(likelihood.targets(y).T).reshape(-1, chunks, size)
        self._given = targets, weights.reshape(chunks, size), offset.reshape(chunks, size)

    def _null_hessian(self, layout: Chunked) -> Floats:
        """Its rows differ only by their offset, so the outputs share one product."""
        likelihood, weights = self.likelihood, self._given[1].ravel()
        means, outputs = likelihood.means(self._null), range(self.outputs)
        first = likelihood.covariance(means, 0, 0)
        between = [[likelihood.covariance(means[:1], k, j)[0] for j in outputs] for k in outputs]
        hessian = np.kron(between, layout.products(weights * first / first[0]))
        return (hessian + (self._convex.second_order if self._convex else 0)) / self._variance

    def _settle_free_terms(self) -> None:
        """Those that separate the classes on their own get the weakest ridge."""
        self._alone = self.mean()
        if free := [k for k in self.free if self._movable[k]]:
            self._alone = self.without(~np.isin(np.arange(len(self.unit)), free), ()).unpenalized()
            self._ridge = (
                np.isin(np.arange(len(self._ridge)), free)
                * self.least_alpha
                * self._alone.separated
            )

    def without(self, dropped: Flags, free: Sequence[int]) -> Self:
        """The dropped terms keep their places, at 0."""
        rest = copy(self)
        rest._movable, rest.free = self._movable & np.append(~dropped, True), list(free)
        rest._ridge, rest._axes = np.zeros(len(self._ridge)), None
        rest._settle_free_terms()
        return rest

    def all_penalized(self) -> Self:
        return self.without(np.zeros(len(self.unit), bool), ()) if self.free else self

    def mean(self) -> Fits:
        fits = Fits(
            np.zeros((1, self.outputs * len(self.unit))),
            np.zeros(1),
            intercepts=self._intercepts[None],
        )
        y = self._given[0].reshape(self.outputs, -1)
        outcomes = y.argmax(axis=0).astype(float) if self.outputs > 1 else y[0]
        losses = self.likelihood.losses(outcomes, self._null)
        return replace(fits, train_loss=np.array([self._given[1].ravel() @ losses]))

    def free_alone(self) -> Fits:
        return self._alone

    def _packed(self, fits: Fits) -> Floats:
        """Fits by outputs by (terms, intercept)."""
        assert fits.intercepts is not None
        slopes = fits.coefficients.reshape(len(fits.coefficients), self.outputs, -1)
        return np.concatenate([slopes, fits.intercepts[..., None]], axis=2)

    def linear_parts(self, fits: Fits) -> Floats:
        """Of the last fit, with the offset: rows by outputs. Rows of no weight may follow."""
        return self._layout.times(self._packed(fits)[-1]) + self._given[2].reshape(-1, 1)

    def _errors(self, linear: Floats) -> Floats:
        return self._given[0].reshape(self.outputs, -1).T - self.likelihood.means(linear)

    @property
    def _penalized(self) -> Flags:
        flags = self._movable.copy()
        flags[[*self.free, -1]] = False
        return flags

    @property
    def largest_gradient(self) -> float:
        errors = self._errors(self.linear_parts(self._alone))
        gradient = self._layout.against(errors * self._given[1].reshape(-1, 1))
        if self._convex:
            beta = self._packed(self._alone).ravel()
            gradient += (self._convex.first_order - self._convex.second_order @ beta).reshape(
                gradient.shape
            )
        return float(np.abs(gradient[:, self._penalized]).max(initial=0))

    @property
    def mean_eigenvalue(self) -> float:
        spread = float(np.square(self.sd * self.unit).sum()) / min(len(self.sd), self.count)
        return self._variance * spread or 1.0

    def _principal_axes(self) -> tuple[Floats, Floats, Chunked | Sparse]:
        """Of the penalized terms: variances, axes, and rows that are rotated unless it is tall."""
        own = self._penalized
        if self._axes is None and isinstance(self._layout, Chunked) and not self._tall:
            self._axes = self._layout.on_principal_axes(own, self._movable & ~own)
        elif self._axes is None:
            products = self._hessian[np.ix_(*[np.flatnonzero(own)] * 2)]
            self._axes = *real_eigenvalues(products), self._layout
        return self._axes

    @property
    def singular_values(self) -> Floats:
        if isinstance(self._layout, Sparse):
            return np.sqrt(self._layout.variances(self._penalized)[::-1])
        return np.sqrt(self._principal_axes()[0][::-1])

    def least_penalized(self, start: Floats | None = None) -> Fits:
        lead = np.array([1e4, 1e3, 1e2, 10, 1])[0 if start is None else -1 :]
        return self.elastic_net(self.least_alpha * lead, 0.0, start).take(np.array([-1]))

    def elastic_net(
        self,
        alphas: Floats,
        l1_ratio: float,
        start: Floats | None = None,
        tolerance: float = SWEEP_TOLERANCE,
    ) -> Fits:
        beta = self._packed(self._alone)[0]
        if start is not None:
            beta[:, :-1] = start.reshape(self.outputs, -1)
        return self._path(alphas, l1_ratio, beta * self._movable, tolerance)

    def _fits_ridge_on_axes(self, weakest: float) -> bool:
        """Large tables near as wide as long cost more to decompose than to fit as they are.

        Far below `least_alpha`, only the axes keep a fit from straying where no rows hold it.
        """
        if self._tall or isinstance(self._layout, Sparse):
            return False
        terms = len(self.unit)
        costly = min(terms, self.count) >= LARGE and terms < 3 * self.count
        return not costly or weakest < self.least_alpha / 10 or self._axes is not None

    def _path(self, alphas: Floats, l1_ratio: float, beta: Floats, tolerance: float) -> Fits:
        l1, l2 = alphas * l1_ratio, alphas * (1 - l1_ratio)
        strength = np.maximum(l1 / self.y_sd, l2 / self._variance)
        tolerances = self.y_sd * tightened(min(_BEFORE_LAST_STEP * tolerance, _LOOSEST), strength)
        tolerances = np.maximum(tolerances, self._layout.least_tolerance * self.y_sd)
        penalties, own = np.column_stack([l1, l2, tolerances]), self._penalized
        free = self._movable & ~own
        if l1_ratio or not self._fits_ridge_on_axes(alphas[-1]):
            path, losses, residuals = self._solve(
                self._layout, own, free, self._ridge, penalties, beta
            )
        else:  # ridge has the same fits on the principal axes, which are few and uncorrelated
            _, axes, z = self._principal_axes()
            rank = np.arange(axes.shape[1] + free.sum()) < axes.shape[1]
            ridge = np.append(np.zeros(axes.shape[1]), self._ridge[free])
            rotated = np.hstack([beta[:, own] @ axes, beta[:, free]])
            rotated, losses, residuals = self._solve(z, rank, ~rank, ridge, penalties, rotated)
            path = np.zeros((len(alphas), *beta.shape))
            path[..., own], path[..., free] = rotated[..., rank] @ axes.T, rotated[..., ~rank]
        if self.likelihood.code == MULTINOMIAL:  # a shift of all classes alike changes nothing
            shifted = free if l1_ratio else self._movable
            path[..., shifted] -= path[..., shifted].mean(axis=1, keepdims=True)
        if self._correction and self._convex:
            flat = path.reshape(len(path), -1)
            losses += self._correction(flat) - self._convex(flat) + self._convex.constant
        return Fits(
            coefficients=path[..., :-1].reshape(len(path), -1),
            train_loss=np.maximum(self.likelihood.loss_factor * (losses + self._constant), 0),
            optimality=float(residuals.max()) / self.y_sd,
            converged=bool((residuals <= np.maximum(tolerances, 1e-8 * self.y_sd)).all()),
            intercepts=path[..., -1].copy(),
        )

    def _solve(
        self,
        z: Chunked | Sparse,
        own: Flags,
        free: Flags,
        ridge: Floats,
        penalties: Floats,
        beta: Floats,
    ) -> tuple[Floats, Floats, Floats]:
        first, rest = (np.flatnonzero(np.tile(each, self.outputs)) for each in (free, own))
        members, convex = np.append(first, rest), self._convex
        scratch: Any = np.empty((3, *self._given[0].shape))
        objective = Objective(
            members=members,
            free=len(first),
            ridge=np.tile(ridge, self.outputs),
            first_order=convex.first_order if convex else np.empty(0),
            second_order=convex.second_order if convex else np.empty((0, 0)),
            norms=np.empty(0) if self._tall else z.norms(),
            hessian=self._hessian[np.ix_(members, members)] if self._tall else self._hessian,
            observations=self.count * self.outputs,
            memory=argument_memory(),
        )
        path, (losses, residuals) = (
            np.empty((len(penalties), beta.size)),
            np.empty((2, len(penalties))),
        )
        rough = self._tall and penalties[:, 2].min() >= _FINEST_ROUNDED * self.y_sd
        rounded = z.rounded if rough else NOT_ROUNDED
        rows = Chunks(self.likelihood.code, *z.arrays, rounded, *self._given, *scratch)
        follow_path(rows, objective, penalties, beta.flatten(), path, losses, residuals)
        return path.reshape(len(path), *beta.shape), losses, residuals

    def unpenalized(self, tolerance: float = SWEEP_TOLERANCE) -> Fits:
        """The limit of ever weaker ridge penalties. Where there is none, the first stands in."""
        if self.free:
            return self.all_penalized().unpenalized(tolerance)
        fits = stand_in = self.least_penalized()
        reported = tolerance < SWEEP_TOLERANCE
        if len(self.unit) >= self.count and not reported:  # the limit seldom exists, and is costly
            return stand_in
        linear, counted = self.linear_parts(fits), self._given[1].ravel() > 0
        for stage in range(1, 0 if self._lacks_a_class else _STAGES + 1):
            if (
                self.likelihood.code != POISSON
                and np.abs(self._errors(linear)[counted]).max() < 0.5
            ):
                break  # every row is classified rightly, so larger coefficients always fit better
            alphas = np.array([self.least_alpha / 100**stage])
            fits = self._path(alphas, 0.0, self._packed(fits)[0], SWEEP_TOLERANCE)
            earlier, linear = linear, self.linear_parts(fits)
            move = (linear - earlier)[counted]
            change = np.abs(move).max()
            # Separation moves no row the wrong way. A real effect that the ridge held back does.
            one_way = (move * self._errors(linear)[counted]).sum(axis=1).min() > -1
            if change > _DIVERGING and one_way and stage > 2 * reported:
                break
            if change < _SETTLED:
                if reported:
                    fits = self._path(alphas / 1e6, 0.0, self._packed(fits)[0], tolerance)
                return self._of_least_norm(fits)
        fits = self._path(np.array([self.least_alpha]), 0.0, self._packed(stand_in)[0], tolerance)
        return replace(fits, separated=True)

    def _of_least_norm(self, fits: Fits) -> Fits:
        if self._tall:  # otherwise it was fitted on the axes
            axes, own = self._principal_axes()[1], self._penalized[:-1]
            slopes = fits.coefficients.reshape(self.outputs, -1)
            slopes[:, own] = slopes[:, own] @ axes @ axes.T
            return replace(fits, coefficients=slopes.reshape(1, -1))
        return fits
