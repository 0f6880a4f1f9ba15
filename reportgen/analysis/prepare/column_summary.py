"""Per-column statistics that merge across rows: all that preparation learns from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from pandas.util import hash_array

from reportgen.arrays import Flags, Floats
from reportgen.engine.samples import Rows


@dataclass(frozen=True)
class ColumnSummary:
    weight: float
    present: Floats  # the weight of each column's rows that are not gaps
    gaps: Floats  # two rows: their count, and a sum that is equal where they fall on the same rows
    mean: Floats
    squares: Floats  # about the mean
    low: Floats
    high: Floats
    levels: dict[int, Floats]  # for each category column: each level's row count, then its weight

    @classmethod
    def of(cls, level_counts: dict[int, int], rows: Rows) -> Self:
        x = rows.x
        weights = rows.row_weights
        low, high = x.min(axis=0), x.max(axis=0)
        present = np.full(x.shape[1], rows.weight)
        gaps, marks = None, np.zeros((2, x.shape[1]))
        if np.isnan(low).any():
            gaps = np.isnan(x)
            low, high = np.fmin.reduce(x, axis=0), np.fmax.reduce(x, axis=0)
            present = weights @ ~gaps
            hashes = hash_array(np.nansum(x, axis=1) + rows.y) % 2**20  # small, so sums are exact
            marks = np.array([np.ones(rows.count), hashes]) @ gaps
        origin = np.nan_to_num(low)
        offsets = x - origin
        if gaps is not None:
            offsets[gaps] = 0
        shift = weights @ offsets / np.where(present > 0, present, 1)
        offsets -= shift
        if gaps is not None:
            offsets[gaps] = 0
        with np.errstate(over="ignore"):  # such a column is refused for its range
            squares = weights @ np.square(offsets, out=offsets)
        levels = {}
        for column, count in level_counts.items():
            codes = x[:, column].astype(np.intp) + 1
            tallies = [np.bincount(codes, each, count + 1)[1:] for each in (None, weights)]
            levels[column] = np.array(tallies, dtype=float)
        return cls(rows.weight, present, marks, origin + shift, squares, low, high, levels)

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        weights = np.array([part.present for part in parts])
        low = np.fmin.reduce([part.low for part in parts])
        high = np.fmax.reduce([part.high for part in parts])
        origin, present = np.nan_to_num(low), weights.sum(axis=0)
        offsets = np.array([part.mean for part in parts]) - origin
        shift = (weights * offsets).sum(axis=0) / np.where(present > 0, present, 1)
        with np.errstate(over="ignore", invalid="ignore"):
            between = (weights * (offsets - shift) ** 2).sum(axis=0)
        squares = between + sum(part.squares for part in parts)
        levels = {
            key: np.sum([part.levels[key] for part in parts], axis=0) for key in parts[0].levels
        }
        weight = sum(part.weight for part in parts)
        gaps = np.sum([part.gaps for part in parts], axis=0)
        return cls(weight, present, gaps, origin + shift, squares, low, high, levels)

    @property
    def two_valued(self) -> Flags:
        """Only a column at its two extremes alone reaches the largest variance that they allow."""
        most = (self.mean - self.low) * (self.high - self.mean) * self.present
        return np.isclose(self.squares, most, rtol=1e-9, atol=0)
