"""CSV whose text a spreadsheet shows and never runs."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

lazy import pandas as pd

_CHUNK_ROWS = 50_000
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_SIGNED_NUMBER = re.compile(r"\s*[+-][\d.,]+([eE][+-]?\d+)?%?\s*")


def safe_text(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would take it for a formula."""
    acts = _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text)
    return "'" + text if acts else text


def csv_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(
        [safe_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    text = buffer.getvalue()
    # Excel reads UTF-8 only after a byte-order mark.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", errors="replace")


def csv_chunks(table: pd.DataFrame) -> Iterator[bytes]:
    """A table that may be long, and whose text is safe already."""
    for start in range(0, len(table) or 1, _CHUNK_ROWS):
        chunk = table.iloc[start : start + _CHUNK_ROWS]
        text = chunk.to_csv(index=False, header=not start, lineterminator="\r\n")
        yield text.encode(errors="replace")
