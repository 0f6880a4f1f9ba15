"""Turning cells into numbers by their columns' rules."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.data.columns.kinds import gaps_among_numbers
from reportgen.data.files.cells import Cells, Repair, Text
from reportgen.data.notation.clock import read_clock
from reportgen.data.notation.dates import read_dates
from reportgen.data.notation.numbers import read_numbers
from reportgen.data.notation.serial_dates import SERIALS
from reportgen.data.notation.spelling import GAPS, LABEL_FORMS, normalize
from reportgen.records.data import MISSING_LEVEL, ColumnRule

_ROWS_AT_ONCE = 2048  # a stretch that is transposed within the processor's cache


@dataclass(frozen=True, slots=True)
class Anomalies:
    """One column's cells that were not plain values."""

    strays: int = 0  # no gap and no value
    unread: int = 0  # those of them that hold a digit or a bound
    example: str = ""
    infinite: int = 0
    censored: int = 0
    bounds: frozenset[float] = frozenset()

    def __add__(self, other: Anomalies) -> Anomalies:
        return Anomalies(
            self.strays + other.strays,
            self.unread + other.unread,
            self.example or other.example,
            self.infinite + other.infinite,
            self.censored + other.censored,
            self.bounds | other.bounds,
        )


@dataclass
class Values:
    """Rows by columns. A label is a hash of its spelling, the same in every block and file."""

    numbers: Floats
    texts: dict[int, Text]
    repairs: Counter[Repair]
    anomalies: defaultdict[int, Anomalies] = field(default_factory=lambda: defaultdict(Anomalies))

    def column(self, rule: ColumnRule) -> Floats:
        """The column, with its missing-value codes as gaps."""
        column = self.numbers[:, rule.position]
        if rule.codes and rule.kind == "numeric":
            return np.where(np.isin(column, rule.codes), np.nan, column)
        return column


def label_hashes(
    cells: Sequence[str], missing: Iterable[str] = (), match: str = "normalized"
) -> Floats:
    """A whole number below 2^53 for each label, and NaN for a gap."""
    normalized = np.array([normalize(cell) for cell in cells], dtype=object)
    forms = (
        normalized if match == "normalized" else np.array([*map(LABEL_FORMS[match], cells)], object)
    )
    hashes = (pd.util.hash_array(forms, categorize=False) >> np.uint64(11)).astype(float)
    gaps = GAPS.union(map(normalize, missing))
    hashes[[index for index, label in enumerate(normalized) if label in gaps]] = np.nan
    return hashes


def convert(cells: Cells, rules: Iterable[ColumnRule]) -> Values:
    """Fill in the text columns of `cells.numbers`, which the result then shares."""
    values = Values(cells.numbers, cells.texts, cells.repairs)
    for rule in rules:
        if text := cells.texts.get(rule.position):
            if rule.kind == "category":
                distinct = label_hashes(text.cells, rule.missing, rule.match)
            else:
                distinct, values.anomalies[rule.position] = _read_text(text, rule)
            values.numbers[:, rule.position] = distinct[text.codes]
        elif rule.date_formats and (serial := SERIALS.get(rule.date_formats[0])):
            numbers = values.numbers[:, rule.position]
            numbers[np.isin(numbers, rule.codes)] = np.nan
            days = serial.days(numbers)
            strays = int(np.isnan(days).sum() - np.isnan(numbers).sum())
            values.anomalies[rule.position] = Anomalies(strays, unread=strays)
            numbers[:] = days
    infinite = np.isinf(values.numbers)
    for column in np.flatnonzero(infinite.any(axis=0)).tolist():
        values.anomalies[column] += Anomalies(infinite=int(infinite[:, column].sum()))
        values.numbers[infinite[:, column], column] = np.nan
    return values


def read_cells(cells: Sequence[str], rule: ColumnRule) -> tuple[Floats, list[int]]:
    """Each cell's date, time or number, or NaN, and which of the cells are bounds."""
    if rule.kind == "date":
        return read_dates(cells, rule.date_formats), []
    return (read_clock(cells, rule.clock), []) if rule.clock else read_numbers(cells, rule)


def _read_text(text: Text, rule: ColumnRule) -> tuple[Floats, Anomalies]:
    distinct, bounds = read_cells(text.cells, rule)
    if rule.missing:
        named = set(map(normalize, rule.missing))
        distinct[[at for at, cell in enumerate(text.cells) if normalize(cell) in named]] = np.nan
    gaps = gaps_among_numbers(rule)
    empty, counts = np.flatnonzero(np.isnan(distinct)).tolist(), text.counts()
    strays = {at: text.cells[at] for at in empty if normalize(text.cells[at]) not in gaps}
    # A header that is repeated among the rows holds no value, whatever its digits.
    unread = [
        at for at, cell in strays.items() if re.search(r"[\d<>≤≥]", cell) and cell != rule.name
    ]
    bounds = [at for at in bounds if not np.isnan(distinct[at])]
    return distinct, Anomalies(
        strays=int(counts[list(strays)].sum()),
        unread=int(counts[unread].sum()),
        example=strays[(unread or list(strays))[0]] if strays else "",
        censored=int(counts[bounds].sum()),
        bounds=frozenset(distinct[bounds].tolist()),
    )


def feature_matrix(values: Values, rules: Sequence[ColumnRule], used: np.ndarray) -> Floats:
    """The used rows by `rules`, stored by row and coded as `ColumnRule` describes."""
    matrix = np.empty((int(used.sum()), len(rules)))
    positions, done = np.array([rule.position for rule in rules], dtype=int), 0
    for first in range(0, len(used), _ROWS_AT_ONCE):
        stretch = slice(first, first + _ROWS_AT_ONCE)
        part = values.numbers[stretch, positions][used[stretch]]
        matrix[done : done + len(part)] = part
        done += len(part)
    for index, rule in enumerate(rules):
        if rule.kind == "category":
            matrix[:, index] = level_indexes(values.column(rule)[used], rule)
        elif rule.codes:
            matrix[:, index] = values.column(rule)[used]
    return matrix


def level_indexes(hashes: Floats, rule: ColumnRule) -> np.ndarray:
    levels, match = rule.levels, rule.match
    # MISSING_LEVEL is itself spelled as a gap, so it hashes to NaN, which the index matches.
    indexes = pd.Index(label_hashes(levels, (), match)).get_indexer(hashes)
    if MISSING_LEVEL in levels:
        # The study may have come from a DataFrame in which pandas had turned these into gaps.
        absent = (indexes < 0) & np.isin(hashes, label_hashes(["NA", "None"], (), match))
        indexes[absent] = levels.index(MISSING_LEVEL)
    return indexes
