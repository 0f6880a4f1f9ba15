"""Rows that repeat another row, and whether chance or a design explains them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.analysis.prepare.row_blocks import RowBlocks
from reportgen.arrays import Floats, Integers
from reportgen.data.dataset import Dataset

_SAMPLE_ROWS = 3000
# Columns that go together collide more often than independent ones, so leave a wide margin.
_CHANCE_SHARE = 0.05
_FEWEST_SETS = 8
_FEW_SETTINGS = 12
_MOST_SETTINGS, _MOST_FACTOR_LEVELS = 64, 5  # of a factorial design
_CROWD_SHARE, _CROWD_ROWS = 0.1, 20


@dataclass(frozen=True)
class Copies:
    count: int
    sets: Integers | None = None  # a code for each row; None where rows may be split singly
    replicates: bool = False  # rows of a set have the same features, but not all the same target


def find_copies(dataset: Dataset, source: RowBlocks) -> Copies:
    """Rows with equal features; or, where those are to be expected, with an equal target too."""
    ordered = np.sort(dataset.fingerprints)
    if not (ordered[1:] == ordered[:-1]).any():
        return Copies(0)
    by_features = pd.factorize(dataset.fingerprints)[0]
    whole = pd.factorize(by_features * len(ordered) + pd.factorize(dataset.y)[0])[0]
    count = len(whole) - int(whole.max()) - 1
    # So large a set is a usual answer, such as all zeros, and not one thing measured again.
    crowded = np.bincount(by_features)[by_features] > max(_CROWD_ROWS, _CROWD_SHARE * len(whole))
    sets = pd.factorize(np.where(crowded, -1 - whole, by_features))[0]
    if sets.max() < whole.max() and _are_replicates(np.flatnonzero(~crowded), sets, source):
        return Copies(len(sets) - int(sets.max()) - 1, sets, replicates=True)
    # Among distinct rows, so that the copies themselves do not make a column look coarse.
    firsts = np.unique(whole, return_index=True)[1]
    if not count or len(firsts) < _FEWEST_SETS:
        return Copies(count)
    rows = source.take(_some(firsts))
    by_chance = _by_chance(np.column_stack([rows.y, rows.x]), len(firsts), whole)
    return Copies(count, None if by_chance else whole)


def _are_replicates(rows: Integers, sets: Integers, source: RowBlocks) -> bool:
    x, settings = source.take(_some(rows)).x, len(np.unique(sets[rows]))
    if settings < _FEWEST_SETS or _by_chance(x, len(rows), sets[rows]):
        return False
    if not x.shape[1] < settings <= _MOST_SETTINGS:
        return True
    levels = max(len(np.unique(column)) for column in x.T)
    return settings > _FEW_SETTINGS and levels > _MOST_FACTOR_LEVELS


def _some(rows: Integers) -> Integers:
    if len(rows) <= _SAMPLE_ROWS:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, _SAMPLE_ROWS, replace=False))


def _by_chance(sample: Floats, drawn_from: int, sets: Integers) -> bool:
    """Whether independent columns like the sample's would give a fair share of the equal pairs."""
    unseen = 2.0 * (len(sample) < drawn_from)  # a sample can miss ties that are rare
    expected, needed = len(sets) * (len(sets) - 1.0), _CHANCE_SHARE * _pairs(np.bincount(sets))
    for column in sample.T:
        ties = _pairs(np.unique(column, return_counts=True)[1]) + unseen
        expected *= ties / (len(column) * (len(column) - 1))
        if expected < needed:
            return False
    return True


def _pairs(sizes: Integers) -> float:
    return float(sizes @ (sizes - 1.0))
