"""Passes over a dataset's blocks. A table in memory is one block and takes the same path."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reportgen.arrays import Flags, Floats, Integers
from reportgen.data.dataset import Block
from reportgen.engine.samples import Rows
from reportgen.engine.threads import in_parallel, inside_pool, single_threaded_blas, thread_pool
from reportgen.errors import InputError

_EXTREME = 1e50
_PIECE_CELLS = 200_000  # a piece and its copies stay in the processor's cache


@dataclass(frozen=True)
class RowBlocks:
    """Unprepared features with the response, which is the target as it is fitted.

    A label of -1 leaves a row out."""

    blocks: tuple[Block, ...]
    y: Floats
    weights: Floats | None = None
    executor: Executor | None = None
    offset: Floats | None = None

    def weights_of(self, rows: Integers) -> Floats:
        return np.ones(len(rows)) if self.weights is None else self.weights[rows]

    def take(self, index: Integers) -> Rows:
        """The rows with these rising numbers. All rows of one block are not copied."""
        if len(self.blocks) == 1 and len(index) == len(self.y):
            x = np.ascontiguousarray(self.blocks[0].load()).view()
            x.flags.writeable = False
            return self.beside(x, index)
        wanted = np.zeros(len(self.y), bool)
        wanted[index] = True
        return self.beside(self.gather(wanted, np.asarray), index)

    def beside(self, x: Floats, index: Integers | slice) -> Rows:
        """These features, with all else that belongs to the rows with these numbers."""
        weights, offset = (
            None if each is None else each[index] for each in (self.weights, self.offset)
        )
        return Rows(x, self.y[index], weights, offset)

    def gather(self, wanted: Flags, convert: Callable[[Floats], Floats]) -> Floats:
        """`convert` of the wanted rows' features, which gives one row for each."""
        out, done = np.empty(0), 0
        for part in self._scan(partial(_converted, convert), wanted.view(np.int8) - 1):
            if len(self.blocks) == 1:
                return part
            if not done:
                out = np.empty((int(wanted.sum()), part.shape[1]))
            out[done : done + len(part)] = part
            done += len(part)
        return out

    def reduce[Result](
        self,
        labels: Integers,
        measure: Callable[[Rows], Result],
        merge: Callable[[Sequence[Result]], Result],
        width: int,
    ) -> dict[int, Result]:
        """For each label, `measure` of its rows piece by piece, merged in row order.

        `width` is the number of columns that `measure` makes of a row.
        """
        piece = max(_PIECE_CELLS // width, 4 * width)
        totals: dict[int, Result] = {}
        for found in self._scan(partial(_reduce_block, measure, merge, piece), labels):
            for label, part in found.items():
                totals[label] = merge([totals[label], part]) if label in totals else part
        return totals

    def _scan[Result](
        self, work: Callable[[Rows, Integers], Result], labels: Integers
    ) -> Iterator[Result]:
        jobs = [
            (block, self.beside(np.empty(0), span), labels[span])
            for block in self.blocks
            if labels[span := slice(block.start, block.stop)].max(initial=-1) >= 0
        ]
        if len(self.blocks) == 1:
            yield from map(partial(_on_block, work), jobs)
        elif self.executor is not None:
            yield from self.executor.map(partial(_on_worker, work), jobs)
        elif inside_pool():  # a pool for each fold would hold folds times threads blocks at once
            yield from map(partial(_on_block, work), jobs)
        else:
            with thread_pool() as pool:
                yield from pool.map(partial(_on_block, work), jobs)


_Job = tuple[Block, Rows, Integers]


def _on_block[Result](work: Callable[[Rows, Integers], Result], job: _Job) -> Result:
    block, rows, labels = job
    return work(replace(rows, x=block.load()), labels)


def _on_worker[Result](work: Callable[[Rows, Integers], Result], job: _Job) -> Result:
    with single_threaded_blas():
        return _on_block(work, job)


def _converted(convert: Callable[[Floats], Floats], rows: Rows, labels: Integers) -> Floats:
    return convert(rows.x[labels >= 0])


def _reduce_block[Result](
    measure: Callable[[Rows], Result],
    merge: Callable[[Sequence[Result]], Result],
    piece: int,
    rows: Rows,
    labels: Integers,
) -> dict[int, Result]:
    def of_label(label: int) -> Result:
        index = np.flatnonzero(labels == label)
        pending: list[Result] = []
        for start in range(0, len(index), piece):
            pending.append(measure(rows.take(index[start : start + piece])))
            if len(pending) == 8:
                pending = [merge(pending)]
        return merge(pending)

    present = np.flatnonzero(np.bincount(labels[labels >= 0])).tolist()
    if len(labels) < piece:
        return {label: of_label(label) for label in present}
    return dict(zip(present, in_parallel(of_label, present), strict=True))


def thin(count: int, most: int) -> Integers:
    """At most `most` evenly spaced indexes."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def draw_evenly(strata: Integers, size: int, draw: Callable[[int, int], Integers]) -> Integers:
    """Rising indexes, equally many from each stratum that has enough. `draw` is as `thin`."""
    counts = np.bincount(strata)
    drawn: list[Integers] = []
    for done, stratum in enumerate(np.argsort(counts, kind="stable")):
        room = (size - sum(map(len, drawn))) // (len(counts) - done)
        own = np.flatnonzero(strata == stratum)
        drawn.append(own[draw(len(own), min(room, len(own)))])
    return np.sort(np.concatenate(drawn))


def refuse_extreme(name: str, low: float, high: float) -> None:
    """Fourth powers of such values, which standard errors need, leave the range of a float."""
    size = max(abs(low), abs(high))
    if size > _EXTREME or 0 < high - low < 1 / _EXTREME:
        raise InputError(
            f"The values of {name!r} run from {low:.3g} to {high:.3g}, too "
            f"{'large' if size > 1 else 'small'} to square safely. Rescale the column, so that it "
            f"varies on a scale between {1 / _EXTREME:.0e} and {_EXTREME:.0e}."
        )
