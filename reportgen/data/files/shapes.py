"""What a cell, a row and a table's data rows look like, before any column is typed."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import median_high

from reportgen.data.files.table import no_rows
from reportgen.data.limits import check_columns
from reportgen.data.notation.dates import date_pattern
from reportgen.data.notation.numbers import is_currency, read_number, split_unit
from reportgen.data.notation.spelling import GAPS_AMONG_NUMBERS, normalize

Row = list[str]

COLUMNS_LOOKED_AT = 25  # from each end
_PLAIN_DECIMAL = re.compile(r"-?[0-9]+\.[0-9]+|-?[0-9]{1,7}")
_RULE = re.compile(r"[-=+|: ]*(---|===)[-=+|: ]*")


def shape(cell: str) -> str:
    """Gives "word", "date", "number" with any unit made of letters, or "" for a gap."""
    if _PLAIN_DECIMAL.fullmatch(cell):  # most cells, told without the slower patterns
        return "number"
    if normalize(cell) in GAPS_AMONG_NUMBERS:
        return ""
    if date_pattern(cell.strip()):
        return "date"
    if number := read_number(cell):
        base = split_unit(number.unit)[0]
        symbol = base in ("", "%") or is_currency(base)
        return "number" if symbol else "number" + number.unit
    return "number" if normalize(cell).lstrip("+-") in ("inf", "infinity") else "word"


def filled(row: Row) -> Row:
    return list(filter(str.strip, row))


def is_blank(row: Row) -> bool:
    return not any(cell.strip() for cell in row)


def is_rule(row: Row) -> bool:
    """A line of dashes, as under the header of a Markdown or SQL table."""
    return bool(_RULE.fullmatch(" ".join(row[:50])))


def used_length(row: Row) -> int:
    return next((index for index in range(len(row), 0, -1) if row[index - 1].strip()), 0)


class Body:
    """What the table's data rows look like, judged by rows far from any title."""

    def __init__(self, rows: Sequence[Row]) -> None:
        rows = [row for row in rows if not is_blank(row) and not is_rule(row)]
        if not rows:
            raise no_rows()
        rows = [row for row in rows if len(filled(row[:60])) > 1] or rows
        later = rows[len(rows) // 3 or len(rows) // 2 :]
        widths = Counter(map(len, later))
        self.width = max(widths, key=lambda each: (widths[each], each))
        check_columns(max(map(len, rows)))
        self.rows = [row for row in later if len(row) == self.width]
        self.used_width = max(map(used_length, self.rows))
        self.typical_filled = median_high(len(filled(row)) for row in self.rows[:9])
        columns = range(self.used_width)
        self.value_shapes: dict[int, str] = {}  # of the columns that hold numbers or dates
        self.word_columns: list[int] = []
        for column in sorted({*columns[:COLUMNS_LOOKED_AT], *columns[-COLUMNS_LOOKED_AT:]}):
            shapes = Counter(filter(None, (shape(row[column]) for row in self.rows[:30])))
            commonest = max(shapes, key=lambda each: (shapes[each], each != "word"), default="")
            if commonest == "word":
                self.word_columns.append(column)
            elif commonest:
                self.value_shapes[column] = commonest

    def match(self, row: Row) -> tuple[int, int]:
        """How many of the row's cells suit the columns of values, and how many do not."""
        cells = [
            (shape(row[at]), usual) for at, usual in self.value_shapes.items() if at < len(row)
        ]
        suit = sum(found in (usual, "number") for found, usual in cells)
        return suit, sum(bool(found) for found, _ in cells) - suit
