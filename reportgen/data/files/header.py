"""Where a table starts among the first rows of a text file or a sheet, and what its names are."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from reportgen.data.files.shapes import (
    COLUMNS_LOOKED_AT,
    Body,
    Row,
    filled,
    is_blank,
    is_rule,
    shape,
    used_length,
)
from reportgen.data.files.table import Expected, unique_names
from reportgen.data.notation.numbers import is_currency, read_number
from reportgen.data.notation.spelling import column_name, normalize, tidy
from reportgen.errors import InputError

_MAX_HEADER_ROWS = 4
_UNIT = re.compile(
    r"[(\[].*[)\]]|\S+/\S+|[^\w\s].{0,2}|(sq\.? ?)?(ft|in|mi|[kcmµμnd]?m)\^?[23²³]?"
    r"|[kmµμnMG]?(g|l|s|v|w|wh|j|hz|pa|mol|bar|cal|b)|(°|deg ?)?[cfk]|[hdtn]|1"
    r"|(year|yr|month|week|day|hour|hr|min|minute|sec|second|unit|dollar|euro|lb|point|degree"
    r"|count|met(er|re)|gram|ton(ne)?|million|thousand|person)s?|[km]?(usd|eur|gbp|chf)"
    r"|percent|pct|pp[mb]|[mk]ph|mpg|rpm|bpm|psi|mmhg|hpa|db|hp|cc|oz|ha|deg|pcs|ratio|index"
    r"|text|name|date|number|numeric|float|int|integer|string|real|factor",
    re.IGNORECASE,
)


@dataclass
class Header:
    names: Row
    data_start: int  # the index of the first row of data
    row: int | None = None  # the index of the row of names
    units: dict[int, str] = field(default_factory=dict)
    fields_needed: int = 0  # a data row with fewer has lost one
    aliases: dict[str, int] = field(default_factory=dict)


def find_header(
    rows: Sequence[Row], body: Body, row: int | None, absent: bool, expected: Expected
) -> Header:
    """`row` and `absent` are the user's word."""
    wanted, known = expected.names | expected.aliases, None
    if row is None and not absent and wanted:
        holding = (
            index
            for index, cells in enumerate(rows[:100])
            if 2 * len(wanted.intersection(map(normalize, cells))) > len(expected.names)
        )
        known = next(holding, None)
    start = row if row is not None else _after_titles(rows, body)
    if known is not None and not start <= known < start + _MAX_HEADER_ROWS:
        start = known
    if absent or (row is None and known is None and not _names_columns(rows[start], body)):
        above = next((each for each in reversed(rows[:start]) if not is_rule(each)), [])
        named = 1 < len(filled(above)) == len(above) < body.used_width and not absent
        if named and all(shape(cell) == "word" and not re.search("^#|:", cell) for cell in above):
            raise _too_few_names(above, body)
        header = Header([""] * body.used_width, start)
    else:
        fixed = row if row is not None else known
        only = wanted if expected.every_row and fixed is not None else None
        header = _read_header(rows, start, body, fixed, only)
    header.fields_needed = max(used_length(header.names), body.used_width)
    header.names += [""] * (body.width - len(header.names))
    return header


def _too_few_names(names: Row, body: Body) -> InputError:
    return InputError(
        f"The header has {len(names)} names, but the rows have {body.width} fields. Add the "
        "missing names, or set --sep or --header-row, or --no-header if that line is a title."
    )


def _after_titles(rows: Sequence[Row], body: Body) -> int:
    table_rows = (
        index
        for index, row in enumerate(rows)
        if not _is_title(row, body) and not _introduces(row, rows[index + 1 : index + 10], body)
    )
    start = next(table_rows, None)
    if start is None:
        return next(index for index, row in enumerate(rows) if not is_blank(row))
    # Above a narrow table, "key, value" lines are as wide as the table: a gap sets them apart.
    for index in range(start + 1, min(start + 20, len(rows) - 1)):
        if is_blank(rows[index - 1]) and not _is_title(rows[index], body):
            suit, unsuited = body.match(rows[index])
            above = [body.match(row) for row in rows[start:index]]
            data_above = sum(bool(fits and not misfits) for fits, misfits in above)
            labelled = all(shape(row[0]) == "word" for row in rows[start:index] if filled(row))
            if unsuited and not suit and labelled and data_above < 4 and index - start > 2:
                return index
    return start


def _introduces(row: Row, following: Sequence[Row], body: Body) -> bool:
    """A comment, a phrase or a lone number could start the table, unless a row of names follows."""
    cells = filled(row)
    too_wide = used_length(row) > body.width
    if not (cells[0].startswith(("# ", "#\t")) or too_wide or len(cells) == 1 < body.used_width):
        return False
    matches = (body.match(each) for each in following if not _is_title(each, body))
    suit, unsuited = next((each for each in matches if any(each)), (0, 0))
    return unsuited > suit


def _is_title(row: Row, body: Body) -> bool:
    cells = filled(row)
    if not cells or is_rule(row) or cells[0].startswith("```"):
        return True
    fields = len(row) - (row[0] == "#" and len(row) > body.width)  # NumPy writes "# x y"
    if cells[0].startswith("#") and (fields != body.width or len(cells) == 1 < body.width):
        return True
    if body.used_width == 1:
        return False
    if shape(cells[0]) not in ("word", ""):
        return False
    if cells[0].rstrip().endswith(":") and len(cells) <= 2:
        return True
    if len(cells) == 1:
        # The one name of a table whose other column is an index stands in the second place.
        return not (body.used_width == 2 and row[0] == "")
    suit, unsuited = body.match(row)
    if len(row) == body.width and suit > 1 and not unsuited:
        return False
    return (
        len(row) < body.used_width - 1
        or 2 * len(cells) < body.typical_filled
        or (len(cells) == 2 < body.used_width - 1 and bool(row[0].strip()))
    )


def _names_columns(row: Row, body: Body) -> bool:
    suit, unsuited = body.match(row)
    if not body.value_shapes or unsuited > suit or len(row) == body.used_width - 1 > 1 > suit:
        return True
    others = [each for each in body.rows if each is not row]
    if any(row[at] in (each[at] for each in others) for at in body.word_columns if at < len(row)):
        return False
    if unsuited:
        return True
    columns = [at for at in body.value_shapes if at < len(row) and row[at].strip()]
    if not columns:
        return any(cell.strip().isalpha() for cell in row)
    return bool(others) and _numbers_are_names(row, others, columns)


def _numbers_are_names(row: Row, others: list[Row], columns: list[int]) -> bool:
    """Years, wavelengths or pandas' 0, 1, 2 over columns whose values are unlike them."""

    def whole(cells: Row) -> list[int]:
        digits = [re.sub(r"(\.0|(?<=\d)\D+)$", "", cells[at].strip()) for at in columns]
        return [int(each) for each in digits if each.isdecimal() and len(each) < 10]

    def are_years(numbers: list[int]) -> bool:
        return len(numbers) == len(columns) and all(1800 <= each <= 2100 for each in numbers)

    def in_steps(numbers: list[int]) -> bool:
        steps = Counter(after - before for before, after in pairwise(numbers))
        counts_up = len(numbers) > 2 or numbers == [0, 1]
        even = len(steps) <= 1 + (len(numbers) > 2 * COLUMNS_LOOKED_AT - 10)
        return len(numbers) == len(columns) and counts_up and even and 0 not in steps

    names, below = whole(row), [whole(each) for each in others[:30]]
    if len(set(names)) < len(columns):
        return False
    fractions_below = all(2 * len(each) <= len(columns) for each in below)
    far_below = not any(1000 < number < 4000 for each in below for number in each)
    if are_years(names) and (len(names) > 1 or (len(row) > 1 and far_below)):
        return not any(map(are_years, below))
    if in_steps(names):
        return fractions_below or (len(names) > 4 and not any(map(in_steps, below)))
    return fractions_below and len(names) > (3 if names == sorted(names) else 5)


def _read_header(
    rows: Sequence[Row], start: int, body: Body, fixed: int | None, only: frozenset[str] | None
) -> Header:
    """Among rows to predict, a further header row must hold units or the names in `only`."""
    block, stop = [start], start + 1
    for index in range(start + 1, min(len(rows) - 1, start + 2 * _MAX_HEADER_ROWS)):
        if is_blank(rows[index]):
            continue
        if is_rule(rows[index]):
            stop = index + 1
        elif len(block) < _MAX_HEADER_ROWS and _continues_header(rows[index], body):
            known = only is None or len(only.intersection(map(normalize, rows[index]))) > 1
            if not (known or index <= (fixed or 0) or _are_units(rows[index], rows[start], True)):
                break
            block.append(index)
            stop = index + 1
        else:
            break
    at = _row_of_names(rows, block) if fixed is None else fixed
    names = _aligned(rows[at], body)
    below = [_aligned(rows[each], body) for each in block if each > at]
    above = rows[at - 1] if at and (at - 1 in block or len(filled(rows[at - 1])) > 1) else []
    units = below[0] if below and _are_units(below[0], names) else []
    names = _completed(names, above if len(above) <= len(names) else [], below[0] if below else [])
    shown = {index: tidy(unit).strip("()[]") for index, unit in enumerate(units)}
    header = Header(names, stop, at, {index: unit for index, unit in shown.items() if shape(unit)})
    if len(block) > 1:
        upper = [list(accumulate(rows[each], _carried)) for each in block if each < at]
        others = (row[: len(names)] for row in [*upper, *below[bool(units) :]])
        found = unique_names([names, *others])
        header.aliases = {name: at for name, at in found.items() if name != column_name(names[at])}
    return header


def _row_of_names(rows: Sequence[Row], block: list[int]) -> int:
    """The row that tells most columns apart; among equals the first, unless it is a title."""

    def words(row: Row) -> int:
        return sum(len(cell.split()) for cell in row)

    best = block[0]
    for at in block[1:]:
        row, upper = rows[at], rows[best]
        gain = len(set(filled(row))) - len(set(filled(upper)))
        titled = words(upper) > words(row) or any(shape(cell) != "word" for cell in upper[:3])
        if is_blank(rows[at - 1]):
            best = at if gain >= 0 else best
        elif not _are_units(row, upper) and (gain > 0 or (gain == 0 and titled)):
            best = at
    return best


def _continues_header(row: Row, body: Body) -> bool:
    suit, unsuited = body.match(row)
    labels = {each[at] for each in body.rows if each is not row for at in body.word_columns}
    has_label = any(
        shape(row[at]) and row[at] in labels for at in body.word_columns if at < len(row)
    )
    if suit:  # years under the names of their groups
        columns = [at for at in body.value_shapes if at < len(row)]
        years = sum(bool(re.fullmatch(r"(19|20)\d\d", row[at])) for at in columns)
        years_below = any(
            re.fullmatch(r"\d{4}", each[at]) for each in body.rows[-3:] for at in columns
        )
        return years == len(columns) > 2 and not years_below and not has_label
    cells = (row[at] for at in body.value_shapes if at < len(row))
    return unsuited > 0 and not has_label and not any(map(read_number, cells))


def _are_units(row: Row, names: Row, strictly: bool = False) -> bool:
    cells = [tidy(cell) for cell in filled(row) if shape(cell) or not strictly]
    bracketed = all(cell[:1] in "([" for cell in cells)
    complete = len(set(filled(names))) >= len(cells)
    known = sum(
        bool(_UNIT.fullmatch(cell)) or is_currency(cell) or not shape(cell) for cell in cells
    )
    return bracketed or (complete and 2 * known > len(cells))


def _aligned(names: Row, body: Body) -> Row:
    """The names, each above its own column."""
    if names and names[0].strip().endswith(("#", ":")) and len(names) == body.width + 1:
        return names[1:]
    names = [re.sub(r"^# +(?=\w+$)", "", names[0]), *names[1:]] if names else []
    if len(names) == body.width - 1 == body.used_width - 1:
        first = {row[0] for row in body.rows}
        if len(first) < len(body.rows) or any(
            re.fullmatch(r"-?\d*[.,]\d\d+", each) for each in first
        ):
            raise _too_few_names(names, body)
        return ["", *names]  # R writes no name above its row names
    return names[: max(used_length(names), body.width)]


def _completed(names: Row, above: Row, below: Row) -> Row:
    """Empty and repeated names, told apart by the other header rows."""
    above, below = (row + [""] * (len(names) - len(row)) for row in (above, below))
    groups = list(accumulate(above, _carried))
    copies = Counter(names)
    completed = []
    for at, name in enumerate(names):
        if not name.strip():
            name = above[at].strip() or below[at]
        elif copies[name] > 1:
            name = f"{groups[at]} {name}" if groups[at] else f"{name} {below[at]}"
        completed.append(name)
    return completed


def _carried(last: str, cell: str) -> str:
    """A merged cell has its text only in its first column."""
    return cell.strip() or last
