"""OLS on the inputs, with robust standard errors. They are valid because nothing was selected."""

from collections.abc import Iterator

import numpy as np
from scipy import linalg

from reportgen.analysis.explain.estimates import TOO_FEW, TableDesign, hc3, independent_terms
from reportgen.analysis.validate.statistics import sums_by
from reportgen.arrays import Floats, Integers
from reportgen.records.effects import Estimates

_PIECE_CELLS = 2_000_000


def ols_table(design: TableDesign) -> Estimates | str:
    """Or why there is none."""
    training, encoder, index = design.training, design.encoder, design.index
    width = encoder.factors + 1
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
    kept, factor = independent_terms(products)
    if not design.has_rows_for(len(kept)):
        return TOO_FEW
    whiten = np.zeros((width, len(kept)))
    whiten[kept] = linalg.solve_triangular(factor, np.eye(len(kept)))
    slopes = whiten @ (sums @ whiten)
    to_estimates, clustered = (design.in_own_units @ whiten)[kept], design.clustered
    by_cluster = np.zeros((design.count * clustered, len(kept)))
    squares = np.zeros((len(kept), len(kept)))
    decided, sds = np.zeros(len(kept), bool), np.linalg.norm(to_estimates, axis=1)
    for own, terms, y in pieces():
        scores = terms @ whiten
        leverage = np.einsum("ij,ij->i", scores, scores)
        divisors, by_one_row = hc3(leverage, scores, to_estimates.T, sds)
        decided |= by_one_row
        scores *= ((y - terms @ slopes) / (1 if design.grouped else divisors))[:, None]
        if clustered:
            by_cluster += sums_by(design.clusters[own], scores, design.count)
        else:
            squares += scores.T @ scores
    squares += by_cluster.T @ by_cluster
    errors = np.sqrt(np.maximum(np.einsum("ij,ij->i", to_estimates @ squares, to_estimates), 0))
    estimates = (design.in_own_units @ slopes)[kept] + y_center * (np.array(kept) == 0)
    return design.table(kept, estimates[None], np.where(decided, 0, errors)[None])
