"""Refits on parts of the training rows: stability, bias against variance, the learning curve.

These describe the chosen model and choose nothing, so all of them keep its terms.
"""

from dataclasses import dataclass

import numpy as np
from msgspec import structs

from reportgen.analysis.evaluate.held_out import Predictions
from reportgen.analysis.evaluate.refit import Refit
from reportgen.analysis.explain.describe import unit_columns
from reportgen.analysis.explain.reliability import THRESHOLD, ColumnSelector
from reportgen.analysis.prepare.encoder import Encoder
from reportgen.analysis.prepare.linear_model import LinearModel
from reportgen.analysis.prepare.row_blocks import thin
from reportgen.analysis.search.penalty import Penalty
from reportgen.analysis.search.selection import Candidate, Selection
from reportgen.analysis.validate.folds import Fold
from reportgen.analysis.validate.partitions import FoldCells, Partition
from reportgen.analysis.validate.training import Training, size_of
from reportgen.arrays import Flags, Floats
from reportgen.engine.problem import Fits
from reportgen.engine.threads import in_parallel
from reportgen.records.results import BiasVariance, LearningCurve, Stability, TermStability

_CELLS = 20
_FEWEST_UNITS = 12
_WORK = 4e9
_ROUGH = 1e-3  # solver tolerance; these fits are only summarized
_PATH_POINTS = 15
_PARTNER_CORRELATION = 0.8
_MOST_WITH_PARTNERS = 300


@dataclass(frozen=True)
class _Half:
    chosen: LinearModel
    kept: Floats
    columns: Flags | None
    predictions: Floats
    train_loss: Floats


@dataclass(frozen=True)
class Resampled:
    stability: Stability | None = None
    bias_variance: BiasVariance | None = None
    refits: LinearModel | None = None  # the chosen model, on each half
    learning_curve: LearningCurve | None = None


def resample(
    training: Training, selection: Selection, fitted: Refit, validated: Predictions, seed: int
) -> Resampled:
    if len(training.splits.train_units) < _FEWEST_UNITS:
        return Resampled()
    resampler = _Resampler(training, selection, validated, seed)
    return Resampled(*resampler.on_halves(fitted), resampler.learning_curve())


class _Resampler:
    def __init__(
        self, training: Training, selection: Selection, validated: Predictions, seed: int
    ) -> None:
        self._selection, self._sample = selection, training.sample
        self._floor, self._unpenalized = training.statistics.floor, training.task.keys.unpenalized
        self._random = np.random.default_rng(seed)
        splits, units = training.splits, training.splits.train_units
        self._rows, self._in_order = splits.train_rows, splits.units.kind == "times"
        self._cells = min(_CELLS, len(units))
        edges = np.arange(self._cells + 1) * len(units) // self._cells
        numbers = np.repeat(np.arange(self._cells, dtype=np.int16), np.diff(edges))
        cells = splits.units.spread(
            units, numbers if self._in_order else self._random.permutation(numbers)
        )
        cells[~splits.trains] = -1
        self._full = training.full(selection.terms)
        encoder = self._full.terms
        width = len(encoder.terms)
        partition = Partition(cells, self._cells, ())
        self._fold = training.task.fold_factory(training.rows, partition, size_of(encoder), encoder)
        self._names = training.coefficient_names(encoder)
        self._refits = int(np.clip(_WORK / training.task.resample_work(self._rows, width), 20, 100))
        # The curves along a penalty are drawn against alpha, which components lack.
        tuned = [selection.models[name] for name in selection.paths]
        tuned = [each for each in tuned if each.penalty and not each.penalty.components(1.0)]
        self._best = min(tuned, key=lambda each: (each is not selection.chosen, each.cv_loss))
        self._columns = None
        if encoder.components is None and selection.family != "mean":
            self._columns = ColumnSelector.plan(training, self._full, validated, self._refits // 2)

    def _fit(self, fold: Fold[Encoder], penalty: Penalty | None, alphas: Floats) -> Fits:
        if penalty is None or not alphas.any():
            return fold.problem.least_penalized()
        alphas = penalty.on_part(alphas, fold.problem, self._full.problem)
        return penalty.path(fold.problem, alphas, None, _ROUGH)

    def _alphas(self, below_chosen: float) -> Floats:
        """A coarse grid for the best penalty that holds its alpha, down to a share of that."""
        paths = self._selection.paths[self._best.family]
        alphas = next(path.alphas for path in paths if path.penalty == self._best.penalty)
        own = self._best.alpha or 0.0
        # Where the best penalty is a very strong one, still reach those at which fits vary.
        lowest = min(own * below_chosen, alphas[len(alphas) // 2])
        alphas = alphas[(alphas > 0) & (alphas >= lowest)]
        grid = np.unique(np.append(alphas[thin(len(alphas), _PATH_POINTS)], own))[::-1]
        return grid[grid > 0] if grid.any() else grid

    def on_halves(self, fitted: Refit) -> tuple[Stability | None, BiasVariance | None, LinearModel]:
        """Halves drawn without replacement vary about as much as fresh samples of the full size."""
        chosen, best = self._selection.chosen, self._best
        selects = chosen.penalty is not None and chosen.penalty.lasso_share > 0
        selector = chosen if selects else self._selection.models["lasso"]
        alphas = self._alphas(below_chosen=0.01)
        probes = self._sample.x[thin(len(self._sample.x), 100)]
        probe_terms = self._full.terms(probes)

        def refit_half(fold_cells: FoldCells) -> _Half:
            fold = self._fold(fold_cells, self._full.terms)
            path = self._fit(fold, best.penalty, alphas)

            def at_own_alpha(candidate: Candidate) -> Fits:
                if candidate is best and candidate.alpha:
                    return path.take(np.flatnonzero(alphas == candidate.alpha))
                return self._fit(fold, candidate.penalty, np.array([candidate.alpha or 0]))

            predictions = fold.linear_model(path).from_terms(probe_terms)
            used = chosen.family != "mean"
            return _Half(
                chosen=fold.linear_model(at_own_alpha(chosen if used else best)),
                columns=self._columns.select(fold.problem, self._full.problem, _ROUGH)
                if self._columns
                else None,
                kept=at_own_alpha(selector if used else best).coefficients[0] != 0,
                predictions=predictions.reshape(len(probes), len(alphas), -1),
                train_loss=path.train_loss,
            )

        folds = []
        for _ in range(self._refits // 2):  # each half with its complement
            order = self._random.permutation(self._cells).tolist()
            folds += [
                FoldCells((), tuple(order[: self._cells // 2])),
                FoldCells((), tuple(order[self._cells // 2 :])),
            ]
        halves = in_parallel(refit_half, folds)
        trade = BiasVariance(
            family=best.family,
            alphas=alphas.tolist(),
            variance=np.var([half.predictions for half in halves], axis=0)
            .mean(axis=(0, 2))
            .tolist(),
            train_loss=np.mean([half.train_loss for half in halves], axis=0).tolist(),
        )
        stability = (
            None if chosen.family == "mean" else self._stability(fitted, halves, selector.family)
        )
        refits = LinearModel.stack([half.chosen for half in halves])
        return stability, trade if len(alphas) > 2 else None, refits

    def _stability(self, fitted: Refit, halves: list[_Half], selector: str) -> Stability:
        names, width = self._names, len(fitted.used)
        spread = np.array([(half.chosen.slopes * self._full.problem.sd).ravel() for half in halves])
        low, high = (np.quantile(spread, [0.05, 0.95], axis=0) + 0.0).tolist()
        selected = np.mean([half.kept for half in halves], axis=0)
        order = np.lexsort([-selected, -np.abs(fitted.standardized)]).tolist()
        partners = self._partners([k % width for k in order[:_MOST_WITH_PARTNERS]])
        shares, forced = selected.tolist(), set(self._full.terms.free)
        terms = [
            TermStability(
                term=names[k],
                forced=k % width in forced,
                selected=shares[k],
                low=low[k],
                high=high[k],
                partners=partners.get(k % width, []),
            )
            for k in order
        ]
        by_term = Stability(refits=len(halves), selector=selector, terms=terms)
        if not self._columns:
            return by_term
        often = np.mean(np.array([half.columns for half in halves]), axis=0)
        features = [self._full.terms.options.features[k].name for k in self._columns.columns]
        ever = np.argsort(-often, kind="stable")[: np.count_nonzero(often)]
        return structs.replace(
            by_term,
            reliable=[features[k] for k in ever if often[k] >= THRESHOLD],
            selected={features[k]: float(often[k]) for k in ever},
            threshold=THRESHOLD,
            false_bound=self._columns.false_bound(often),
        )

    def _partners(self, wanted: list[int]) -> dict[int, list[tuple[str, float]]]:
        encoder = self._full.terms
        columns = unit_columns(encoder(self._sample.for_terms(2 * len(encoder.terms))))
        found = {}
        for k, row in zip(wanted, (columns[:, wanted].T @ columns).clip(-1, 1), strict=True):
            row[k] = 0
            close = np.flatnonzero(np.abs(row) >= _PARTNER_CORRELATION)
            closest = close[np.argsort(-np.abs(row[close]), kind="stable")[:3]]
            found[k] = [(encoder.term_names[other], float(row[other])) for other in closest]
        return found

    def learning_curve(self) -> LearningCurve:
        """Validation error as the training rows grow, with alpha tuned afresh at each size."""
        chosen = self._selection.chosen
        plain = chosen.family == "unpenalized" and chosen.terms == self._selection.terms
        penalty, alphas = (None, np.zeros(1)) if plain else (self._best.penalty, self._alphas(0.5))
        parts = 5 if self._in_order or self._refits < 40 else min(10, self._cells // 2)
        held = [tuple(part.tolist()) for part in np.array_split(np.arange(self._cells), parts)]
        pools = [
            [c for c in self._random.permutation(self._cells).tolist() if c not in own]
            for own in held
        ]
        if self._in_order:  # the latest cells, each predicted from those just before it
            held = [(cell,) for cell in range(self._cells - parts, self._cells)]
            pools = [list(range(own[0]))[::-1] for own in held]
        sizes = np.unique(np.ceil(min(map(len, pools)) * np.array([1 / 8, 1 / 4, 1 / 2, 3 / 4, 1])))
        sizes = sizes[sizes * self._rows >= 4 * self._cells]

        def fit_part(fold_cells: FoldCells) -> tuple[int, Floats, Floats]:
            fold = self._fold(fold_cells, self._full.terms)
            losses = fold.losses(self._fit(fold, penalty, alphas))
            return fold.problem.count, losses.train, losses.valid[0]

        folds = [
            FoldCells(own, tuple(pool[: int(size)]))
            for size in sizes
            for own, pool in zip(held, pools, strict=True)
        ]
        rows, train, valid = (
            np.reshape(each, (len(sizes), parts, -1))
            for each in zip(*in_parallel(fit_part, folds), strict=True)
        )
        best = valid.mean(axis=1).argmin(axis=1)
        train, valid = (each[np.arange(len(sizes)), :, best] for each in (train, valid))
        floored = np.maximum(valid, self._floor)
        half = floored[np.abs(sizes - sizes[-1] / 2).argmin()]
        falls = half - floored[-1]
        gain = float(falls.mean() / half.mean())
        return LearningCurve(
            family=self._unpenalized if plain else self._best.family,
            rows=rows.mean(axis=(1, 2)).round().astype(int).tolist(),
            train_loss=train.mean(axis=1).tolist(),
            cv_loss=valid.mean(axis=1).tolist(),
            cv_se=(valid.std(axis=1, ddof=1) / parts**0.5).tolist(),
            last_gain=gain,
            still_falling=bool(gain > 0.03 and falls.mean() > falls.std(ddof=1) / parts**0.5),
        )
