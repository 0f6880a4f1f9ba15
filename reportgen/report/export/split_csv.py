"""split.csv, which has a line for every row of the data."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from reportgen.records.outcome import TEST, Assignment
from reportgen.report.export.tables import SPLIT_HEADER

_CHUNK_ROWS = 1 << 17


def split_csv(assignment: Assignment) -> Iterator[bytes]:
    for start in range(0, len(assignment.rows), _CHUNK_ROWS):
        chunk = slice(start, start + _CHUNK_ROWS)
        folds = pd.Series(assignment.folds[chunk], dtype="Int64")
        sides = np.where(folds == TEST, "test", "train")
        columns = assignment.rows[chunk], sides, folds.where(folds >= 0)
        table = pd.DataFrame(dict(zip(SPLIT_HEADER, columns, strict=True)))
        yield table.to_csv(index=False, header=not start, lineterminator="\r\n").encode()
