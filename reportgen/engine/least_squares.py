"""Least squares by QR and SVD, for when cross-products would lose too many digits."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from reportgen.arrays import Floats
from reportgen.engine.gram import EPSILON
from reportgen.engine.problem import Problem
from reportgen.engine.samples import Rows


@dataclass(frozen=True)
class LeastSquares:
    coefficients: Floats  # of the standardized terms; the smallest in norm among equal fits
    singular_values: Floats  # those that are not rounding, falling
    mse: float
    compressed: Rows  # as few independent rows as have the same least-squares fits


def triangle(rows: Rows, center: Floats, unit: Floats, y_mean: float) -> Floats:
    """A few rows with the same cross-products as the standardized [1, X, y]."""
    table = np.column_stack([np.ones(rows.count), (rows.x - center) * unit, rows.y - y_mean])
    if rows.weights is not None:
        table *= np.sqrt(rows.weights)[:, None]
    return join_triangles([table])


def join_triangles(triangles: Iterable[Floats]) -> Floats:
    return np.asarray(np.linalg.qr(np.vstack(list(triangles)), mode="r"))


def least_squares(problem: Problem, factor: Floats) -> LeastSquares:
    """Solve from the `triangle` of the problem's rows."""
    # The first row and column take up whatever rounding left of the means.
    design, target = factor[1:, 1:-1], factor[1:, -1]
    left, values, right = np.linalg.svd(design, full_matrices=False)
    rank = int((values > max(problem.count**0.5, *design.shape) * 20 * EPSILON * values[0]).sum())
    coefficients = (target @ left[:, :rank] / values[:rank]) @ right[:rank]
    mse = float(np.sum((target - design @ coefficients) ** 2)) / problem.weight
    compressed = Rows(values[:rank, None] * right[:rank], target @ left[:, :rank])
    return LeastSquares(coefficients * (problem.unit > 0), values[:rank], mse, compressed)


def smallest_solution(rows: Rows) -> Floats:
    """The coefficients of least norm that fit independent rows exactly, on any scales."""
    # QR keeps the digits of small columns only if the large ones come first.
    order = np.argsort(-np.linalg.norm(rows.x, axis=0), kind="stable")
    axes, factor, pivots = linalg.qr(rows.x[:, order].T, mode="economic", pivoting=True)
    solution = np.empty(len(order))
    solution[order] = axes @ linalg.solve_triangular(factor, rows.y[pivots], trans="T")
    return solution
