"""From coded columns to terms: fill, encode, standardize, rotate, clip and expand.

Everything here is learned from one fold's training rows. The second standardization, of the terms,
is the engine's.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np
lazy from sklearn.decomposition import PCA

from reportgen.analysis.prepare import calendar, polynomial, splines
from reportgen.analysis.prepare.column_summary import ColumnSummary
from reportgen.analysis.prepare.inputs import (
    PLACEHOLDER,
    POOL,
    Inputs,
    OneInput,
    gap_indicators,
    level_indicators,
    level_shares,
    numbers,
    waves,
)
from reportgen.analysis.prepare.polynomial import Term
from reportgen.analysis.prepare.support import Support
from reportgen.arrays import Flags, Floats, Integers
from reportgen.engine.samples import Rows
from reportgen.records.data import MISSING_LEVEL, ColumnRule
from reportgen.records.model import CalendarPart, Hinge, Preparation


@dataclass(frozen=True)
class EncoderOptions:
    """What is fixed before any fold is seen."""

    features: tuple[ColumnRule, ...]
    min_level_rows: int
    keep: tuple[int, ...] = ()
    textbook: bool = False
    pca: int | None = None
    added_scale: float = 1.0
    calendar: tuple[CalendarPart, ...] = ()  # `features` is with these

    @cached_property
    def seasons(self) -> list[int]:
        return [k for k, part in self.cycles.items() if part.cycle == "season"]

    @cached_property
    def cycles(self) -> dict[int, CalendarPart]:
        return calendar.sources(self.calendar, len(self.features))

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

    inputs: Inputs
    levels: dict[int, tuple[int, ...]]
    pooled: tuple[int, ...]
    options: EncoderOptions
    products: tuple[Term, ...] = ()  # the factors alone, then their powers and products
    hinges: tuple[Hinge, ...] = ()
    components: Floats | None = None
    component_ranges: Floats | None = None
    term_bounds: Floats | None = None  # on the powers and products
    empty: bool = False  # nothing varies in these rows

    @classmethod
    def learn(cls, summary: ColumnSummary, options: EncoderOptions) -> Self:
        """The inputs. `with_degree` then gives the terms."""
        varying, others = numbers(summary, options.seasons), waves(options.seasons)
        levels, pooled = {}, []
        for column in summary.levels:
            shares = level_shares(summary, column, options.min_level_rows)
            levels[column] = tuple(level for level in shares if level != POOL)
            pooled += [column] * (POOL in shares)
            others += level_indicators(column, shares)
        if not options.textbook:
            others += gap_indicators(summary)
        empty = not (others or len(varying.column))
        inputs = varying.joined([PLACEHOLDER] if empty else others)
        return cls(inputs, levels, tuple(pooled), options, empty=empty)

    def with_components(self, rows: Rows) -> Self:
        standardized = self.standardize(rows.x)
        count = min(self.options.pca or 1, rows.count, len(self.inputs.column))
        with np.errstate(invalid="ignore"):  # shares of variance, unused, where there is none
            components = PCA(count, svd_solver="full").fit(standardized).components_
        scores = standardized @ components.T
        # An axis with no spread holds only rounding, which scaling would blow up.
        components = components * (scores.std(axis=0) > 1e-9)[:, None]
        ranges = np.column_stack([scores.min(axis=0), scores.max(axis=0)])
        return replace(self, components=components, component_ranges=ranges)

    def with_degree(self, degree: int) -> Self:
        return replace(self, products=polynomial.list_terms(self.follow, degree))

    def possible_hinges(self, x: Floats, among: Integers, knots: int) -> list[Hinge]:
        """From some of the training rows."""
        bendable = among[~self.inputs.two_valued[among]]
        columns = np.sort(x[:, self.inputs.column[bendable]].T)
        return [
            hinge
            for at, values in zip(bendable.tolist(), columns, strict=True)
            for hinge in splines.hinges_of(
                at, values[~np.isnan(values)], self.inputs.low[at], knots
            )
        ]

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        """The factors that each term draws on."""
        return self.products + tuple((hinge.input,) for hinge in self.hinges)

    def within(self, support: Support) -> Self:
        """Without the added terms that repeat others, and with the rest held to their range."""
        new = ~support.repeats(self.products)
        ranges = np.column_stack([support.low, support.high])[new][self.factors :]
        return replace(self, products=tuple(compress(self.products, new)), term_bounds=ranges)

    def count_terms(self, degree: int) -> int:
        return polynomial.count_terms(self.follow, degree)

    def __call__(self, x: Floats) -> Floats:
        return self.from_inputs(self.standardize(x))

    def from_inputs(self, inputs: Floats) -> Floats:
        return self.expand(inputs if self.components is None else inputs @ self.components.T)

    def expand(self, factors: Floats) -> Floats:
        terms = polynomial.expand(factors, self._orders, self.bounds)
        if self.term_bounds is not None:
            added = terms[:, self.factors :]
            added.clip(*self.term_bounds.T, out=added)
        return np.vstack([terms.T, self.hinge_values(factors)]).T if self.hinges else terms

    def hinge_values(self, factors: Floats) -> Floats:
        """Hinges by rows."""
        own, place = np.unique([hinge.input for hinge in self.hinges], return_inverse=True)
        inputs = self.inputs.take(own)
        values = (factors[:, own] * inputs.scale + inputs.center).clip(inputs.low, inputs.high)
        return splines.evaluate(self.hinges, np.ascontiguousarray(values.T)[place])

    def encode(self, x: Floats) -> Floats:
        """The inputs in their own units, with gaps as NaN."""
        if len(self.inputs.column) == x.shape[1] and not (
            self.inputs.is_indicator.any() or self.options.seasons
        ):
            return x.copy()
        encoded = np.take(x, self.inputs.column, axis=1)
        for column, span, table in self._indicators:
            codes = np.minimum(x[:, column], len(table) - 1).astype(np.intp)
            encoded[:, span] = table[codes]
        encoded[:, self.inputs.is_gap] = np.isnan(encoded[:, self.inputs.is_gap])
        if len(seasonal := np.flatnonzero(self.inputs.wave)):
            turns = self.inputs.wave[seasonal]
            angles = 2 * np.pi / calendar.YEAR * encoded[:, seasonal] * np.abs(turns)
            encoded[:, seasonal] = np.where(turns > 0, np.sin(angles), np.cos(angles))
        return encoded

    def standardize(self, x: Floats) -> Floats:
        inputs = self.encode(x)
        inputs -= self.inputs.center
        inputs /= self.inputs.scale
        np.copyto(inputs, 0.0, where=np.isnan(inputs))
        return inputs

    def level_inputs(self) -> Iterator[tuple[int, list[int], slice, Floats]]:
        """Each category's column, levels, place among the inputs, and those inputs by level."""
        for column, span, table in self._indicators:
            levels = [*self.levels[column], *[POOL] * (column in self.pooled)]
            centred = table[levels] - self.inputs.center[span]
            yield column, levels, span, centred / self.inputs.scale[span]

    @cached_property
    def _indicators(self) -> list[tuple[int, slice, Floats]]:
        """For each category, its indicators by level code. The last row serves all other codes."""
        found = []
        for column, alone in self.levels.items():
            span = slice(*np.searchsorted(self.inputs.column, [column, column + 1]))
            wanted = self.inputs.level[span]
            if self.inputs.is_indicator[span].any():
                other = wanted == POOL if column in self.pooled else np.full(len(wanted), np.nan)
                table = np.tile(other.astype(float), (max(alone) + 2, 1))
                table[list(alone)] = np.equal.outer(alone, wanted)
                found.append((column, span, table))
        return found

    @cached_property
    def follow(self) -> tuple[int, ...]:
        if self.components is not None or self.options.textbook:
            return tuple(range(self.factors))
        past_column = np.searchsorted(self.inputs.column, self.inputs.column, side="right")
        own = np.arange(len(self.inputs.column))
        return tuple(np.where(self.inputs.two_valued, past_column, own).tolist())

    @cached_property
    def _orders(self) -> list[Integers]:
        return polynomial.higher_orders(self.products, self.factors)

    @property
    def ranges(self) -> Floats:
        return np.column_stack([self.inputs.low, self.inputs.high]).astype(float)

    @property
    def factors(self) -> int:
        return len(self.inputs.column if self.components is None else self.components)

    @cached_property
    def bounds(self) -> Floats | None:
        if self.options.textbook or not self._orders:
            return None
        if self.components is not None:
            return self.component_ranges
        return (self.ranges - self.inputs.center[:, None]) / self.inputs.scale[:, None]

    @property
    def rescale(self) -> Floats | None:
        """The spread that each term is brought to. --textbook leaves them as they are."""
        added = np.arange(len(self.terms)) >= self.factors
        spreads = np.where(added, self.options.added_scale, 1.0)
        if self.components is None:  # faster waves pay more, which keeps a season smooth
            spreads[: self.factors] /= np.maximum(np.abs(self.inputs.wave), 1)
        return None if self.options.textbook else spreads

    @cached_property
    def sources(self) -> Integers:
        """For each term, the columns of its factors, padded with the first. Not of components."""
        order = max(map(len, self.terms))
        return self.inputs.column[[(term + term[:1] * order)[:order] for term in self.terms]]

    def uses(self, columns: Sequence[int]) -> Flags:
        """Whether each term draws on any of these columns."""
        return np.asarray(np.isin(self.sources, columns).any(axis=1))

    @property
    def free(self) -> list[int]:
        """The terms that --keep spares from the penalty."""
        return np.flatnonzero(np.isin(self.inputs.column, self.options.keep)).tolist()

    def level_name(self, column: int, level: int) -> str:
        return "(other)" if level == POOL else self.options.features[column].levels[level]

    def _input_name(self, own: OneInput) -> str:
        name = self.options.features[own.column].name
        if own.wave:
            return f"{name} {'sin' if own.wave > 0 else 'cos'} {abs(own.wave)}"
        if own.is_gap:
            return f"{name}={MISSING_LEVEL}"
        return f"{name}={self.level_name(own.column, own.level)}" if own.is_indicator else name

    @cached_property
    def input_names(self) -> list[str]:
        return [self._input_name(each) for each in self.inputs]

    @property
    def factor_names(self) -> list[str]:
        if self.components is None:
            return self.input_names
        return [f"PC{k + 1}" for k in range(self.factors)]

    @cached_property
    def term_names(self) -> list[str]:
        bends = [splines.name_of(hinge, self.input_names[hinge.input]) for hinge in self.hinges]
        return polynomial.name_terms(self.products, self.factor_names, bends)

    def in_own_units(self, intercept: float, coefficients: Floats) -> tuple[float, Floats]:
        """The same model in plain powers and products. Components have no other units."""
        if self.components is not None:
            return intercept, coefficients
        own, bends = np.split(coefficients, [len(self.products)])
        shift, plain = polynomial.plain_powers(
            self.products, own, self.inputs.center, self.inputs.scale
        )
        return intercept + shift, np.append(plain, bends)

    def stored(self) -> Preparation:
        return Preparation(
            calendar=self.options.calendar,
            inputs=tuple(map(OneInput.stored, self.inputs, self.input_names, strict=True)),
            levels=self.levels,
            pooled=self.pooled,
            min_level_rows=self.options.min_level_rows,
            components=_rows(self.components),
            bounds=_rows(self.bounds),
            terms=self.products,
            hinges=self.hinges,
            added_scale=self.options.added_scale,
            term_bounds=_rows(self.term_bounds),
            rescale=not self.options.textbook,
        )

    @classmethod
    def restore(cls, stored: Preparation, features: Sequence[ColumnRule]) -> Self:
        return cls(
            inputs=Inputs.of([OneInput.restore(each) for each in stored.inputs]),
            levels=stored.levels,
            pooled=stored.pooled,
            options=EncoderOptions(
                calendar.features_with(stored.calendar, features),
                stored.min_level_rows,
                textbook=not stored.rescale,
                calendar=stored.calendar,
            ),
            products=stored.terms,
            hinges=stored.hinges,
            components=None if stored.components is None else np.array(stored.components),
            component_ranges=None if stored.bounds is None else np.array(stored.bounds),
            term_bounds=np.array(stored.term_bounds) if stored.term_bounds else None,
        )


def _rows(matrix: Floats | None) -> Any:
    return None if matrix is None else tuple(map(tuple, matrix.tolist()))
