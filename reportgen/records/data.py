"""What was read and what became of it, as stored in results.json and model.json."""

from typing import Any, Literal

from msgspec import UNSET, Struct

Kind = Literal["numeric", "category", "date", "text"]
Role = Literal["target", "feature", "split", "dropped"]
Match = Literal["normalized", "cased", "exact"]

MISSING_LEVEL = "(missing)"


class Record(Struct, frozen=True, kw_only=True):
    """The base of everything that is stored as JSON."""


class ColumnRule(Record, frozen=True, kw_only=True, omit_defaults=True):
    """How one column's cells become numbers, for the study and for new rows alike.

    A date becomes days since 1970-01-01. A category becomes its index in `levels`, where a gap is
    the level `MISSING_LEVEL` and a label that is not listed is -1. Other gaps are NaN.
    """

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    position: int = 0  # among the file's columns, from 0
    headerless_width: int = 0  # the file's number of columns, if it had no header
    missing: tuple[str, ...] = ()  # from --na
    codes: tuple[float, ...] = ()  # numbers that mean missing
    decimal: str = "."
    both_marks: bool = False  # some cells can only be read with the other decimal mark
    formatted: bool = False  # cells hold more than plain numbers: marks, signs or a unit
    unit: str = ""  # what may stand beside a number
    magnitudes: bool = False  # K, M and B are factors, as they always are beside a currency
    mixes_shares: bool = False  # shares stand beside percentages, so that 0.12 equals 12%
    small: bool = False  # the study's values lie within ±2, which tells shares from percentages
    clock: str = ""  # "hours" or "minutes", for cells such as 1:30
    date_formats: tuple[str, ...] = ()
    date_order: str | None = None
    match: Match = "normalized"  # how labels are compared
    aliases: tuple[str, ...] = ()  # its names in other header rows
    strings: bool = False  # a target whose source types even labels such as "1" as text


class ColumnRecord(Record, frozen=True, kw_only=True):
    name: str
    kind: Kind
    role: Role
    reason: str  # why it has this role; may be empty for a feature
    unit: str | None = None  # from a units row, or a currency or percent sign
    missing: int = 0  # gaps among the rows used
    distinct: int = 0  # among the rows used, counted up to 10,000
    more_distinct: bool = False  # counting stopped there
    notes: tuple[str, ...] = ()  # what was done to its cells, as short phrases
    codes: tuple[float, ...] = ()  # missing-value codes that were read as gaps
    coded: int = 0  # how many cells held those codes
    stray: int = 0  # how many cells among numbers or dates could not be read, and became gaps
    unread: int = 0  # how many of those held a digit or a bound
    censored: int = 0  # how many cells were bounds, such as <0.5
    doubt: str = ""  # why the column as a whole could not be read, and what would settle it
    source: str | None = None  # the date column that a calendar feature is a part of
    terms: int = 0  # degree-1 terms that it made; counted by the analysis


class RowsLeftOut(Record, frozen=True, kw_only=True):
    count: int
    reason: str  # completes "12 rows were left out: ..."


class PlainFile(Record, frozen=True, kw_only=True, omit_defaults=True):
    """A table that pandas reads as the study did, given no more than this."""

    format: Literal["text", "parquet", "frame"]
    encoding: str = "utf-8"
    sep: str = ","


class DataRecord(Record, frozen=True, kw_only=True):
    name: str  # the file's name without its folder
    sha256: str
    reading: tuple[tuple[str, str], ...]  # how the file was read, as (label, value) for people
    target: str
    target_guess: str | None  # why this column was taken, when the user named none
    target_mean: float | None  # of two classes, the event's share; None for several
    rows_read: int
    rows_used: int
    rows_left_out: tuple[RowsLeftOut, ...]
    columns: tuple[ColumnRecord, ...]
    plain: PlainFile | None = None
    weights: ColumnRule | None = None
    exposure: ColumnRule | None = None
    calendar: tuple[ColumnRecord, ...] = ()  # further features, which the analysis made from dates
    kept: tuple[str, ...] = ()  # the features that --keep names
    # Only format 1 has these, which told its reproduce.py where the cells lay.
    files: Any = UNSET
    test_files: Any = UNSET
    test_rules: Any = UNSET

    @property
    def all_columns(self) -> tuple[ColumnRecord, ...]:
        return self.columns + self.calendar
