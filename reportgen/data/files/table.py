"""An opened table: its column names, how it was read, and its rows in pieces."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import pandas as pd

from reportgen.data import limits
from reportgen.data.files.cells import FramePiece, Piece, ValueLabels
from reportgen.data.notation.spelling import column_name, normalize
from reportgen.errors import InputError
from reportgen.records.data import PlainFile


@dataclass(frozen=True)
class Expected:
    """What a study knows of a further file: the normalized names of its columns."""

    names: frozenset[str] = frozenset()
    aliases: frozenset[str] = frozenset()
    every_row: bool = False  # rows to predict, none of which may be taken for a total or a header


@dataclass
class RawTable:
    header: list[str]  # as the file has it: a name may be empty or repeated
    pieces: list[Piece]
    reading: list[tuple[str, str]]
    name: str = "DataFrame"
    plain: PlainFile | None = None  # if pandas finds the same rows and header unaided
    parts: list[str] = field(default_factory=list)  # of a folder
    encoding: str = "utf-8"
    data_start: int = 0  # the rows above the data, the header included
    headerless: bool = False
    units: dict[int, str] = field(default_factory=dict)
    decimal: str | None = "."  # None when nothing in the file tells
    parser_decimal: str = "."  # of the columns that arrive as numbers
    as_text: frozenset[int] = frozenset()  # columns that a plain number parser could misread
    bytes_held: int = 0
    aliases: dict[str, int] = field(default_factory=dict)  # names from other header rows
    keys: frozenset[int] = frozenset()  # a stored index, and the keys of partitions
    # Numbers that all have value labels, and whether the file also declares them nominal.
    labelled: dict[int, bool] = field(default_factory=dict)
    strings: frozenset[int] = frozenset()  # columns that the source itself types as text
    value_labels: ValueLabels = field(default_factory=dict)
    codes: dict[int, tuple[float, ...]] = field(default_factory=dict)  # labelled as missing
    doubts: dict[int, str] = field(default_factory=dict)  # why a column has no values

    def names(self) -> list[str]:
        """A distinct name for each column."""
        names = [
            column_name(name) or f"column_{index}" for index, name in enumerate(self.header, 1)
        ]
        taken, copies = set(names), dict.fromkeys(names, 0)
        for index, name in enumerate(names):
            copies[name] += 1
            if copies[name] > 1:
                while f"{name}_{copies[name]}" in taken:
                    copies[name] += 1
                names[index] = f"{name}_{copies[name]}"
                taken.add(names[index])
        return names

    @contextmanager
    def naming_encoding(self) -> Iterator[None]:
        """A code page cannot be told for certain, so it may be the cause of any refusal."""
        try:
            yield
        except InputError as error:
            if not (encoding := self.encoding).startswith("utf"):
                advice = f"The file was read as {encoding}; if letters look wrong, give --encoding."
                error.args = (f"{error} {advice}",)
            raise

    def blocks(self) -> list[tuple[Piece, ...]]:
        """The pieces that are read together: all of them, if the table fits in memory."""
        width, forced = len(self.header), limits.forced_block_rows()
        cells = width * sum(piece.rows for piece in self.pieces)
        if not forced and cells <= limits.MAX_CELLS_IN_MEMORY:
            return [tuple(self.pieces)]
        blocks: list[list[Piece]] = []
        room = 0
        for piece in self.pieces:
            if piece.rows > room or not blocks:
                blocks.append([])
                room = block_rows(width)
            blocks[-1].append(piece)
            room -= piece.rows
        return [tuple(block) for block in blocks]


def block_rows(width: int) -> int:
    return limits.forced_block_rows() or max(limits.BLOCK_CELLS // width, 1)


def no_rows() -> InputError:
    return InputError("There are no data rows. Check that the export finished and has content.")


def check_shape(rows: int, columns: int) -> None:
    limits.check_columns(columns)
    if not rows or not columns:
        raise no_rows()


def table_of_frame(
    frame: pd.DataFrame, format_name: str, labels: ValueLabels | None = None
) -> RawTable:
    check_shape(*frame.shape)
    step = block_rows(frame.shape[1])
    pieces: list[Piece] = [
        FramePiece(frame.iloc[start : start + step], labels or {})
        for start in range(0, len(frame), step)
    ]
    header = [_label(each) for each in frame.columns]
    levels = zip(*frame.columns, strict=True) if frame.columns.nlevels > 1 else ()
    aliases = unique_names(list(map(str, level)) for level in levels)
    return RawTable(
        header,
        pieces,
        [("Format", format_name)],
        aliases=aliases,
        strings=_string_columns(frame),
        value_labels=labels or {},
    )


def _string_columns(frame: pd.DataFrame) -> frozenset[int]:
    others = [at for at, dtype in enumerate(frame.dtypes) if dtype.kind == "O"]
    values = {
        at: getattr(frame.iloc[:, at].dtype, "categories", frame.iloc[:, at]) for at in others
    }
    return frozenset(at for at in others if pd.api.types.infer_dtype(values[at]) == "string")


def unique_names(rows: Iterable[Sequence[str]]) -> dict[str, int]:
    """The cells of header rows that belong to one column alone, with its place."""
    cells = dict.fromkeys((column_name(cell), at) for row in rows for at, cell in enumerate(row))
    columns = Counter(normalize(name) for name, _ in cells)
    return {name: at for name, at in cells if name and columns[normalize(name)] == 1}


def _label(label: object) -> str:
    parts: Sequence[object] = label if isinstance(label, tuple) else [label]
    return " ".join(str(part) for part in parts if part is not None)


def hash_of_frame(table: RawTable) -> str:
    digest = hashlib.sha256(repr(table.header).encode())
    for piece in table.pieces:
        frame = piece.read(None).set_axis(range(len(table.header)), axis=1)
        for at in [at for at, dtype in enumerate(frame.dtypes) if dtype.kind in "Oc"]:
            frame[at] = frame[at].map(ascii).astype(object)
        digest.update(pd.util.hash_pandas_object(frame, index=False).to_numpy().tobytes())
    return digest.hexdigest()
