"""Which rows are held out, and the folds of the rest.

scikit-learn's splitters deal out units: rows, or sets of rows that must stay together (a group,
the rows of one moment in time, the copies of a row).
"""

import math
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from sklearn import model_selection as splitters

from reportgen.arrays import Flags, Integers
from reportgen.data.dataset import Dataset
from reportgen.errors import InputError
from reportgen.settings import Settings

FEWEST_UNITS = 4
MOST_LEFT_OUT_IN_TURN = 20_000
_FEWEST_FOR_A_TEST = 10
_MOST_BATCHES = 200


@dataclass(frozen=True)
class Strata:
    # From each row's unit, some of the units and the number of folds, a stratum for each of those.
    of: Callable[[Integers, Integers, int], Integers]
    always: bool = False  # also for the test, and without --cv stratified

    def apply_to(self, units: SamplingUnits) -> bool:
        return self.always and units.kind in ("rows", "copies")

    def in_folds(self, units: SamplingUnits, settings: Settings) -> bool:
        return settings.cv == "stratified" or (settings.cv == "kfold" and self.apply_to(units))


@dataclass(frozen=True)
class FoldCells:
    """One fold, as cells of its partition. With no `train`, it trains on all the other cells."""

    valid: tuple[int, ...]
    train: tuple[int, ...] | None = None


@dataclass(frozen=True)
class Partition:
    """Rows sorted into cells, so that each fold's two sides are unions of cells."""

    cells: Integers  # for every row of the dataset; -1 where it takes no part
    count: int
    folds: tuple[FoldCells, ...]
    batched: bool = False  # a holdout: each validation cell is scored apart, for a standard error

    def train_cells(self, fold_cells: FoldCells) -> Integers:
        if fold_cells.train is not None:
            return np.array(fold_cells.train)
        return np.delete(np.arange(self.count), fold_cells.valid)

    def sides(self, fold: FoldCells) -> list[list[int]]:
        """The cells that train, then those of each validation score."""
        scored = [[cell] for cell in fold.valid] if self.batched else [list(fold.valid)]
        return [self.train_cells(fold).tolist(), *filter(None, scored)]

    def side_of_rows(self, sides: list[list[int]]) -> Integers:
        side_of_cell = np.full(self.count + 1, -1, np.int16)
        for side, cells in enumerate(sides):
            side_of_cell[cells] = side
        return side_of_cell[self.cells]


@dataclass(frozen=True)
class SamplingUnits:
    of_row: Integers  # codes from 0; in time order under --time
    kind: Literal["rows", "copies", "groups", "times"]
    lead: int = 0  # times that a fold should see before it validates: a whole season

    def members(self, units: Integers) -> Integers:
        """The rows of these units; in the units' own order where each is one row."""
        return units if self.kind == "rows" else np.flatnonzero(np.isin(self.of_row, units))

    def among(self, rows: Integers) -> Integers:
        if self.kind == "rows":
            return rows
        return np.unique(self.of_row[rows])

    @property
    def resampled(self) -> Literal["rows", "groups", "blocks"]:
        return "blocks" if self.kind == "times" else "groups" if self.kind == "groups" else "rows"

    def for_resampling(self, rows: Integers) -> Integers:
        """Codes from 0 for these rows, shared by rows whose errors may move together."""
        if self.kind == "rows":
            return np.arange(len(rows))
        codes = np.unique(self.of_row[rows], return_inverse=True)[1]
        if self.kind == "times":
            count = int(codes.max()) + 1
            return codes * min(count, max(8, math.isqrt(count))) // count
        return codes

    def spread(self, units: Integers, values: Integers) -> Integers:
        """Each row's unit's value, or -1."""
        by_unit: Integers = np.full(len(self.of_row), -1, np.int16)
        by_unit[units] = values
        return by_unit if self.kind == "rows" else by_unit[self.of_row]


def find_units(dataset: Dataset, copies: Integers | None) -> SamplingUnits:
    if dataset.groups is not None:
        return SamplingUnits(dataset.groups, "groups")
    if dataset.times is not None:
        return SamplingUnits(np.unique(dataset.times, return_inverse=True)[1], "times")
    if copies is not None:
        return SamplingUnits(copies, "copies")
    return SamplingUnits(np.arange(len(dataset.y), dtype=np.int32), "rows")


def hold_out(
    dataset: Dataset, units: SamplingUnits, settings: Settings, strata: Strata
) -> tuple[Integers, Integers | None]:
    """The training units, and a holdout's validation units, which are among them.

    Their order matters: a notebook's KFold sees the rows as train_test_split left them.
    """
    everything = units.among(np.arange(len(dataset.y), dtype=np.int32))
    size = settings.test_size
    if size is None:
        size = 0 if settings.nested or len(everything) < _FEWEST_FOR_A_TEST else 0.2
    if dataset.is_test is not None:
        train = units.among(np.flatnonzero(~dataset.is_test))
        _refuse_overlap(train, units.among(np.flatnonzero(dataset.is_test)), units)
    elif size == 0:
        train = everything
    else:
        _refuse_few(len(everything) - math.ceil(size * len(everything)), units)
        train, held = _split_off(everything, size, units, settings.seed, strata)
        if settings.cv == "holdout" and len(held) > 1:
            test, valid = _split_off(held, 0.5, units, settings.seed, strata)
            if units.kind == "times":
                valid = test  # the earlier half, so that the test comes last
            return np.concatenate([train, valid]), valid
    _refuse_few(len(train), units)
    return train, None


def _split_off(
    pool: Integers, size: float, units: SamplingUnits, seed: int, strata: Strata
) -> list[Integers]:
    if strata.apply_to(units):
        labels = strata.of(units.of_row, pool, 2)
        alone = np.bincount(labels)[labels] == 1  # such a one cannot be split, and trains
        rest, kinds = pool[~alone], len(np.unique(labels[~alone]))
        if 0 < kinds <= math.ceil(size * len(rest)) <= len(rest) - kinds:
            train, held = splitters.train_test_split(
                rest, test_size=size, random_state=seed, stratify=labels[~alone]
            )
            return [np.append(train, pool[alone]), held]
    # On sorted group codes this is exactly GroupShuffleSplit.
    shuffle = units.kind != "times"
    return splitters.train_test_split(pool, test_size=size, shuffle=shuffle, random_state=seed)


def _refuse_few(count: int, units: SamplingUnits) -> None:
    if count < FEWEST_UNITS:
        noun = {"copies": "distinct rows", "times": "distinct times"}.get(units.kind, units.kind)
        raise InputError(
            f"A study needs at least {FEWEST_UNITS} {noun} to train on, and this one would have "
            f"{count}. Bring more, or hold fewer out for the test."
        )


def _refuse_overlap(train: Integers, test: Integers, units: SamplingUnits) -> None:
    if units.kind == "groups" and (shared := len(np.intersect1d(train, test))):
        raise InputError(
            f"{shared} of the groups have rows in both the training and the test set that you "
            "chose, which --group forbids. Choose test rows of whole groups, or leave --group out."
        )
    if units.kind == "times" and len(test) and test.min() <= train.max():
        raise InputError(
            "The test rows that you chose are not all later than the training rows, which --time "
            "requires. Choose later rows, or leave --time out."
        )


def make_partitions(
    units: SamplingUnits,
    train: Integers,
    valid: Integers | None,
    settings: Settings,
    strata: Strata,
    is_test: Flags | None,
) -> list[Partition]:
    """The folds of the training units: one partition for each repeat."""
    if settings.cv == "holdout":
        if valid is None:
            valid = _split_off(train, 1 / 9, units, settings.seed, strata)[1]
        found = [_holdout(units, train, valid)]
    elif units.kind == "times":
        found = [_in_time_order(units, train, settings.folds)]
    else:
        numbers = _fold_numbers(units, train, settings, strata)
        found = [_each_in_turn(units.spread(train, each)) for each in numbers]
    if is_test is not None:  # a test row may be a copy of a training row
        for partition in found:
            partition.cells[is_test] = -1
    return found


def _each_in_turn(cells: Integers) -> Partition:
    count = int(cells.max()) + 1
    return Partition(cells, count, tuple(FoldCells((cell,)) for cell in range(count)))


def _holdout(units: SamplingUnits, train: Integers, valid: Integers) -> Partition:
    batches = min(len(valid), _MOST_BATCHES)
    if units.kind == "times":
        batches = math.ceil(math.sqrt(len(valid)))
    cells = units.spread(train, np.zeros(len(train), int))
    batch = units.spread(valid, np.arange(len(valid)) * batches // len(valid))
    cells += batch + 1
    return Partition(cells, batches + 1, (FoldCells(tuple(range(1, batches + 1))),), batched=True)


def _in_time_order(units: SamplingUnits, train: Integers, folds: int) -> Partition:
    folds = max(2, min(folds, len(train) // 2 - 1))
    after_lead = len(train) - min(units.lead, int(0.8 * len(train)))
    size = max(1, min(len(train) // (folds + 1), after_lead // folds))
    splitter = splitters.TimeSeriesSplit(folds, test_size=size)
    numbers = _numbered(splitter.split(train), len(train), folds)[0] + 1
    in_order = tuple(FoldCells((cell,), tuple(range(cell))) for cell in range(1, folds + 1))
    return Partition(units.spread(train, numbers), folds + 1, in_order)


def _fold_numbers(
    units: SamplingUnits, train: Integers, settings: Settings, strata: Strata
) -> list[Integers]:
    count, seed, repeats = len(train), settings.seed, settings.repeats
    if settings.cv == "loo":
        if count > MOST_LEFT_OUT_IN_TURN:
            raise InputError(
                f"--cv loo would need {count:,} fits of every sweep, and the limit is "
                f"{MOST_LEFT_OUT_IN_TURN:,}. With this many rows, the default ten folds do as well."
            )
        return [np.arange(count)]
    folds = min(settings.folds, count)
    if strata.in_folds(units, settings):
        labels = strata.of(units.of_row, train, folds)
        folds = max(2, min(folds, int(np.bincount(labels).max())))
        splitter = splitters.RepeatedStratifiedKFold(
            n_splits=folds, n_repeats=repeats, random_state=seed
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # about strata with few members
            return _numbered(splitter.split(train, labels), count, folds)
    if units.kind == "groups" and repeats == 1:  # GroupKFold evens out the folds' rows
        groups = units.of_row[units.members(train)]
        by_row = _numbered(
            splitters.GroupKFold(folds).split(groups, groups=groups), len(groups), folds
        )
        by_group = np.zeros(groups.max() + 1, np.int16)
        by_group[groups] = by_row[0]
        return [by_group[train]]
    splitter = splitters.RepeatedKFold(n_splits=folds, n_repeats=repeats, random_state=seed)
    return _numbered(splitter.split(train), count, folds)


def _numbered(splits: Iterable[tuple[Any, Any]], count: int, folds: int) -> list[Integers]:
    """For each repeat, the fold that validates each item, or -1."""
    repeats: list[Integers] = []
    for at, (_, valid) in enumerate(splits):
        if at % folds == 0:
            repeats.append(np.full(count, -1, np.int16))
        repeats[-1][valid] = at % folds
    return repeats
