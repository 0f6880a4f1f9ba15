"""A study's rules, fitted to the way in which another file writes its columns."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from reportgen.arrays import Floats
from reportgen.data.columns.kinds import (
    Conventions,
    Typed,
    Uniques,
    date_style,
    filled_cells,
    number_style,
)
from reportgen.data.columns.values import read_cells
from reportgen.data.files.cells import Cells
from reportgen.data.notation.numbers import (
    factor_for,
    is_currency,
    read_number,
    read_plain_numbers,
    split_unit,
)
from reportgen.data.notation.serial_dates import serial_format_of_dates
from reportgen.records.data import ColumnRule


def is_read_as_text(rule: ColumnRule) -> bool:
    """Whether digits in this column are something other than the number that they spell."""
    return rule.kind == "category" or "%Y%m%d" in rule.date_formats or rule.mixes_shares


def retype_column(cells: Cells, at: int, earlier: ColumnRule, conventions: Conventions) -> Typed:
    blank = structs.replace(earlier, position=at, date_formats=())
    known = earlier.date_formats
    if earlier.kind == "category":
        return Typed(blank)
    if at not in cells.texts:
        dated, empty = at in cells.dates, np.isnan(cells.numbers[:, at]).all()
        if earlier.clock and not empty:
            return Typed(blank, "the study had times such as 18:30:00; write it alike")
        if empty or dated == (earlier.kind == "date"):
            plain = structs.replace(
                blank, decimal=conventions.parser_decimal, formatted=False, both_marks=False
            )
            return Typed(plain, _changed_scale(cells.numbers[:, at], False, earlier))
        if not dated and (format := serial_format_of_dates(cells.numbers[:, at], known)):
            return Typed(structs.replace(blank, date_formats=(format,)))
        found, wanted = ("dates", "numbers") if dated else ("numbers", "dates such as 2024-01-31")
        return Typed(blank, f"it holds {found}, but the study had {wanted}; write it alike")
    column = filled_cells(cells.texts[at], blank)
    conventions = replace(conventions, earlier=earlier)
    if earlier.kind == "date":
        numbers = read_plain_numbers(column.cells)
        if column.share(numbers) > 0.5 and (format := serial_format_of_dates(numbers, known)):
            return Typed(structs.replace(blank, date_formats=(format,)))
        return date_style(column, blank, conventions)
    rule, doubt, example, *_ = number_style(column, blank, conventions)
    values, _ = read_cells(column.cells, rule)
    if unlike := _unlike_the_study(column, values, rule):
        unit = f" in {earlier.unit}" if earlier.unit else ""
        return Typed(rule, f"it differs from the study's numbers{unit}; write it alike", unlike)
    if doubt or rule.mixes_shares:
        return Typed(rule, doubt, example)
    percent = any("%" in cell for cell in column.sample)
    return Typed(rule, _changed_scale(values, percent, earlier))


def _unlike_the_study(column: Uniques, values: Floats, rule: ColumnRule) -> str | None:
    """A cell in another currency, or in a form that is too common here to pass for a slip."""
    unread = np.flatnonzero(np.isnan(values)).tolist()
    if unread and len(unread) == len(values) and any(map(str.isdigit, "".join(column.sample))):
        return column.cells[0]
    numbers = {at: n for at in unread if (n := read_number(column.cells[at]))}
    foreign = [at for at, number in numbers.items() if np.isnan(factor_for(number, rule))]
    money = [at for at in foreign if rule.unit and is_currency(split_unit(numbers[at].unit)[0])]
    if money or column.counts[foreign].sum() > 0.15 * column.counts.sum():
        return column.cells[(money or foreign)[0]]
    return column.cells[0] if len(unread) == len(values) and column.counts.sum() > 2 else None


def _changed_scale(values: Floats, percent: bool, earlier: ColumnRule) -> str:
    if percent and earlier.unit != "%" and earlier.small:
        return "it holds percentages, but the study had shares such as 0.25; write it alike"
    if percent or earlier.unit != "%" or earlier.small:
        return ""
    sizes = np.abs(values[~np.isnan(values) & ~np.isin(values, earlier.codes)])
    if (sizes % 1).any() and 2 * (sizes <= 1).sum() > len(sizes) and sizes.max() <= 2:
        return "it seems to hold shares, but the study had percentages; write 0.25 as 25%"
    return ""
