"""An honest score of the whole selection: choose again inside each outer fold."""

from dataclasses import replace

import numpy as np

from reportgen.analysis import splits
from reportgen.analysis.budget import PlannedDegree
from reportgen.analysis.design import Design
from reportgen.analysis.intervals import ErrorSums
from reportgen.analysis.refit import refit
from reportgen.analysis.results import Nested
from reportgen.analysis.scoring import predict_rows
from reportgen.analysis.selection import Progress, select
from reportgen.errors import InputError

OUTER_FOLDS = 5


def nested_score(design: Design, planned: list[PlannedDegree], progress: Progress) -> Nested:
    settings = design.settings
    cv = "stratified" if settings.cv == "stratified" else "kfold"
    outer_settings = replace(settings, cv=cv, folds=OUTER_FOLDS, repeats=1)
    outer = splits.make_partitions(
        design.dataset, design.units, design.train_units, None, outer_settings
    )[0]
    squares, log_squares = np.full((2, len(design.dataset.y)), np.nan)
    fold_mse, families, degrees = [], [], []
    for number, cut in enumerate(outer.cuts, 1):
        progress(f"Choosing again in outer fold {number} of {len(outer.cuts)}")
        units = design.units.among(np.flatnonzero(np.isin(outer.cells, outer.train_cells(cut))))
        if len(units) < splits.FEWEST_UNITS:
            raise InputError(
                f"--nested would leave only {len(units)} to train on in an outer fold, where "
                f"{splits.FEWEST_UNITS} rows, groups or times are needed. Leave the option out."
            )
        inner = design.within(units)
        selection = select(inner.training, planned, inner.yardstick, settings, lambda _: None)
        held = np.isin(outer.cells, cut.valid)
        model = refit(selection.chosen).model
        predicted = predict_rows(design, held, [model])[:, 0]
        if back := inner.back_transform(model):
            log_squares[held] = (back.bounded(predicted) - design.training.source.y[held]) ** 2
            predicted = back(predicted)
        squares[held] = (predicted - design.dataset.y[held]) ** 2
        fold_mse.append(
            float(np.average(squares[held], weights=design.weights_of(np.flatnonzero(held))))
        )
        families.append(selection.family)
        degrees.append(0 if selection.family == "mean" else selection.chosen.stage.degree)

    rows = np.flatnonzero(~np.isnan(squares))
    weights = design.weights_of(rows)
    units, span = design.resampling_units(rows), float(np.ptp(design.dataset.y))
    sums = ErrorSums([squares[rows]], weights, units, settings.seed, span)
    mse = float(np.average(squares[rows], weights=weights))
    return Nested(
        fold_mse=fold_mse,
        families=families,
        degrees=degrees,
        mse=mse,
        rmse=mse**0.5,
        rmse_interval=sums.rmse_interval(0),
        log_rmse=float(np.average(log_squares[rows], weights=weights)) ** 0.5
        if settings.log_target
        else None,
    )
