"""Spreadsheets. A sheet is written out as CSV, so that one reader finds every layout."""

import csv
import io
import re
import zipfile
from dataclasses import replace
from functools import partial
from typing import Any
lazy from xml.etree.ElementTree import ParseError

lazy from python_calamine import CalamineError, CalamineWorkbook, PasswordError

from reportgen.data.files.dialect import detect_decimal
from reportgen.data.files.table import Expected, RawTable, no_rows
from reportgen.data.files.text import open_text
from reportgen.data.limits import MAX_SHEET_CELLS
from reportgen.data.notation.spelling import normalize
from reportgen.errors import InputError, suggest
from reportgen.settings import Settings
lazy from reportgen.data.files.ods_merges import merged_ranges

_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>/]*>')
_FORMULA = re.compile(
    rb'<c r="([A-Z]{1,3})\d+"[^>]*><f\b[^>]*>(?:[^<]*</f>)?(?:<v ?/>|<v></v>)?</c>'
)
_NO_VALUES = "its formulas have no stored values; open the workbook in a spreadsheet and save it"


def open_workbook(content: bytes, settings: Settings, expected: Expected) -> RawTable:
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            names = book.sheet_names
            is_ods = b"opendocument.spreadsheet" in content[:200]
            load = partial(book.get_sheet_by_name, load_merged_cells=not is_ods)
            if settings.sheet:
                sheet = load(_named_sheet(settings.sheet, names))
            else:
                shown = [m.name for m in book.sheets_metadata if "Hidden" not in str(m.visible)]
                sheet = _first_table(map(load, shown or names))
            if sheet.end:
                _check_area(sheet.end[0] + 1, sheet.end[1] + 1)
            rows = sheet.to_python(skip_empty_area=False) if sheet.end else []
            merged = merged_ranges(content, sheet.name) if is_ods else sheet.merged_cell_ranges
    except PasswordError:
        raise InputError("The workbook has a password. Save a copy without one.") from None
    except BaseException as error:
        # A panic of the Rust reader is a BaseException whose class cannot be imported.
        is_damage = isinstance(error, CalamineError | ParseError)
        if not is_damage and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            f"The workbook is damaged or cut off ({error}). Save or download it again."
        ) from None
    if not rows:
        raise InputError(f"The sheet {sheet.name!r} is empty. Choose another with --sheet.")
    decimal = settings.decimal or detect_decimal(
        [[cell for cell in row if type(cell) is str] for row in rows[:1000]]
    )
    # Cells that the sheet holds as numbers are written with a point, whatever its text cells use.
    as_csv = replace(settings, sep=",", encoding="utf-8", decimal=".")
    table = open_text(_as_csv(rows, decimal), as_csv, expected)
    if _fill_merged(rows, merged, table.data_start):
        table = open_text(_as_csv(rows, decimal), as_csv, expected)
    body = rows[table.data_start :]
    names_in_sheet = enumerate(table.header[: len(rows[0])])  # one column may have held a CSV
    empty = [at for at, name in names_in_sheet if name and all(r[at] == "" for r in body)]
    if empty and content.startswith(b"PK"):
        table.doubts = dict.fromkeys(_formula_columns(content).intersection(empty), _NO_VALUES)
    table.decimal, table.plain = decimal or ".", None
    others = f" (one of {len(names)}; choose with --sheet)" if len(names) > 1 else ""
    layout = [(label, value.replace("line", "row")) for label, value in table.reading[4:]]
    table.reading = [("Format", "spreadsheet"), ("Sheet", sheet.name + others), *layout]
    return table


def _as_csv(rows: list[list[Any]], decimal: str | None) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([_spelled(cell, decimal) for cell in row] for row in rows)
    return text.getvalue().encode()


def _fill_merged(rows: list[list[Any]], ranges: list[Any], first: int) -> bool:
    """Whether any range was filled. Those of the header, and notes across a row, are not."""
    filled = False
    for (top, left), (bottom, right) in ranges:
        if first <= top < len(rows) and left < len(rows[top]):
            is_note = right > left and sum(cell != "" for cell in rows[top]) < 2
            for row in [] if is_note else rows[top : bottom + 1]:
                row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])
                filled = True
    return filled


def _formula_columns(content: bytes) -> set[int]:
    """Where any sheet has formulas without values, which the reader gives as empty cells."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        sheets = (archive.read(n) for n in archive.namelist() if n.startswith("xl/worksheets/"))
        return {_column_number(each) - 1 for xml in sheets for each in set(_FORMULA.findall(xml))}


def _spelled(cell: Any, decimal: str | None) -> Any:
    if type(cell) is float:
        if decimal == "," and repr(cell)[-4:-3] == ".":
            return f"{cell}0"  # among text such as 1,5, the number 1.234 would pass for 1234
        return int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell
    return " ".join(cell.splitlines()) if type(cell) is str else cell


def _named_sheet(wanted: str, names: list[str]) -> str:
    if matches := [name for name in names if normalize(name) == normalize(wanted)]:
        return matches[0]
    if wanted in map(str, range(1, len(names) + 1)):
        return names[int(wanted) - 1]
    raise InputError(
        f"There is no sheet {wanted!r}.{suggest(wanted, names)} Give --sheet a number from 1 or "
        f"one of {', '.join(map(repr, names[:20]))}."
    )


def _first_table(sheets: Any) -> Any:
    """The first sheet that holds a table of numbers, which passes over covers and notes."""
    best, most = None, -1
    for sheet in sheets:
        rows = sheet.to_python(nrows=100) if sheet.end else []
        with_numbers = sum(any(type(cell) in (float, int) for cell in row) for row in rows)
        if with_numbers >= 8 and sheet.width > 1:
            return sheet
        if with_numbers + bool(rows) > most:
            best, most = sheet, with_numbers + bool(rows)
    if best is None:
        raise no_rows()
    return best


def check_sheet_sizes(archive: zipfile.ZipFile) -> None:
    """One stray cell in a far corner would make the reader allocate the whole rectangle."""
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            with archive.open(name) as file:
                xml = file.read(2000)
                stated = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"', xml)
                if stated and int(stated[2]) * _column_number(stated[1]) <= MAX_SHEET_CELLS:
                    continue
                rows = columns = 0
                while xml:
                    for letters, row in _FILLED_CELL.findall(xml):
                        rows, columns = max(rows, int(row)), max(columns, _column_number(letters))
                    _check_area(rows, columns)
                    xml = xml[-200:] + more if (more := file.read(1 << 22)) else b""


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _check_area(rows: int, columns: int) -> None:
    if rows * columns > MAX_SHEET_CELLS:
        raise InputError(
            f"A sheet spans {rows:,} rows by {columns:,} columns, and the limit is "
            f"{MAX_SHEET_CELLS:,} cells. Delete stray cells far from the table, or save it as CSV."
        )
