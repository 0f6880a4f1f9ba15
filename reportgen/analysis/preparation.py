"""From coded columns to terms: fill, encode, standardize, rotate, clip and expand.

Everything here is learned from one fold's training rows. The second standardization, of the terms,
is the engine's.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np

from reportgen.analysis import polynomial
from reportgen.analysis.model import Input, Preparation
from reportgen.analysis.polynomial import Term
from reportgen.analysis.summary import Summary
from reportgen.analysis.support import Support
from reportgen.data.dataset import Floats, Integers
from reportgen.data.record import ColumnRule
from reportgen.engine.samples import Flags, Rows

POOL = -1
MOST_LEVELS = 200
_NUMBER = -2
# The columns of `Encoder.inputs`.
_COLUMN, _LEVEL, _CENTER, _SCALE, _LOW, _HIGH, _TWO_VALUED = range(7)


@dataclass(frozen=True)
class Recipe:
    """What is fixed before any fold is seen."""

    features: tuple[ColumnRule, ...]
    min_level_rows: int
    keep: tuple[int, ...] = ()
    textbook: bool = False
    pca: int | None = None

    @cached_property
    def level_counts(self) -> dict[int, int]:
        return {
            k: len(each.levels) for k, each in enumerate(self.features) if each.kind == "category"
        }


def min_level_rows(train_rows: int) -> int:
    """A level with fewer rows than this joins the pool."""
    return min(10, max(2, train_rows // 200))


@dataclass(frozen=True)
class Encoder:
    """A learned preparation. Calling it turns coded rows into terms."""

    inputs: Floats
    levels: dict[int, tuple[int, ...]]
    pooled: tuple[int, ...]
    recipe: Recipe
    terms: tuple[Term, ...] = ()
    components: Floats | None = None
    component_ranges: Floats | None = None
    term_bounds: Floats | None = None  # on the powers and products

    @classmethod
    def learn(cls, summary: Summary, recipe: Recipe) -> Self:
        """The inputs. `with_degree` then gives the terms."""
        count = len(summary.mean)
        scale = np.sqrt(summary.squares / summary.weight)
        numbers = np.column_stack(
            [
                *(np.arange(count), np.full(count, _NUMBER), summary.mean, scale),
                *(summary.low, summary.high, summary.two_valued),
            ]
        )
        usable = (summary.low < summary.high) & (scale > 0)
        usable[list(summary.levels)] = False
        parts, levels, pooled = [numbers[usable]], {}, []
        for column, (rows, weights) in summary.levels.items():
            needed = recipe.min_level_rows
            if len(rows) > MOST_LEVELS:  # a cut by count treats tied levels alike
                needed = max(needed, np.sort(rows)[-MOST_LEVELS - 1] + 1)
            alone = rows >= needed
            shares = {int(level): weights[level] for level in np.flatnonzero(alone)}
            levels[column] = tuple(shares)
            if rows[~alone].any():
                pooled.append(column)
                shares = {POOL: weights[~alone].sum(), **shares}
            for level in list(shares)[len(shares) <= 2 :]:
                share = shares[level] / summary.weight
                parts.append(np.array([[column, level, share, np.sqrt(share - share**2), 0, 1, 1]]))
        inputs = np.vstack(parts)
        if not len(inputs):  # nothing varies in this fold: one input that the engine will ignore
            inputs = np.array([[0, _NUMBER, 0, np.inf, 0, 0, 1]])
        return cls(
            inputs[np.argsort(inputs[:, _COLUMN], kind="stable")], levels, tuple(pooled), recipe
        )

    def with_components(self, rows: Rows) -> Self:
        from sklearn.decomposition import PCA

        standardized = self.standardize(rows.x)
        count = min(self.recipe.pca or 1, rows.count, len(self.inputs))
        with np.errstate(invalid="ignore"):  # shares of variance, unused, where there is none
            components = PCA(count, svd_solver="full").fit(standardized).components_
        scores = standardized @ components.T
        # An axis with no spread holds only rounding, which scaling would blow up.
        components = components * (scores.std(axis=0) > 1e-9)[:, None]
        ranges = np.column_stack([scores.min(axis=0), scores.max(axis=0)])
        return replace(self, components=components, component_ranges=ranges)

    def with_degree(self, degree: int) -> Self:
        return replace(self, terms=polynomial.list_terms(self._follow, degree))

    def within(self, support: Support) -> Self:
        """Without the added terms that repeat others, and with the rest held to their range."""
        new = ~support.repeats(self.terms)
        ranges = np.column_stack([support.low, support.high])[new][self.factors :]
        return replace(self, terms=tuple(compress(self.terms, new)), term_bounds=ranges)

    def count_terms(self, degree: int) -> int:
        return polynomial.count_terms(self._follow, degree)

    def __call__(self, x: Floats) -> Floats:
        return self.from_inputs(self.standardize(x))

    def from_inputs(self, inputs: Floats) -> Floats:
        return self.expand(inputs if self.components is None else inputs @ self.components.T)

    def expand(self, factors: Floats) -> Floats:
        terms = polynomial.expand(factors, self._orders, self.bounds)
        if self.term_bounds is not None:
            added = terms[:, self.factors :]
            added.clip(*self.term_bounds.T, out=added)
        return terms

    def encode(self, x: Floats) -> Floats:
        """The inputs in their own units, with gaps as NaN."""
        if len(self.inputs) == x.shape[1] and not self.levels:
            return x.copy()
        encoded = np.take(x, self.columns, axis=1)
        for column, span, table in self._indicators:
            codes = np.minimum(x[:, column], len(table) - 1).astype(np.intp)
            encoded[:, span] = table[codes]
        return encoded

    def standardize(self, x: Floats) -> Floats:
        inputs = self.encode(x)
        inputs -= self.center
        inputs /= self.scale
        np.copyto(inputs, 0.0, where=np.isnan(inputs))
        return inputs

    @cached_property
    def _indicators(self) -> list[tuple[int, slice, Floats]]:
        """For each category, its indicators by level code. The last row serves all other codes."""
        found = []
        for column, alone in self.levels.items():
            span = slice(*np.searchsorted(self.columns, [column, column + 1]))
            wanted = self.inputs[span, _LEVEL]
            if (wanted != _NUMBER).any():
                other = wanted == POOL if column in self.pooled else np.full(len(wanted), np.nan)
                table = np.tile(other.astype(float), (max(alone) + 2, 1))
                table[list(alone)] = np.equal.outer(alone, wanted)
                found.append((column, span, table))
        return found

    @cached_property
    def _follow(self) -> tuple[int, ...]:
        if self.components is not None or self.recipe.textbook:
            return tuple(range(self.factors))
        past_column = np.searchsorted(self.columns, self.columns, side="right")
        own = np.arange(len(self.inputs))
        return tuple(np.where(self.inputs[:, _TWO_VALUED], past_column, own).tolist())

    @cached_property
    def _orders(self) -> list[Integers]:
        return polynomial.higher_orders(self.terms, self.factors)

    @cached_property
    def columns(self) -> Integers:
        return self.inputs[:, _COLUMN].astype(np.intp)

    @cached_property
    def center(self) -> Floats:
        return self.inputs[:, _CENTER].copy()

    @cached_property
    def scale(self) -> Floats:
        return self.inputs[:, _SCALE].copy()

    @property
    def ranges(self) -> Floats:
        return self.inputs[:, _LOW : _HIGH + 1]

    @property
    def is_indicator(self) -> Flags:
        return self.inputs[:, _LEVEL] != _NUMBER

    @property
    def empty(self) -> bool:
        return bool(np.isinf(self.scale[0]))

    @property
    def factors(self) -> int:
        return len(self.inputs if self.components is None else self.components)

    @cached_property
    def bounds(self) -> Floats | None:
        if self.recipe.textbook or not self._orders:
            return None
        if self.components is not None:
            return self.component_ranges
        return (self.ranges - self.center[:, None]) / self.scale[:, None]

    @property
    def rescale(self) -> bool:
        return not self.recipe.textbook

    @property
    def free(self) -> list[int]:
        """The terms that --keep spares from the penalty."""
        return np.flatnonzero(np.isin(self.columns, self.recipe.keep)).tolist()

    def level_name(self, column: int, level: int) -> str:
        return "(other)" if level == POOL else self.recipe.features[column].levels[level]

    @cached_property
    def input_levels(self) -> list[tuple[int, int | None]]:
        pairs = self.inputs[:, [_COLUMN, _LEVEL]].astype(int).tolist()
        return [(column, None if level == _NUMBER else level) for column, level in pairs]

    @cached_property
    def input_names(self) -> list[str]:
        return [
            self.recipe.features[column].name
            + ("" if level is None else f"={self.level_name(column, level)}")
            for column, level in self.input_levels
        ]

    @property
    def factor_names(self) -> list[str]:
        if self.components is None:
            return self.input_names
        return [f"PC{k + 1}" for k in range(self.factors)]

    @cached_property
    def term_names(self) -> list[str]:
        return polynomial.name_terms(self.terms, self.factor_names)

    def in_own_units(self, intercept: float, coefficients: Floats) -> tuple[float, Floats]:
        """The same model in plain powers and products. Components have no other units."""
        if self.components is not None:
            return intercept, coefficients
        shift, plain = polynomial.plain_powers(self.terms, coefficients, self.center, self.scale)
        return intercept + shift, plain

    def stored(self) -> Preparation:
        numbers = self.inputs[:, _CENTER : _HIGH + 1].tolist()
        return Preparation(
            inputs=tuple(
                Input(name=name, column=k, level=level, center=c, scale=s, low=low, high=high)
                for name, (k, level), (c, s, low, high) in zip(
                    self.input_names, self.input_levels, numbers, strict=True
                )
            ),
            levels=self.levels,
            pooled=self.pooled,
            min_level_rows=self.recipe.min_level_rows,
            components=_rows(self.components),
            bounds=_rows(self.bounds),
            terms=self.terms,
            term_bounds=_rows(self.term_bounds),
            rescale=self.rescale,
        )

    @classmethod
    def restore(cls, stored: Preparation, features: Sequence[ColumnRule]) -> Self:
        inputs = [
            [k.column, _NUMBER if k.level is None else k.level, k.center, k.scale, k.low, k.high, 0]
            for k in stored.inputs
        ]
        return cls(
            inputs=np.array(inputs, dtype=float),
            levels=stored.levels,
            pooled=stored.pooled,
            recipe=Recipe(tuple(features), stored.min_level_rows, textbook=not stored.rescale),
            terms=stored.terms,
            components=None if stored.components is None else np.array(stored.components),
            component_ranges=None if stored.bounds is None else np.array(stored.bounds),
            term_bounds=np.array(stored.term_bounds) if stored.term_bounds else None,
        )


def _rows(matrix: Floats | None) -> Any:
    return None if matrix is None else tuple(map(tuple, matrix.tolist()))
