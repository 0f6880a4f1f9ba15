"""Rows at the ends of a table that are not data: notes, totals and padding."""

import math
import re
from collections.abc import Sequence

from reportgen.data.files.shapes import Body, Row, filled, is_blank, is_rule, shape
from reportgen.data.notation.numbers import read_number
from reportgen.data.notation.spelling import normalize

_SUMMARY = re.compile(
    r"((grand|sub|overall) ?-?)?(totals?|sum|mean|average|avg|median|min|max|minimum|maximum|count"
    r"|std|stdev|sd|std\.? dev|summe|gesamt|gesamtergebnis|insgesamt|mittelwert|totale|totaal"
    r"|total général|somme|moyenne|suma|soma|razem|итого|всего|合計|合计|总计|総計|합계|총계)"
    r"( ?\(.*\))? ?:?"
)
TOTAL = re.compile(r"(grand )?totals?|gesamt|insgesamt|итого|всего|合計|合计|总计|総計|합계|총계")
_NOTE = re.compile(r"[*#†©`]|\(\d+ rows?\)|(sources?|notes?)\b|.*: |(\S+ ){4}", re.IGNORECASE)
_MAX_NOTES = 40


def find_footer(
    rows: Sequence[Row], body: Body, share: float, decimal: str, every_row: bool
) -> tuple[int, list[str]]:
    """How many rows are data, and what each of the others is: "empty", "note" or "total".

    `rows` are the last rows of the table, and about `share` of it. With `every_row`, only a line
    that is too short to be a row can be left out.
    """
    stop, kinds, empty = len(rows), list[str](), 0
    while stop and len(kinds) - empty < _MAX_NOTES:
        row = rows[stop - 1]
        if every_row and len(row) >= body.used_width and not is_rule(row):
            break
        if is_blank(row) or is_rule(row):
            kinds.append("empty")
            stop, empty = stop - 1, empty + 1
            continue
        if stop == 1:
            break
        if not every_row and (
            count := _appendix_rows(rows[max(stop - _MAX_NOTES, 0) : stop], body)
        ):
            kinds += ["note"] * count
            stop -= count
            continue
        if _is_labelled(row, rows[: stop - 1], body, _SUMMARY) or _sums_up(
            row, rows[: stop - 1], body, decimal, share
        ):
            kinds.append("total")
        elif _is_note(row, rows[max(stop - 10, 0) : stop - 1], body):
            kinds.append("note")
        else:
            break
        stop -= 1
    return stop, kinds


def is_leading_total(rows: Sequence[Row], body: Body, decimal: str) -> bool:
    """Statistical offices put the total first."""
    labelled = bool(rows) and _is_labelled(rows[0], rows[1:], body, TOTAL)
    return labelled and _sums_up(rows[0], rows[1:], body, decimal)


def _appendix_rows(rows: Sequence[Row], body: Body) -> int:
    """How many last rows stand below a gap with words where numbers belong: "slope, 1.2"."""
    count = next((n for n, row in enumerate(reversed(rows)) if is_blank(row)), 0)
    last = rows[len(rows) - count :]
    worded = all(body.match(row)[1] and "\n" not in filled(row)[-1] for row in last)
    return count if worded and any(map(filled, rows[: len(rows) - count])) else 0


def _is_labelled(row: Row, others: Sequence[Row], body: Body, labels: re.Pattern[str]) -> bool:
    words = [at for at, cell in enumerate(row[:20]) if shape(cell) == "word"]
    if (
        not words
        or not labels.fullmatch(normalize(row[words[0]]))
        or len({row[at] for at in words}) > 1
    ):
        return False
    at = words[0]
    # Amid a full row, "total" is a value, such as a damage, unless the sums say otherwise.
    is_value = TOTAL.fullmatch(normalize(row[at])) and len(filled(row)) >= body.typical_filled
    if any(map(shape, row[:at])) and (is_value or at not in body.value_shapes):
        return False
    # "Average" may be a grade, and "Max" a name.
    if any(
        normalize(each[at]) == normalize(row[at])
        for each in [*others, *body.rows]
        if len(each) > at and each != row
    ):
        return False
    return (
        normalize(row[at]) not in ("max", "min", "sd")
        or at in body.value_shapes
        or any(
            filled(each) and _SUMMARY.fullmatch(normalize(filled(each)[0])) for each in others[-2:]
        )
    )


def _sums_up(row: Row, others: Sequence[Row], body: Body, decimal: str, share: float = 1) -> bool:
    def value(cells: Row, at: int) -> float:
        number = read_number(cells[at]) if at < len(cells) else None
        found = number.values.get(decimal, 0.0) if number else 0.0
        return found if abs(found) < 1e300 else 0.0

    columns = [at for at in body.value_shapes if value(row, at)][:8]
    matches = 0
    for at in columns:
        total = value(row, at)
        # A cheap look first: the sum of many rows stands far out.
        if len(others) > 200 and abs(total) < 3 * max(abs(value(r, at)) for r in others[-20:]):
            continue
        values = [value(each, at) for each in others]
        stands_out = sum(map(bool, values)) >= 3 and abs(total) > max(map(abs, values))
        if share == 1:
            matches += stands_out and math.isclose(math.fsum(values), total, rel_tol=1e-4)
        elif stands_out and abs(total) > 100 * max(map(abs, values)):  # the sum is an estimate
            matches += math.isclose(math.fsum(values) / share, total, rel_tol=0.6)
    sparse = len(filled(row)) < body.typical_filled
    return matches >= (1 if sparse else 2) and 2 * matches >= len(columns)


def _is_note(row: Row, before: Sequence[Row], body: Body) -> bool:
    cells = filled(row)
    if len(row) < body.used_width and "\n" in cells[-1]:
        return False  # an open quote has swallowed the rows below it
    if len(row) == 1 and not normalize(row[0]):
        return True  # the end-of-file character of DOS
    if shape(cells[0]) != "word" and not _NOTE.match(cells[0]):
        return False
    if body.used_width == 1:
        return bool(body.value_shapes) and bool(_NOTE.match(cells[0]))
    short = len(row) < body.used_width
    has_values = any(shape(cell) not in ("", "word") for cell in cells[1:20])
    if not short and (len(cells) > 2 or has_values):
        return False
    set_apart = any(map(is_blank, before))
    looks_written = bool(_NOTE.match(cells[0])) or cells[0].endswith(":")
    if short:
        return (
            set_apart
            or looks_written
            or (len(cells) == 1 and 0 in body.value_shapes)
            or (not has_values and not any(each[0] == row[0] for each in body.rows))
        )
    return (
        len(cells) == 1
        and bool(row[0].strip())
        and (set_apart or looks_written or 0 in body.value_shapes)
    )
