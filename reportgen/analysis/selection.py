"""The choice of degree, family and alpha, and the verdict. Only training rows reach this."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from reportgen.analysis.budget import PlannedDegree
from reportgen.analysis.folds import ALL_ROWS, Fold, Folds
from reportgen.analysis.penalties import MIXES, PENALIZED, Penalty
from reportgen.analysis.preparation import Encoder
from reportgen.analysis.results import Comparison, Degree, DegreeScore, Verdict
from reportgen.analysis.sweep import Sweeps, lowest, plan_traces, within_one_se
from reportgen.analysis.training import Training
from reportgen.analysis.yardstick import Yardstick
from reportgen.data.dataset import Floats
from reportgen.engine.problem import Fits
from reportgen.settings import Settings

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Stage:
    """Everything cross-validated at one degree."""

    degree: int
    folds: list[Folds[Encoder]]
    sweeps: Sweeps

    @property
    def full(self) -> Fold[Encoder]:
        return self.folds[0][ALL_ROWS]


@dataclass(frozen=True)
class Candidate:
    """One model with its cross-validation errors."""

    family: str  # mean, ols or a penalized family
    stage: Stage
    train: float
    valid: Floats
    cv_mse: float
    penalty: Penalty | None = None
    alpha: float | None = None

    def fit(self, fold: Fold[Encoder], start: Floats | None = None) -> Fits:
        if self.family == "mean":
            return fold.mean()
        if self.penalty is None or not self.alpha:
            return fold.ols()
        return self.penalty.fit_one(fold, self.alpha, start)


@dataclass(frozen=True)
class Selection:
    stages: list[Stage]
    stage: Stage  # at the chosen degree
    degrees: list[Degree]
    ols_by_degree: list[Candidate]
    models: dict[str, Candidate]
    family: str
    verdict: Verdict
    signal: Comparison
    regularization: Comparison
    curvature: Literal["helped", "no_clear_gain", "not_tried"]

    @property
    def chosen(self) -> Candidate:
        return self.models[self.family]


def select(
    training: Training,
    planned: list[PlannedDegree],
    yardstick: Yardstick,
    settings: Settings,
    progress: Progress,
) -> Selection:
    stages = [
        _stage(training, each.degree, yardstick, settings, progress)
        for each in planned
        if not each.skipped
    ]
    for stage in stages:
        # Going in stretches pays only where the degree may lose, and its folds stay in memory.
        stage.sweeps.run(whole=stage is stages[0] or not stage.folds[0].kept)
    while True:
        at_minimum = {each.degree: _best_by_family(each, yardstick, "min") for each in stages}
        stage, gains = _step_up(at_minimum, yardstick, settings)
        if stage.sweeps.complete:
            break
        stage.sweeps.run()
    best = at_minimum[stage.degree]
    ruled = _best_by_family(stage, yardstick, settings.rule)
    by_error = partial(_error, yardstick)
    all_ols = [each["ols"] for each in at_minimum.values()]
    models = {
        "mean": _plain("mean", stages[0], yardstick),
        "ols": all_ols[0],
        "ols_best": best["ols"] if settings.family == "ols" else min(all_ols, key=by_error),
        **{name: ruled[name] for name in PENALIZED},
    }

    penalized = min(PENALIZED, key=lambda name: by_error(best[name]))
    winner, contender = penalized, best[penalized]
    ols_key = next((key for key in ("ols", "ols_best") if models[key].stage is stage), None)
    if ols_key and settings.rule == "min" and by_error(best["ols"]) <= by_error(contender):
        winner, contender = ols_key, best["ols"]
    signal = yardstick.against_the_mean(winner, contender.valid, models["mean"].valid)
    regularization = yardstick.compare(
        (penalized, "ols_best"), models[penalized].valid, models["ols_best"].valid
    )
    # A lower typical error is no help if the mean error, which chooses, is higher.
    helped = regularization.better and models[penalized].cv_mse < models["ols_best"].cv_mse
    verdict: Verdict = "helped" if helped else "no_clear_gain"
    if not signal.better:
        verdict, winner = "no_signal", "mean"
    if settings.family:
        winner = settings.family if settings.family != "ols" else ols_key or "ols_best"

    curvature: Literal["helped", "no_clear_gain", "not_tried"] = "not_tried"
    if len(stages) > 1:
        gain, error = gains.get(stage.degree, (0.0, 0.0))
        curvature = "helped" if gain > error and verdict != "no_signal" else "no_clear_gain"
    degrees = [
        _degree_record(each, at_minimum.get(each.degree, {}), gains.get(each.degree), yardstick)
        for each in planned
    ]
    return Selection(
        stages, stage, degrees, all_ols, models, winner, verdict, signal, regularization, curvature
    )


def _error(yardstick: Yardstick, candidate: Candidate) -> float:
    return max(candidate.cv_mse, yardstick.floor)


def _stage(
    training: Training, degree: int, yardstick: Yardstick, settings: Settings, progress: Progress
) -> Stage:
    folds = training.folds(degree)
    makers = [partial(each.__getitem__, cut) for each in folds for cut in each.partition.cuts]
    grids = {
        "ridge": settings.ridge_alphas,
        "lasso": settings.lasso_alphas,
        "elastic_net": settings.enet_alphas,
    }
    done = itertools.count()

    def report() -> None:
        fold = next(done) % len(makers) + 1
        progress(f"Cross-validating degree {degree}: fold {fold} of {len(makers)}")

    full = folds[0][ALL_ROWS]
    # Listed alphas mean something only beside scikit-learn's ratios, which a notebook has too.
    ratios = settings.l1_ratios or (MIXES if settings.enet_alphas or settings.textbook else None)
    traces = plan_traces(full.problem, ratios, grids)
    # Folds in time order are fitted on the early rows only, as few as a tenth of them.
    all_rows = (lambda: full) if settings.time else None
    return Stage(
        degree, folds, Sweeps(makers, traces, yardstick, fold_done=report, all_rows=all_rows)
    )


def _plain(family: str, stage: Stage, yardstick: Yardstick) -> Candidate:
    errors = stage.sweeps.baselines[family]
    valid = errors.valid[:, 0]
    return Candidate(family, stage, float(errors.train[0]), valid, float(yardstick.mean(valid)))


def _best_by_family(stage: Stage, yardstick: Yardstick, rule: str) -> dict[str, Candidate]:
    found = {"ols": _plain("ols", stage, yardstick)}
    for family, traces in stage.sweeps.traces.items():
        path, at = lowest(traces, yardstick)
        trace = traces[path]
        if rule == "1se":
            at = within_one_se(trace, at, yardstick)
        valid, alpha = trace.valid[:, at].copy(), float(trace.alphas[at])
        cv_mse = float(yardstick.mean(valid))
        found[family] = Candidate(
            family, stage, float(trace.train[at]), valid, cv_mse, trace.penalty, alpha
        )
    return found


def _step_up(
    by_degree: dict[int, dict[str, Candidate]], yardstick: Yardstick, settings: Settings
) -> tuple[Stage, dict[int, tuple[float, float]]]:
    """Move up a degree only if it beats the best lower one by a corrected standard error.

    A course notebook takes the lowest error, and so does --textbook.
    """
    by_error = partial(_error, yardstick)
    leaders = [
        found[settings.family] if settings.family else min(found.values(), key=by_error)
        for found in by_degree.values()
    ]
    chosen, gains = leaders[0], {}
    for at, leader in enumerate(leaders[1:], 1):
        gain, error = yardstick.gain(leader.valid, min(leaders[:at], key=by_error).valid)
        gains[leader.stage.degree] = gain, error
        if gain > (0 if settings.textbook else error):
            chosen = leader
    return chosen.stage, gains


def _degree_record(
    planned: PlannedDegree,
    found: dict[str, Candidate],
    gain: tuple[float, float] | None,
    yardstick: Yardstick,
) -> Degree:
    scores = {
        family: DegreeScore(
            train_mse=each.train,
            cv_mse=each.cv_mse,
            cv_se=float(yardstick.standard_error(each.valid)),
        )
        for family, each in found.items()
    }
    terms = len(found["ols"].stage.full.terms.terms) if found else planned.terms
    return Degree(
        degree=planned.degree,
        terms=terms,
        repeated=planned.terms - terms,
        skipped=planned.skipped,
        scores=scores,
        gain=gain[0] if gain else None,
        gain_se=gain[1] if gain else None,
    )
