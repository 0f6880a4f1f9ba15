"""Fitted models in the form that predicts from coded rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from reportgen.arrays import Floats


@dataclass(frozen=True)
class LinearModel:
    terms: Callable[[Floats], Floats]
    intercepts: Floats
    slopes: Floats  # fits by terms; a fit with several outputs has a row for each

    @classmethod
    def stack(cls, models: Sequence[Self]) -> Self:
        """Models that share their terms, as one."""
        return cls(
            models[0].terms,
            np.concatenate([model.intercepts for model in models]),
            np.vstack([model.slopes for model in models]),
        )

    def predict(self, x: Floats) -> Floats:
        """Rows by fits, on the fitted scale."""
        step = max(1, 500_000 // self.slopes.shape[1])
        starts = range(0, len(x) or 1, step)
        return np.vstack([self.from_terms(self.terms(x[at : at + step])) for at in starts])

    def from_terms(self, terms: Floats) -> Floats:
        return self.intercepts + terms @ self.slopes.T
