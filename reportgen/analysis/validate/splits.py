"""Who trains, who tests, and in which folds: settled before anything is fitted."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reportgen.analysis.prepare.row_blocks import RowBlocks, thin
from reportgen.analysis.validate import partitions
from reportgen.analysis.validate.copies import Copies, find_copies
from reportgen.analysis.validate.partitions import Partition, SamplingUnits, Strata
from reportgen.arrays import Flags, Integers
from reportgen.data.dataset import Dataset
from reportgen.records.outcome import NEVER_VALIDATED, TEST, Assignment
from reportgen.records.results import Split
from reportgen.settings import Settings

_PICTURE_ROWS = 200


@dataclass(frozen=True)
class Splits:
    copies: Copies
    units: SamplingUnits
    train_units: Integers
    partitions: list[Partition]  # one for each repeat
    stratified: bool  # the folds

    @property
    def trains(self) -> Flags:
        return self.partitions[0].cells >= 0

    @property
    def train_rows(self) -> int:
        return int(self.trains.sum())

    def with_lead(self, lead: int, settings: Settings, strata: Strata) -> Splits:
        """The same training rows, whose folds in time order all start with so many times."""
        if self.partitions[0].batched:
            return self
        units = replace(self.units, lead=lead)
        made = partitions.make_partitions(
            units, self.train_units, None, settings, strata, ~self.trains
        )
        return replace(self, units=units, partitions=made)

    def assignment(self, dataset: Dataset) -> Assignment:
        partition = self.partitions[0]
        fold_of_cell = np.full(partition.count + 1, NEVER_VALIDATED, np.int16)
        for fold, own in enumerate(partition.folds):
            fold_of_cell[list(own.valid)] = fold
        fold_of_cell[-1] = TEST
        return Assignment(dataset.rows, fold_of_cell[partition.cells])

    def record(self, folds: Integers, settings: Settings) -> Split:
        count, test_rows = len(self.partitions[0].folds), len(folds) - self.train_rows
        shown = thin(len(folds), _PICTURE_ROWS)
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
            train_rows=self.train_rows,
            test_rows=test_rows,
            test_design=next(name for name, applies in reasons.items() if applies),
            cv_design="stratified" if self.stratified else cv_design,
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


def split_rows(dataset: Dataset, rows: RowBlocks, settings: Settings, strata: Strata) -> Splits:
    copies = find_copies(dataset, rows)
    units = partitions.find_units(dataset, None if settings.split_copies else copies.sets)
    train, valid = partitions.hold_out(dataset, units, settings, strata)
    made = partitions.make_partitions(units, train, valid, settings, strata, dataset.is_test)
    return Splits(copies, units, train, made, strata.in_folds(units, settings))
