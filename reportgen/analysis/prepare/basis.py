"""Columns that every fold's degree-1 terms are a linear function of.

A filled column is its zero-filled values plus the fill times a gap flag, and a pool is a sum of
indicators. So one pass of sums over these columns gives each fold's moments exactly, with that
fold's own fills, pools and scales.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from reportgen.analysis.prepare.column_summary import ColumnSummary
from reportgen.arrays import Floats


class Basis:
    def __init__(self, summary: ColumnSummary, levels: dict[int, set[int]]) -> None:
        """`levels` lists, for each category, every level that stands alone in any fold."""
        self._origin = summary.mean.copy()
        self._origin[list(levels)] = -1  # a level that stands alone nowhere
        numeric = np.ones(len(self._origin), bool)
        numeric[list(levels)] = False
        self._numbers = np.flatnonzero(numeric)
        self._gappy = np.flatnonzero(numeric & (summary.present < summary.weight * (1 - 1e-12)))
        pairs = [(column, level) for column in levels for level in sorted(levels[column])]
        self._categories, self._levels = np.array(pairs, np.intp).reshape(-1, 2).T
        self.width = len(self._numbers) + len(self._gappy) + len(pairs)

        # One probe row for each basis column, which departs from the origin in that column alone.
        origin = self._origin[self._numbers]
        span = np.nan_to_num((summary.high - summary.low)[self._numbers])
        moved = origin + np.where(span > 0, span, np.abs(origin) + 1)
        self._probes = np.tile(self._origin, (self.width + 1, 1))
        columns = np.concatenate([self._numbers, self._gappy, self._categories])
        values = np.concatenate([moved, np.full(len(self._gappy), np.nan), self._levels])
        self._probes[np.arange(self.width), columns] = values
        self._steps = np.concatenate([moved - origin, np.ones(self.width - len(origin))])

    def __call__(self, x: Floats) -> Floats:
        if self.width == len(self._numbers) == x.shape[1]:
            return x - self._origin
        numbers = np.take(x, self._numbers, axis=1) - self._origin[self._numbers]
        np.copyto(numbers, 0.0, where=np.isnan(numbers))
        gaps = np.isnan(np.take(x, self._gappy, axis=1))
        return np.hstack([numbers, gaps, np.take(x, self._categories, axis=1) == self._levels])

    def map_to(self, terms: Callable[[Floats], Floats]) -> tuple[Any, Floats]:
        """The matrix and offset that turn [basis, y] into [terms, y], read off the probes."""
        values = terms(self._probes)
        slopes = (values[:-1] - values[-1]) / self._steps[:, None]
        matrix = sparse.block_diag([sparse.csr_array(slopes.T), [[1.0]]], format="csr")
        return matrix, np.append(values[-1], 0.0)
