"""A rough look at the rest of a path that has turned upward, for a second and lower minimum.

Terms that matter only in their difference enter late, and the loss then falls again.
"""

from collections.abc import Callable

import numpy as np

from reportgen.arrays import Floats
from reportgen.engine.problem import SWEEP_TOLERANCE

SCOUT_TOLERANCE = 100 * SWEEP_TOLERANCE
_STEP = 4
_STILL_FALLING = 0.99  # then the grid may yet be extended to a minimum


def alphas_worth_fitting(
    alphas: Floats, folds: int, summed_losses: Callable[[Floats, range], Floats]
) -> int:
    """How many of those after the first, which is the last that the path has.

    A fifth of the folds look at a time, until their losses show no promise. The last folds go
    first, since in time order they have the most rows.
    """
    places = np.append(np.arange(0, len(alphas) - 1, _STEP), len(alphas) - 1)
    losses, size = np.zeros(len(places)), max(2, folds // 5)
    for stop in range(folds, 0, -size):
        losses += summed_losses(alphas[places], range(max(0, stop - size), stop))
        promising = losses < losses[0]
        promising[-1] |= losses[-1] < _STILL_FALLING * losses[-2]
        if not promising.any():
            return 0
    return int(places[promising][-1])
