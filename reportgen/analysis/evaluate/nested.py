"""An honest score of the whole selection: choose again inside each outer fold."""

from dataclasses import replace

import numpy as np

from reportgen.analysis.evaluate.held_out import Predictions, predict_rows
from reportgen.analysis.evaluate.refit import refit
from reportgen.analysis.judgements import SMALL_TEST
from reportgen.analysis.search.selection import select
from reportgen.analysis.validate.partitions import FEWEST_UNITS, make_partitions
from reportgen.analysis.validate.training import Training
from reportgen.errors import InputError
from reportgen.progress import Progress, silent
from reportgen.records.results import Nested
from reportgen.settings import Settings

OUTER_FOLDS = 5
_ROWS_UNASKED = range(15, 1001)
_MOST_INPUTS_UNASKED = 1000


def nested_if_needed(training: Training, settings: Settings, progress: Progress) -> Nested | None:
    """A small test set says little, so a small study gets the nested score unasked.

    It cannot stand in for test rows that are later, or that the user set apart.
    """
    if settings.nested:
        return _nested_score(training, settings, progress)
    splits = training.splits
    small = 0 < np.count_nonzero(~splits.trains) < SMALL_TEST and not (
        settings.time or settings.test_file or settings.test_where
    )
    affordable = len(splits.train_units) in _ROWS_UNASKED and splits.train_rows in _ROWS_UNASKED
    if not (small and affordable and training.encoder.factors <= _MOST_INPUTS_UNASKED):
        return None
    quick = replace(settings, cv="kfold", folds=min(settings.folds, OUTER_FOLDS), repeats=1)
    return _nested_score(training, quick, progress)


def _nested_score(training: Training, settings: Settings, progress: Progress) -> Nested:
    splits, task, units = training.splits, training.task, training.splits.units
    cv, tested = "stratified" if settings.cv == "stratified" else "kfold", ~splits.trains
    outer_settings = replace(settings, cv=cv, folds=OUTER_FOLDS, repeats=1)
    [outer] = make_partitions(units, splits.train_units, None, outer_settings, task.strata, tested)
    predictions: list[Predictions] = []
    families, degrees = [], []
    for number, fold in enumerate(outer.folds):
        progress("Choosing again in each outer fold", number / len(outer.folds))
        own = units.among(np.flatnonzero(np.isin(outer.cells, outer.train_cells(fold))))
        if len(own) < FEWEST_UNITS:
            raise InputError(
                f"--nested would leave only {len(own)} to train on in an outer fold, where "
                f"{FEWEST_UNITS} rows, groups or times are needed. Leave the option out."
            )
        partitions = make_partitions(units, own, None, settings, task.strata, tested)
        within = replace(splits, train_units=own, partitions=partitions)
        inner = Training(training.rows, within, training.options, task, settings)
        selection = select(inner, settings, silent)
        fitted, held = refit(inner, selection.chosen), np.isin(outer.cells, fold.valid)
        predictions += predict_rows(inner, held, {"chosen": (fitted.model, fitted.link)}).values()
        families.append(selection.family)
        degrees.append(0 if selection.family == "mean" else selection.terms.degree)
    return task.nested(predictions, families, degrees, units)
