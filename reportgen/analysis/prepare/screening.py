"""Which of too many added terms go with what the simpler terms leave unexplained."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.special import ndtr

from reportgen.analysis.prepare.encoder import Encoder
from reportgen.analysis.prepare.polynomial import Term
from reportgen.arrays import Floats, Integers

MOST_INPUTS = 300  # of wider data, those that go most with the response
_WORTH_FITTING = 2.0  # a smaller z is as likely to be noise


@dataclass(frozen=True)
class Screening:
    """Some training rows, and what a task makes of them. Both give rows by outputs."""

    x: Floats
    targets: Floats
    unexplained: Callable[[Floats], Floats]  # by these terms, and weighted


@dataclass(frozen=True)
class Screened:
    encoder: Encoder
    chance: float  # at most, that noise would match the best of the last kind screened


def strongest_inputs(encoder: Encoder, rows: Screening) -> Integers:
    if encoder.factors <= MOST_INPUTS:
        return np.arange(encoder.factors)
    centred = rows.targets - rows.targets.mean(axis=0)
    strengths = np.abs(centred.T @ encoder(rows.x)[:, : encoder.factors]).max(axis=0)
    return np.sort(np.argsort(-strengths, kind="stable")[:MOST_INPUTS])


def screen_hinges(encoder: Encoder, inputs: Integers, rows: Screening, most: int) -> Screened:
    if not (hinges := encoder.hinges):
        return Screened(encoder, 1.0)
    factors = encoder.standardize(rows.x)
    residuals, values = rows.unexplained(factors[:, inputs]).T, encoder.hinge_values(factors).T
    # What a hinge shares with its own straight line says nothing of a bend.
    values -= values.mean(axis=0)
    lines = factors[:, [hinge.input for hinge in hinges]]
    lines -= lines.mean(axis=0)
    along = np.einsum("ij,ij->j", lines, values) / np.einsum("ij,ij->j", lines, lines)
    values -= np.multiply(lines, along, out=lines)
    best, chance = _best(residuals @ values, residuals**2 @ np.square(values, out=lines), most)
    return Screened(replace(encoder, hinges=tuple(hinges[k] for k in sorted(best))), chance)


def screen_products(encoder: Encoder, degree: int, rows: Screening, most: int) -> Screened:
    """Order by order: each product that is kept is tried with every further factor."""
    inputs, follow = strongest_inputs(encoder, rows), np.array(encoder.follow)
    newest: list[Term] = [(k,) for k in inputs.tolist()]
    kept: set[Term] = set()
    chance = 1.0
    for _ in range(degree - 1):
        values = encoder(rows.x)
        place = {term: at for at, term in enumerate(encoder.products)}
        residuals = rows.unexplained(values[:, np.r_[inputs, encoder.factors : values.shape[1]]])
        left, right = values[:, [place[term] for term in newest]], values[:, inputs]
        left = (left - left.mean(axis=0)).T * residuals.T[:, None]
        sums, squares = left @ right, left**2 @ right**2
        for position in np.array(newest).T:  # nothing new where the factors exclude each other
            low, high = np.minimum.outer(position, inputs), np.maximum.outer(position, inputs)
            squares[:, follow[low] > high] = 0
        if len(newest[0]) == 1:
            squares = np.triu(squares)
        best, chance = _best(sums.reshape(len(sums), -1), squares.reshape(len(sums), -1), most)
        grown = []
        for at in best:
            term = tuple(sorted((*newest[at // len(inputs)], int(inputs[at % len(inputs)]))))
            parts = {part for size in range(2, len(term) + 1) for part in combinations(term, size)}
            if len(kept | parts) <= most * (len(term) - 1) // (degree - 1) and term not in kept:
                kept |= parts
                grown.append(term)
        linear = encoder.products[: encoder.factors]
        encoder = replace(encoder, products=(*linear, *sorted(kept, key=lambda t: (len(t), t))))
        if not (newest := grown):
            return Screened(encoder, 1.0)
    return Screened(encoder, chance)


def left_out_residuals(terms: Floats, targets: Floats) -> Floats:
    """Ridge's leave-one-out residuals, which stay honest with as many terms as rows."""
    z = terms - terms.mean(axis=0)
    z /= np.where((spread := z.std(axis=0)) > 0, spread, 1)
    values, axes = np.linalg.eigh(z.T @ z)
    scores = z @ axes
    shrink = 1 / (values.clip(0)[:, None] + len(z) * np.geomspace(1e-4, 10, 6))
    one_minus_leverage, found = np.maximum(1 - scores**2 @ shrink - 1 / len(z), 1e-3), []
    for y in (targets - targets.mean(axis=0)).T:
        residuals = (y[:, None] - scores @ (shrink * (y @ scores)[:, None])) / one_minus_leverage
        best = residuals[:, np.square(residuals).sum(axis=0).argmin()]
        found.append(best - best.mean())
    return np.column_stack(found)


def _best(sums: Floats, squares: Floats, most: int) -> tuple[list[int], float]:
    """By a z that allows for uneven spread, so that no single row can carry a term."""
    tried = squares > 1e-24 * squares.max()
    z = np.where(tried, np.abs(sums), 0) / np.sqrt(np.where(tried, squares, 1))
    z = z.max(axis=0)  # over the outputs
    order = np.argsort(-z, kind="stable")[:most]
    return order[z[order] > _WORTH_FITTING].tolist(), float(
        2 * ndtr(-z.max()) * max(1, int(tried.sum()))
    )
