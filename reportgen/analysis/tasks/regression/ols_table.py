"""OLS on the inputs, with robust standard errors. They are valid because nothing was selected."""

from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter

import numpy as np
from scipy import linalg, stats
from scipy.special import stdtr

from reportgen.analysis.prepare.encoder import POOL, Encoder
from reportgen.analysis.validate.statistics import sums_by
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Flags, Floats, Integers
from reportgen.records.data import MISSING_LEVEL
from reportgen.records.effects import Estimate, Estimates

_MOST_TERMS = 400
_MOST_WORK = 2e9  # rows times terms squared
_SPARE_ROWS = 8
_FEWEST_CLUSTERS = 8
_FEWEST_WITH_LEVEL = 3
_PIECE_CELLS = 2_000_000
_TOO_FEW = "the rows are too few for so many terms"
_ALIASED = 1e-11  # of a term's variance, that earlier terms leave


def ols_table(training: Training) -> Estimates | str:
    """Or why there is none."""
    encoder, references = _reference_coded(training.encoder)
    train_rows, width = training.splits.train_rows, encoder.factors + 1
    costly = width > _MOST_TERMS or train_rows * width**2 > _MOST_WORK
    if width > max(train_rows, _MOST_TERMS):
        return _TOO_FEW
    if costly or len(training.rows.blocks) > 1:
        return "data of this size is past its budget"
    index, units = np.flatnonzero(training.splits.trains), training.splits.units
    clusters = units.for_resampling(index)
    count = int(clusters.max()) + 1
    if count < _FEWEST_CLUSTERS:
        return f"robust ones need {_FEWEST_CLUSTERS} independent {units.resampled} to train on"
    y_center = float(training.rows.y[index].mean())

    def pieces() -> Iterator[tuple[Integers, Floats, Floats]]:
        for own in np.array_split(np.arange(len(index)), len(index) * width // _PIECE_CELLS + 1):
            rows, roots = (
                training.rows.take(index[own]),
                training.rows.weights_of(index[own]) ** 0.5,
            )
            terms = np.column_stack([np.ones(len(own)), encoder.standardize(rows.x)])
            yield own, terms * roots[:, None], (rows.y - y_center) * roots

    products, sums = np.zeros((width, width)), np.zeros(width)
    for _, terms, y in pieces():
        products += terms.T @ terms
        sums += y @ terms
    kept, factor = _independent(products)
    independent = count if units.kind == "copies" else len(index)
    if independent < len(kept) + _SPARE_ROWS:
        return _TOO_FEW
    whiten = np.zeros((width, len(kept)))
    whiten[kept] = linalg.solve_triangular(factor, np.eye(len(kept)))
    slopes = whiten @ (sums @ whiten)
    in_own_units = np.diag(np.append(1, 1 / encoder.inputs.scale))
    in_own_units[0, 1:] = -encoder.inputs.center / encoder.inputs.scale
    to_estimates = (in_own_units @ whiten)[kept]

    clustered, grouped = (
        count < len(index),
        units.kind in ("groups", "times") and count < len(index),
    )
    by_cluster, squares = np.zeros((count * clustered, len(kept))), np.zeros((len(kept),) * 2)
    decided = np.zeros(len(kept), bool)
    for own, terms, y in pieces():
        scores = terms @ whiten
        slack = 1 - np.einsum("ij,ij->i", scores, scores)
        reach = np.abs(scores[slack < 1e-8] @ to_estimates.T)
        decided |= (reach > 1e-6 * np.linalg.norm(to_estimates, axis=1)).any(axis=0)
        scores *= ((y - terms @ slopes) / (1 if grouped else np.maximum(slack, 1e-8)))[:, None]
        if clustered:
            by_cluster += sums_by(clusters[own], scores, count)
        else:
            squares += scores.T @ scores
    squares += by_cluster.T @ by_cluster
    freedom = independent - len(kept)
    if grouped:  # with the customary correction for few clusters
        squares *= count / (count - 1) * (len(index) - 1) / freedom
        freedom = count - 1
        # The residuals of a cluster that has a term to itself sum to 0, whatever its error.
        decided |= _within_few_clusters(training, encoder, clusters)[kept]
    errors = np.sqrt(np.maximum(np.einsum("ij,ij->i", to_estimates @ squares, to_estimates), 0))
    estimates = (in_own_units @ slopes)[kept] + y_center * (np.array(kept) == 0)
    names = ["(intercept)", *encoder.input_names]
    rows = zip(kept, estimates.tolist(), np.where(decided, 0, errors).tolist(), strict=True)
    quantile = float(stats.t.ppf(0.975, freedom))
    return Estimates(
        errors=units.resampled if grouped else "copies" if clustered else "rows",
        degrees_of_freedom=freedom,
        terms=[
            Estimate(
                term=names[k],
                estimate=value,
                se=se or None,
                interval=(value - quantile * se, value + quantile * se) if se else None,
                p_value=float(2 * stdtr(freedom, -abs(value / se))) if se else None,
            )
            for k, value, se in rows
        ],
        references=references,
        aliased=[name for k, name in enumerate(names) if k not in kept],
    )


def _reference_coded(encoder: Encoder) -> tuple[Encoder, dict[str, str]]:
    """Without the indicator of each category's first real level, where there is one."""
    inputs, references = encoder.inputs, {}
    wanted = np.ones(len(inputs.column), bool)
    for column, alone in encoder.levels.items():
        own = np.flatnonzero(inputs.column == column)
        if len(own):
            levels = [*alone, POOL]
            if len(own) == 1:  # of two levels, one has no indicator as it is
                levels.remove(inputs.level[own[0]])
            first = min(
                levels,
                key=lambda level: (
                    level == POOL or encoder.level_name(column, level) == MISSING_LEVEL
                ),
            )
            wanted[own] = inputs.level[own] != first
            references[encoder.options.features[column].name] = encoder.level_name(column, first)
    return replace(encoder, inputs=inputs.take(wanted), components=None), references


def _independent(products: Floats) -> tuple[list[int], Floats]:
    """The terms that earlier ones do not explain, and the Cholesky factor of their products."""
    factor, kept = np.zeros(products.shape), []
    for k, row in enumerate(products):
        left = row[k:] - factor[:k, k] @ factor[:k, k:]
        if left[0] > _ALIASED * row[k]:
            factor[k, k:] = left / np.sqrt(left[0])
            kept.append(k)
    return kept, factor[np.ix_(kept, kept)]


def _within_few_clusters(training: Training, encoder: Encoder, clusters: Integers) -> Flags:
    """For the intercept and each input: too few clusters have its level, or its reference."""
    few = np.zeros(encoder.factors + 1, bool)
    for column, alone in encoder.levels.items():
        codes = training.rows.gather(training.splits.trains, itemgetter(np.s_[:, [column]]))[:, 0]
        seen = {level: len(np.unique(clusters[codes == level])) for level in alone}
        own = np.flatnonzero(encoder.inputs.column == column)
        others = (count for level, count in seen.items() if level not in encoder.inputs.level[own])
        reference = min(others, default=_FEWEST_WITH_LEVEL)
        for k in own:
            least = min(seen.get(int(encoder.inputs.level[k]), _FEWEST_WITH_LEVEL), reference)
            few[k + 1] = least < _FEWEST_WITH_LEVEL
    return few
