"""A stretch of a text file's rows, parsed by pandas and checked for rows of the wrong width."""

import io
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, BinaryIO

import pandas as pd
from pandas.api.types import infer_dtype

from reportgen.data.files.cells import Repair
from reportgen.data.files.dialect import ALIGNED, SPACES, aligned_to_tabs, split_lines
from reportgen.data.files.quoting import double_escaped_quotes
from reportgen.data.files.shapes import Row, filled, is_blank
from reportgen.data.files.short_rows import ShortRows
from reportgen.data.limits import check_columns, check_unpacked
from reportgen.data.notation.numbers import read_number
from reportgen.errors import InputError
from reportgen.text import counted, quoted

# The commonest gaps, so that the C parser can keep their columns numeric.
_QUICK_GAPS = ["", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "?", ".", "#N/A"]
_LINE_ENDS = (b"\n", b"\r")
_ESCAPED = Repair("Escaped quotes", "cell", "with a backslash before a quote, which is dropped")
_SHORT = Repair("Short rows", "row", "without the last cells, which are read as empty")


def open_bytes(content: Path | bytes) -> BinaryIO:
    return io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")


def read_whole(stream: IO[bytes]) -> bytes:
    held = io.BytesIO()
    while chunk := stream.read(1 << 24):
        check_unpacked(held.tell() + len(chunk))
        held.write(chunk)
    return held.getvalue()


def decode(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeError:
        raise InputError(
            f"The file is not valid {encoding} text. Name its encoding with --encoding, "
            "or save it as UTF-8."
        ) from None


@dataclass(frozen=True)
class TextPiece:
    content: Path | bytes
    start: int
    stop: int
    encoding: str
    sep: str
    decimal: str
    width: int
    fields_needed: int
    ragged: bool  # rows leave out their last empty fields
    blank_rows: bool  # an empty line is a row whose one cell is empty
    sample: Sequence[Row]  # the table's first rows, by which a short one is judged
    rows: int = 0
    line: int = 0  # at which `content` starts, from 0, when that is only a part of the file

    def read(self, as_text: frozenset[int] | None) -> pd.DataFrame:
        data, escaped = double_escaped_quotes(self._utf8(), self.sep)
        repairs = Counter({_ESCAPED: escaped})
        if as_text is None:
            return self._checked_frame(data, repairs, dtype=object, na_values=[""])[0].fillna("")
        frame, fields = self._checked_frame(
            data, repairs, na_values=_QUICK_GAPS, dtype=dict.fromkeys(as_text, object) or None
        )
        texts = [at for at, dtype in enumerate(frame.dtypes) if dtype.kind not in "fiu"]
        # The parser respells TRUE, and takes labels such as NA for gaps: read those as typed.
        if again := [at for at in texts if infer_dtype(frame[at].to_numpy(), False) != "string"]:
            frame[again] = self._parse(data, fields, usecols=again, dtype=object, na_filter=False)
        if b'"' in data and data.count(b"\n") >= len(frame) + data.endswith(b"\n"):
            for column in texts:
                self._refuse_swallowed_rows(column, frame[column].unique())
        if +repairs:
            frame.attrs[Repair] = +repairs
        return frame

    def _utf8(self) -> bytes:
        with open_bytes(self.content) as file:
            file.seek(self.start)
            data = file.read(self.stop - self.start)
        if len(data) != self.stop - self.start:
            raise InputError("The file changed while it was being read. Run the study again.")
        data = data if data.isascii() else decode(data, self.encoding).encode()
        # Some versions of the C parser end a cell at a NUL, but not at other control characters.
        return data.replace(b"\0", b"\1") if b"\0" in data else data

    def _checked_frame(
        self, data: bytes, repairs: Counter[Repair], **options: Any
    ) -> tuple[pd.DataFrame, int]:
        try:
            frame = self._parse(data, self.width, **options)
        except pd.errors.ParserError:
            fields, repairs[_SHORT] = self._check_widths(data)
            try:
                return self._parse(data, fields, **options).iloc[:, : self.width], fields
            except pd.errors.ParserError:
                raise InputError(
                    'A quote (") is opened and never closed, so the rows after it cannot be told '
                    "apart. Close or remove it; the file may also have been cut off."
                ) from None
        # pandas pads a short row in silence, which leaves a gap in the last column.
        trusted = self.ragged and data.endswith(_LINE_ENDS)
        if not trusted and frame.iloc[:, self.fields_needed - 1].isna().any():
            expected = len(frame) * (self.width - 1)
            countable = len(self.sep) == 1 and b'"' not in data
            if not countable or data.count(self.sep.encode()) != expected:
                repairs[_SHORT] = self._check_widths(data)[1]
        return frame, self.width

    def _parse(self, data: bytes, fields: int, **options: Any) -> pd.DataFrame:
        sep = self.sep
        if sep == ALIGNED:
            data, sep = "".join(map(aligned_to_tabs, _lines(data))).encode(), "\t"
        # A first row of empty cells fixes the width, so that pandas refuses any longer row.
        first = (" " if sep == SPACES else sep).join(['""'] * fields) + "\n"
        return pd.read_csv(
            io.BytesIO(first.encode() + data),
            sep=sep,
            decimal=self.decimal,
            header=None,
            skipinitialspace=b" " in data,  # it slows the parser
            skip_blank_lines=not self.blank_rows,
            keep_default_na=False,
            low_memory=False,
            **options,
        ).iloc[1:]

    def _check_widths(self, data: bytes) -> tuple[int, int]:
        """Refuse a row that has lost or gained a field. Gives the most fields, and short rows."""
        most, short, line = self.width, 0, 0
        judge = ShortRows(self.sample, self.fields_needed, self.decimal)
        unended = 0 if data.endswith(_LINE_ENDS) else len(data.splitlines())
        for row, end in split_lines(_lines(data), self.sep):
            if filled(row[self.width :]):
                advice = "Put quotes around any value that holds the separator"
                raise self._wrong_width(row, line, advice)
            if len(row) < self.fields_needed and not is_blank(row):
                if end == unended and not judge.ends_as_others_do(row):
                    advice = "The file may be cut off, or a quote left open. Complete the row"
                    raise self._wrong_width(row, line, advice)
                if not (self.ragged or judge.is_in_place(row)):
                    advice = (
                        "Its cells may have shifted. Write an empty field or NA for each missing "
                        "value and close any open quote"
                    )
                    raise self._wrong_width(row, line, advice)
                short += not self.ragged
            most, line = max(most, len(row)), end
        check_columns(most)
        return most, short

    def _wrong_width(self, row: Row, line: int, advice: str) -> InputError:
        return InputError(
            f"Line {self._first_line() + line:,} has {counted(len(row), 'field')}, but "
            f"the table has {counted(self.fields_needed, 'column')}. {advice}, or "
            "remove the line. If the layout was misjudged, set --sep or --header-row."
        )

    def _refuse_swallowed_rows(self, column: int, cells: Iterable[str]) -> None:
        """Two stray quotes in one column make the rows between them one valid cell."""
        sep, width = self.sep, self.width
        for cell in (each for each in cells if "\n" in each):
            lines = [line.split(sep) for line in cell.split("\n")]
            widths = [width - column, *[width] * (len(lines) - 2), column + 1]
            numbers = sum(bool(read_number(field)) for line in lines for field in line)
            if list(map(len, lines)) == widths and numbers >= max(2, len(lines) - 1):
                raise InputError(
                    'A cell holds whole rows, because of a stray quote (") at '
                    'its start. Remove the quote, or write it as four: """".'
                ).noting(f"The cell is {quoted(cell)}.")

    def _first_line(self) -> int:
        feeds = returns = 0
        with open_bytes(self.content) as file:
            while chunk := file.read(min(self.start - file.tell(), 1 << 24)):
                feeds, returns = feeds + chunk.count(b"\n"), returns + chunk.count(b"\r")
        return self.line + (feeds or returns) + 1


def _lines(data: bytes) -> io.StringIO:
    return io.StringIO(data.decode(), newline="")
