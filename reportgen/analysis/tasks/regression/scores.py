"""How far predictions lie from what happened."""

import math

import numpy as np

from reportgen.arrays import Floats, Integers
from reportgen.records.results import DominantRows
from reportgen.records.scores import Interval, Scores

WILD = 20  # times the mean square, which normal errors pass once in 100,000 rows
_MOST_DOMINANT = 20


def score(
    actual: Floats,
    predicted: Floats,
    weights: Floats | None,
    interval: Interval | None = None,
) -> Scores:
    mse = float(np.average((actual - predicted) ** 2, weights=weights))
    spread = float(np.average((actual - np.average(actual, weights=weights)) ** 2, weights=weights))
    return Scores(
        mse=mse,
        rmse=math.sqrt(mse),
        mae=float(np.average(np.abs(actual - predicted), weights=weights)),
        r2=1 - mse / spread if np.ptp(actual) > 0 else None,
        rmse_interval=interval,
    )


def dominant_rows(
    numbers: Integers, actual: Floats, predicted: Floats, mean: Floats, weights: Floats
) -> DominantRows | None:
    squares, count = weights * (actual - predicted) ** 2, len(actual)
    few = min(_MOST_DOMINANT, max(3, count // 50), count // 5)
    order = np.argsort(-squares, kind="stable")
    after = np.cumsum(squares[order][::-1])[::-1][1 : few + 1]
    wild = squares[order[:few]] > WILD * after / (count - 1 - np.arange(few))
    named, rest = np.split(order, [np.flatnonzero(wild).max(initial=-1) + 1])
    rounding = 1e-11 * float(weights @ (actual - mean) ** 2)
    if squares[named].sum() <= max(squares[rest].sum(), rounding):
        return None
    return DominantRows(
        rows=numbers[named].tolist(),
        share=float(squares[named].sum() / squares.sum()),
        without=score(actual[rest], predicted[rest], weights[rest]),
        mean_rmse_without=score(actual[rest], mean[rest], weights[rest]).rmse,
    )
