"""The choice of degree, family and alpha, and the verdict. Only training rows reach this."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from reportgen.analysis.prepare.encoder import Encoder
from reportgen.analysis.search.budget import PlannedDegree
from reportgen.analysis.search.penalty import Penalty
from reportgen.analysis.search.sweep import CvPath, Sweeps, lowest, plan_grids
from reportgen.analysis.validate.folds import Fold
from reportgen.analysis.validate.statistics import CvStatistics
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Floats
from reportgen.engine.problem import Fits
from reportgen.records.results import Comparison, Degree, DegreeScore, Evidence, Model, Verdict
from reportgen.settings import Settings

Progress = Callable[[str], None]


@dataclass(frozen=True, eq=False)
class Candidate:
    """One model with its cross-validation losses."""

    family: str  # mean, ols or a penalized family
    degree: int
    train: float
    valid: Floats
    cv_loss: float
    rank: float  # its CV loss, where all that are mere rounding are equal
    penalty: Penalty | None = None
    alpha: float | None = None

    def fit(self, fold: Fold[Encoder], rough: Floats | None = None) -> Fits:
        if self.family == "mean":
            return fold.mean()
        if self.penalty is None or not self.alpha:
            return fold.unpenalized()
        return self.penalty.fit_one(fold, self.alpha, rough)


@dataclass(frozen=True)
class Selection:
    degree: int
    paths: dict[str, list[CvPath]]  # at that degree
    degrees: list[Degree]
    ols_by_degree: list[Candidate]
    models: dict[str, Candidate]
    family: str
    verdict: Verdict
    signal: Comparison
    regularization: Comparison
    curvature: Literal["helped", "no_clear_gain", "not_tried"]
    optimality: float
    converged: bool

    @property
    def chosen(self) -> Candidate:
        return self.models[self.family]


def select(
    training: Training, planned: list[PlannedDegree], settings: Settings, progress: Progress
) -> Selection:
    statistics, degrees = training.statistics, [each.degree for each in planned if not each.skipped]
    sweeps = {degree: _sweeps(training, degree, settings, progress) for degree in degrees}
    for degree in degrees:
        # Going in stretches pays only where the degree may lose, and its folds stay in memory.
        sweeps[degree].run(whole=degree == degrees[0] or not training.folds(degree)[0].kept)
    while True:
        at_minimum = {d: _best_by_family(sweeps[d], d, statistics, "min") for d in degrees}
        degree, gains = _step_up(at_minimum, statistics, settings)
        if sweeps[degree].complete:
            break
        sweeps[degree].run()
    best, paths = at_minimum[degree], sweeps[degree].by_family()
    ruled = _best_by_family(sweeps[degree], degree, statistics, settings.rule)
    all_ols = [each["ols"] for each in at_minimum.values()]
    models = {
        "mean": _baseline("mean", sweeps[degrees[0]], degrees[0], statistics),
        "ols": all_ols[0],
        "ols_best": best["ols"] if settings.family == "ols" else min(all_ols, key=_rank),
        **{family: ruled[family] for family in paths},
    }

    penalized = min(paths, key=lambda family: best[family].rank)
    winner, contender = penalized, best[penalized]
    ols_key = next((key for key in ("ols", "ols_best") if models[key].degree == degree), None)
    if ols_key and settings.rule == "min" and best["ols"].rank <= contender.rank:
        winner, contender = ols_key, best["ols"]
    signal = statistics.against_the_mean(winner, contender.valid, models["mean"].valid)
    regularization = statistics.compare(
        (penalized, "ols_best"), models[penalized].valid, models["ols_best"].valid
    )
    # A lower typical loss is no help if the mean loss, which chooses, is higher.
    helped = regularization.better and models[penalized].cv_loss < models["ols_best"].cv_loss
    verdict: Verdict = "helped" if helped else "no_clear_gain"
    if not signal.better:
        verdict, winner = "no_signal", "mean"
    if settings.family:
        winner = settings.family if settings.family != "ols" else ols_key or "ols_best"

    gain, error = gains.get(degree, (0.0, 0.0))
    curved = gain > error and verdict != "no_signal"
    return Selection(
        degree=degree,
        paths=paths,
        degrees=[_degree(each, training, at_minimum, gains) for each in planned],
        ols_by_degree=all_ols,
        models=models,
        family=winner,
        verdict=verdict,
        signal=signal,
        regularization=regularization,
        curvature="helped" if curved else "no_clear_gain" if degrees[1:] else "not_tried",
        optimality=max(each.optimality for each in sweeps.values()),
        converged=all(each.converged for each in sweeps.values()),
    )


def evidence(selection: Selection, models: dict[str, Model], statistics: CvStatistics) -> Evidence:
    candidates = dict(selection.models)
    if candidates["ols_best"] is candidates["ols"]:
        del candidates["ols_best"]
    winner = min(candidates, key=lambda key: candidates[key].rank)

    def beaten(key: str) -> bool:
        found = statistics.compare((winner, key), candidates[winner].valid, candidates[key].valid)
        return (selection.signal if key == "mean" else found).better

    ties = [key for key in candidates if key != winner and not beaten(key)]
    return Evidence(
        method=statistics.method,
        signal=selection.signal,
        regularization=selection.regularization,
        curvature=selection.curvature,
        winner=winner,
        ties=ties,
        simplest=min(
            (key for key in candidates if key in (winner, *ties)),
            key=lambda key: models[key].nonzero,
        ),
    )


def _rank(candidate: Candidate) -> float:
    return candidate.rank


def _sweeps(training: Training, degree: int, settings: Settings, progress: Progress) -> Sweeps:
    repeats, full, done = training.folds(degree), training.full(degree), itertools.count()
    makers = [partial(each.__getitem__, own) for each in repeats for own in each.partition.folds]

    def report() -> None:
        fold = next(done) % len(makers) + 1
        progress(f"Cross-validating degree {degree}: fold {fold} of {len(makers)}")

    # Folds in time order are fitted on the early rows only, as few as a tenth of them.
    all_rows = (lambda: full) if settings.time else None
    grids = plan_grids(full.problem, settings)
    return Sweeps(makers, grids, training.statistics, fold_done=report, all_rows=all_rows)


def _candidate(
    family: str,
    degree: int,
    train: float,
    valid: Floats,
    statistics: CvStatistics,
    penalty: Penalty | None = None,
    alpha: float | None = None,
) -> Candidate:
    loss = float(statistics.mean(valid))
    return Candidate(
        family, degree, train, valid, loss, max(loss, statistics.floor), penalty, alpha
    )


def _baseline(family: str, sweeps: Sweeps, degree: int, statistics: CvStatistics) -> Candidate:
    losses = sweeps.baselines[family]
    return _candidate(family, degree, float(losses.train[0]), losses.valid[:, 0], statistics)


def _best_by_family(
    sweeps: Sweeps, degree: int, statistics: CvStatistics, rule: str
) -> dict[str, Candidate]:
    found = {"ols": _baseline("ols", sweeps, degree, statistics)}
    for family, paths in sweeps.by_family().items():
        best, at = lowest(paths, statistics)
        path = paths[best]
        at = path.within_one_se(at, statistics) if rule == "1se" else at
        train, valid, alpha = (
            float(path.train[at]),
            path.valid[:, at].copy(),
            float(path.alphas[at]),
        )
        found[family] = _candidate(family, degree, train, valid, statistics, path.penalty, alpha)
    return found


def _step_up(
    by_degree: dict[int, dict[str, Candidate]], statistics: CvStatistics, settings: Settings
) -> tuple[int, dict[int, tuple[float, float]]]:
    """Move up a degree only if it beats the best lower one by a corrected standard error.

    A course notebook takes the lowest loss, and so does --textbook.
    """
    leaders = [
        found[settings.family] if settings.family else min(found.values(), key=_rank)
        for found in by_degree.values()
    ]
    chosen, gains = leaders[0], {}
    for at, leader in enumerate(leaders[1:], 1):
        gain, error = statistics.gain(leader.valid, min(leaders[:at], key=_rank).valid)
        gains[leader.degree] = gain, error
        if gain > (0 if settings.textbook else error):
            chosen = leader
    return chosen.degree, gains


def _degree(
    planned: PlannedDegree,
    training: Training,
    best: dict[int, dict[str, Candidate]],
    gains: dict[int, tuple[float, float]],
) -> Degree:
    scores = {
        family: DegreeScore(
            train_mse=each.train,
            cv_mse=each.cv_loss,
            cv_se=float(training.statistics.standard_error(each.valid)),
        )
        for family, each in best.get(planned.degree, {}).items()
    }
    terms = len(training.full(planned.degree).terms.terms) if scores else planned.terms
    gain, error = gains.get(planned.degree, (None, None))
    return Degree(
        degree=planned.degree,
        terms=terms,
        repeated=planned.terms - terms,
        skipped=planned.skipped,
        scores=scores,
        gain=gain,
        gain_se=error,
    )
