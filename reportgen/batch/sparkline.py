"""Where a study's errors over time lie in a small drawing."""

from collections.abc import Sequence
from typing import NamedTuple

from reportgen.records.batch import HeldOut

_MARGIN = 5


class Point(NamedTuple):
    x: float
    y: float
    top: float  # of its interval
    bottom: float


def sparkline(errors: Sequence[HeldOut], width: int, height: int) -> list[Point]:
    """The scale takes in the intervals, so that a change within noise also looks small."""
    spans = [each.interval or (each.rmse, each.rmse) for each in errors]
    rmses = [each.rmse for each in errors]
    low = min(0.9 * min(rmses), *(span[0] for span in spans))
    # One wild interval must not flatten the line.
    high = min(2 * max(rmses), max(1.1 * max(rmses), *(span[1] for span in spans)))

    def level(value: float) -> float:
        share = min(1, (value - low) / (high - low)) if high > low else 0.5
        return round(height - _MARGIN - share * (height - 2 * _MARGIN), 1)

    step = (width - 2 * _MARGIN) / max(1, len(errors) - 1)
    return [
        Point(round(_MARGIN + at * step, 1), level(rmse), level(span[1]), level(span[0]))
        for at, (rmse, span) in enumerate(zip(rmses, spans, strict=True))
    ]
