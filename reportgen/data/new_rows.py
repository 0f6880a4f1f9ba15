"""Reading further rows by a study's rules, however their file is written."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.data.cells import Cells, Text
from reportgen.data.choices import Names
from reportgen.data.formats import reading
from reportgen.data.retype import retype_column
from reportgen.data.roles import refuse_doubt
from reportgen.data.rules import Conventions, with_missing
from reportgen.data.sources import Source, open_source
from reportgen.data.spelling import fold
from reportgen.data.survey import Stretch
from reportgen.data.table import Expected, Table
from reportgen.data.values import convert, feature_matrix
from reportgen.errors import InputError, suggest
from reportgen.records.data import MISSING_LEVEL, ColumnRule
from reportgen.settings import Settings
from reportgen.text import listed

_SKIPPED = ("Below the header", "Not data", "Not read")


@dataclass(frozen=True)
class NewRows:
    table: pd.DataFrame  # every data row, with its cells as they were typed
    features: Floats  # coded as `ColumnRule` describes
    y: Floats | None  # None if there is no target column
    unreadable: dict[str, int]  # for each column, the cells that hold no value and became gaps
    censored: dict[str, int]  # and those that are bounds, such as <0.5
    skipped: list[str]  # what in the file was not taken for rows


def read_new_rows(
    source: Source, features: tuple[ColumnRule, ...], target: ColumnRule, settings: Settings
) -> NewRows:
    table = open_like(source, features, settings, every_row=True)
    with table.naming_encoding():
        places = find_columns(table, features, target)
    wanted = [*features, target][: len(places)]
    labels = [at for at, rule in zip(places, wanted, strict=True) if _is_spelled(rule)]
    cells = Stretch(table.name, tuple(table.pieces), table.as_text.union(labels)).cells()
    if isinstance(source, pd.DataFrame):
        _restore_labels(cells, places, wanted)
    count = len(features)
    rules = fit_rules(table, cells, places[:count], features, settings)
    with suppress(InputError):  # a target column of placeholders is as good as none
        rules += fit_rules(table, cells, places[count:], wanted[count:], settings)
    values = convert(cells, rules)
    return NewRows(
        table=source if isinstance(source, pd.DataFrame) else _as_typed(table),
        features=feature_matrix(values, rules[: len(features)], np.ones(len(cells.numbers), bool)),
        y=values.column(rules[-1]).copy() if len(rules) > len(features) else None,
        unreadable={r.name: n for r in rules if (n := values.odd[r.position].strays)},
        censored={r.name: n for r in rules if (n := values.odd[r.position].censored)},
        skipped=[f"{label}: {text}" for label, text in table.reading if label in _SKIPPED],
    )


def _is_spelled(rule: ColumnRule) -> bool:
    """Whether digits in this column are something other than a number."""
    return rule.kind == "category" or "%Y%m%d" in rule.date_formats


def open_like(
    source: Source, rules: Sequence[ColumnRule], settings: Settings, every_row: bool = False
) -> Table:
    """Open a file that should have the columns of `rules`, which helps to find its header."""
    names = frozenset(fold(rule.name) for rule in rules)
    aliases = frozenset(fold(alias) for rule in rules for alias in rule.aliases)
    return open_source(source, settings, Expected(names, aliases, every_row))[0]


def find_columns(table: Table, needed: Sequence[ColumnRule], target: ColumnRule) -> list[int]:
    """The places of the needed columns, then of the target if it is there."""
    width, trained_width = len(table.header), target.headerless_width
    unnamed = table.headerless or table.header == list(map(str, range(width)))
    if trained_width and unnamed:
        if width == trained_width:
            return [rule.position for rule in (*needed, target)]
        if width == trained_width - 1:
            return [rule.position - (rule.position > target.position) for rule in needed]
        raise InputError(
            f"{table.name} has {width} columns and no header. Give the {trained_width} columns of "
            "the study's data in their order, with or without the target, or name them "
            "column_1, column_2, ..."
        )
    names = Names(table.names(), table.aliases)
    exact = {rule.name for rule in (*needed, target)}
    places = []
    for rule in (*needed, target):
        at = next(
            (at for at in map(names.find, (rule.name, *rule.aliases)) if at is not None), None
        )
        # A column Y cannot stand in for y when the study has both.
        is_other = at is not None and names.names[at] != rule.name and names.names[at] in exact
        places.append(None if is_other else at)
    if absent := [rule.name for rule, at in zip(needed, places, strict=False) if at is None]:
        spare = [name for at, name in enumerate(names.names) if at not in places]
        advice = " Add a header row with the columns' names." if table.headerless else ""
        raise InputError(
            f"{table.name} lacks the column{'s' * (len(absent) > 1)} "
            f"{listed(map(repr, absent), 12)}."
            f"{advice or suggest(absent[0], spare) or ' Add what is missing; cells may be empty.'}"
        )
    return [at for at in places if at is not None]


def fit_rules(
    table: Table, cells: Cells, places: list[int], rules: Sequence[ColumnRule], settings: Settings
) -> list[ColumnRule]:
    """The rules as they apply to this table."""
    conventions = Conventions.of(table, settings)
    missing = Names(table.names(), table.aliases).missing_values(settings.na)
    fitted = []
    for at, rule in zip(places, rules, strict=True):
        typed = retype_column(cells, at, with_missing(rule, missing, at), conventions)
        with reading(table.name):
            refuse_doubt(typed)
        fitted.append(typed.rule)
    return fitted


def open_test_file(
    source: Source, features: Sequence[ColumnRule], target: ColumnRule, settings: Settings
) -> Table:
    """The reading options are meant for the main file, so they apply only if they suit this one."""
    try:
        table = open_like(source, features, settings)
        find_columns(table, features, target)
    except InputError:
        unset = replace(settings, sheet=None, header_row=None, sep=None, encoding=None)
        return open_like(source, features, unset)
    return table


def _restore_labels(cells: Cells, places: list[int], rules: Sequence[ColumnRule]) -> None:
    """pandas reads the labels NA and None as gaps; in a study without gaps they were labels."""
    for at, rule in zip(places, rules, strict=True):
        lost = [level for level in rule.levels if level in ("NA", "None")]
        if len(lost) == 1 and MISSING_LEVEL not in rule.levels:
            text = cells.texts[at]
            cells.texts[at] = Text(text.codes, [cell or lost[0] for cell in text.cells])


def _as_typed(table: Table) -> pd.DataFrame:
    names = table.names() if table.headerless else table.header
    frames = [piece.as_typed().set_axis(range(len(names)), axis=1) for piece in table.pieces]
    frame = pd.concat(frames, ignore_index=True)
    # Separators at the ends of lines make columns without a name or a value.
    shown = [at for at, name in enumerate(names) if name.strip() or (frame[at] != "").any()]
    return frame[shown].set_axis([names[at] for at in shown], axis=1)
