"""What kind of values each column holds: an ordered list of steps, each free to decline."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from reportgen.arrays import Floats, Integers
from reportgen.data.columns import codes, percentages
from reportgen.data.columns.labels import label_match
from reportgen.data.files.cells import Cells, Text
from reportgen.data.notation.clock import clock_unit, read_clock
from reportgen.data.notation.dates import (
    SEASON,
    are_numbered_labels,
    are_seasons,
    date_pattern,
    has_doubtful_century,
    is_far_fetched,
    is_swapped_monthly,
    read_dates,
    readings,
)
from reportgen.data.notation.numbers import (
    OTHER_MARK,
    Number,
    is_currency,
    marks_proved,
    read_number,
    read_numbers,
    read_plain_numbers,
    split_unit,
)
from reportgen.data.notation.serial_dates import serial_format
from reportgen.data.notation.spelling import GAPS_AMONG_NUMBERS, normalize
from reportgen.records.data import ColumnRule

_SAMPLE_CELLS = 3000
_SURE_MAGNITUDE = re.compile(r"\d(K| ?k| ?[^\W\d]{2}| ?[万亿億])")  # 300 K may be kelvin
# Starts like a number, and goes on like neither a street address nor a hash.
_NUMBER_LIKE = re.compile(r"(?!.*[A-Z][a-z]{2}.*[A-Z][a-z])\W{0,3}\d[\W\d]*([^\W\d]+[\W\d]*){0,2}")


class Typed(NamedTuple):
    rule: ColumnRule
    doubt: str = ""  # why the column cannot be used as it stands, and what settles it
    example: str = ""  # a cell that shows it, for the terminal alone
    cells: Sequence[str] = ()  # some of a category's distinct cells
    note: str = ""  # for the record, which of two readings was taken


@dataclass(frozen=True)
class Conventions:
    """What the file, the user or an earlier study says about how values are written."""

    decimal: str | None
    date_order: str | None
    parser_decimal: str = "."  # of the columns that arrive as numbers
    earlier: ColumnRule | None = None


@dataclass
class Uniques:
    """A text column's distinct cells other than gaps, and how many rows hold each."""

    cells: list[str]
    counts: Integers
    sample: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self.sample = self.cells[:: len(self.cells) // _SAMPLE_CELLS + 1]

    def share(self, values: Floats) -> float:
        """The share of rows for which `values`, one for each cell, is no gap."""
        return float(self.counts[~np.isnan(values)].sum() / max(int(self.counts.sum()), 1))


def gaps_among_numbers(rule: ColumnRule) -> frozenset[str]:
    no_date = ["0"] * (rule.kind == "date")  # as 00000000 stands beside 20240131
    return GAPS_AMONG_NUMBERS.union(map(normalize, rule.missing), no_date)


def with_missing(rule: ColumnRule, given: dict[int | None, tuple[str, ...]], at: int) -> ColumnRule:
    """The rule with the values that --na gives for every column and for the one at `at`."""
    if not given:
        return rule
    missing = tuple(dict.fromkeys(rule.missing + given.get(None, ()) + given.get(at, ())))
    numbers = [each for each in map(read_number, missing) if each and not (each.unit or each.bound)]
    values = {*rule.codes, *(each.values.get(".", np.nan) for each in numbers)}
    return structs.replace(
        rule, missing=missing, codes=tuple(sorted(filter(math.isfinite, values)))
    )


def filled_cells(text: Text, rule: ColumnRule) -> Uniques:
    gaps = gaps_among_numbers(rule)
    kept = [
        index
        for index, cell in enumerate(text.cells)
        if (cell[-1:].isdigit() and cell[:2].strip("0") and not rule.missing)
        or normalize(cell) not in gaps
    ]
    return Uniques([text.cells[index] for index in kept], text.counts()[kept])


def type_column(
    cells: Cells, blank: ColumnRule, conventions: Conventions, steps: Sequence[Step]
) -> Typed:
    """`blank` is a numeric rule that has only the column's names, place and missing values."""
    at = blank.position
    if at not in cells.texts:
        if at in cells.dates:
            return Typed(structs.replace(blank, kind="date"))
        if _as_dates in steps and (format := serial_format(blank.name, cells.numbers[:, at])):
            rule = structs.replace(blank, kind="date", date_formats=(format,))
            return Typed(rule, note=f"{format} read as dates")
        return Typed(structs.replace(blank, decimal=conventions.parser_decimal))
    column = filled_cells(cells.texts[at], blank)
    typed = next(filter(None, (step(column, blank, conventions) for step in steps)), None)
    if typed and typed.rule.kind != "category":
        return typed
    match = label_match(cells.texts[at], typed=at in cells.categories)
    return (typed or Typed(blank))._replace(
        rule=structs.replace(blank, kind="category", match=match), cells=column.sample[:100]
    )


def _as_codes(column: Uniques, blank: ColumnRule, conventions: Conventions) -> Typed | None:
    whole, labels = codes.whole_cells(column.sample), structs.replace(blank, kind="category")
    if whole and codes.names_a_code(blank.name):
        return Typed(labels)
    if not (width := codes.padded_width(whole)):
        return None
    measured = named = codes.names_a_measure(blank.name)
    if named is None:
        numbers = read_plain_numbers(column.cells)
        distinct = np.unique(numbers[np.isfinite(numbers)])
        measured = codes.are_measured(distinct, int(column.counts.sum()), width)
    if measured and (typed := _as_numbers(column, blank, conventions)):
        return typed._replace(note="zero-padded, read as numbers")
    doubt = ""
    if named is None and _mostly_distinct(column):
        doubt = "its numbers are padded like codes, but few repeat; --numeric makes them numbers"
    return Typed(labels, doubt, note="zero-padded, read as codes")


def _mostly_distinct(column: Uniques) -> bool:
    return len(column.cells) > max(column.counts.sum() / 2, codes.FEW_VALUES)


def _as_numbers(column: Uniques, blank: ColumnRule, conventions: Conventions) -> Typed | None:
    if not column.cells:
        return Typed(blank)
    if not any(map(read_number, column.sample[:: len(column.sample) // 200 + 1])):
        return None
    typed = number_style(column, blank, conventions)
    values, bounds = read_numbers(column.cells, typed.rule)
    is_word = np.isnan(values)
    words = [cell for cell, word in zip(column.cells, is_word, strict=True) if word]
    share, word_rows = column.share(values), int(column.counts[is_word].sum())
    if (numbers := len(values) - len(words)) <= codes.FEW_VALUES:
        # Bands such as <18, 18-64 and 65+, or classes that happen to include numbers.
        graded = any(map(str.isdigit, "".join(words))) and word_rows > 2 * len(words)
        graded |= len(bounds) == numbers
        numeric = share >= 0.5 and not graded and (share >= 0.85 or word_rows < 3)
    else:
        numeric = share >= 0.85 or (len(words) <= 10 and share >= 0.5) or len(words) <= 3
        numeric |= share >= 0.6 and not any(map(str.isdigit, "".join(words[:1000])))
    return typed if numeric else None


def _as_unread(column: Uniques, blank: ColumnRule, conventions: Conventions) -> Typed | None:
    """Labels, for want of a reading, of cells that seem to be measurements."""
    like = [cell for cell in column.sample if len(cell) < 40 and _NUMBER_LIKE.fullmatch(cell)]
    if len(like) <= len(column.sample) / 3:
        return None
    plain = read_plain_numbers(column.cells)
    others = [cell for cell in like if not (number := read_number(cell)) or number.unit]
    units = {number.unit for number in map(read_number, like) if number}
    if len(units) > 1 and len(like) > codes.FEW_VALUES:
        doubt = "its numbers differ in unit; write them in one"
    elif others and (_mostly_distinct(column) or column.share(plain) >= 0.5):
        doubt = "it holds digits that are no number or date; write one plain value in each cell"
    else:
        return None
    return Typed(structs.replace(blank, kind="category"), doubt, (others or like)[0])


def number_style(column: Uniques, blank: ColumnRule, conventions: Conventions) -> Typed:
    """The column's decimal mark and unit. Its own cells outrank the rest of the file."""
    unusual = np.flatnonzero(np.isnan(read_plain_numbers(column.cells)))
    formatted = [column.cells[at] for at in unusual[:: len(unusual) // _SAMPLE_CELLS + 1]]
    read = {cell: n for cell in {*column.sample, *formatted} if (n := read_number(cell))}
    proofs = marks_proved(read.values())
    unsure = min((cell for cell, number in read.items() if number.ambiguous), default=None)
    decimal, earlier, doubt = conventions.decimal, conventions.earlier, ""
    if proofs:
        decimal = max((decimal or ".", OTHER_MARK[decimal or "."]), key=proofs.__getitem__)
    elif decimal is None and unsure:
        if earlier and (earlier.decimal in unsure or earlier.formatted or earlier.decimal == ","):
            decimal = earlier.decimal  # the study's own data had cells such as 1,234 too
        else:
            doubt = (
                "its numbers may have a decimal or a thousands mark; "
                "give the decimal mark with --decimal '.' or --decimal ','"
            )
    decimal = decimal or "."
    style: dict[str, Any] = {
        "decimal": decimal,
        "both_marks": len(proofs) > 1,
        "formatted": decimal == "," or any(cell in read for cell in formatted),
    }
    style["unit"], style["magnitudes"] = _unit(read, earlier)
    rule = structs.replace(blank, **style)
    if doubt:
        return Typed(rule, doubt, unsure or "")
    rule, reading = percentages.settle_percentages(list(read.values()), rule, earlier)
    if reading == "unclear":
        return Typed(rule, percentages.UNCLEAR)
    return Typed(rule, note=percentages.NOTES[reading] if reading else "")


def _unit(read: dict[str, Number], earlier: ColumnRule | None) -> tuple[str, bool]:
    """The column's unit, and whether letters such as M are factors in it."""
    if earlier and (earlier.unit or earlier.magnitudes or earlier.mixes_shares):
        return earlier.unit, earlier.magnitudes
    written = Counter(number.unit + number.flag for number in read.values())
    if len(written) == 1 and not earlier:  # even M or p, since it stands beside every number
        unit = next(iter(written))
        return unit, split_unit(unit)[1] > 1 and any(map(_SURE_MAGNITUDE.search, read))
    scaled = {cell: f for cell, each in read.items() if (f := split_unit(each.unit)[1]) > 1}
    sure = len(set(scaled.values())) > 1 or any(map(_SURE_MAGNITUDE.search, scaled))
    if earlier and scaled:
        return "", False  # the study's plain numbers may themselves have been millions
    units = Counter(split_unit(n.unit)[0] if c in scaled else n.unit for c, n in read.items())
    unit = max(sorted(filter(None, units)), key=units.__getitem__, default="")
    return unit if is_currency(unit) or 2 * units[unit] > len(read) else "", sure and unit != "%"


def _as_dates(column: Uniques, blank: ColumnRule, conventions: Conventions) -> Typed | None:
    some = column.sample[:: len(column.sample) // 50 + 1]
    dated = 2 * sum(date_pattern(cell.strip()) is not None for cell in some) > len(some)
    if not (dated or are_seasons(some)) or are_numbered_labels(column.sample):
        return None
    if some[0].strip().isdigit():  # 00000000 is a gap only beside 20240131
        kept = [at for at, cell in enumerate(column.cells) if cell.strip("0 ")]
        column = Uniques([column.cells[at] for at in kept], column.counts[kept])
    return date_style(column, blank, conventions)


def date_style(column: Uniques, blank: ColumnRule, conventions: Conventions) -> Typed:
    """The reading that suits most cells. Among equals, the user's or the study's order decides."""
    blank = structs.replace(blank, kind="date")
    earlier, given = conventions.earlier, conventions.date_order
    known = earlier.date_formats if earlier and given in (None, earlier.date_order) else ()
    if known and not np.isnan(read_dates(column.cells, known)).any():
        return Typed(structs.replace(blank, date_formats=known))
    if SEASON in known or (not (earlier and earlier.date_formats) and are_seasons(column.sample)):
        return Typed(structs.replace(blank, date_formats=(SEASON,)))
    found = readings(column.cells)
    shares = {order: column.share(days) for order, (_, days) in found.items()}
    best = [each for each in found if shares[each] == max(shares.values())]
    order, *others = [each for each in best if not is_swapped_monthly(found[each][1])] or best
    usual, doubt = found[order][1], ""
    rivals = [
        each
        for each in others
        if not np.array_equal(found[each][1], usual, True)
        and not is_far_fetched(*found[each], usual)
    ]
    preferred = given or (earlier.date_order if earlier else None)
    if given and given in found and shares[given] and "%m" in "".join(found[given][0]):
        order = given
    elif preferred and preferred in best and (rivals or given != "mdy"):
        order = preferred
    elif rivals:
        options = " or ".join([order, *rivals])
        doubt = f"its dates can be read in more than one way; give --date-order {options}"
    formats, days = found[order]
    if not doubt and column.share(days) < 0.85 and column.counts[np.isnan(days)].sum() > 2:
        advice = "check --date-order, or " if order else ""
        doubt = f"many of its cells are not valid dates; {advice}write them as 2024-01-31"
    elif not doubt and "%y" in "".join(formats) and has_doubtful_century(days):
        doubt = "its two-digit years could be in either century; write them with four digits"
    ordered = any(re.search(r"%[dmy]\W+%[dm]", format) for format in formats)
    rule = structs.replace(blank, date_formats=formats, date_order=order if ordered else given)
    return Typed(rule, doubt, column.cells[0] if doubt else "")


def _as_times(column: Uniques, blank: ColumnRule, conventions: Conventions) -> Typed | None:
    unit = clock_unit(column.sample)
    timed = unit and column.share(read_clock(column.cells, unit)) >= 0.85
    return Typed(structs.replace(blank, clock=unit)) if timed else None


Step = Callable[[Uniques, ColumnRule, Conventions], Typed | None]
STEPS: list[Step] = [_as_dates, _as_times, _as_codes, _as_numbers, _as_unread]
STEPS_WITHOUT_CODES = [step for step in STEPS if step is not _as_codes]
