"""Parquet files, in pieces that are no larger than a block however large the row groups are."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow
import pyarrow.parquet

from reportgen.data.files.cells import Piece
from reportgen.data.files.table import RawTable, block_rows, check_shape, table_of_frame
from reportgen.data.files.text_piece import open_bytes
from reportgen.errors import InputError
from reportgen.records.data import PlainFile

# A row group can only be decoded from its start. Readers that stopped inside one wait here,
# keyed by the piece that comes next, so that reading in order decodes each row once.
_paused: dict[tuple[ParquetPiece, int], Iterator[Any]] = {}
_paused_lock = threading.Lock()
_MAX_PAUSED = 2
_BATCH_ROWS = 8192
_OPTIONS = {"coerce_int96_timestamp_unit": "us"}  # in nanoseconds, the year 9999 wraps around


@dataclass(frozen=True)
class ParquetPiece:
    """Batch number `batch` of one row group, which is read `step` rows at a time."""

    path: Path
    modified: int
    group: int
    group_rows: int
    step: int
    batch: int

    @property
    def rows(self) -> int:
        return min(self.step, self.group_rows - self.batch * self.step)

    def read(self, as_text: frozenset[int] | None) -> pd.DataFrame:
        with _refusing_damage(), _paused_lock:
            frame = _frame_of(self._next_batch())
        if self.group_rows > self.step:
            pyarrow.default_memory_pool().release_unused()  # it would keep hundreds of megabytes
        return frame

    def _next_batch(self) -> Any:
        group = replace(self, batch=0)
        done = max((at for key, at in _paused if key == group and at <= self.batch), default=0)
        batches = _paused.pop((group, done), None) or self._batches()
        batch = next(islice(batches, self.batch - done, None))
        if (self.batch + 1) * self.step < self.group_rows:
            _paused[group, self.batch + 1] = batches
            if len(_paused) > _MAX_PAUSED:
                del _paused[next(iter(_paused))]
        return batch

    def _batches(self) -> Iterator[Any]:
        if self.path.stat().st_mtime_ns != self.modified:
            raise InputError(f"{self.path.name} changed while it was being read. Run again.")
        with pyarrow.parquet.ParquetFile(
            self.path, buffer_size=1 << 16, pre_buffer=False, **_OPTIONS
        ) as file:
            held: list[Any] = []
            for batch in file.iter_batches(
                min(self.step, _BATCH_ROWS), [self.group], use_threads=False
            ):
                held.append(batch)
                while sum(map(len, held)) >= self.step:
                    yield _take(held, self.step)
            yield _take(held, self.step)  # the rest, which is asked for only if there is one


def _take(batches: list[Any], rows: int) -> Any:
    """Remove the first rows from `batches`, so that a paused reader does not keep them alive."""
    table = pyarrow.Table.from_batches(batches)
    batches[:] = table.slice(rows).to_batches() if len(table) > rows else []
    return table.slice(0, rows)


def _frame_of(table: Any) -> pd.DataFrame:
    """Every stored column, pandas' index included."""
    return table.to_pandas(ignore_metadata=True, date_as_object=False, use_threads=False)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (OSError, UnicodeError, pyarrow.ArrowException) as error:
        raise InputError(
            f"The Parquet file is damaged or cut off ({error}). Write it again."
        ) from None


def open_parquet(content: Path | bytes) -> RawTable:
    with _refusing_damage(), open_bytes(content) as stream:
        file = pyarrow.parquet.ParquetFile(stream, **_OPTIONS)
        names, metadata = file.schema_arrow.names, file.metadata
        check_shape(metadata.num_rows, len(names))
        index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        keys = frozenset(at for at, name in enumerate(names) if name in index)
        if isinstance(content, bytes):
            return replace(table_of_frame(_frame_of(file.read()), "Parquet"), keys=keys)
    step, modified = block_rows(len(names)), content.stat().st_mtime_ns
    sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    pieces: list[Piece] = [
        ParquetPiece(content, modified, group, rows, step, batch)
        for group, rows in enumerate(sizes)
        for batch in range(-(-rows // step))
    ]
    plain = None if keys else PlainFile(format="parquet")
    return RawTable(names, pieces, [("Format", "Parquet")], plain=plain, keys=keys)
