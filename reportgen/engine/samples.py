"""A set of rows, held either as the rows themselves or as their moments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Floats

# A difference of sums this much smaller than the total has too few correct digits left.
_CANCELLED = 1e-4


@dataclass(frozen=True)
class Moments:
    """Weighted mean and centred cross-products of the columns [X, y]."""

    count: int
    weight: float
    mean: Floats
    scatter: Floats

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        weights = np.array([part.weight for part in parts])
        offsets = np.array([part.mean for part in parts]) - parts[0].mean
        shift = weights @ offsets / weights.sum()
        between = (offsets - shift) * np.sqrt(weights)[:, None]
        scatter = between.T @ between
        for part in parts:
            scatter += part.scatter
        count = sum(part.count for part in parts)
        return cls(count, float(weights.sum()), parts[0].mean + shift, scatter)

    def without(self, part: Self) -> Self | None:
        """The moments of the other rows, or None if `part` held nearly all of a column's spread."""
        weight = self.weight - part.weight
        gap = self.mean - part.mean
        scatter = np.outer(gap, gap * (-part.weight * self.weight / weight))
        scatter += self.scatter
        scatter -= part.scatter
        if (scatter.diagonal() < _CANCELLED * self.scatter.diagonal()).any():
            return None
        mean = self.mean + gap * (part.weight / weight)
        return type(self)(self.count - part.count, weight, mean, scatter)

    def mapped(self, matrix: Any, offset: Floats) -> Self:
        """The moments of `matrix @ row + offset`, for a sparse matrix."""
        scatter = matrix @ (matrix @ self.scatter).T
        return type(self)(self.count, self.weight, matrix @ self.mean + offset, scatter)

    def mse(self, coefficients: Floats, center: Floats, y_mean: float) -> Floats:
        """The error of `y_mean + (x - center) @ c` for each row c of `coefficients`."""
        scatter = self.scatter
        explained = coefficients @ scatter[:-1, :-1] - 2 * scatter[-1, :-1]
        spread = np.einsum("ij,ij->i", explained, coefficients) + scatter[-1, -1]
        bias = self.mean[-1] - y_mean - coefficients @ (self.mean[:-1] - center)
        return np.maximum(spread, 0) / self.weight + bias**2


@dataclass(frozen=True)
class Rows:
    x: Floats
    y: Floats
    weights: Floats | None = None
    offset: Floats | None = None  # on the linear part: the log of an exposure

    @property
    def count(self) -> int:
        return len(self.y)

    @property
    def weight(self) -> float:
        return float(self.count if self.weights is None else self.weights.sum())

    def take(self, index: NDArray[Any] | slice) -> Self:
        return type(self)(*(None if each is None else each[index] for each in vars(self).values()))  # type: ignore[arg-type]

    @property
    def row_weights(self) -> Floats:
        return np.ones(self.count) if self.weights is None else self.weights

    def through(self, terms: Callable[[Floats], Floats]) -> Self:
        return replace(self, x=terms(self.x))

    def with_offset(self, linear: Floats) -> Floats:
        return linear if self.offset is None else (linear.T + self.offset).T

    def average(self, values: Floats) -> Floats:
        """The weighted mean along the first axis."""
        return values.mean(axis=0) if self.weights is None else self.weights @ values / self.weight

    def shifted(self, order: Literal["K", "F"] = "K") -> tuple[Floats, Floats]:
        """[X, y, 1] less its first row, times the root weights, and that first row.

        The shift keeps large offsets from cancelling, and makes a constant column exactly zero.
        """
        table = np.empty_like(self.x, order=order, shape=(self.count, self.x.shape[1] + 2))
        np.subtract(self.x, self.x[0], out=table[:, :-2])
        table[:, -2] = self.y - self.y[0]
        table[:, -1] = 1
        if self.weights is not None:
            table *= np.sqrt(self.weights)[:, None]
        return table, np.append(self.x[0], self.y[0])

    def moments(self) -> Moments:
        table, first = self.shifted()
        products = table.T @ table
        sums, weight = products[-1, :-1], float(products[-1, -1])
        scatter = np.outer(sums, sums / -weight)
        scatter += products[:-1, :-1]
        return Moments(self.count, weight, first + sums / weight, scatter)


Sample = Rows | Moments
