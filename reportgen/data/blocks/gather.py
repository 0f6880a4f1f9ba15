"""Gathering from one block of rows what the dataset keeps of them. What blocks give adds up."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Flags, Floats
from reportgen.data.columns.profile import ColumnProfile, distinct_values, joined_distinct
from reportgen.data.columns.schema import Schema
from reportgen.data.columns.subtotals import SUBTOTAL
from reportgen.data.columns.values import Values, convert, label_hashes
from reportgen.data.files.cells import Cells, Repair, Text
from reportgen.data.notation.spelling import normalize
from reportgen.records.data import ColumnRule


@dataclass(slots=True)
class Tally:
    """One column among the rows used."""

    missing: int
    distinct: Floats | None
    spellings: Counter[str] | None = None  # of labels in use, while `distinct` is counted

    def __add__(self, other: Tally) -> Tally:
        distinct = joined_distinct(self.distinct, other.distinct)
        spellings = None if distinct is None else Counter(self.spellings) + Counter(other.spellings)
        return Tally(self.missing + other.missing, distinct, spellings)


@dataclass(frozen=True)
class Gathered:
    """A list has one entry for each block."""

    used: list[Flags]
    left_out: Counter[str]
    profiles: dict[int, ColumnProfile]
    tallies: dict[int, Tally]
    # For the rows used: y, fingerprints, the columns of `Schema.split`, and entities by place.
    arrays: dict[str | int, list[np.ndarray]]
    repairs: Counter[Repair]

    @property
    def rows(self) -> int:
        return sum(map(len, self.used))

    def __add__(self, other: Gathered) -> Gathered:
        return Gathered(
            self.used + other.used,
            self.left_out + other.left_out,
            _added(self.profiles, other.profiles),
            _added(self.tallies, other.tallies),
            _added(self.arrays, other.arrays),
            self.repairs + other.repairs,
        )


def _added(totals: dict[Any, Any], more: dict[Any, Any]) -> dict[Any, Any]:
    return totals | {key: totals[key] + value for key, value in more.items()}


def gather(values: Values, schema: Schema, profiles: dict[int, ColumnProfile]) -> Gathered:
    """`profiles` are of this same block, and spare counting its values twice."""
    if schema.target is not None and (target := schema.rules[schema.target]).kind == "category":
        # As the target, it has more gaps than when it was profiled.
        convert(Cells(values.numbers, values.texts), [target])
    used, left_out = _rows_used(values, schema)
    rows = slice(None) if used.all() else used
    count = int(used.sum())

    def column(at: int) -> Floats:
        # A test file need not have the columns that are not used.
        rule = schema.rules.get(at)
        return values.column(rule)[rows] if rule else np.full(count, np.nan)

    tallies, in_use = {}, {*schema.features, schema.target}
    for at, rule in schema.rules.items():
        if count == len(used) and not rule.codes:
            missing, distinct = count - profiles[at].filled, profiles[at].distinct
        else:
            missing, distinct = int(np.isnan(kept := column(at)).sum()), distinct_values(kept)
        tallies[at] = Tally(missing, distinct)
        if at in in_use and rule.kind == "category" and distinct is not None:
            tallies[at].spellings = _spellings(values.texts[rule.position], rows)

    arrays: dict[str | int, np.ndarray] = {at: column(at).copy() for at in schema.entities}
    arrays |= {option: column(at).copy() for option, at in schema.split.items()}
    if schema.target is not None:
        arrays["y"] = column(schema.target).copy()
    if "test_where" in arrays:
        marks, value = arrays["test_where"], schema.test_value
        arrays["test_where"] = np.isnan(marks) if np.isnan(value) else marks == value
    hashes = np.zeros(count, np.uint64)
    for at in [*schema.features, *([schema.split["time"]] if "time" in arrays else [])]:
        # Equal numbers must have equal bits: adding 0 makes -0 into 0, and NaNs have many forms.
        hashes = pd.util.hash_array(hashes ^ np.fmin(column(at) + 0.0, np.inf).view(np.uint64))
    if "group" in arrays:
        text = values.texts[schema.rules[schema.split["group"]].position]
        labels = np.array([normalize(cell) for cell in text.cells], dtype=object)
        arrays["group"] = labels[text.codes[rows]]
        hashes ^= pd.util.hash_array(labels)[text.codes[rows]]
    arrays["fingerprints"] = hashes
    parts = {key: [array] for key, array in arrays.items()}
    return Gathered([used], left_out, profiles, tallies, parts, values.repairs)


def _rows_used(values: Values, schema: Schema) -> tuple[Flags, Counter[str]]:
    faults = [(SUBTOTAL, schema.subtotals.rows(values, schema.rules.values()))]
    if schema.target is not None and schema.rules[schema.target].kind == "category":
        faults.append(("the row repeats the header", _header_rows(values, schema, schema.target)))
    for role, at in {"target": schema.target, **schema.split}.items():
        if at is not None and role != "test_where":
            faults += _faults(values, schema.rules[at], role.removesuffix("s"))
    if "exposure" in schema.split and schema.target is not None:
        exposure = values.column(schema.rules[schema.split["exposure"]])
        count = values.column(schema.rules[schema.target])
        faults.append(("the exposure and the count are zero", (exposure == 0) & (count == 0)))
    used, left_out = np.ones(len(values.numbers), bool), Counter[str]()
    for reason, faulty in faults:
        left_out[reason] += int((used & faulty).sum())
        used &= ~faulty
    return used, +left_out


def _header_rows(values: Values, schema: Schema, target: int) -> Flags:
    """Among numbers they are gaps, but a class may well have its column's name, as spam does."""

    def holds_name(at: int) -> Flags:
        rule = schema.rules[at]
        if not (text := values.texts.get(rule.position)):
            return np.zeros(len(values.numbers), bool)
        return text.rows_with({cell for cell in text.cells if cell.strip() == rule.name})

    rows = holds_name(target)
    for at in schema.features:
        if rows.any():
            rows &= holds_name(at)
    return rows


def _faults(values: Values, rule: ColumnRule, role: str) -> Iterator[tuple[str, Flags]]:
    column = values.column(rule)
    if role == "group":
        text, among_numbers = values.texts[rule.position], ["NA"] * (rule.kind == "numeric")
        column = label_hashes(text.cells, [*rule.missing, *among_numbers])[text.codes]
    yield f"the {role} is missing", np.isnan(column)
    if role == "weight":
        yield "the weight is zero", column == 0


def _spellings(text: Text, rows: slice | Flags) -> Counter[str]:
    spellings = Counter[str]()
    for cell, count in zip(text.cells, np.bincount(text.codes[rows]).tolist(), strict=False):
        spellings[cell] += count
    return +spellings
