"""Solving (G + shift I) x = b, for G the cross-products of the terms or of the rows.

An eigendecomposition serves every shift. For a large G, Lanczos's method and Cholesky's are
several times cheaper, and each gives None where it would not be accurate.
"""

from functools import cached_property

import numpy as np
from scipy import linalg

from reportgen.arrays import Floats

EPSILON = float(np.finfo(float).eps)
WELL_POSED = 1e-11  # smaller eigenvalues of cross-products keep under five digits
LARGE = 500
_STEPS = 12  # between looks at the residuals


def real_eigenvalues(products: Floats) -> tuple[Floats, Floats]:
    """Those that are not rounding, rising, and their vectors."""
    values, vectors = np.linalg.eigh(products)
    null = np.searchsorted(values, 50 * EPSILON * values.max(initial=0), side="right")
    return values[null:], vectors[:, null:]


class Gram:
    def __init__(self, matrix: Floats, right: Floats, null: Floats | None = None) -> None:
        """`null` is a unit vector that the matrix is known to take to 0, as centring makes one."""
        self._matrix, self._right, self._null = matrix, right, null
        self._length = float(np.linalg.norm(right))
        self._basis = right[None] / (self._length or 1)  # Lanczos's, a vector ahead of the rest
        self._diagonal: list[float] = []
        self._beside: list[float] = []

    @cached_property
    def eigen(self) -> tuple[Floats, Floats]:
        return real_eigenvalues(self._matrix)

    @property
    def is_decomposed(self) -> bool:
        return "eigen" in vars(self)

    @property
    def _worth_avoiding_eigen(self) -> bool:
        return len(self._matrix) >= LARGE and not self.is_decomposed

    @cached_property
    def unshifted(self) -> Floats | None:
        """By Cholesky's method, if the matrix is large and well posed."""
        if not self._worth_avoiding_eigen:
            return None
        # Directions that the right side lacks are filled in, which leaves the solution as it is.
        matrix, diagonal = self._matrix.copy().T, self._matrix.diagonal()
        matrix[np.diag_indices(len(matrix))] += (diagonal == 0) * diagonal.mean()
        if (null := self._null) is not None:
            matrix = linalg.blas.dger(diagonal.mean(), null, null, a=matrix, overwrite_a=True)
        try:
            factor = np.linalg.cholesky(matrix).T
        except np.linalg.LinAlgError:
            return None
        if linalg.lapack.dpocon(factor, linalg.norm(matrix, 1, check_finite=False))[0] < WELL_POSED:
            return None
        return linalg.cho_solve((factor, False), self._right, check_finite=False)

    def shifted(self, shifts: Floats, tolerances: Floats) -> Floats | None:
        """A row for each shift, or None where the eigendecomposition serves better.

        The tolerances are on the length of the residual.
        """
        if len(shifts) > 1 or self.is_decomposed:
            return self._by_lanczos(shifts, tolerances)
        matrix = self._matrix.copy()
        matrix[np.diag_indices(len(matrix))] += shifts[0]
        factor = np.linalg.cholesky(matrix).T
        return linalg.cho_solve((factor, False), self._right, check_finite=False)[None]

    def _by_lanczos(self, shifts: Floats, tolerances: Floats) -> Floats | None:
        """One Krylov space serves all the shifts."""
        while self._worth_avoiding_eigen and self._length:
            if steps := len(self._diagonal):
                values, vectors = linalg.eigh_tridiagonal(self._diagonal, self._beside[:-1])
                weights = (self._length * vectors[0] / (values + shifts[:, None])) @ vectors.T
                if (self._beside[-1] * np.abs(weights[:, -1]) <= tolerances).all():
                    return weights @ self._basis[:-1]
            if steps > len(self._matrix) / 3:
                break
            self._extend(max(_STEPS, steps // 4))
        return None

    def _extend(self, steps: int) -> None:
        known = len(self._basis)
        self._basis = np.vstack([self._basis, np.empty((steps, len(self._right)))])
        for at in range(known, known + steps):
            earlier = self._basis[:at]
            vector = linalg.blas.dsymv(1.0, self._matrix.T, earlier[-1])
            self._diagonal.append(float(vector @ earlier[-1]))
            for _ in range(2):  # twice is enough to keep the basis orthogonal
                vector -= (earlier @ vector) @ earlier
            length = float(np.linalg.norm(vector))
            # Where only rounding is left, the space holds the solutions, and zeros fill it up.
            self._beside.append(length if length > 1e3 * EPSILON * max(self._diagonal) else 0.0)
            self._basis[at] = vector / length if self._beside[-1] else 0
