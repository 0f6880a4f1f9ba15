"""The compiled passes over the rows of a logistic or Poisson fit.

Rows lie in chunks that fit the processor's cache, so that one read of the terms serves both the
linear parts and the gradient. Coefficient `a` is that of output a // width and of term a % width.
"""

from typing import Any, NamedTuple

import numpy as np

from reportgen.arrays import Floats
from reportgen.engine.jit import allocating, inner
from reportgen.engine.lapack import cross_products
from reportgen.engine.likelihood import BINOMIAL, GAUSSIAN, LARGEST_LOG, MULTINOMIAL


class Chunks(NamedTuple):
    """The last chunk is filled up with rows of no weight."""

    code: int  # of the likelihood
    z: Floats  # chunks by terms by rows; the last term is the intercept's
    # Or `z` has no rows, and these hold the terms of its one chunk, compressed by column:
    starts: Any
    places: Any
    values: Floats
    rounded: Any  # `z` in single precision, which `evaluate` reads instead; may be empty
    y: Floats  # outputs by chunks by rows
    weight: Floats  # chunks by rows, with the sum 1
    offset: Floats
    # At the coefficients that were last evaluated, each shaped as `y`:
    mean: Floats
    residual: Floats  # weight (y - mean)
    variance: Floats  # weighted; for several classes only weight times mean


@inner
def evaluate(rows: Chunks, beta: Floats, members: Any, gradient: Floats) -> tuple[float, float]:
    """The negative log-likelihood and the mean variance; fills in minus the members' gradient."""
    if len(rows.rounded):
        return _evaluate(rows, rows.rounded, beta, members, gradient)
    return _evaluate(rows, rows.z, beta, members, gradient)


@inner
def _evaluate(
    rows: Chunks, z: Any, beta: Floats, members: Any, gradient: Floats
) -> tuple[float, float]:
    mean, residual = rows.mean, rows.residual
    starts, places, values = rows.starts, rows.places, rows.values
    width, size = z.shape[1], mean.shape[2]
    loss, variance = 0.0, 0.0
    for a in members:
        gradient[a] = 0.0
    for chunk in range(len(z)):
        for k in range(len(mean)):
            for i in range(size):
                mean[k, chunk, i] = rows.offset[chunk, i]
            for j in range(width):
                amount = beta[k * width + j]
                if amount != 0.0:
                    for i in range(z.shape[2]):
                        mean[k, chunk, i] += amount * z[chunk, j, i]
                    if len(starts):
                        for at in range(starts[j], starts[j + 1]):
                            mean[k, 0, places[at]] += amount * values[at]
        own_loss, own_variance = _to_means(rows, chunk)
        loss, variance = loss + own_loss, variance + own_variance
        for a in members:
            k, j = a // width, a % width
            gradient[a] += _dot(z, starts, places, values, residual, chunk, k, j)
    return loss, variance / len(mean)


@inner
def _to_means(rows: Chunks, chunk: int) -> tuple[float, float]:
    """From the linear parts, which `mean` holds."""
    mean, y, weights = rows.mean, rows.y, rows.weight
    loss, variance = 0.0, 0.0
    for i in range(mean.shape[2]):
        weight, linear = weights[chunk, i], mean[0, chunk, i]
        if rows.code == MULTINOMIAL:
            top, own, total = linear, 0.0, 0.0
            for k in range(len(mean)):
                top = max(top, mean[k, chunk, i])
                own += y[k, chunk, i] * mean[k, chunk, i]
            for k in range(len(mean)):
                mean[k, chunk, i] = np.exp(mean[k, chunk, i] - top)
                total += mean[k, chunk, i]
            loss += weight * (np.log(total) + top - own)
            for k in range(len(mean)):
                mean[k, chunk, i] /= total
                rows.variance[k, chunk, i] = weight * mean[k, chunk, i]
                variance += rows.variance[k, chunk, i] * (1.0 - mean[k, chunk, i])
            continue
        if rows.code == BINOMIAL:
            odds = np.exp(-abs(linear))
            likelier = 1.0 / (1.0 + odds)
            mean[0, chunk, i] = likelier * (1.0 if linear > 0.0 else odds)
            loss += weight * (max(linear, 0.0) - y[0, chunk, i] * linear - np.log(likelier))
            rows.variance[0, chunk, i] = weight * odds * likelier * likelier
        elif rows.code == GAUSSIAN:
            loss += 0.5 * weight * (y[0, chunk, i] - linear) ** 2
            rows.variance[0, chunk, i] = weight
        else:
            mean[0, chunk, i] = np.exp(min(linear, LARGEST_LOG))
            loss += weight * (mean[0, chunk, i] - y[0, chunk, i] * linear)
            rows.variance[0, chunk, i] = weight * mean[0, chunk, i]
        variance += rows.variance[0, chunk, i]
    for k in range(len(mean)):
        for i in range(mean.shape[2]):
            rows.residual[k, chunk, i] = weights[chunk, i] * (y[k, chunk, i] - mean[k, chunk, i])
    return loss, variance


@inner
def _dot(
    z: Floats, starts: Any, places: Any, values: Floats, of_rows: Floats, chunk: int, k: int, j: int
) -> float:
    total = 0.0
    for i in range(z.shape[2]):
        total += z[chunk, j, i] * of_rows[k, chunk, i]
    if len(starts):
        for at in range(starts[j], starts[j + 1]):
            total += values[at] * of_rows[k, 0, places[at]]
    return total


@inner
def gradient_of(rows: Chunks, k: int, j: int) -> float:
    total = 0.0
    for chunk in range(len(rows.z)):
        total += _dot(rows.z, rows.starts, rows.places, rows.values, rows.residual, chunk, k, j)
    return total


@allocating
def hessian_of(rows: Chunks, members: Any, memory: Any) -> Floats:
    """Among the members, where the rows were last evaluated. Not of sparse terms."""
    count, outputs = len(members), len(rows.mean)
    hessian, places = np.zeros((count, count)), np.empty(count, np.int64)
    for k in range(outputs):
        found = 0
        for at in range(count):
            if members[at] // rows.z.shape[1] == k:
                places[found], found = at, found + 1
        _add_products(rows, members, places[:found], np.bool_(False), hessian, memory)
    # Several classes have the covariance diag(p) - p p', whose second part ties them together.
    if outputs > 1:
        for at in range(count):
            places[at] = at
        _add_products(rows, members, places, np.bool_(True), hessian, memory)
    for at in range(count):
        for other in range(at):
            hessian[at, other] = hessian[other, at]
    return hessian


@allocating
def _add_products(
    rows: Chunks, members: Any, places: Any, ties: Any, hessian: Floats, memory: Any
) -> None:
    """To the upper triangle, among the members at these rising places.

    `ties` is NumPy's boolean, since Numba would compile this again for each literal.
    """
    z, count = rows.z, len(places)
    width, size = z.shape[1], z.shape[2]
    products = np.zeros(count * count)
    scaled, roots = np.empty((count, size)), np.empty((len(rows.mean), size))
    for chunk in range(len(z) if count else 0):
        for k in range(len(roots)):
            for i in range(size):
                share = rows.mean[k, chunk, i] if ties else 1.0
                roots[k, i] = np.sqrt(rows.variance[k, chunk, i] * share)
        for at in range(count):
            k, j = members[places[at]] // width, members[places[at]] % width
            for i in range(size):
                scaled[at, i] = z[chunk, j, i] * roots[k, i]
        cross_products(scaled, count, products, True, memory)
    for at in range(count):
        for other in range(at, count):
            own = products[at * count + other]
            hessian[places[at], places[other]] += -own if ties else own


@allocating
def descend_on_rows(
    rows: Chunks,
    beta: Floats,
    members: Any,
    l1: Floats,
    l2: Floats,
    tolerance: float,
    sweeps: int,
) -> bool:
    """Coordinate descent on the quadratic approximation, with no Hessian. False if it stalls."""
    z, mean, variance = rows.z, rows.mean, rows.variance
    starts, places, values = rows.starts, rows.places, rows.values
    width, size, tied = z.shape[1], z.shape[2], rows.code == MULTINOMIAL
    residual, common = rows.residual.copy(), np.zeros(rows.weight.shape)
    diagonal = np.empty(len(members))
    for at in range(len(members)):
        k, j, total = members[at] // width, members[at] % width, 1e-14
        for chunk in range(len(z)):
            for i in range(size):
                own = variance[k, chunk, i] * (1.0 - tied * mean[k, chunk, i])
                total += own * z[chunk, j, i] * z[chunk, j, i]
        if len(starts):
            for entry in range(starts[j], starts[j + 1]):
                row = places[entry]
                total += variance[k, 0, row] * (1.0 - tied * mean[k, 0, row]) * values[entry] ** 2
        diagonal[at] = total
    for _ in range(sweeps):
        largest = 0.0
        for at in range(len(members)):
            a = members[at]
            k, j, free = a // width, a % width, diagonal[at] * beta[a]
            for chunk in range(len(z)):
                if tied:
                    for i in range(size):
                        left = residual[k, chunk, i] + variance[k, chunk, i] * common[chunk, i]
                        free += z[chunk, j, i] * left
                else:
                    for i in range(size):
                        free += z[chunk, j, i] * residual[k, chunk, i]
            if len(starts):
                for entry in range(starts[j], starts[j + 1]):
                    row = places[entry]
                    tie = variance[k, 0, row] * common[0, row] if tied else 0.0
                    free += values[entry] * (residual[k, 0, row] + tie)
            shrunk = 0.0 if abs(free) <= l1[a] else free - (l1[a] if free > 0.0 else -l1[a])
            curvature = diagonal[at] + l2[a]
            move = shrunk / curvature - beta[a]
            largest = max(largest, abs(move) * curvature)
            if abs(move) * curvature > 0.3 * tolerance or (move != 0.0 and shrunk == 0.0):
                beta[a] = shrunk / curvature
                for chunk in range(len(z)):
                    for i in range(size):
                        residual[k, chunk, i] -= move * z[chunk, j, i] * variance[k, chunk, i]
                    for i in range(size if tied else 0):
                        common[chunk, i] += move * z[chunk, j, i] * mean[k, chunk, i]
                if len(starts):
                    for entry in range(starts[j], starts[j + 1]):
                        row = places[entry]
                        residual[k, 0, row] -= move * values[entry] * variance[k, 0, row]
                        if tied:
                            common[0, row] += move * values[entry] * mean[k, 0, row]
        if largest <= tolerance:
            return True
    return False
