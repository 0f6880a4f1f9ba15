"""Linear splines: hinges at a column's quantiles, each zero on the median's side."""

import math
from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Floats
from reportgen.records.model import Hinge

_FEWEST_BEYOND = 5  # rows past a knot
_SKEWED = 1


def knot_count(train_rows: int, inputs: int) -> int:
    return 4 if train_rows < 300 or inputs > 80 else 6 if train_rows < 1500 else 9


def hinges_of(at: int, values: Floats, lowest: float, count: int) -> list[Hinge]:
    """From an input's sorted values, and the lowest one of all training rows."""
    if (
        len(values) < 2 * _FEWEST_BEYOND
        or not (inner := values[(values > values[0]) & (values < values[-1])]).size
    ):
        return []
    centred = (values - values.mean()) / values.std()
    logged = bool(lowest > 0 and np.mean(centred * centred * centred) > _SKEWED)
    spread = float(inner[3 * len(inner) // 4] - inner[len(inner) // 4]) or float(values.std())
    # Short knots make the terms' names exact.
    decimals = 2 - math.floor(math.log10(min(spread, inner[0]) if logged else spread))
    quantiles = values[len(values) * np.arange(1, count + 1) // (count + 1)]
    found = [Hinge(input=at, knot=1.0, side=0, logged=True)] * logged
    for knot in sorted({round(each, decimals) for each in quantiles.tolist()}):
        below, above = (
            np.searchsorted(values, knot),
            len(values) - np.searchsorted(values, knot, "right"),
        )
        if min(below, above) >= _FEWEST_BEYOND:
            found.append(
                Hinge(input=at, knot=knot, side=1 if above <= below else -1, logged=logged)
            )
    return found


def evaluate(hinges: Sequence[Hinge], values: Floats) -> Floats:
    """`values` has a row for each hinge, of its clipped input. It is overwritten."""
    knots, sides, logged = np.array([(h.knot, h.side, h.logged) for h in hinges]).T[:, :, None]
    logs = np.flatnonzero(logged)
    own = np.log(values[logs] / knots[logs])
    values -= knots
    values[logs] = own
    values *= np.where(sides, sides, 1)
    return np.maximum(values, np.where(sides, 0, -np.inf), out=values)


def name_of(hinge: Hinge, name: str) -> str:
    knot = f"{abs(hinge.knot):.12g}"
    if not hinge.side:
        return f"log({name})"
    if hinge.logged:
        return f"max(log({name}/{knot}), 0)" if hinge.side > 0 else f"max(log({knot}/{name}), 0)"
    if hinge.side > 0:
        return f"max({name} {'+' if hinge.knot < 0 else '-'} {knot}, 0)"
    return f"max({hinge.knot:z.12g} - {name}, 0)"
