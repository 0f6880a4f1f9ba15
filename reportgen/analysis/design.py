"""The study's design, settled before anything is fitted: who trains, who tests, which folds."""

import math
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from reportgen.analysis import splits
from reportgen.analysis.copies import Copies, find_copies
from reportgen.analysis.linear_model import LinearModel
from reportgen.analysis.log_target import BackTransform
from reportgen.analysis.outcome import NEVER_VALIDATED, TEST, Assignment
from reportgen.analysis.preparation import Recipe, min_level_rows
from reportgen.analysis.results import Split
from reportgen.analysis.source import Source
from reportgen.analysis.training import Training, refuse_extreme
from reportgen.analysis.yardstick import Yardstick
from reportgen.data.dataset import Dataset, Floats, Integers
from reportgen.engine.samples import Flags, Rows
from reportgen.errors import InputError
from reportgen.settings import Settings

_SAMPLE_CELLS = 2_000_000
_PICTURE_ROWS = 200
_FEWEST_DISTINCT = 5


@dataclass(frozen=True)
class Design:
    dataset: Dataset
    settings: Settings
    copies: Copies
    units: splits.Units
    train_units: Integers
    training: Training

    @classmethod
    def of(cls, dataset: Dataset, settings: Settings, executor: Executor | None = None) -> Self:
        _refuse_unfit_target(dataset, settings)
        y = np.log(dataset.y) if settings.log_target else dataset.y
        source = Source(dataset.blocks, y, dataset.weights, executor)
        copies = find_copies(dataset, source)
        units = splits.find_units(dataset, None if settings.split_copies else copies.sets)
        train, valid = splits.hold_out(dataset, units, settings)
        partitions = splits.make_partitions(dataset, units, train, valid, settings)
        recipe = Recipe(
            features=dataset.features,
            min_level_rows=min_level_rows(int((partitions[0].cells >= 0).sum())),
            keep=tuple(k for k, rule in enumerate(dataset.features) if rule.name in dataset.keep),
            textbook=settings.textbook,
            pca=settings.pca,
        )
        training = Training(source, partitions, recipe)
        design = cls(dataset, settings, copies, units, train, training)
        design._refuse_unfit_training()
        return design

    def within(self, train_units: Integers) -> Self:
        """The same design on some of the training units, as in an outer fold."""
        partitions = splits.make_partitions(
            self.dataset, self.units, train_units, None, self.settings
        )
        old = self.training
        training = Training(old.source, partitions, old.recipe)
        return replace(self, train_units=train_units, training=training)

    @cached_property
    def trains(self) -> Flags:
        return self.training.partitions[0].cells >= 0

    @cached_property
    def yardstick(self) -> Yardstick:
        variance = float(self.training.source.y[self.trains].var())
        loo = self.settings.cv == "loo"
        return Yardstick.of(
            self.training.partitions, self.units, self.dataset.weights, variance, loo
        )

    @cached_property
    def sample_index(self) -> Integers:
        """The training rows behind figures and checks: all of them, or a random sample."""
        rows = np.flatnonzero(self.trains)
        size = min(20_000, max(2_000, _SAMPLE_CELLS // len(self.training.encoder.inputs)))
        if len(rows) <= size:
            return rows
        return np.sort(np.random.default_rng(self.settings.seed).choice(rows, size, replace=False))

    @cached_property
    def sample(self) -> Rows:
        """Those rows, unprepared, with the target in its own units."""
        rows = self.training.source.take(self.sample_index)
        return replace(rows, y=self.dataset.y[self.sample_index])

    def back_transform(self, model: LinearModel) -> BackTransform | None:
        if not self.settings.log_target:
            return None
        in_time = self.units.kind == "times"
        return BackTransform.learn(model, self.training.source, self.trains, in_time)

    def in_own_units(self, model: LinearModel, x: Floats) -> Floats:
        back = self.back_transform(model)
        return back(model.predict(x)) if back else model.predict(x)

    def weights_of(self, rows: Integers) -> Floats:
        return np.ones(len(rows)) if self.dataset.weights is None else self.dataset.weights[rows]

    @property
    def resampled(self) -> Literal["rows", "groups", "blocks"]:
        if self.units.kind == "times":
            return "blocks"
        return "groups" if self.units.kind == "groups" else "rows"

    def resampling_units(self, rows: Integers) -> Integers:
        """Codes from 0 for these rows, shared by rows whose errors may move together."""
        if self.units.kind == "rows":
            return np.arange(len(rows))
        codes = np.unique(self.units.of_row[rows], return_inverse=True)[1]
        if self.units.kind == "times":
            count = int(codes.max()) + 1
            return codes * min(count, max(8, math.isqrt(count))) // count
        return codes

    @cached_property
    def assignment(self) -> Assignment:
        partition = self.training.partitions[0]
        fold_of_cell = np.full(partition.count + 1, NEVER_VALIDATED, np.int16)
        for fold, cut in enumerate(partition.cuts):
            fold_of_cell[list(cut.valid)] = fold
        fold_of_cell[-1] = TEST
        return Assignment(self.dataset.rows, fold_of_cell[partition.cells])

    def record(self) -> Split:
        settings, folds = self.settings, self.assignment.folds
        count, test_rows = len(self.training.partitions[0].cuts), len(folds) - self.training.rows
        shown = np.linspace(0, len(folds) - 1, min(len(folds), _PICTURE_ROWS)).round().astype(int)
        if self.units.kind == "times":
            shown = np.argsort(self.units.of_row, kind="stable")[shown]
        reasons: dict[Any, object] = {
            "none": not test_rows,
            "where": settings.test_where,
            "file": settings.test_file,
            "time": settings.time,
            "group": settings.group,
            "random": True,
        }
        cv_design: Any = "time" if settings.time and settings.cv == "kfold" else settings.cv
        return Split(
            train_rows=self.training.rows,
            test_rows=test_rows,
            test_design=next(name for name, applies in reasons.items() if applies),
            cv_design=cv_design,
            folds=count,
            folds_shrunk=settings.cv in ("kfold", "stratified") and count < settings.folds,
            test_dropped=not test_rows and settings.test_size is None and not settings.nested,
            repeats=settings.repeats,
            groups=int(self.units.of_row.max()) + 1 if self.units.kind == "groups" else None,
            copies=self.copies.count,
            replicates=self.copies.replicates,
            copies_together=self.units.kind == "copies",
            fold_rows=np.bincount(folds[folds >= 0], minlength=count).tolist(),
            picture=folds[shown].tolist(),
        )

    def _refuse_unfit_training(self) -> None:
        if np.ptp(self.dataset.y[self.trains]) == 0:
            raise InputError(
                f"The target {self.dataset.target.name!r} has one value in all training rows, so "
                "there is nothing to learn. Choose another --target, or hold fewer rows out."
            )
        encoder = self.training.encoder
        if encoder.empty:
            raise InputError(
                "No feature varies among the training rows, or only by labels that occur once. "
                "Bring more rows or other columns; `reportgen inspect` shows how each was read."
            )
        if self.settings.pca and self.settings.pca > encoder.factors:
            raise InputError(
                f"--pca {self.settings.pca} asks for more components than the {encoder.factors} "
                "that these rows and columns have. Ask for fewer."
            )


def _refuse_unfit_target(dataset: Dataset, settings: Settings) -> None:
    name, y = dataset.target.name, dataset.y
    if len(y) < _FEWEST_DISTINCT:
        raise InputError(
            f"A study needs at least {_FEWEST_DISTINCT} rows with a value of {name!r}, and this "
            f"has {len(y)}. Bring more rows."
        )
    refuse_extreme(name, float(y.min()), float(y.max()))
    if dataset.weights is not None:
        refuse_extreme(str(settings.weights), 0.0, float(dataset.weights.max()))
    if settings.log_target and y.min() <= 0:
        raise InputError(
            f"--log-target needs every value of {name!r} above 0, and {int((y <= 0).sum()):,} are "
            "not. Leave the option out, or shift the target yourself."
        )
    if dataset.streamed and settings.pca:
        raise InputError(
            "--pca needs the rows again for every fit, and this data is read in blocks. Leave the "
            "option out, or use a part that fits in memory."
        )
