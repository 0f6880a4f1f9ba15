"""Rows of a table in the one form that every file format is read into."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from reportgen.arrays import Flags, Floats, Integers
from reportgen.data.limits import MAX_CELL_CHARACTERS, cell_too_long
from reportgen.data.notation.dates import days_since_1970

THREADS = 2

ValueLabels = dict[int, dict[Any, str]]  # by column, as SPSS and Stata have them


class Text(NamedTuple):
    """A column of text: each row's index into its distinct cells. A gap is the cell ""."""

    codes: Integers
    cells: list[str]

    def counts(self) -> Integers:
        return np.bincount(self.codes, minlength=len(self.cells))

    def rows_with(self, cells: Container[str]) -> Flags:
        return np.array([cell in cells for cell in self.cells], bool)[self.codes]


class Repair(NamedTuple):
    """A liberty taken with a file's text. A piece counts them in its frame's `attrs`."""

    label: str
    noun: str
    outcome: str


@dataclass
class Cells:
    """`numbers` is rows by columns, stored by column. A column in `texts` is unset there."""

    numbers: Floats
    texts: dict[int, Text] = field(default_factory=dict)
    dates: frozenset[int] = frozenset()  # columns that the file itself types as dates
    categories: frozenset[int] = frozenset()  # and as categories
    repairs: Counter[Repair] = field(default_factory=Counter)


class Piece(Protocol):
    """Consecutive rows that can be read on their own, also in another process."""

    @property
    def rows(self) -> int:
        """How many, or an estimate for text files."""

    def read(self, as_text: frozenset[int] | None) -> pd.DataFrame:
        """The rows, with no number parsed in the columns `as_text`. None leaves all as typed."""


@dataclass(frozen=True)
class FramePiece:
    frame: pd.DataFrame
    labels: ValueLabels  # they replace the values of a column that is read as text

    @property
    def rows(self) -> int:
        return len(self.frame)

    def read(self, as_text: frozenset[int] | None) -> pd.DataFrame:
        frame = self.frame.copy(deep=False)
        for at in self.labels.keys() & (as_text or ()):
            labelled = frame.iloc[:, at].astype(object).replace(self.labels[at])
            frame.isetitem(at, labelled.astype("category"))
        return frame


def _text_of(column: pd.Series) -> Text:
    if column.dtype == object and pd.api.types.infer_dtype(column) not in ("string", "empty"):
        # Lists cannot be hashed, and True would be taken for 1.
        column = column.map(_spelled, na_action="ignore")
    codes, distinct = pd.factorize(column)
    cells = [each if type(each) is str else _spelled(each) for each in distinct.tolist()]
    if max(map(len, cells), default=0) > MAX_CELL_CHARACTERS:
        raise cell_too_long()
    if codes.min(initial=0) < 0:
        codes = np.where(codes < 0, len(cells), codes)
        cells.append("")
    return Text(codes.astype(np.int32), cells)


def _spelled(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _cells_of(frame: pd.DataFrame, as_text: frozenset[int]) -> Cells:
    """A copy of the frame's cells."""
    types = frame.dtypes.tolist()
    plain = [
        index
        for index, dtype in enumerate(types)
        if isinstance(dtype, np.dtype) and dtype.kind in "fiu" and index not in as_text
    ]
    cells = Cells(np.empty(frame.shape, order="F"), repairs=Counter(frame.attrs.get(Repair, ())))
    cells.numbers[:, plain] = frame.iloc[:, plain].to_numpy(float)
    for index in sorted(set(range(len(types))).difference(plain)):
        column, dtype = frame.iloc[:, index], types[index]
        if isinstance(dtype, pd.CategoricalDtype):
            cells.categories |= {index}
        if index in as_text or dtype.kind not in "fiuM":
            cells.texts[index] = _text_of(column)
        elif dtype.kind == "M":
            cells.numbers[:, index] = days_since_1970(column)
            cells.dates |= {index}
        else:
            cells.numbers[:, index] = column.to_numpy(float, na_value=np.nan)
    return cells


def read_together(pieces: Sequence[Piece], as_text: frozenset[int]) -> Cells:
    """The pieces' rows in order. A column that is text in any piece is text throughout."""

    def read(piece: Piece, as_text: frozenset[int] = as_text) -> Cells:
        return _cells_of(piece.read(as_text), as_text)

    if len(pieces) == 1:
        return read(pieces[0])
    with ThreadPoolExecutor(THREADS) as pool:
        joined, texts = _stacked(pool.map(read, pieces), sum(piece.rows for piece in pieces))
        text_columns = as_text.union(*texts)

        def complete(piece: Piece, own: dict[int, Text]) -> dict[int, Text]:
            return read(piece, text_columns).texts if text_columns.difference(own) else own

        texts = list(pool.map(complete, pieces, texts))
    joined.texts = {column: _joined([each[column] for each in texts]) for column in text_columns}
    return joined


def _stacked(parts: Iterable[Cells], estimate: int) -> tuple[Cells, list[dict[int, Text]]]:
    """Copy each part's numbers as it arrives, so that they are never all held twice."""
    joined, texts, rows = Cells(np.empty((0, 0))), list[dict[int, Text]](), 0
    for part in parts:
        count, width = part.numbers.shape
        if rows + count > len(joined.numbers) or not texts:
            # Room that stays untouched costs no memory.
            larger = np.empty(
                (max(estimate + estimate // 16, 2 * (rows + count)), width), order="F"
            )
            larger[:rows, : joined.numbers.shape[1]] = joined.numbers[:rows]
            joined.numbers = larger
        joined.numbers[rows : rows + count] = part.numbers
        joined.dates |= part.dates
        joined.categories |= part.categories
        joined.repairs += part.repairs
        texts.append(part.texts)
        rows += count
    joined.numbers = joined.numbers[:rows]
    return joined, texts


def _joined(texts: list[Text]) -> Text:
    every = np.array([cell for text in texts for cell in text.cells], dtype=object)
    codes, cells = pd.factorize(every)
    starts = np.cumsum([0] + [len(text.cells) for text in texts])
    rows = [codes[start + text.codes] for start, text in zip(starts, texts, strict=False)]
    return Text(np.concatenate(rows).astype(np.int32), cells.tolist())
