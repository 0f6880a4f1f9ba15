"""Folds, each prepared from its own training rows. A task supplies how they are fitted."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, Self

from reportgen.analysis.prepare.linear_model import LinearModel
from reportgen.analysis.validate.partitions import FoldCells, Partition
from reportgen.arrays import Flags, Floats
from reportgen.engine.problem import Fits, Solver

ALL_ROWS = FoldCells(())
KEPT_BYTES = 400e6
_KEPT_FOLDS_BYTES = 1e9


class Terms(Protocol):
    """Turns coded rows into terms."""

    def __call__(self, x: Floats) -> Floats: ...

    @property
    def free(self) -> list[int]: ...

    @property
    def rescale(self) -> Floats | float | None: ...


@dataclass(frozen=True)
class Size:
    terms: int
    filled: float  # of those, about how many depart from their usual value in a row


@dataclass(frozen=True)
class Losses:
    """Mean losses, a column for each fit."""

    train: Floats
    valid: Floats  # a row for each fold, or for each batch of a holdout


@dataclass
class Fold[Learned: Terms](ABC):
    terms: Learned
    problem: Solver

    @abstractmethod
    def mean(self) -> Fits: ...

    @abstractmethod
    def unpenalized(self, reported: bool = False) -> Fits:
        """To all digits if it is `reported`, and otherwise to enough for its losses."""

    @property
    @abstractmethod
    def singular_values(self) -> Floats:
        """Of all the standardized terms."""

    @abstractmethod
    def losses(self, fits: Fits) -> Losses: ...

    @abstractmethod
    def without(self, dropped: Flags) -> Solver:
        """With some of the terms held at 0."""

    def unpenalized_losses(self) -> Losses:
        return self.losses(self.unpenalized())

    def on_every_row(self, fit: Callable[[Self], Fits]) -> Fits:
        """For a reported fit, where the solver may hold only a sample."""
        return fit(self)

    def linear_model(self, fits: Fits) -> LinearModel:
        """In a form that predicts from coded rows."""
        problem = self.problem
        slopes = fits.coefficients.reshape(-1, len(problem.unit)) * problem.unit
        level = problem.y_mean if fits.intercepts is None else fits.intercepts.ravel()
        return LinearModel(self.terms, level - slopes @ problem.center, slopes)


class FoldFactory[Learned: Terms](Protocol):
    fold_bytes: float  # that each fold holds

    def __call__(self, fold: FoldCells, terms: Learned) -> Fold[Learned]: ...


class Folds[Learned: Terms]:
    """The folds of one partition, made on demand and kept while they are small."""

    def __init__(
        self,
        partition: Partition,
        learn: Callable[[FoldCells], Learned],
        factory: FoldFactory[Learned],
        repeats: int = 1,
    ) -> None:
        self.partition, self._learn, self._factory = partition, learn, factory
        count = len(partition.folds) * repeats
        self.cached = count * (factory.fold_bytes + 20_000) < _KEPT_FOLDS_BYTES
        self._made: dict[FoldCells, Fold[Learned]] = {}

    def with_terms(self, cells: FoldCells, terms: Learned) -> Fold[Learned]:
        return self._factory(cells, terms)

    def __getitem__(self, cells: FoldCells) -> Fold[Learned]:
        fold = self._made.get(cells) or self._factory(cells, self._learn(cells))
        if self.cached or cells == ALL_ROWS:
            self._made[cells] = fold
        return fold
