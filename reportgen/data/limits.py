"""The sizes at which input is refused or streamed. docs/input.md states each."""

import os

from reportgen.errors import InputError

MAX_COLUMNS = 50_000
MAX_CELL_CHARACTERS = 100_000
MAX_LINE_BYTES = 16_000_000
MAX_UNPACKED_BYTES = 500_000_000  # whatever has to be held whole: archives, workbooks, stdin
MAX_SHEET_CELLS = 30_000_000
MAX_DISTINCT = 10_000  # distinct values are counted this far, and no category has more levels
MAX_CLASSES = 20

MAX_CELLS_IN_MEMORY = 60_000_000
BLOCK_CELLS = 5_000_000
SAMPLE_ROWS = 100_000


def forced_block_rows() -> int | None:
    """The block size that the user asks for in REPORTGEN_BLOCK_ROWS."""
    text = os.environ.get("REPORTGEN_BLOCK_ROWS", "").strip()
    if not text:
        return None
    if not (text.isdecimal() and len(text) < 13 and int(text) > 0):
        raise InputError(f"REPORTGEN_BLOCK_ROWS must be a whole number above 0, not {text!r}.")
    return int(text)


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise InputError(
            f"The table has more columns than the limit of {MAX_COLUMNS:,}. "
            "Keep fewer columns, or transpose it if each column is one observation."
        )


def check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(
            f"The input unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**6} MB. "
            "Only Parquet and uncompressed text files (not UTF-16) can be read in blocks, so "
            "save it as one of those."
        )


def cell_too_long() -> InputError:
    return InputError(
        f"A cell is longer than the limit of {MAX_CELL_CHARACTERS:,} characters. "
        "Look for a quote that is never closed, or remove the column."
    )
