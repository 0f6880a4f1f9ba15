"""The choice of degree, family and alpha, and the verdict. Only training rows reach this."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from reportgen.analysis.prepare.encoder import Encoder
from reportgen.analysis.search.budget import Budget, PlannedTerms, ladder
from reportgen.analysis.search.cv_path import CvPath, lowest
from reportgen.analysis.search.penalty import Penalty
from reportgen.analysis.search.sweep import Sweeps, plan_grids
from reportgen.analysis.validate.folds import Fold
from reportgen.analysis.validate.statistics import CvStatistics
from reportgen.analysis.validate.training import TermSet, Training
from reportgen.arrays import Floats
from reportgen.engine.problem import Fits
from reportgen.progress import Progress
from reportgen.records.results import Comparison, Degree, DegreeScore, Evidence, Model, Verdict
from reportgen.settings import Settings
from reportgen.text import term_set_name

_UNPENALIZED = "unpenalized"


@dataclass(frozen=True, eq=False)
class Candidate:
    """One model with its cross-validation losses."""

    family: str  # mean, unpenalized or a penalized family
    terms: TermSet
    train: float
    valid: Floats
    cv_loss: float
    rank: float  # its CV loss, where all that are mere rounding are equal
    penalty: Penalty | None = None
    alpha: float | None = None

    def fit(self, fold: Fold[Encoder], reported: bool = False) -> Fits:
        if self.family == "mean":
            return fold.mean()
        if self.penalty is None or not self.alpha:
            return fold.unpenalized(reported)
        return self.penalty.fit_one(fold, self.alpha)


@dataclass(frozen=True)
class Selection:
    terms: TermSet
    paths: dict[str, list[CvPath]]  # at those terms
    degrees: list[Degree]
    unpenalized_by_degree: list[Candidate]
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


def select(training: Training, settings: Settings, progress: Progress) -> Selection:
    statistics, budget = training.statistics, Budget(training, settings)
    planned: list[PlannedTerms] = []
    sweeps: dict[TermSet, Sweeps] = {}

    def leaders() -> dict[TermSet, dict[str, Candidate]]:
        return {
            terms: _best_by_family(own, terms, statistics, "min") for terms, own in sweeps.items()
        }

    for degree, splines in ladder(settings):
        futile = _futile(TermSet(degree, splines), planned, leaders(), statistics, settings)
        planned.append(futile or budget.plan(degree, splines, planned))
        if not planned[-1].skipped:
            terms = planned[-1].terms
            sweeps[terms] = _sweeps(training, terms, settings, progress)
            # Cheap paths go in stretches only if the terms may lose, and the folds stay in memory.
            likely = len(planned) == 1 or not training.folds(terms)[0].cached
            sweeps[terms].run(whole=likely and sweeps[terms].is_cheap)
    sizes = {terms: len(training.full(terms).terms.terms) for terms in sweeps}
    sizes[planned[0].terms] = 0
    while True:
        at_minimum = dict(sorted(leaders().items(), key=lambda each: sizes[each[0]]))
        terms, gains = _step_up(at_minimum, statistics, settings)
        if sweeps[terms].finished:
            break
        sweeps[terms].finish()
    first, keys = planned[0].terms, training.task.keys
    plain, plain_best = keys.unpenalized, keys.unpenalized_best
    best, paths = at_minimum[terms], sweeps[terms].by_family()
    ruled = _best_by_family(sweeps[terms], terms, statistics, settings.rule)
    unpenalized = [each[_UNPENALIZED] for each in at_minimum.values()]
    models = {
        "mean": _baseline("mean", sweeps[first], first, statistics),
        plain: unpenalized[0],
        plain_best: best[_UNPENALIZED] if settings.family == "ols" else min(unpenalized, key=_rank),
        **{family: ruled[family] for family in paths},
    }

    penalized = min(paths, key=lambda family: best[family].rank)
    winner, contender = penalized, best[penalized]
    plain_key = next((key for key in (plain, plain_best) if models[key].terms == terms), None)
    ahead = settings.rule == "min" and best[_UNPENALIZED].rank <= contender.rank
    if plain_key and ahead and not training.full(terms).unpenalized(reported=True).separated:
        winner, contender = plain_key, best[_UNPENALIZED]
    signal = statistics.against_the_mean(winner, contender.valid, models["mean"].valid)
    regularization = statistics.compare(
        (penalized, plain_best), models[penalized].valid, models[plain_best].valid
    )
    # A lower typical loss is no help if the mean loss, which chooses, is higher.
    helped = regularization.better and models[penalized].cv_loss < models[plain_best].cv_loss
    if helped and best[penalized].alpha == _weakest(paths[penalized], best[penalized]):
        # It may win by being weaker still than what stands in for the unpenalized fit.
        helped = not training.full(models[plain_best].terms).unpenalized(reported=True).separated
    verdict: Verdict = "helped" if helped else "no_clear_gain"
    if not signal.better:
        verdict, winner = "no_signal", "mean"
    if settings.family:
        winner = settings.family if settings.family != "ols" else plain_key or plain_best

    gain, error = gains.get(terms, (0.0, 0.0))
    curved = gain > error and verdict != "no_signal"
    return Selection(
        terms=terms,
        paths=paths,
        degrees=[_degree(each, training, at_minimum, gains) for each in planned],
        unpenalized_by_degree=unpenalized,
        models=models,
        family=winner,
        verdict=verdict,
        signal=signal,
        regularization=regularization,
        curvature="helped" if curved else "no_clear_gain" if len(sweeps) > 1 else "not_tried",
        optimality=max(each.optimality for each in sweeps.values()),
        converged=all(each.converged for each in sweeps.values()),
    )


def evidence(selection: Selection, models: dict[str, Model], statistics: CvStatistics) -> Evidence:
    first_keys = {each: key for key, each in reversed(selection.models.items())}
    candidates = {key: each for key, each in selection.models.items() if first_keys[each] == key}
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


def _weakest(paths: list[CvPath], candidate: Candidate) -> float:
    return float(next(path.alphas[-1] for path in paths if path.penalty == candidate.penalty))


def _rank(candidate: Candidate) -> float:
    return candidate.rank


def _sweeps(training: Training, terms: TermSet, settings: Settings, progress: Progress) -> Sweeps:
    repeats, full = training.folds(terms), training.full(terms)
    makers = [partial(each.__getitem__, own) for each in repeats for own in each.partition.folds]

    report = partial(progress, f"Cross-validating {term_set_name(terms.degree, terms.splines)}")
    # Folds in time order are fitted on the early rows only, as few as a tenth of them.
    all_rows = (lambda: full) if settings.time else None
    grids = plan_grids(full.problem, settings)
    return Sweeps(makers, grids, training.statistics, full.problem, True, report, all_rows)


def _candidate(
    family: str,
    terms: TermSet,
    train: float,
    valid: Floats,
    statistics: CvStatistics,
    penalty: Penalty | None = None,
    alpha: float | None = None,
) -> Candidate:
    loss = float(statistics.mean(valid))
    return Candidate(family, terms, train, valid, loss, max(loss, statistics.floor), penalty, alpha)


def _baseline(family: str, sweeps: Sweeps, terms: TermSet, statistics: CvStatistics) -> Candidate:
    losses = sweeps.baselines[family]
    return _candidate(family, terms, float(losses.train[0]), losses.valid[:, 0], statistics)


def _best_by_family(
    sweeps: Sweeps, terms: TermSet, statistics: CvStatistics, rule: str
) -> dict[str, Candidate]:
    found = {_UNPENALIZED: _baseline(_UNPENALIZED, sweeps, terms, statistics)}
    for family, paths in sweeps.by_family().items():
        best, at = lowest(paths, statistics)
        path = paths[best]
        at = path.within_one_se(at, statistics) if rule == "1se" else at
        train, valid, alpha = (
            float(path.train[at]),
            path.valid[:, at].copy(),
            float(path.alphas[at]),
        )
        found[family] = _candidate(family, terms, train, valid, statistics, path.penalty, alpha)
    return found


def _futile(
    terms: TermSet,
    planned: list[PlannedTerms],
    found: dict[TermSet, dict[str, Candidate]],
    statistics: CvStatistics,
    settings: Settings,
) -> PlannedTerms | None:
    """Splines with products cost the most, and are tried only where either shows a gain."""
    alone = next((each for each in planned if each.terms.splines), None)
    if not (terms.splines and alone) or settings.degrees:
        return None
    first, *others = (min(each.values(), key=_rank).valid for each in found.values())
    if alone.skipped or planned[-1].skipped:
        reason = "it combines splines and products, of which one was skipped"
    elif all(
        gain <= error / 2 for gain, error in (statistics.gain(each, first) for each in others)
    ):
        reason = "neither splines nor products showed a gain on their own"
    else:
        return None
    return PlannedTerms(terms, planned[-1].count + alone.count - planned[0].count, reason)


def _step_up(
    by_degree: dict[TermSet, dict[str, Candidate]], statistics: CvStatistics, settings: Settings
) -> tuple[TermSet, dict[TermSet, tuple[float, float]]]:
    """From the fewest terms: take more only if they have the lowest loss so far, and beat the
    present choice by a corrected standard error.

    A course notebook takes the lowest loss, and so does --textbook.
    """
    leaders = [
        found.get(settings.family, found[_UNPENALIZED])
        if settings.family
        else min(found.values(), key=_rank)
        for found in by_degree.values()
    ]
    chosen, gains = leaders[0], {}
    for at, leader in enumerate(leaders[1:], 1):
        gain, error = statistics.gain(leader.valid, chosen.valid)
        gains[leader.terms] = gain, error
        lowest_so_far = leader.rank < min(map(_rank, leaders[:at]))
        if lowest_so_far and gain > (0 if settings.textbook else error):
            chosen = leader
    return chosen.terms, gains


def _degree(
    planned: PlannedTerms,
    training: Training,
    best: dict[TermSet, dict[str, Candidate]],
    gains: dict[TermSet, tuple[float, float]],
) -> Degree:
    scores = {
        training.task.keys.unpenalized if family == _UNPENALIZED else family: DegreeScore(
            train_loss=each.train,
            cv_loss=each.cv_loss,
            cv_se=float(training.statistics.standard_error(each.valid)),
        )
        for family, each in best.get(planned.terms, {}).items()
    }
    terms = len(training.full(planned.terms).terms.terms) if scores else planned.count
    gain, error = gains.get(planned.terms, (None, None))
    return Degree(
        degree=planned.terms.degree,
        splines=planned.terms.splines,
        screened=bool(planned.terms.most_products or planned.terms.most_hinges),
        terms=terms,
        repeated=planned.count - terms,
        skipped=planned.skipped,
        scores=scores,
        gain=gain,
        gain_se=error,
    )
