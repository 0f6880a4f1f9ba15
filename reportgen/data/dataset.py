"""The numbers that the analysis works on."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Floats, Integers
from reportgen.records.data import ColumnRule, DataRecord


@dataclass(frozen=True)
class Block:
    """Rows `start` to `stop` of a dataset. `load` can be pickled, and gives rows by features."""

    start: int
    stop: int
    load: Callable[[], Floats]


@dataclass(frozen=True)
class Dataset:
    """The rows that have a target. Features come in blocks; a file that fits in memory is one.

    Each array has one entry per row used. The rows of a test file follow those of the main file.
    """

    record: DataRecord
    target: ColumnRule
    features: tuple[ColumnRule, ...]
    blocks: tuple[Block, ...]
    y: Floats
    rows: Integers  # each row's number among the file's data rows, from 0
    fingerprints: NDArray[np.uint64]  # equal where the features, group and time all are
    weights: Floats | None = None  # all above 0
    groups: Integers | None = None  # codes from 0, in the sorted order of the labels
    times: Floats | None = None
    is_test: NDArray[np.bool_] | None = None  # from --test-where or --test-file
    keep: tuple[str, ...] = ()  # the features that --keep names, as the file spells them
    # Identifier-like columns, used or not, whose values repeat: each row's code in each.
    entities: tuple[tuple[str, Integers], ...] = ()
    # By column, a cell that could not be read. For the terminal: a report is shared.
    examples: dict[str, str] = field(default_factory=dict)

    @property
    def streamed(self) -> bool:
        return len(self.blocks) > 1
