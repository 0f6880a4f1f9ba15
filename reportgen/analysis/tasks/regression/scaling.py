"""OLS fitted twice: to the inputs in their own units, and standardized."""

from dataclasses import replace

import numpy as np

from reportgen.analysis.explain.baseline import scaling_record
from reportgen.analysis.prepare.encoder import Encoder
from reportgen.analysis.tasks.regression.folds import MomentFold
from reportgen.arrays import Floats
from reportgen.engine.least_squares import smallest_solution
from reportgen.records.results import Scaling

_COMPARED_ROWS = 2000


def scaling_check(fold: MomentFold[Encoder], x: Floats, seed: int) -> Scaling:
    encoder = fold.terms
    scaled = fold.unpenalized(reported=True).coefficients[0] * fold.problem.unit
    sizes = encoder.inputs.scale / np.where(fold.problem.unit > 0, fold.problem.unit, 1)
    rows = fold.exact.compressed if fold.needs_qr else fold.ols.compressed()
    unscaled = smallest_solution(replace(rows, x=rows.x * sizes))

    x, wide = x[:_COMPARED_ROWS], len(scaled) >= fold.problem.count
    if wide:  # both fits pass through every training row, so compare them on others
        x = np.random.default_rng(seed).permuted(x, axis=0)
    centred = np.nan_to_num(encoder.encode(x) - encoder.inputs.center)
    gaps = centred @ unscaled - encoder.standardize(x) @ scaled
    change = float(np.abs(gaps).max()) / fold.problem.y_sd

    return scaling_record(fold, unscaled, scaled, change, wide)
