"""Cross-validating every penalty along its grid, and widening grids whose best lies at an edge."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any, TypeVar

import numpy as np

from reportgen.analysis.search.cv_path import CvPath, Edge, lowest
from reportgen.analysis.search.penalty import Penalty, Start
from reportgen.analysis.search.scouting import SCOUT_TOLERANCE, alphas_worth_fitting
from reportgen.analysis.validate.folds import Fold, Losses
from reportgen.analysis.validate.statistics import CvStatistics
from reportgen.arrays import Floats
from reportgen.engine.problem import SWEEP_TOLERANCE, Solver
from reportgen.engine.threads import in_parallel
from reportgen.settings import Settings

ALPHAS = 100
MOST_EXTENSIONS = 2
_STRETCH = 12
_COSTLY_KERNEL = 250  # from here, whole paths are not worth their time for a figure
_SMALL_KERNEL = 100  # below it, ending early saves nothing
_CELLS_FOR_THREADS = 1500  # with fewer, threads mostly wait for the interpreter
_EXTENSION = np.geomspace(1, 30, 16)[1:]

FoldMaker = Callable[[], Fold[Any]]
Result = TypeVar("Result")


def plan_grids(problem: Solver, settings: Settings, count: int = ALPHAS) -> dict[Penalty, Floats]:
    return {
        penalty: np.sort(penalty.listed)[::-1] if penalty.listed else penalty.grid(problem, count)
        for family in settings.families
        for penalty in import_module(f"{__package__}.families.{family}").penalties(
            problem, settings
        )
    }


class Sweeps:
    """Fills in the paths, stretch by stretch, each fold going on from where it last stopped."""

    def __init__(
        self,
        folds: Sequence[FoldMaker],
        grids: dict[Penalty, Floats],
        statistics: CvStatistics,
        solver: Solver,
        baselines: bool = True,
        advanced: Callable[[float], None] = lambda share: None,
        all_rows: FoldMaker | None = None,
    ) -> None:
        """`solver` is that of all rows. With `all_rows`, training losses are those of its fit."""
        self.paths = {each: CvPath(each, *np.empty((3, 0))) for each in grids}
        self.baselines: dict[str, Losses] = {}  # of the mean and of the unpenalized fit
        self.optimality, self.converged = 0.0, True
        self._folds = [*folds, all_rows] if all_rows else folds
        self._validating = len(folds)
        self._trained = slice(len(folds) if all_rows else 0, None)
        self._pending, self._statistics = dict(grids), statistics
        self._advanced = advanced
        self._threaded = solver.count * solver.kernel_size >= _CELLS_FOR_THREADS
        self._fitted: list[int] = []  # alphas, in each fold and stretch
        self._planned = len(self._folds) * sum(map(len, grids.values()))
        self._least_alpha = solver.least_alpha
        # Near as many terms as rows, the last third of a path can cost ten times the rest.
        rows_each = solver.count / (solver.outputs * len(solver.unit))
        size = solver.kernel_size if rows_each <= 20 else 0
        self.is_small, self.is_cheap = size < _SMALL_KERNEL, size < _COSTLY_KERNEL
        self._ridge_iterates = solver.ridge_iterates
        self._wants_baselines = baselines
        self._scouted: set[Penalty] = set()
        self.finished = False
        self._starts: dict[tuple[int, Penalty], Start] = {}

    def by_family(self) -> dict[str, list[CvPath]]:
        found: dict[str, list[CvPath]] = {}
        for penalty, path in self.paths.items():
            found.setdefault(penalty.family, []).append(path)
        return found

    def run(self, whole: bool = True) -> None:
        """Unless `whole`, leave each path once its loss has clearly turned upward.

        That finds the best fits, and spares the weak penalties, which cost the most.
        """
        while (
            stretches := self._next_stretches(whole)
            or self._extensions()
            or self._second_descents()
        ):
            for penalty, losses in self._fit(stretches).items():
                self.paths[penalty] = self.paths[penalty].joined(stretches[penalty], losses)

    def finish(self) -> None:
        """For the figures: every path whole, or if that is costly, each family's best to a U."""
        self.finished = True
        self.run(whole=self.is_cheap)

    def _next_stretches(self, whole: bool) -> dict[Penalty, Floats]:
        sizes = {penalty: len(rest) for penalty, rest in self._pending.items()}
        for penalty, path in self.paths.items():
            iterates = penalty.lasso_share or (penalty.family == "ridge" and self._ridge_iterates)
            if sizes[penalty] and iterates and not (whole or penalty.listed):
                sizes[penalty] = self._stretch(path)
        return self._take(sizes)

    def _stretch(self, path: CvPath) -> int:
        """How many alphas the path needs next: none, once it has turned and gone far enough."""
        if not len(path.alphas):
            return _STRETCH * (3 if path.penalty.lasso_share else 5)
        at, paths = lowest([path], self._statistics)[1], list(self.paths.values())
        best, best_at = lowest(paths, self._statistics)
        lag, error = self._statistics.gain(paths[best].valid[:, best_at], path.valid[:, at])
        past, needed = len(path.alphas) - 1 - at, _STRETCH // 2 if lag > 2 * error else _STRETCH
        if 0 < past < needed:
            return needed - past
        if not past or self._has_not_risen(path, at):
            return _STRETCH
        own = self.by_family()[path.penalty.family]
        shown = self.finished and path is own[lowest(own, self._statistics)[0]]
        flat = path.excess(at, self._statistics)[-1] <= self._statistics.floor
        return _STRETCH // 2 if shown and flat else 0

    def _has_not_risen(self, path: CvPath, minimum: int) -> bool:
        """Its last loss is within a standard error of that at its minimum."""
        rise, error = self._statistics.gain(path.valid[:, minimum], path.valid[:, -1])
        return rise <= error

    def _second_descents(self) -> dict[Penalty, Floats]:
        """The alphas that paths which have ended need after all."""
        ended = [
            each for each, rest in self._pending.items() if len(rest) and each not in self._scouted
        ]
        self._scouted.update(ended)
        sizes = {each: self._scout(each) for each in ended if each.lasso_share in (0, 1)}
        # Whatever enters an elastic net late shows in the lasso or in ridge.
        if any(sizes.values()) or not any(each.lasso_share for each in sizes):
            sizes |= {each: self._scout(each) for each in ended if each not in sizes}
        return self._take(sizes)

    def _scout(self, penalty: Penalty) -> int:
        def in_fold(alphas: Floats, number: int) -> Floats:
            fold, start = self._folds[number](), self._starts[number, penalty]
            return fold.losses(penalty.fit(fold, alphas, start, SCOUT_TOLERANCE)).valid.mean(axis=0)

        def summed_losses(alphas: Floats, numbers: range) -> Floats:
            return np.sum(self._in_folds(partial(in_fold, alphas), numbers), axis=0)

        rest = np.append(self.paths[penalty].alphas[-1], self._pending[penalty])
        return alphas_worth_fitting(rest, self._validating, summed_losses)

    def _in_folds(self, work: Callable[[int], Result], numbers: range) -> list[Result]:
        return in_parallel(work, numbers) if self._threaded else list(map(work, numbers))

    def _take(self, sizes: dict[Penalty, int]) -> dict[Penalty, Floats]:
        """So many of each path's next alphas."""
        stretches = {}
        for penalty, size in sizes.items():
            stretches[penalty], self._pending[penalty] = np.split(self._pending[penalty], [size])
        return {penalty: alphas for penalty, alphas in stretches.items() if len(alphas)}

    def _still_falls(self, path: CvPath) -> bool:
        """Then it may yet overtake its family's best path."""
        earlier = path.valid[:, -min(_STRETCH, len(path.alphas))]
        fall, error = self._statistics.gain(path.valid[:, -1], earlier)
        return fall > error and not len(self._pending[path.penalty])

    def _open_edge(self, path: CvPath) -> Edge | None:
        """Where a better alpha may lie beyond the grid. Close to its end, a dip may be a ripple."""
        at, last = lowest([path], self._statistics)[1], len(path.alphas) - 1
        near_end = last - at < _STRETCH and not len(self._pending[path.penalty])
        unsettled = near_end and self._has_not_risen(path, at)
        return path.edge(at) or (path.edge(last) if unsettled else None)

    def _extensions(self) -> dict[Penalty, Floats]:
        stretches = {}
        for own in self.by_family().values():
            for path in [own[lowest(own, self._statistics)[0]], *filter(self._still_falls, own)]:
                if path.extensions >= MOST_EXTENSIONS or path.penalty.listed:
                    continue
                edge, alphas, penalty = self._open_edge(path), path.alphas, path.penalty
                further = alphas[-1] / _EXTENSION if edge == "low" else alphas[0] * _EXTENSION[::-1]
                further = further[further >= penalty.weakest(self._least_alpha)]
                if edge and len(further):
                    stretches[penalty] = further
                    self.paths[penalty] = replace(path, extensions=path.extensions + 1)
                    break
        return stretches

    def _fit(self, stretches: dict[Penalty, Floats]) -> dict[Penalty, Losses]:
        with_baselines = self._wants_baselines and not self.baselines

        def in_fold(number: int) -> tuple[list[Losses], float, bool]:
            fold, fits = self._folds[number](), []
            for penalty, alphas in stretches.items():
                # A user who lists alphas is likely to compare digits with a notebook.
                tolerance = SWEEP_TOLERANCE / (1000 if penalty.listed else 1)
                fits.append(
                    penalty.fit(fold, alphas, self._starts.get((number, penalty)), tolerance)
                )
                self._starts[number, penalty] = alphas[-1], fits[-1].coefficients[-1].copy()
            losses = [fold.losses(each) for each in fits]
            if with_baselines:
                losses += [fold.losses(fold.mean()), fold.unpenalized_losses()]
            self._fitted.append(sum(map(len, stretches.values())))
            self._advanced(min(1.0, sum(self._fitted) / self._planned))
            return losses, max(f.optimality for f in fits), all(f.converged for f in fits)

        done = self._in_folds(in_fold, range(len(self._folds)))
        by_fold, worst, converged = zip(*done, strict=True)
        self.optimality = max(self.optimality, *worst)
        self.converged &= all(converged)
        merged = [
            Losses(
                np.mean([each.train for each in same[self._trained]], axis=0),
                np.vstack([each.valid for each in same if each.valid.size]),
            )
            for same in zip(*by_fold, strict=True)
        ]
        if with_baselines:
            self.baselines = {"mean": merged[-2], "unpenalized": merged[-1]}
        found = dict(zip(stretches, merged, strict=False))
        for penalty, alphas in stretches.items():
            if alphas[-1] == 0:  # the very same numbers, also where those took extra care
                found[penalty].valid[:, -1:] = self.baselines["unpenalized"].valid
        return found
