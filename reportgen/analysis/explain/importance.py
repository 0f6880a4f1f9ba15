"""The rise in CV loss when a column, or a group of correlated ones, is left out of the fit."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from reportgen.analysis.evaluate.refit import Refit
from reportgen.analysis.explain.describe import unit_columns
from reportgen.analysis.judgements import GROUPED
from reportgen.analysis.prepare.encoder import Encoder
from reportgen.analysis.prepare.row_blocks import thin
from reportgen.analysis.search.selection import Candidate
from reportgen.analysis.validate.partitions import FoldCells
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Floats, Integers
from reportgen.engine.problem import Fits, Solver
from reportgen.engine.threads import in_parallel

_MOST_CLUSTERED = 1000
_MOST_FOLDS = 100
_GROUPS = (6, 40)  # the fewest and the most that are left out in turn
_WORK = 2e9
_WORK_PER_ENTRY = 80  # of sparse terms, whose fits never form a matrix of terms by terms
_TOLERANCE = 1e-4


@dataclass(frozen=True)
class LeftOut:
    columns: list[int]  # the one that goes most with the group's part of the predictions first
    rise: float
    error: float


def leave_out_in_turn(training: Training, chosen: Candidate, fitted: Refit) -> list[LeftOut]:
    """In the folds of the first repeat, at the chosen penalty. The largest rise comes first."""
    folds = training.folds(chosen.terms)[0]
    picked = thin(len(folds.partition.folds), _MOST_FOLDS)
    width, rows = len(fitted.used), training.splits.train_rows
    work = training.task.refit_work(rows, width, int(fitted.used.sum()))
    if chosen.alpha and (entries := training.full(chosen.terms).problem.sparse_entries):
        work = _WORK_PER_ENTRY * entries
    if fitted.encoder.components is not None:
        work += 30 * rows * (width + len(fitted.encoder.inputs.column))
    groups = _groups(training, fitted)[: int(np.clip(_WORK / work / len(picked), *_GROUPS))]
    if not groups:
        return []

    def in_fold(cells: FoldCells) -> Floats:
        fold = folds[cells]
        whole = _refit(chosen, fold.problem, None)
        losses = [fold.losses(whole).valid[:, 0]]
        for group in groups:
            if fold.terms.components is not None:
                part = folds.with_terms(cells, _blind_to(fold.terms, group))
                losses.append(part.losses(_refit(chosen, part.problem, None)).valid[:, 0])
                continue
            dropped, start = fold.terms.uses(group), whole.coefficients[0]
            matters = fold.problem.used(start)[0, dropped].any()
            fits = _refit(chosen, fold.without(dropped), start) if matters else whole
            losses.append(fold.losses(fits).valid[:, 0])
        return np.column_stack(losses)

    losses = np.vstack(in_parallel(in_fold, [folds.partition.folds[at] for at in picked]))
    statistics = training.statistics.among(np.arange(len(losses)) if len(picked) == 1 else picked)
    found = [
        LeftOut(group, *statistics.gain(losses[:, 0], without))
        for group, without in zip(groups, losses.T[1:], strict=True)
    ]
    return sorted(found, key=lambda each: -each.rise)


def _refit(chosen: Candidate, problem: Solver, start: Floats | None) -> Fits:
    if chosen.penalty is None or not chosen.alpha:
        return problem.least_penalized(start)
    near = None if start is None else (chosen.alpha, start)
    return chosen.penalty.path(problem, np.array([chosen.alpha]), near, _TOLERANCE)


def _blind_to(encoder: Encoder, columns: list[int]) -> Encoder:
    """Components mix all columns, so these are left out by losing their loadings."""
    assert encoder.components is not None
    return replace(
        encoder, components=encoder.components * ~np.isin(encoder.inputs.column, columns)
    )


def _groups(training: Training, fitted: Refit) -> list[list[int]]:
    """Those that the model uses, by the falling spread of their part of its predictions."""
    encoder = fitted.encoder
    x = training.sample.for_terms(4 * fitted.model.slopes.size)
    parts = np.array([_parts(encoder, slopes, x) for slopes in fitted.model.slopes])
    sizes = parts.std(axis=1).max(axis=0)
    labels = _clusters(encoder, x, sizes)
    found = []
    for label in np.unique(labels[sizes > 0]):
        members = np.flatnonzero(labels == label)
        part = max(parts[:, :, members].sum(axis=2), key=np.std)  # of the outputs
        if len(members) > 1:
            strengths = np.abs(unit_columns(part) @ unit_columns(x[:, members]))
            members = members[np.argsort(-strengths, kind="stable")]
        found.append((-float(part.std()), members.tolist()))
    return [members for _, members in sorted(found)]


def _parts(encoder: Encoder, slopes: Floats, x: Floats) -> Floats:
    """Rows by columns: roughly what each adds to the predictions, products included."""
    if encoder.components is None:
        values, sources = encoder(x) * slopes, encoder.sources
    else:
        loadings = slopes[: encoder.factors] @ encoder.components
        values, sources = encoder.standardize(x) * loadings, encoder.inputs.column[:, None]
    places = np.arange(len(sources)).repeat(sources.shape[1]), sources.ravel()
    uses = sparse.csr_array((np.ones(sources.size), places), (len(sources), x.shape[1]))
    return values @ (uses > 0)


def _clusters(encoder: Encoder, x: Floats, sizes: Floats) -> Integers:
    """A label for each column. A category of several indicators stands alone."""
    inputs, labels = encoder.inputs, -1 - np.arange(x.shape[1])
    counts = np.bincount(inputs.column[~inputs.is_gap], minlength=x.shape[1])
    single = np.flatnonzero((counts[inputs.column] == 1) & ~inputs.is_gap)
    single = single[np.argsort(-sizes[inputs.column[single]], kind="stable")]
    values = unit_columns(encoder.standardize(x)[:, single])
    if len(single) > _MOST_CLUSTERED:  # the leading columns, and those most like one of them
        closest = np.abs(values[:, : _GROUPS[1]].T @ values).max(axis=0)
        near = np.argsort(-closest, kind="stable")[:_MOST_CLUSTERED]
        single, values = single[near], values[:, near]
    if len(single) > 1:
        distances = squareform(1 - np.abs(values.T @ values).clip(0, 1), checks=False)
        labels[inputs.column[single]] = fcluster(
            linkage(distances, "average"), 1 - GROUPED, "distance"
        )
    return labels
