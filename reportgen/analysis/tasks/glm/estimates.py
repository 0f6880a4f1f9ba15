"""The unpenalized fit to the inputs, with its standard errors."""

from collections.abc import Sequence

import numpy as np

from reportgen.analysis.explain.estimates import TOO_FEW, TableDesign, hc3, independent_terms
from reportgen.analysis.validate.statistics import sums_by
from reportgen.engine.glm import GlmProblem
from reportgen.engine.likelihood import POISSON, Likelihood
from reportgen.engine.problem import FINAL_TOLERANCE
from reportgen.records.effects import Estimates


def likelihood_table(
    design: TableDesign, likelihood: Likelihood, several: Sequence[str]
) -> Estimates | str:
    """Errors are robust unless the rows are independent classes, whose variance is known."""
    rows = design.training.rows.take(design.index).through(design.encoder.standardize)
    terms = np.column_stack([np.ones(rows.count), rows.x])
    kept = independent_terms(terms.T @ terms)[0]
    terms, first = terms[:, kept], int(bool(several))  # the first of several is the base
    if not design.has_rows_for(len(kept) * (likelihood.outputs - first)):
        return TOO_FEW
    problem = GlmProblem(rows.through(lambda _: terms[:, 1:]), likelihood)
    fits = problem.unpenalized(FINAL_TOLERANCE)
    if fits.separated or fits.intercepts is None:
        return "the unpenalized fit does not exist"
    slopes = fits.coefficients.reshape(likelihood.outputs, -1) * problem.unit
    values = np.column_stack([fits.intercepts[0] - slopes @ problem.center, slopes])
    linear, weights = rows.with_offset(terms @ values.T), rows.row_weights
    block = slice(first * len(kept), None)
    hessian = likelihood.hessian(terms, linear, weights)[block, block]
    covariance = inverse = np.asarray(np.linalg.pinv(hessian, 1e-14, True), np.float64)
    robust = design.clustered or rows.weights is not None or likelihood.code == POISSON
    decided = np.zeros(len(inverse), bool)
    if robust:
        means = likelihood.means(linear)
        residuals = (likelihood.targets(rows.y) - means)[:, first:] * weights[:, None]
        if not (several or design.grouped):
            weighted = terms * np.sqrt(weights * likelihood.covariance(means, 0, 0))[:, None]
            leverage = np.einsum("ij,ij->i", weighted @ inverse, weighted)
            divisors, decided = hc3(leverage, weighted, inverse, np.sqrt(inverse.diagonal()))
            residuals /= divisors[:, None]
        scores = (residuals[:, :, None] * terms[:, None]).reshape(rows.count, -1)
        influence = sums_by(design.clusters, scores, design.count) @ inverse
        covariance = influence.T @ influence
    units = design.in_own_units[np.ix_(kept, kept)]
    each = np.kron(np.eye(likelihood.outputs - first), units)
    own, known = (np.einsum("ij,ij->i", each @ matrix, each) for matrix in (covariance, inverse))
    # Robust errors from few rows can come out too small by chance.
    errors = np.sqrt(np.maximum(own, known * (rows.weights is None))) * ~decided
    values = (values[first:] - first * values[0]) @ units.T
    return design.table(kept, values, errors.reshape(values.shape), robust, several)
