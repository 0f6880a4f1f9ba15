"""A fit's standardized terms as the compiled passes read them: in chunks of rows, or sparse.

The last term is the intercept's. Rows of no weight may follow the real ones.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from reportgen.arrays import Flags, Floats
from reportgen.engine.gram import EPSILON, real_eigenvalues

_CHUNK = 256
_PIECE_CELLS = 200_000
_CACHED_CELLS = 200_000
NOT_ROUNDED = np.empty((0, 0, 0), np.float32)


@dataclass(frozen=True)
class SparseTerms:
    """Rows by terms, as their departures from each term's usual value."""

    departures: Any
    usual: Floats

    @classmethod
    def of(cls, terms: Callable[[Floats], Floats], x: Floats) -> Self:
        usual = np.median(terms(x[:: len(x) // 100 + 1]), axis=0)
        step, pieces = max(16, _PIECE_CELLS // len(usual)), []
        for start in range(0, len(x), step):
            values = terms(x[start : start + step])
            rows, columns = np.divmod(np.flatnonzero(values != usual), len(usual))
            entries = values[rows, columns] - usual[columns], (rows, columns)
            pieces.append(sparse.csr_array(entries, values.shape))
        return cls(sparse.vstack(pieces, "csr"), usual)

    @property
    def shape(self) -> tuple[int, int]:
        return self.departures.shape

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.departures[rows], self.usual)

    def __matmul__(self, columns: Floats) -> Floats:
        return self.departures @ columns + self.usual @ columns


@dataclass(frozen=True)
class Chunked:
    z: Floats  # chunks by terms by rows
    least_tolerance = 0.0

    @staticmethod
    def shape_for(rows: int) -> tuple[int, int]:
        chunks = -(-rows // _CHUNK)
        return chunks, -(-rows // (8 * chunks)) * 8

    @classmethod
    def of(cls, design: Floats, size: int) -> Self:
        """Turns each chunk where it lies, so `design` is spent. Fresh memory is the slower part."""
        z = design.reshape(len(design) // size, design.shape[1], size)
        for chunk in z:
            chunk[:] = chunk.reshape(size, design.shape[1]).T.copy()
        return cls(z)

    @property
    def arrays(self) -> tuple[Floats, Any, Any, Floats]:
        return self.z, np.empty(0, np.uint64), np.empty(0, np.uint32), np.empty(0)

    @cached_property
    def rounded(self) -> Any:
        """A pass over terms that outgrow the cache waits for memory, and this halves the wait."""
        return self.z.astype(np.float32) if self.z.size > _CACHED_CELLS else NOT_ROUNDED

    def times(self, beta: Floats) -> Floats:
        """Rows by outputs, from outputs by terms."""
        return (beta @ self.z).swapaxes(1, 2).reshape(-1, len(beta))

    def against(self, values: Floats) -> Floats:
        """Outputs by terms, from rows by outputs."""
        return (self.z @ values.reshape(len(self.z), -1, values.shape[1])).sum(axis=0).T

    def norms(self) -> Floats:
        return np.sqrt(np.einsum("cji,cji->j", self.z, self.z))

    def products(self, weights: Floats) -> Floats:
        """Terms by terms, summed over the rows."""
        total, own = np.zeros((2, self.z.shape[1], self.z.shape[1]))
        for chunk, roots in zip(self.z, np.sqrt(weights).reshape(len(self.z), -1), strict=True):
            scaled = chunk * roots
            total += np.matmul(scaled, scaled.T, out=own)
        return total

    def on_principal_axes(self, own: Flags, others: Flags) -> tuple[Floats, Floats, Chunked]:
        """The variances and principal axes of some terms, and those axes before the others."""
        columns = self.z.swapaxes(0, 1)[own].reshape(own.sum(), len(self.z) * self.z.shape[2])
        if len(columns) > columns.shape[1]:
            values, vectors = real_eigenvalues(columns.T @ columns)
            axes, scores = columns @ (vectors / np.sqrt(values)), vectors * np.sqrt(values)
        else:
            values, axes = real_eigenvalues(columns @ columns.T)
            scores = columns.T @ axes
        scores = Chunked.of(np.ascontiguousarray(scores), self.z.shape[2]).z
        return values, axes, Chunked(np.ascontiguousarray(np.hstack([scores, self.z[:, others]])))


@dataclass(frozen=True)
class Sparse:
    """All rows are one chunk. The terms are not centred, which the intercept makes up for."""

    matrix: Any  # compressed by column
    least_tolerance = 1e-8  # there is no Hessian, and descent alone is slow to the last digits
    rounded = NOT_ROUNDED

    @property
    def arrays(self) -> tuple[Floats, Any, Any, Floats]:
        own = self.matrix  # unsigned indexes spare the kernel a test of their sign
        return (
            np.empty((1, own.shape[1], 0)),
            own.indptr.astype(np.uint64),
            own.indices.astype(np.uint32),
            own.data,
        )

    def times(self, beta: Floats) -> Floats:
        return self.matrix @ beta.T

    def against(self, values: Floats) -> Floats:
        return (self.matrix.T @ values).T

    def norms(self) -> Floats:
        return np.sqrt(self.matrix.power(2).sum(axis=0))

    def variances(self, own: Flags) -> Floats:
        """Along the principal axes of some terms, rising."""
        part = self.matrix[:, own]
        products = (part @ part.T if part.shape[1] > part.shape[0] else part.T @ part).toarray()
        if part.shape[1] > part.shape[0]:
            products -= products.mean(axis=0)
            products -= products.mean(axis=1, keepdims=True)
        else:
            products -= np.outer(part.sum(axis=0), part.mean(axis=0))
        values = np.linalg.eigvalsh(products)
        return values[values > 50 * EPSILON * len(values) ** 0.5 * values[-1]]
