"""Weekday, season and time of day: as further features of a date, or in a column of numbers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import structs

from reportgen.arrays import Floats
from reportgen.data.dataset import Block, Dataset
from reportgen.data.notation.spelling import words_of
from reportgen.records.data import MISSING_LEVEL, ColumnRule
from reportgen.records.model import CYCLE_LEVELS, CalendarPart, Cycle

YEAR = 365.25
_NAMES: dict[Cycle, str] = {
    "hour": r"(\w+ )?(?<!per )(hour|hr)( of (the )?day)?|hourofday",
    "weekday": r"(\w+ )?(week ?day|day ?of ?(the )?week|dow|wday)( num(ber)?)?",
    "month": r"(\w+ )?(?<!per )(month|mnth)( of (the )?year| num(ber)?)?",
}
_FEWEST_DAYS: dict[Cycle, float] = {
    "hour": 4,
    "weekday": 28,
    "season": 1.25 * YEAR,
    "month": 1.9 * YEAR,
}
_OF = {"weekday": "of the week", "hour": "of the day", "month": "of the year", "season": "waves"}
_ROWS_PER_LEVEL = 5
_MOST_DATES = 3


def may_have_parts(features: Sequence[ColumnRule]) -> bool:
    named = re.compile("|".join(_NAMES.values()))
    return any(
        rule.kind == "date" or rule.clock or named.fullmatch(words_of(rule.name))
        for rule in features
    )


def parts_of(
    x: Floats, features: Sequence[ColumnRule], spared: Sequence[str]
) -> tuple[CalendarPart, ...]:
    """From some of the training rows. The `spared` columns stay numbers."""
    found = [
        part
        for k, rule in enumerate(features)
        if rule.kind == "numeric" and words_of(rule.name) not in map(words_of, spared)
        for part in _plainly_a_cycle(k, rule, x[:, k])
    ]
    dates = [k for k, rule in enumerate(features) if rule.kind == "date"][:_MOST_DATES]
    for k in dates:
        days = x[~np.isnan(x[:, k]), k]
        others = np.delete(x, k, axis=1)[~np.isnan(x[:, k])]
        found += [
            CalendarPart(column=k, cycle=c) for c in _cycles(days) if not _is_given(c, days, others)
        ]
    return tuple(found)


def _plainly_a_cycle(k: int, rule: ColumnRule, values: Floats) -> Iterator[CalendarPart]:
    """By its name or its clock times, and by going most of the way round."""
    is_clock = rule.clock == "hours"
    values = np.floor(values) if is_clock else values
    for cycle, pattern in _NAMES.items():
        if cycle == "hour" if is_clock else re.fullmatch(pattern, words_of(rule.name)):
            seen, counts = np.unique(values[~np.isnan(values)], return_counts=True)
            length = len(CYCLE_LEVELS[cycle])
            fits = len(seen) and seen[0] >= 0 and seen[-1] <= length and np.ptp(seen) < length
            if (
                fits
                and len(seen) >= 0.7 * length
                and not (seen % 1).any()
                and np.median(counts) >= _ROWS_PER_LEVEL
            ):
                first = int(seen[-1] == length or (cycle == "month" and seen[0] > 0))
                yield CalendarPart(column=k, cycle=cycle, first=first)


def _cycles(days: Floats) -> Iterator[Cycle]:
    distinct = np.unique(days)
    if len(distinct) < 2 * _ROWS_PER_LEVEL:
        return
    step = float(np.median(np.diff(distinct)))
    monthly = step > 27 and len(np.unique(_as_dates(distinct) - _as_dates(distinct, "M"))) <= 4
    candidates: list[Cycle] = ["month"] if monthly else ["weekday", "hour", "season"]
    for cycle in candidates:
        levels = len(np.unique(_codes("month" if cycle == "season" else cycle, distinct)))
        # Midnight in a zone with summer time gives two hours, which say nothing of the day.
        varied = levels >= {"season": 10, "hour": 3}.get(cycle, 2)
        if (
            varied
            and np.ptp(distinct) >= _FEWEST_DAYS[cycle]
            and len(days) >= levels * (2 if monthly else _ROWS_PER_LEVEL)
        ):
            yield cycle


def _is_given(cycle: Cycle, days: Floats, others: Floats) -> bool:
    """Whether a column of the file already says the same."""
    codes = _codes("month" if cycle == "season" else cycle, days)
    _, first, place = np.unique(codes, return_index=True, return_inverse=True)
    follows = (others == others[first][place]).all(axis=0)
    return any(len(np.unique(column)) == len(first) for column in others[first].T[follows])


def _as_dates(days: Floats, unit: str = "D") -> np.ndarray:
    return np.floor(days + 1e-8).astype("datetime64[D]").astype(f"datetime64[{unit}]")


def _codes(cycle: Cycle, days: Floats) -> Floats:
    if cycle == "hour":
        return np.floor(24 * days + 1e-6) % 24
    if cycle == "weekday":
        return (np.floor(days + 1e-8) + 3) % 7  # 1970 began on a Thursday
    if cycle == "month":
        return (_as_dates(days, "M").astype(int) % 12).astype(float)
    return (_as_dates(days) - _as_dates(days, "Y")).astype(float)


def with_parts(parts: Sequence[CalendarPart], x: Floats) -> Floats:
    if not parts:
        return x
    further = sum(part.first is None for part in parts)
    extended, place = np.hstack([x, np.empty((len(x), further))]), x.shape[1]
    for part in parts:
        values, gap = x[:, part.column], len(CYCLE_LEVELS.get(part.cycle, ())) or np.nan
        known = ~np.isnan(values)
        values = values if part.first is None else np.floor(values)
        if part.first is None:
            extended[:, place] = np.where(known, _codes(part.cycle, np.nan_to_num(values)), gap)
            place += 1
        else:
            codes = np.where(np.isin(values - part.first, np.arange(gap)), values - part.first, -1)
            extended[:, part.column] = np.where(known, codes, gap)
    return extended


def features_with(
    parts: Sequence[CalendarPart], features: Sequence[ColumnRule]
) -> tuple[ColumnRule, ...]:
    rules = list(features)
    for part in parts:
        source, levels = features[part.column], CYCLE_LEVELS.get(part.cycle, ())
        if part.first is not None:
            numbers = (str(part.first + k) for k in range(len(levels)))
            rules[part.column] = structs.replace(
                source, kind="category", levels=(*numbers, MISSING_LEVEL)
            )
            continue
        repeats = part.cycle in words_of(source.name).split()
        name = f"{source.name} {_OF[part.cycle] if repeats else part.cycle}"
        while any(rule.name == name for rule in rules):
            name += "'"
        levels += (MISSING_LEVEL,) * bool(levels)
        rules.append(ColumnRule(name=name, kind="category" if levels else "numeric", levels=levels))
    return tuple(rules)


def sources(parts: Sequence[CalendarPart], features: int) -> dict[int, CalendarPart]:
    """Each part by its place among the features, of which there are so many with the parts."""
    further = [part for part in parts if part.first is None]
    own = {part.column: part for part in parts if part.first is not None}
    return own | dict(enumerate(further, features - len(further)))


def dataset_with(parts: Sequence[CalendarPart], dataset: Dataset) -> Dataset:
    if not parts:
        return dataset
    blocks = [replace(block, load=partial(_load, parts, block)) for block in dataset.blocks]
    if not dataset.streamed:
        blocks = [replace(blocks[0], load=partial(np.asarray, blocks[0].load()))]
    return replace(dataset, features=features_with(parts, dataset.features), blocks=tuple(blocks))


def _load(parts: Sequence[CalendarPart], block: Block) -> Floats:
    return with_parts(parts, block.load())
