"""How much more a study's errors move from run to run than its rows account for.

One file cannot show how much whole weeks differ by chance. The history can, as on a control chart.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from reportgen.records.batch import Changes

_FEWEST_COMPARISONS = 3
_FARTHEST = 4  # standard errors; a real change must not blunt the tests for long


@dataclass(frozen=True)
class Overdispersion:
    """Factors on the variances that the tests assume."""

    new_rows: float = 1
    own_errors: float = 1
    bias: float = 1

    @classmethod
    def of(cls, history: Sequence[Changes]) -> Self:
        errors = [each for past in history for each in (past.error, past.own_error) if each]
        return cls(
            new_rows=_factor(each.z for each in errors if each.basis == "new_rows"),
            own_errors=_factor(each.z for each in errors if each.basis == "scores"),
            bias=_factor(past.bias_z for past in history),
        )


def _factor(scores: Iterable[float | None]) -> float:
    """Their mean square. The largest may have been a real change, and counts as the next does."""
    squares = sorted(min(abs(z), _FARTHEST) ** 2 for z in scores if z is not None)
    if len(squares) < _FEWEST_COMPARISONS:
        return 1
    return max(1, (sum(squares[:-1]) + squares[-2]) / len(squares))
