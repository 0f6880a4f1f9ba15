"""Cross-validating every penalty along its grid, and widening grids whose best lies on an edge."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, Literal, Self

import numpy as np

from reportgen.analysis.search.penalty import Penalty, Start
from reportgen.analysis.validate.folds import Fold, Losses
from reportgen.analysis.validate.statistics import CvStatistics
from reportgen.arrays import Floats
from reportgen.engine.problem import SWEEP_TOLERANCE, Solver
from reportgen.engine.threads import in_parallel
from reportgen.settings import Settings

ALPHAS = 100
MOST_EXTENSIONS = 2
_STRETCH = 12
_COSTLY_KERNEL = 400
_CELLS_FOR_THREADS = 1500  # with fewer, threads mostly wait for the interpreter
_EXTENSION = np.geomspace(1, 30, 16)[1:]

FoldMaker = Callable[[], Fold[Any]]


@dataclass(frozen=True)
class CvPath:
    """One penalty's losses along falling alphas."""

    penalty: Penalty
    alphas: Floats
    train: Floats
    valid: Floats  # folds by alphas
    extensions: int = 0

    def joined(self, alphas: Floats, losses: Losses) -> Self:
        valid = np.hstack([self.valid, losses.valid]) if len(self.alphas) else losses.valid
        alphas, train = np.append(self.alphas, alphas), np.append(self.train, losses.train)
        order = np.argsort(-alphas)
        return replace(self, alphas=alphas[order], train=train[order], valid=valid[:, order])

    def edge(self, at: int) -> Literal["low", "high"] | None:
        """Whether a better alpha might lie beyond the grid, for a best one at this index."""
        if self.penalty.components(1.0):
            return None
        if len(self.alphas) > 1 and at == len(self.alphas) - 1 and self.alphas[at] > 0:
            return "low"
        open_ended = self.penalty.listed or not self.penalty.lasso_share
        return "high" if len(self.alphas) > 1 and at == 0 and open_ended else None

    def excess(self, minimum: int, statistics: CvStatistics) -> Floats:
        """Of each CV loss, over the lowest and its standard error."""
        means = statistics.mean(self.valid)
        return means - (means[minimum] + statistics.standard_error(self.valid[:, minimum]))

    def within_one_se(self, minimum: int, statistics: CvStatistics) -> int:
        """The strongest penalty whose CV loss is within a standard error of the lowest."""
        return int(np.argmax(self.excess(minimum, statistics) <= 0))


def lowest(paths: Sequence[CvPath], statistics: CvStatistics) -> tuple[int, int]:
    """Which path and alpha have the lowest CV loss; among equals, the strongest penalty."""
    means = [np.maximum(statistics.mean(path.valid), statistics.floor) for path in paths]
    best = int(np.argmin([each.min() for each in means]))
    return best, int(means[best].argmin())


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
        self._trained = slice(len(folds) if all_rows else 0, None)
        self._pending, self._statistics = dict(grids), statistics
        self._advanced = advanced
        self._threaded = solver.count * solver.kernel_size >= _CELLS_FOR_THREADS
        self._fitted: list[int] = []  # alphas, in each fold and stretch
        self._planned = len(self._folds) * sum(map(len, grids.values()))
        self._least_alpha = solver.least_alpha
        # Near as many terms as rows, the last third of a path can cost ten times the rest.
        rows_each = solver.count / (solver.outputs * len(solver.unit))
        self.is_cheap = rows_each > 20 or solver.kernel_size < _COSTLY_KERNEL
        self._ridge_iterates = solver.ridge_iterates
        # Where every path may end early, only the unpenalized fit shows what they would miss.
        guards = not self.is_cheap and solver.ridge_iterates and rows_each > 2
        self._wants_baselines = baselines or guards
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
        while stretches := self._next_stretches(whole) or self._extensions():
            for penalty, losses in self._fit(stretches).items():
                self.paths[penalty] = self.paths[penalty].joined(stretches[penalty], losses)

    def finish(self) -> None:
        """For the figures: every path whole, or if that is costly, each family's best to a U."""
        self.finished = True
        self.run(whole=self.is_cheap)

    def _next_stretches(self, whole: bool) -> dict[Penalty, Floats]:
        stretches = {}
        for penalty, path in self.paths.items():
            size = len(self._pending[penalty])
            iterates = penalty.lasso_share or (penalty.family == "ridge" and self._ridge_iterates)
            if size and iterates and not (whole or penalty.listed):
                size = self._stretch(path)
            stretches[penalty], self._pending[penalty] = np.split(self._pending[penalty], [size])
        return {penalty: alphas for penalty, alphas in stretches.items() if len(alphas)}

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
        if not (past and self._has_turned(path, at)):
            return _STRETCH
        own = self.by_family()[path.penalty.family]
        shown = self.finished and path is own[lowest(own, self._statistics)[0]]
        flat = path.excess(at, self._statistics)[-1] <= self._statistics.floor
        return _STRETCH // 2 if shown and flat else 0

    def _has_turned(self, path: CvPath, at: int) -> bool:
        rise, error = self._statistics.gain(path.valid[:, at], path.valid[:, -1])
        if rise <= error:
            return False
        # Terms that matter only in their difference enter late. Weak fits of other kinds show it.
        ends = [
            each.valid[:, -1]
            for each in self.paths.values()
            if not len(self._pending[each.penalty])
        ]
        ends += [own.valid[:, 0] for key, own in self.baselines.items() if key == "unpenalized"]
        means = self._statistics.mean
        return all(means(end) > means(path.valid[:, at]) + error for end in ends)

    def _still_falls(self, path: CvPath) -> bool:
        """Then it may yet overtake its family's best path."""
        earlier = path.valid[:, -min(_STRETCH, len(path.alphas))]
        fall, error = self._statistics.gain(path.valid[:, -1], earlier)
        return fall > error and not len(self._pending[path.penalty])

    def _extensions(self) -> dict[Penalty, Floats]:
        stretches = {}
        for own in self.by_family().values():
            best = lowest(own, self._statistics)[0]
            if sum(each.extensions for each in own) >= MOST_EXTENSIONS or own[best].penalty.listed:
                continue
            for path in [own[best], *filter(self._still_falls, own)]:
                at = lowest([path], self._statistics)[1]
                edge, end, penalty = path.edge(at), path.alphas[at], path.penalty
                further = end / _EXTENSION if edge == "low" else end * _EXTENSION[::-1]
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

        numbers = range(len(self._folds))
        done = in_parallel(in_fold, numbers) if self._threaded else map(in_fold, numbers)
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
