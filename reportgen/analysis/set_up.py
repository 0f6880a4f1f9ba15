"""From a dataset to its task, splits and prepared folds, or a refusal of what cannot be studied."""

from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from reportgen.analysis.prepare.calendar import dataset_with, may_have_parts, parts_of
from reportgen.analysis.prepare.encoder import EncoderOptions, min_level_rows
from reportgen.analysis.prepare.row_blocks import RowBlocks, refuse_extreme
from reportgen.analysis.tasks.choice import task_for
from reportgen.analysis.validate.splits import split_rows
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Flags
from reportgen.data.dataset import Dataset
from reportgen.errors import InputError
from reportgen.records.model import CalendarPart
from reportgen.settings import Settings

_FEWEST_ROWS = 5
_CALENDAR_CELLS = 1_000_000
_ADDED_SCALE = 0.5  # powers, products and splines pay a higher penalty than the inputs


def set_up(
    dataset: Dataset, settings: Settings, executor: Executor | None = None
) -> tuple[Dataset, Training]:
    """The dataset gains its calendar features."""
    name = dataset.target.name
    if len(dataset.y) < _FEWEST_ROWS:
        raise InputError(
            f"A study needs at least {_FEWEST_ROWS} rows with a value of {name!r}, and this "
            f"has {len(dataset.y)}. Bring more rows."
        )
    if dataset.weights is not None:
        refuse_extreme(str(settings.weights), 0.0, float(dataset.weights.max()))
    if dataset.streamed and settings.pca:
        raise InputError(
            "--pca needs the rows again for every fit, and this data is read in blocks. Leave the "
            "option out, or use a part that fits in memory."
        )
    task = task_for(dataset, settings)
    rows = RowBlocks(dataset.blocks, task.response, dataset.weights, executor, task.offset)
    splits = split_rows(dataset, rows, settings, task.strata)
    task.check_training(splits.trains)
    parts = _calendar(dataset, rows, splits.trains, settings)
    yearly = [
        dataset.features[p.column].name
        for p in parts
        if p.cycle in ("season", "month") and p.first is None
    ]
    if dataset.times is not None and dataset.time and dataset.time.name in yearly:
        first_year = np.unique(dataset.times[dataset.times < dataset.times.min() + 365])
        splits = splits.with_lead(len(first_year), settings, task.strata)
    dataset = dataset_with(parts, dataset)
    rows = replace(rows, blocks=dataset.blocks)
    as_notebook = settings.textbook or (settings.degrees and not settings.splines)
    options = EncoderOptions(
        features=dataset.features,
        min_level_rows=min_level_rows(splits.train_rows),
        keep=tuple(
            k for k, rule in enumerate(dataset.features) if rule.name in dataset.record.kept
        ),
        textbook=settings.textbook,
        pca=settings.pca,
        added_scale=1.0 if as_notebook else _ADDED_SCALE,
        calendar=parts,
    )
    training = Training(rows, splits, options, task, settings)
    if training.encoder.empty:
        raise InputError(
            "No feature varies among the training rows, or only by labels that occur once. "
            "Bring more rows or other columns; `reportgen inspect` shows how each was read."
        )
    if settings.pca and settings.pca > training.encoder.factors:
        raise InputError(
            f"--pca {settings.pca} asks for more components than the {training.encoder.factors} "
            "that these rows and columns have. Ask for fewer."
        )
    return dataset, training


def _calendar(
    dataset: Dataset, rows: RowBlocks, trains: Flags, settings: Settings
) -> tuple[CalendarPart, ...]:
    spared = (*settings.numeric, settings.time or "")
    if not (settings.uses_calendar and may_have_parts(dataset.features)):
        return ()
    index = np.flatnonzero(trains)
    size = min(len(index), max(2000, _CALENDAR_CELLS // len(dataset.features)))
    some = np.sort(np.random.default_rng(settings.seed).choice(index, size, replace=False))
    return parts_of(rows.take(some).x, dataset.features, spared)
