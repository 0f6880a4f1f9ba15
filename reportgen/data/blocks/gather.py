"""Gathering from one block of rows what the dataset keeps of them."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Floats
from reportgen.data.columns.profile import ColumnProfile, distinct_values, joined_distinct
from reportgen.data.columns.schema import Schema
from reportgen.data.columns.subtotals import SUBTOTAL, marked_rows
from reportgen.data.columns.values import Selection, Values, label_hashes
from reportgen.data.files.cells import Text
from reportgen.data.limits import MAX_DISTINCT
from reportgen.data.notation.spelling import normalize
from reportgen.records.data import ColumnRule

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


@dataclass(slots=True)
class Tally:
    """One column among the rows used."""

    missing: int
    distinct: Floats | None
    spellings: Counter[str] | None = None  # of the labels of a feature

    def __add__(self, other: "Tally") -> "Tally":
        spellings = None
        if self.spellings is not None and other.spellings is not None:
            spellings = self.spellings + other.spellings
        distinct = joined_distinct(self.distinct, other.distinct)
        return Tally(
            self.missing + other.missing, distinct, None if distinct is None else spellings
        )


@dataclass
class Gathered:
    used: Selection
    left_out: Counter[str]
    tallies: list[Tally]
    # For the rows used: y, fingerprints, weights, time, test_where, and entities by place.
    arrays: dict[str | int, np.ndarray] = field(default_factory=dict)
    groups: Text | None = None


def gather(values: Values, schema: Schema, profiles: list[ColumnProfile] | None = None) -> Gathered:
    """`profiles`, of this same block, spare counting values twice."""
    used, left_out = _rows_used(values, schema)
    rows = slice(None) if used.all() else used
    count = int(used.sum())

    def column(at: int) -> Floats:
        rule = schema.rules[at]
        return values.column(rule)[rows] if rule.position >= 0 else np.full(count, np.nan)

    gathered = Gathered(Selection.of(used), left_out, [])
    features = set(schema.features)
    for at, rule in enumerate(schema.rules):
        if rule.position < 0:
            tally = Tally(0, np.empty(0))
        elif profiles and count == len(used) and not rule.codes:
            tally = Tally(count - profiles[at].filled, profiles[at].distinct)
        else:
            kept = column(at)
            tally = Tally(int(np.isnan(kept).sum()), distinct_values(kept))
        if at in features and rule.kind == "category":
            tally.spellings = _spellings(values.texts[rule.position], rows)
        gathered.tallies.append(tally)

    arrays = gathered.arrays
    arrays |= {at: column(at).copy() for at in schema.entities}
    arrays |= {key: column(at).copy() for key, at in schema.split.items() if key != "group"}
    if "test_where" in arrays:
        marks, wanted = arrays["test_where"], schema.test_value
        arrays["test_where"] = np.isnan(marks) if np.isnan(wanted) else marks == wanted
    if schema.target is not None:
        arrays["y"] = column(schema.target).copy()
    arrays["fingerprints"] = fingerprints = np.zeros(count, np.uint64)
    for at in schema.features:
        _mix(fingerprints, column(at), gaps=gathered.tallies[at].missing > 0)
    if "time" in arrays:
        _mix(fingerprints, arrays["time"], gaps=False)
    if "group" in schema.split:
        text = values.texts[schema.rules[schema.split["group"]].position]
        present, codes = np.unique(text.codes[rows], return_inverse=True)
        labels = [normalize(text.cells[index]) for index in present.tolist()]
        gathered.groups = Text(codes.astype(np.int32), labels)
        _mix(fingerprints, label_hashes(labels)[codes], gaps=False)
    return gathered


def _rows_used(values: Values, schema: Schema) -> tuple[NDArray[np.bool_], Counter[str]]:
    faults: dict[str, NDArray[np.bool_]] = {}
    if subtotals := _subtotal_rows(values, schema):
        faults[SUBTOTAL] = np.logical_or.reduce(subtotals)
    if schema.target is not None:
        faults["the target is missing"] = np.isnan(values.column(schema.rules[schema.target]))
    for option, at in schema.split.items():
        rule = schema.rules[at]
        if option == "weights":
            weights = values.column(rule)
            faults["the weight is missing"] = np.isnan(weights)
            faults["the weight is zero"] = weights == 0
        elif option == "time":
            faults["the time is missing"] = np.isnan(values.column(rule))
        elif option == "group":
            faults["the group is missing"] = _missing_groups(values, rule)
    used, left_out = np.ones(len(values.numbers), bool), Counter[str]()
    for reason, faulty in faults.items():
        left_out[reason] = int((used & faulty).sum())
        used &= ~faulty
    return used, left_out


def _subtotal_rows(values: Values, schema: Schema) -> list[NDArray[np.bool_]]:
    """For each column that marks any. "Total" may be a true label, but no number or date."""
    marking = [rule for rule in schema.rules if rule.subtotals or rule.kind != "category"]
    texts = filter(None, (values.texts.get(rule.position) for rule in marking))
    return [rows for rows in map(marked_rows, texts) if rows is not None]


def _missing_groups(values: Values, rule: ColumnRule) -> NDArray[np.bool_]:
    text = values.texts[rule.position]
    gaps = np.isnan(label_hashes(text.cells, rule.missing))
    if rule.kind == "numeric":  # among numbers, NA is no label
        gaps[[index for index, cell in enumerate(text.cells) if normalize(cell) == "na"]] = True
    return gaps[text.codes]


def _spellings(text: Text, rows: slice | NDArray[np.bool_]) -> Counter[str] | None:
    counts = np.bincount(text.codes[rows], minlength=len(text.cells))
    present = np.flatnonzero(counts).tolist()
    if len(present) > 10 * MAX_DISTINCT:
        return None
    spellings = Counter[str]()
    for index in present:
        spellings[text.cells[index]] += int(counts[index])
    return spellings


def _mix(fingerprints: NDArray[np.uint64], column: Floats, gaps: bool) -> None:
    # Equal numbers must have equal bits: adding 0 makes -0 into 0, and NaNs have many forms.
    column = np.where(np.isnan(column), np.inf, column + 0.0) if gaps else column + 0.0
    bits = column.view(np.uint64)
    fingerprints ^= bits
    np.right_shift(fingerprints, _HALF, out=bits)
    fingerprints ^= bits
    fingerprints *= _MIXER
    np.right_shift(fingerprints, _HALF, out=bits)
    fingerprints ^= bits
