"""The numbers that the analysis works on."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from msgspec import structs
from numpy.typing import ArrayLike, NDArray

from reportgen.arrays import Floats, Integers
from reportgen.records.data import MISSING_LEVEL, ColumnRule, DataRecord
from reportgen.records.keys import TaskName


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
    task: TaskName = "regression"  # for classes, `y` holds indexes into the target's levels
    weights: Floats | None = None  # all above 0
    exposure: Floats | None = None  # all above 0
    groups: Integers | None = None  # codes from 0, in the sorted order of the labels
    times: Floats | None = None
    time: ColumnRule | None = None  # of those
    is_test: NDArray[np.bool_] | None = None  # from --test-where or --test-file
    # Identifier-like columns, used or not, whose values repeat: each row's code in each.
    entities: tuple[tuple[str, Integers], ...] = ()
    # By column, a cell that could not be read. For the terminal: a report is shared.
    examples: dict[str, str] = field(default_factory=dict)

    @property
    def streamed(self) -> bool:
        return len(self.blocks) > 1

    def to_frame(self) -> pd.DataFrame:
        """The features, target, weights and exposure in the file's order, by row number."""
        matrix = np.vstack([block.load() for block in self.blocks])
        columns = dict(zip(self.features, matrix.T, strict=True))
        numeric = structs.replace(self.target, kind="numeric")  # regression has two labels as 0, 1
        columns[self.target if self.task == "classes" else numeric] = self.y
        beside = {self.record.weights: self.weights, self.record.exposure: self.exposure}
        columns |= {rule: values for rule, values in beside.items() if rule}
        rules = sorted(columns, key=lambda rule: rule.position)
        typed = {rule.name: _decoded(columns[rule], rule) for rule in rules}
        return pd.DataFrame(typed, pd.Index(self.rows, name="row"))


def _decoded(values: Floats, rule: ColumnRule) -> ArrayLike:
    if rule.kind == "date":
        return np.round(values * 86_400_000).astype("datetime64[ms]")
    if rule.kind == "category":
        labels = pd.Categorical.from_codes(values.astype(int), rule.levels)
        return labels.set_categories([level for level in rule.levels if level != MISSING_LEVEL])
    return values
