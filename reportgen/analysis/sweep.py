"""Cross-validating every penalty along its grid, and widening grids whose best lies on an edge."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from reportgen.analysis.folds import Errors, Fold
from reportgen.analysis.penalties import MIXES, PENALIZED, Penalty
from reportgen.analysis.yardstick import Yardstick
from reportgen.data.dataset import Floats
from reportgen.engine.problem import SWEEP_TOLERANCE, Problem
from reportgen.engine.threads import in_parallel

ALPHAS = 100
MOST_EXTENSIONS = 2
_STRETCH = 12
_EXTENSION = np.geomspace(1, 30, 16)[1:]

FoldMaker = Callable[[], Fold[Any]]


@dataclass(eq=False)
class Trace:
    """One penalty's errors along falling alphas."""

    penalty: Penalty
    pending: Floats  # alphas still to fit
    user_grid: bool
    alphas: Floats = field(default_factory=lambda: np.empty(0))
    train: Floats = field(default_factory=lambda: np.empty(0))
    valid: Floats = field(init=False)  # scores by alphas
    extensions: int = 0

    def add(self, alphas: Floats, errors: Errors) -> None:
        valid = np.hstack([self.valid, errors.valid]) if len(self.alphas) else errors.valid
        alphas = np.append(self.alphas, alphas)
        order = np.argsort(-alphas)
        self.alphas, self.valid = alphas[order], valid[:, order]
        self.train = np.append(self.train, errors.train)[order]

    def edge(self, at: int) -> Literal["low", "high"] | None:
        """Whether a better alpha might lie beyond the grid, for a best one at this index."""
        if len(self.alphas) > 1 and at == len(self.alphas) - 1 and self.alphas[at] > 0:
            return "low"
        # Our own lasso and elastic-net grids begin at the mean, and nothing lies beyond that.
        open_ended = self.user_grid or not self.penalty.lasso_share
        return "high" if len(self.alphas) > 1 and at == 0 and open_ended else None


def lowest(traces: Sequence[Trace], yardstick: Yardstick) -> tuple[int, int]:
    """Which trace and alpha have the lowest CV error; among equals, the strongest penalty."""
    means = [np.maximum(yardstick.mean(trace.valid), yardstick.floor) for trace in traces]
    path = int(np.argmin([each.min() for each in means]))
    return path, int(means[path].argmin())


def within_one_se(trace: Trace, minimum: int, yardstick: Yardstick) -> int:
    """The strongest penalty whose CV error is within a standard error of the lowest."""
    means = yardstick.mean(trace.valid)
    return int(
        np.argmax(means <= means[minimum] + yardstick.standard_error(trace.valid[:, minimum]))
    )


def plan_traces(
    problem: Problem,
    l1_ratios: Sequence[float] | None,
    user_grids: Mapping[str, Sequence[float] | None],
    count: int = ALPHAS,
) -> list[Trace]:
    """Without `l1_ratios`, the elastic net is mixed on the standardized target."""
    nets = [Penalty("elastic_net", ratio) for ratio in l1_ratios or ()]
    nets = nets or [Penalty.mixed(mix, problem.y_sd) for mix in MIXES]
    penalties = [Penalty("ridge"), Penalty("lasso"), *nets]
    return [
        Trace(penalty, np.sort(given)[::-1], True)
        if (given := user_grids.get(penalty.family))
        else Trace(penalty, penalty.grid(problem, count), False)
        for penalty in penalties
    ]


class Sweeps:
    """Fills in the traces, stretch by stretch, each fold going on from where it last stopped."""

    def __init__(
        self,
        folds: Sequence[FoldMaker],
        traces: list[Trace],
        yardstick: Yardstick,
        baselines: bool = True,
        fold_done: Callable[[], None] = lambda: None,
        all_rows: FoldMaker | None = None,
    ) -> None:
        """With `all_rows`, training errors are those of its fit, not the mean of the folds'."""
        self.traces = {name: [t for t in traces if t.penalty.family == name] for name in PENALIZED}
        self.baselines: dict[str, Errors] = {}  # of the mean and of OLS
        self.optimality, self.converged = 0.0, True
        self._folds = [*folds, all_rows] if all_rows else folds
        self._trained = slice(len(folds) if all_rows else 0, None)
        self._all, self._yardstick = traces, yardstick
        self._wants_baselines, self._fold_done = baselines, fold_done
        self._ends: dict[tuple[int, Trace], tuple[float, Floats]] = {}

    @property
    def complete(self) -> bool:
        return not any(len(trace.pending) for trace in self._all)

    def run(self, whole: bool = True) -> None:
        """Unless `whole`, leave each path once its error has clearly turned upward.

        That finds the best fits, and spares the weak penalties, which cost the most.
        """
        while stretches := self._next_stretches(whole) or self._extensions():
            for trace, errors in self._fit(stretches).items():
                trace.add(stretches[trace], errors)

    def _next_stretches(self, whole: bool) -> dict[Trace, Floats]:
        stretches = {}
        for trace in self._all:
            size = len(trace.pending)
            if not (whole or trace.user_grid) and trace.penalty.lasso_share:
                size = 0 if self._has_turned(trace) else _STRETCH * (1 if len(trace.alphas) else 3)
            stretches[trace], trace.pending = trace.pending[:size], trace.pending[size:]
        return {trace: alphas for trace, alphas in stretches.items() if len(alphas)}

    def _has_turned(self, trace: Trace) -> bool:
        if not len(trace.alphas):
            return False
        at = lowest([trace], self._yardstick)[1]
        rise, error = self._yardstick.gain(trace.valid[:, at], trace.valid[:, -1])
        return rise > error and at < len(trace.alphas) - _STRETCH

    def _extensions(self) -> dict[Trace, Floats]:
        stretches = {}
        for own in filter(None, self.traces.values()):
            path, at = lowest(own, self._yardstick)
            trace = own[path]
            room = sum(each.extensions for each in own) < MOST_EXTENSIONS
            if room and not trace.user_grid and (edge := trace.edge(at)):
                end = trace.alphas[at]
                stretches[trace] = end / _EXTENSION if edge == "low" else end * _EXTENSION[::-1]
                trace.extensions += 1
        return stretches

    def _fit(self, stretches: dict[Trace, Floats]) -> dict[Trace, Errors]:
        with_baselines = self._wants_baselines and not self.baselines

        def in_fold(number: int) -> tuple[list[Errors], float, bool]:
            fold, fits = self._folds[number](), []
            for trace, alphas in stretches.items():
                # A user who lists alphas is likely to compare digits with a notebook.
                tolerance = SWEEP_TOLERANCE / (1000 if trace.user_grid else 1)
                after = self._ends.get((number, trace))
                fits.append(trace.penalty.fit_all(fold, alphas, after, tolerance))
                self._ends[number, trace] = alphas[-1], fits[-1].coefficients[-1].copy()
            errors = fold.score(fits + [fold.mean()] * with_baselines)
            errors += [fold.score_ols()] if with_baselines else []
            self._fold_done()
            return errors, max(f.optimality for f in fits), all(f.converged for f in fits)

        by_fold, worst, converged = zip(*in_parallel(in_fold, range(len(self._folds))), strict=True)
        self.optimality = max(self.optimality, *worst)
        self.converged &= all(converged)
        merged = [
            Errors(
                np.mean([each.train for each in same[self._trained]], axis=0),
                np.vstack([each.valid for each in same if each.valid.size]),
            )
            for same in zip(*by_fold, strict=True)
        ]
        if with_baselines:
            self.baselines = {"mean": merged[-2], "ols": merged[-1]}
        found = dict(zip(stretches, merged, strict=False))
        for trace, alphas in stretches.items():
            if alphas[-1] == 0:  # the very same numbers as OLS, also where those took extra care
                found[trace].valid[:, -1:] = self.baselines["ols"].valid
        return found
