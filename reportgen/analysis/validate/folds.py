"""Folds, each prepared from its own training rows. A task supplies how they are fitted."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Literal, Protocol, TypeVar

from reportgen.analysis.prepare.linear_model import LinearModel
from reportgen.analysis.validate.partitions import FoldCells, Partition
from reportgen.arrays import Flags, Floats
from reportgen.engine.problem import Fits, Problem

ALL_ROWS = FoldCells(())
KEPT_BYTES = 400e6
Digits = Literal["rough", "enough", "all"]


class Terms(Protocol):
    """Turns coded rows into terms."""

    def __call__(self, x: Floats) -> Floats: ...

    @property
    def free(self) -> list[int]: ...

    @property
    def rescale(self) -> Floats | float | None: ...


Learned = TypeVar("Learned", bound=Terms)


@dataclass(frozen=True)
class Losses:
    """Mean losses, a column for each fit."""

    train: Floats
    valid: Floats  # a row for each fold, or for each batch of a holdout


@dataclass
class Fold(ABC, Generic[Learned]):
    terms: Learned
    problem: Problem  # the path solver

    @abstractmethod
    def mean(self) -> Fits: ...

    @abstractmethod
    def unpenalized(self, digits: Digits = "enough") -> Fits:
        """`digits` is "rough" for a fit that is only summarized, and "all" for a reported one."""

    @abstractmethod
    def losses(self, fits: Fits) -> Losses: ...

    @abstractmethod
    def without(self, dropped: Flags) -> Problem:
        """With some of the terms held at 0."""

    def unpenalized_losses(self) -> Losses:
        return self.losses(self.unpenalized())

    def linear_model(self, coefficients: Floats) -> LinearModel:
        """Fits, one for each row of `coefficients`, in a form that predicts from coded rows."""
        slopes = coefficients * self.problem.unit
        return LinearModel(self.terms, self.problem.y_mean - slopes @ self.problem.center, slopes)


FoldFactory = Callable[[FoldCells, Learned], Fold[Learned]]


class Folds(Generic[Learned]):
    """The folds of one partition, made on demand and kept while they are small."""

    def __init__(
        self,
        partition: Partition,
        learn: Callable[[FoldCells], Learned],
        factory: FoldFactory[Learned],
        width: int,
        repeats: int = 1,
    ) -> None:
        self.partition, self._learn, self._factory = partition, learn, factory
        rows = int((partition.cells >= 0).sum())
        held = 24 * width * min(width, rows) + 8 * width * partition.count * partition.batched
        self.kept = (held + 20_000) * len(partition.folds) * repeats < KEPT_BYTES
        self._made: dict[FoldCells, Fold[Learned]] = {}

    def with_terms(self, cells: FoldCells, terms: Learned) -> Fold[Learned]:
        return self._factory(cells, terms)

    def __getitem__(self, cells: FoldCells) -> Fold[Learned]:
        fold = self._made.get(cells) or self._factory(cells, self._learn(cells))
        if self.kept or cells == ALL_ROWS:
            self._made[cells] = fold
        return fold
