"""What the training rows show of each power and product: its range, and whether it is new."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import Self

import numpy as np

from reportgen.analysis.prepare.polynomial import Term
from reportgen.arrays import Flags, Floats
from reportgen.engine.samples import Rows

_SPARE_ROWS = 6  # of a sketch, beyond the most columns that are compared at once
_ROUNDING = 1e-10


@dataclass(frozen=True)
class Support:
    """A few random sums of the rows, the sketch, keep every exact relation between the columns."""

    low: Floats
    high: Floats
    sketch: Floats  # of the terms, then of the constant

    @classmethod
    def of(cls, expand: Callable[[Floats], Floats], size: int, rows: Rows) -> Self:
        values = expand(rows.x)
        mixer = np.random.default_rng(zlib.crc32(values[:, 0].tobytes())).random((size, rows.count))
        mixer -= 0.5
        sketch = np.column_stack([mixer @ values, mixer.sum(axis=1)])
        return cls(values.min(axis=0), values.max(axis=0), sketch)

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.stack([part.low for part in parts]).min(axis=0),
            np.stack([part.high for part in parts]).max(axis=0),
            np.sum([part.sketch for part in parts], axis=0),
        )

    def repeats(self, terms: tuple[Term, ...]) -> Flags:
        """The added terms that equal an earlier term, or a weighted sum of their own divisors.

        No row tells such a term from those others, so only a new kind of row would, by chance.
        """
        columns = self.sketch / np.maximum(np.linalg.norm(self.sketch, axis=0), 1e-300)
        repeated = _twins(columns) & np.array([len(term) > 1 for term in terms])
        for alike in _divisors(terms):
            own = alike[:, -1]
            triangles = np.asarray(np.linalg.qr(columns.T[alike].swapaxes(1, 2), mode="r"))
            repeated[own] |= np.abs(triangles[:, -1, -1]) < _ROUNDING
        for alike in _divisors(terms):
            repeated[alike[:, -1]] |= repeated[alike[:, 1:]].any(axis=1)
        return repeated


def sketch_size(terms: tuple[Term, ...]) -> int:
    return max(alike.shape[1] for alike in _divisors(terms)) + _SPARE_ROWS


@lru_cache(maxsize=16)
def _divisors(terms: tuple[Term, ...]) -> list[np.ndarray]:
    """For each added term, the places of the constant, its divisors and itself; by their count."""
    place = {term: at for at, term in enumerate(terms)} | {(): len(terms)}
    by_count: dict[int, list[list[int]]] = {}
    for term in terms:
        if len(term) > 1:
            parts = (part for size in range(len(term) + 1) for part in combinations(term, size))
            places = [place[part] for part in dict.fromkeys(parts)]
            by_count.setdefault(len(places), []).append(places)
    return [np.array(by_count[count]) for count in sorted(by_count)]


def _twins(columns: Floats) -> Flags:
    """Those that are a shifted multiple of an earlier one. The last column is the constant."""
    constant = columns[:, -1]
    centred = columns[:, :-1] - np.outer(constant, constant @ columns[:, :-1])
    centred /= np.copysign(np.maximum(np.linalg.norm(centred, axis=0), _ROUNDING), centred[0])
    order = np.argsort(centred[0], kind="stable")
    starts = np.append(True, np.abs(np.diff(centred[:, order])).max(axis=0) > _ROUNDING)
    twins = np.ones(len(order), bool)
    twins[np.minimum.reduceat(order, np.flatnonzero(starts))] = False
    return twins
