"""Reading further rows by a study's rules, however their file is written."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.data.blocks.reader import BlockReader
from reportgen.data.columns.matching import find_columns, fit_rules, open_like
from reportgen.data.columns.retype import is_read_as_text
from reportgen.data.columns.values import (
    Values,
    convert,
    feature_matrix,
    label_hashes,
    level_indexes,
)
from reportgen.data.files.cells import Cells, Text
from reportgen.data.files.sources import DataSource
from reportgen.data.files.table import RawTable
from reportgen.data.notation.numbers import read_number, read_plain_numbers
from reportgen.data.notation.spelling import GAPS_AMONG_NUMBERS, normalize
from reportgen.errors import InputError
from reportgen.records.data import MISSING_LEVEL, ColumnRule
from reportgen.settings import Settings

_SKIPPED = ("Below the header", "Not data", "Not read")


@dataclass(frozen=True)
class NewRows:
    table: pd.DataFrame  # every data row, with its cells as they were typed
    features: Floats  # coded as `ColumnRule` describes
    y: Floats | None  # None if there is no target column. An unknown class is -1.
    exposure: Floats | None  # None if the study or the file has none
    unreadable: dict[str, int]  # for each column, the cells that hold no value and became gaps
    censored: dict[str, int]  # and those that are bounds, such as <0.5
    skipped: list[str]  # what in the file was not taken for rows


def read_new_rows(
    source: DataSource,
    features: tuple[ColumnRule, ...],
    target: ColumnRule,
    settings: Settings,
    exposure: ColumnRule | None = None,
) -> NewRows:
    table = open_like(source, features, settings, every_row=True)
    with table.naming_encoding():
        places = find_columns(table, features, target)
    wanted = [*features, target][: len(places)]
    labels = [at for at, rule in zip(places, wanted, strict=True) if is_read_as_text(rule)]
    cells = BlockReader(table.name, tuple(table.pieces), table.as_text.union(labels)).cells()
    if isinstance(source, pd.DataFrame):
        _restore_labels(cells, places, wanted)
    count = len(features)
    rules = fit_rules(table, cells, places[:count], features, settings)
    with suppress(InputError):  # a target column of placeholders is as good as none
        rules += fit_rules(table, cells, places[count:], wanted[count:], settings)
    actual, at_risk = rules[count:], []
    if exposure and (place := _place_of(table, exposure, target)):
        at_risk = fit_rules(table, cells, place, [exposure], settings)
        rules += at_risk
    values = convert(cells, rules)
    return NewRows(
        table=source if isinstance(source, pd.DataFrame) else _as_typed(table),
        features=feature_matrix(values, rules[: len(features)], np.ones(len(cells.numbers), bool)),
        y=_target_values(values, actual[0]) if actual else None,
        exposure=_exposure_values(values, at_risk[0]) if at_risk else None,
        unreadable={r.name: n for r in rules if (n := values.anomalies[r.position].strays)},
        censored={r.name: n for r in rules if (n := values.anomalies[r.position].censored)},
        skipped=[f"{label}: {text}" for label, text in table.reading if label in _SKIPPED],
    )


def _place_of(table: RawTable, rule: ColumnRule, target: ColumnRule) -> list[int]:
    """The place of a column that may be absent, or none."""
    with suppress(InputError):
        return find_columns(table, [rule], target)[:1]
    return []


def _exposure_values(values: Values, rule: ColumnRule) -> Floats:
    exposure = values.column(rule).copy()
    if (exposure < 0).any():
        raise InputError(
            f"The exposure {rule.name!r} holds the negative value {np.nanmin(exposure):g}. "
            "Correct it, or name it in --na if it is a code for missing."
        )
    return exposure


def _target_values(values: Values, rule: ColumnRule) -> Floats:
    if rule.kind != "category":
        return values.column(rule).copy()
    text = values.texts[rule.position]
    hashes = label_hashes(text.cells, rule.missing, rule.match)
    classes = np.where(np.isnan(hashes), np.nan, level_indexes(hashes, rule))
    # Classes that the study read as numbers may be written in any way that numbers are.
    numbered = dict.fromkeys(rule.codes, np.nan)
    numbered |= {number: at for at, number in enumerate(read_plain_numbers(rule.levels))}
    for at in np.flatnonzero(classes < 0):
        if normalize(text.cells[at]) in GAPS_AMONG_NUMBERS:
            classes[at] = np.nan
        elif number := read_number(text.cells[at]):
            classes[at] = next((numbered[n] for n in number.values.values() if n in numbered), -1)
    return classes[text.codes]


def _restore_labels(cells: Cells, places: list[int], rules: Sequence[ColumnRule]) -> None:
    """pandas reads the labels NA and None as gaps; in a study without gaps they were labels."""
    for at, rule in zip(places, rules, strict=True):
        lost = [level for level in rule.levels if level in ("NA", "None")]
        if len(lost) == 1 and MISSING_LEVEL not in rule.levels:
            text = cells.texts[at]
            cells.texts[at] = Text(text.codes, [cell or lost[0] for cell in text.cells])


def _as_typed(table: RawTable) -> pd.DataFrame:
    names = table.names() if table.headerless else table.header
    frames = [piece.read(None).set_axis(range(len(names)), axis=1) for piece in table.pieces]
    frame = pd.concat(frames, ignore_index=True)
    # Separators at the ends of lines make columns without a name or a value.
    shown = [at for at, name in enumerate(names) if name.strip() or (frame[at] != "").any()]
    return frame[shown].set_axis([names[at] for at in shown], axis=1)
