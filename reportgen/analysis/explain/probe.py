"""What the chosen model and its refits predict for training rows with columns changed."""

from collections.abc import Iterator
from copy import copy
from functools import cache
from itertools import chain, combinations, compress
from typing import Literal, Self

import numpy as np
from numpy.polynomial import polynomial

from reportgen.analysis.evaluate.refit import Refit
from reportgen.analysis.prepare.calendar import YEAR
from reportgen.analysis.prepare.linear_model import LinearModel
from reportgen.analysis.prepare.row_blocks import thin
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Flags, Floats
from reportgen.records.data import MISSING_LEVEL
from reportgen.records.effects import EffectCurve, Interaction
from reportgen.records.model import MONTHS

_PLOTTED_LEVELS = 6
_SHORT_LABEL = 6
POINTS = 25
_CELLS = 1.5e7  # for all the averages, and again for all the curves
_WEAKEST_INTERACTION = 0.05  # of the sd of the predictions
_MOST_ROWS_LIKE = 0.8  # a level whose ranges hold this share of the rows is averaged over all
_CLEAR_INTERACTION = 3  # of its sds over the refits
Direction = Literal["up", "down", "mixed", "levels"]


def direction_of(changes: Floats) -> Direction:
    steady = abs(changes.sum()) > 0.7 * np.abs(changes).sum()
    return "mixed" if not steady else "up" if changes.sum() > 0 else "down"


def spreads_of(values: Floats) -> list[tuple[float, float]]:
    """From rows that hold the chosen model's value and then each refit's."""
    if values.shape[1] == 1:
        return []
    low, high = np.quantile(values[:, 1:], [0.05, 0.95], axis=1)
    own = values[:, 0]
    return list(zip(np.minimum(low, own).tolist(), np.maximum(high, own).tolist(), strict=True))


class Probe:
    def __init__(
        self, training: Training, fitted: Refit, refits: LinearModel | None, changes: int, most: int
    ) -> None:
        self._fitted, self._encoder, self._all = fitted, fitted.encoder, training.sample.x
        self._models = LinearModel.stack([fitted.model, refits]) if refits else fitted.model
        cells = max(1, changes) * (len(fitted.used) + len(self._models.slopes))
        own = thin(len(self._all), int(np.clip(_CELLS / cells, 40, most)))
        self._x, self._weights = (
            self._all[own],
            training.rows.weights_of(training.sample.index[own]),
        )
        self._summary, self._output, self._linear = training.summary, 0, False
        self._additive = len(self._encoder.products) == self._encoder.factors
        self._values = cache(self._choose_values)  # choosing levels predicts every one of them

    def of(self, output: int = 0, *, linear: bool = False, refits: bool = True) -> Self:
        """The same rows and values, for another output or for the linear part."""
        other = copy(self)
        other._output, other._linear = output, linear
        other._models = self._models if refits else self._fitted.model
        return other

    @property
    def _slopes(self) -> Floats:
        return self._models.slopes[self._output :: self._fitted.link.outputs]

    def observed(self, k: int) -> Floats:
        values = np.sort(self._all[:, k])
        values = values[~np.isnan(values)]
        return values if len(values) else self._summary.mean[[k]]

    def _linear_parts(self, settings: dict[int, Floats | float]) -> Floats:
        x = self._x.copy()
        for k, values in settings.items():
            x[:, k] = values
        return self._models.predict(x)

    def _linked(self, linear: Floats) -> Floats:
        link = self._fitted.link
        return (linear if self._linear else link(linear))[:, self._output :: link.outputs]

    def _predict(self, settings: dict[int, Floats | float]) -> Floats:
        return self._linked(self._linear_parts(settings))

    def _predict_levels(self, k: int, levels: list[int]) -> Iterator[Floats]:
        if not self._additive:
            return (self._predict({k: level}) for level in levels)
        one_row = np.repeat(self._x[:1], len(levels), axis=0)  # tells how every row shifts
        one_row[:, k] = levels
        shifts, first = self._models.predict(one_row), self._linear_parts({k: levels[0]})
        return (self._linked(first + shift) for shift in shifts - shifts[0])

    def _average(self, values: Floats, among: Flags | bool = True) -> Floats:
        weights = self._weights * among
        return weights @ values / weights.sum()

    def _like(self, k: int, level: float) -> Flags:
        """The rows within a level's ranges. Its products say nothing of rows beyond them."""
        encoder, everyone = self._encoder, np.ones(len(self._x), bool)
        if self._additive or encoder.components is not None or k not in encoder.levels:
            return everyone
        partners = np.unique(encoder.sources[encoder.uses([k]) & self._fitted.used])
        numbers = np.setdiff1d(partners, list(encoder.levels))
        codes = self._all[:, k]
        own = self._all[codes == level if level >= 0 else ~np.isin(codes, encoder.levels[k])][
            :, numbers
        ]
        low, high = np.fmin.reduce(own, initial=np.inf), np.fmax.reduce(own, initial=-np.inf)
        inside = ~((self._x[:, numbers] < low) | (self._x[:, numbers] > high)).any(axis=1)
        return inside if 0 < inside.mean() < _MOST_ROWS_LIKE else everyone

    def _against(self, k: int, levels: list[int]) -> tuple[Floats, Floats, list[bool]]:
        """The first level's average prediction, each level's effect, and which were narrowed."""
        predictions, effects, narrowed = self._predict_levels(k, levels), [], []
        first = next(predictions)
        like_first = self._like(k, levels[0])
        for level, own in zip(levels, chain([first], predictions), strict=True):
            like = self._like(k, level)
            like = like & like_first if (like & like_first).any() else like
            effects.append(self._average(own - first, like))
            narrowed.append(level != levels[0] and not like.all())
        return self._average(first, like_first), np.array(effects), narrowed

    def _filled(self, k: int) -> Floats:
        return np.where(np.isnan(self._x[:, k]), self._summary.mean[k], self._x[:, k])

    def by_level(self, k: int) -> tuple[list[str], Floats, list[str]]:
        """Against the first level that is common, and no gap; or a season's lowest mid-month."""
        if k in self._encoder.options.seasons:
            days = [round((month + 0.5) * YEAR / 12) for month in range(12)]
            effects = self._against(k, days)[1]
            order = np.roll(np.arange(12), -effects[:, 0].argmin())
            return [MONTHS[at] for at in order], effects[order] - effects[order[0]], []
        alone, counts = self._encoder.levels[k], self._summary.levels[k][0]
        real = [each for each in alone if self._encoder.level_name(k, each) != MISSING_LEVEL] or [
            *alone
        ]
        first = next(each for each in real if 2 * counts[each] >= counts[real].max())
        levels = list(dict.fromkeys([first, *alone, *[-1] * (k in self._encoder.pooled)]))
        names = [self._encoder.level_name(k, level) for level in levels]
        _, effects, narrowed = self._against(k, levels)
        return names, effects, list(compress(names, narrowed))

    def slope(self, k: int) -> tuple[Floats, Direction]:
        summary, values = self._summary, self._filled(k)
        low, high = summary.low[k], summary.high[k]
        if low == high:  # only its gaps make a term
            return np.zeros(len(self._slopes)), "mixed"
        sd = np.sqrt(summary.squares[k] / summary.present[k])
        # One unit across, unless that is a long way for this column, or is lost in rounding.
        step = high - low if summary.two_valued[k] else np.clip(1, sd / 1000, sd / 2) / 2
        below, above = np.maximum(values - step, low), np.minimum(values + step, high)
        slopes = (self._predict({k: above}) - self._predict({k: below})) / (above - below)[:, None]
        return self._average(slopes), direction_of(slopes[:, 0] * self._weights)

    def gap(self, k: int) -> Floats | None:
        """A gap against the values that rows have, where the model has an indicator for it."""
        inputs, present = self._encoder.inputs, ~np.isnan(self._x[:, k])
        if not (inputs.is_gap[inputs.column == k].any() and present.any()):
            return None
        return self._average(self._predict({k: np.nan}) - self._predict({}), present)

    def _choose_values(self, k: int) -> Floats:
        if k in self._encoder.levels:
            alone = np.array(self._encoder.levels[k])
            long = max(len(self._encoder.level_name(k, each)) for each in alone) > _SHORT_LABEL
            room = len(alone) if k in self._encoder.options.cycles else _PLOTTED_LEVELS - 2 * long
            if len(alone) > room:  # then the farthest from the rest
                effects, counts = (
                    self._against(k, alone.tolist())[1][:, 0],
                    self._summary.levels[k][0][alone],
                )
                apart = np.abs(effects - np.average(effects, weights=counts)) * counts**0.5
                alone = np.sort(alone[np.argsort(-apart, kind="stable")[:room]])
            return alone.astype(float)
        values = self.observed(k)
        if len(distinct := np.unique(values)) <= POINTS:
            return distinct
        low, high = np.quantile(values, [0.01, 0.99])
        if high - low < values.std():  # nearly all of its spread is in a few rows
            low, high = values[[0, -1]]
        return np.linspace(low, high, POINTS)

    def _following(
        self, k: int, others: list[int], values: Floats
    ) -> list[dict[int, Floats | float]]:
        """Correlated numbers move as they do on average, so that the rows stay like real ones."""
        numbers = [other for other in others if other not in self._encoder.levels]
        if not numbers or np.ptp(values) == 0:
            return [{k: value} for value in values]
        own, table = self._filled(k), np.column_stack([self._filled(other) for other in numbers])
        at, wanted = ((each - values[0]) / np.ptp(values) for each in (own, values))
        designs = [polynomial.polyvander(at, order) for order in (1, 2)]
        trends = [np.linalg.lstsq(design, table)[0] for design in designs]
        apart = [table - design @ trend for design, trend in zip(designs, trends, strict=True)]
        straight, bent = (np.sum(each.var(axis=0) / (table.var(axis=0) + 1e-300)) for each in apart)
        bends = bool(bent < 0.7 * straight and len(values) > 2)  # or noise would bend the curve
        return [
            {k: value} | dict(zip(numbers, (apart[bends] + shift).T, strict=True))
            for value, shift in zip(
                values, polynomial.polyvander(wanted, 1 + bends) @ trends[bends], strict=True
            )
        ]

    def curve(
        self, k: int, others: list[int], fixed: tuple[int, float] | None = None
    ) -> EffectCurve:
        values, is_category = self._values(k), k in self._encoder.levels
        like, also = self._like(*fixed) if fixed else True, dict([fixed] if fixed else [])
        if is_category and not fixed:  # from the commonest level, which the most rows are like
            commonest = values[self._summary.levels[k][0][values.astype(int)].argmax()]
            base, effects, _ = self._against(k, [int(each) for each in (commonest, *values)])
            averages = base + effects[1:]
        else:
            settings = self._following(k, others, values)
            averages = np.array(
                [self._average(self._predict(each | also), like) for each in settings]
            )
        if not (is_category or np.all(like)):
            seen = self._filled(k)[like]
            first, last = np.searchsorted(values, [seen.min(), seen.max()])
            values, averages = (each[max(0, first - 1) : last + 1] for each in (values, averages))
        spreads = spreads_of(averages)
        return EffectCurve(
            x=(np.arange(len(values), dtype=float) if is_category else values).tolist(),
            levels=[self._encoder.level_name(k, int(v)) for v in values] if is_category else [],
            prediction=averages[:, 0].tolist(),
            low=[low for low, _ in spreads] or None,
            high=[high for _, high in spreads] or None,
        )

    def interaction(self, groups: dict[int, list[int]], of_class: str | None) -> Interaction | None:
        """Among the leading columns, the pair whose products move the predictions most."""
        encoder, slopes = self._encoder, self._slopes[0]
        if encoder.components is not None:
            return None
        terms, sizes = encoder(self._x), {}
        terms -= terms.mean(axis=0)
        uses = {k: encoder.uses([k, *own]) for k, own in groups.items()}
        for first, second in combinations(groups, 2):
            both = uses[first] & uses[second]
            part, *refits = self._slopes[:, both] @ terms[:, both].T
            clear = refits and part @ part > _CLEAR_INTERACTION * np.std(np.array(refits) @ part)
            if clear and not (groups[first] and groups[second]):  # the second is set alone
                sizes[first, second] = part.std()
        if max(sizes.values(), default=0) <= _WEAKEST_INTERACTION * (terms @ slopes).std():
            return None
        pair = max(sizes, key=sizes.__getitem__)
        k, by = sorted(pair, key=lambda each: (not groups[each], -len(self._values(each))))
        values = self._values(by)
        if by in encoder.levels:
            values = values[
                np.argsort(-self._summary.levels[by][0][values.astype(int)], kind="stable")[:4]
            ]
            values.sort()
        elif len(values) > 3:
            values = np.unique(np.quantile(self.observed(by), [0.1, 0.5, 0.9], method="nearest"))
        names = [encoder.level_name(by, int(each)) for each in values if by in encoder.levels]
        return Interaction(
            column=encoder.options.features[k].name,
            by=encoder.options.features[by].name,
            of_class=of_class,
            values=values.tolist() if not names else [],
            levels=names,
            curves=[self.curve(k, groups[k], (by, value)) for value in values],
        )
