"""The elastic-net path: minimize |y - Z w|² / 2 + l1 |w|₁ + l2 |w|² / 2 for falling penalties.

Tall and wide problems share one kernel. Moving coefficient j by d subtracts `d * rows[j]` from
`state`, where

    tall: rows is Z'Z (p x p), state is Z'(y - Z w), and the gradient along j is state[j];
    wide: rows is Z'  (p x n), state is y - Z w,     and it is rows[j] @ state.

That gradient is of minus the squared error, so a coefficient moves in its direction.

Coordinate descent does most of the work. It stalls when terms are nearly collinear, so once it has
spent what a Newton step on the non-zero coefficients would cost, it takes that step.
"""

from typing import Any, NamedTuple

import numpy as np

from reportgen.arrays import Floats
from reportgen.engine.jit import allocating, compiled, inner
from reportgen.engine.lapack import (
    argument_memory,
    cross_products,
    factorize,
    remove_from_factor,
    solve_factored,
)

MOST_ROUNDS = 1000  # of Newton steps or scans, for one alpha
_DAMPING = 1e-11  # lets Cholesky through exactly collinear terms


class Workspace(NamedTuple):
    """The problem, and the kernel's scratch memory."""

    rows: Floats
    diagonal: Floats
    norms: Floats
    tall: bool
    observations: int
    w: Floats
    state: Floats
    active: Any  # the coefficients being worked on
    gradient_bound: Floats  # wide: at least each zero coefficient's gradient, at `scanned_state`
    scanned_state: Floats
    slope: Floats
    step: Floats
    state_step: Floats
    matrix: Floats
    gathered: Floats
    gram: Floats  # wide: the sum of the outer products of the rows that are `in_gram`
    in_gram: Floats
    memory: Any


def descend(
    rows: Floats,
    diagonal: Floats,
    tall: bool,
    observations: int,
    target: Floats,
    penalties: Floats,
    start: Floats | None,
) -> tuple[Floats, Floats, Floats]:
    """Coefficients, states and optimality residuals, a row for each (l1, l2, tolerance).

    `target` is the state at w = 0.
    """
    terms, width = rows.shape
    w = np.zeros(terms) if start is None else start.copy()
    state = target.copy() if start is None else target - w @ rows
    work = workspace(rows, diagonal, tall, observations, w, state, argument_memory())
    path, states, residuals = (np.empty((len(penalties), *each)) for each in ([terms], [width], []))
    _follow_path(work, penalties, MOST_ROUNDS, path, states, residuals)
    return path, states, residuals


@allocating
def workspace(
    rows: Floats,
    diagonal: Floats,
    tall: bool,
    observations: int,
    w: Floats,
    state: Floats,
    memory: Any,
) -> Workspace:
    terms, width = rows.shape
    largest = terms if tall else min(terms, 2 * width)
    gathered, outer = (0, 0) if tall else (largest, width)
    return Workspace(
        rows=rows,
        diagonal=diagonal,
        norms=np.sqrt(diagonal),
        tall=tall,
        observations=observations,
        w=w,
        state=state,
        active=np.empty(terms, np.int64),
        gradient_bound=np.zeros(terms) + 1e300,
        scanned_state=state.copy(),
        slope=np.empty(terms),
        step=np.empty(terms),
        state_step=np.empty(width),
        matrix=np.empty(largest * largest),
        gathered=np.empty((gathered, width)),
        gram=np.empty((outer, width)),  # seldom used, and cleared then
        in_gram=np.zeros(terms),
        memory=memory,
    )


@compiled
def _follow_path(
    work: Workspace,
    penalties: Floats,
    rounds: int,
    path: Floats,
    states: Floats,
    residuals: Floats,
) -> None:
    w, state = work.w, work.state
    patience = 1.0
    for at in range(len(penalties)):
        l1, l2, tolerance = penalties[at, 0], penalties[at, 1], penalties[at, 2]
        if at >= 2:
            # The path is nearly straight between neighbouring alphas, and state is linear in w.
            last = penalties[at - 1, 0]
            reach = (last - l1) / (penalties[at - 2, 0] - last)
            reach = reach if reach < 1.0 else 1.0
            for i in range(len(state)):
                state[i] += reach * (state[i] - states[at - 2, i])
            for j in range(len(w)):
                before = w[j]
                w[j] += reach * (before - path[at - 2, j])
                if w[j] != 0.0 and w[j] * before <= 0.0:
                    _subtract(state, -w[j], work.rows, j)
                    w[j] = 0.0
        residuals[at], stalled = solve(work, l1, l2, tolerance, rounds, patience)
        # Where descent has just stalled it will again, so give up on it sooner.
        patience = 0.15 if stalled and at % 8 else 1.0
        for j in range(len(w)):
            path[at, j] = w[j]
        for i in range(len(state)):
            states[at, i] = state[i]


@inner
def solve(
    work: Workspace, l1: float, l2: float, tolerance: float, rounds: int, patience: float
) -> tuple[float, bool]:
    """For one penalty, from where `work` stands. Gives the residual, and if descent stalled."""
    stalled = False
    count, worst = _scan(work, l1, l2)
    # As the coefficients come to number the rows, the smallest curvature falls like this
    # (Marchenko and Pastur), and the same residual hides a larger error.
    edge = 1.0 - np.sqrt(count / work.observations) if count < work.observations else 0.0
    curvature = (15.0 if work.tall else 3.0) * (edge * edge + l2) + 1e-3
    if curvature < 1.0 and tolerance * curvature > 1e-9 * l1:
        tolerance *= curvature
    width = len(work.state)
    size = count if work.tall or count < width else width
    # In row operations. LAPACK does several times as much arithmetic in the same time.
    newton_cost = size**3 / (20.0 * width) + (
        0.0 if work.tall else size * size / 10.0 + 4.0 * count
    )
    allowance = patience * newton_cost + 2.0 * count
    left = allowance
    for _ in range(rounds):
        if worst <= tolerance:
            break
        left = _sweep(work, count, l1, l2, worst, tolerance, left)
        if left <= 0.0:
            # Newton steps, again each time that a coefficient stops at zero.
            stop, factored = 0, -1
            while stop >= 0:
                count = _slopes(work, count, l1, l2)
                direct = work.tall or count <= width or (l2 < 1e-6 and count <= 2 * width)
                if count == 0 or not (count == factored or _factorize(work, count, l2, direct)):
                    break
                stop = _advance(work, count, l1, l2, direct)
                if direct and stop >= 0:
                    remove_from_factor(work.matrix, stop, work.memory)
                    factored = count - 1
            left, stalled = allowance, True
        count, worst = _scan(work, l1, l2)
    return worst, stalled


@inner
def drift_since(scanned: Floats, state: Floats) -> tuple[float, float]:
    """state = shrink * scanned + a rest of length drift, which bounds how far a gradient moved.

    `scanned` then becomes the state.
    """
    along, length, drift = 0.0, 1e-300, 0.0
    for i in range(len(state)):
        along += state[i] * scanned[i]
        length += scanned[i] * scanned[i]
    shrink = along / length
    for i in range(len(state)):
        rest = state[i] - shrink * scanned[i]
        drift += rest * rest
        scanned[i] = state[i]
    return shrink, np.sqrt(drift)


@inner
def _subtract(vector: Floats, amount: float, rows: Floats, j: int) -> None:
    for i in range(len(vector)):
        vector[i] -= amount * rows[j, i]


@inner
def _gradient(rows: Floats, tall: bool, vector: Floats, j: int) -> float:
    if tall:
        return vector[j]
    total = 0.0
    for i in range(len(vector)):
        total += rows[j, i] * vector[i]
    return total


@inner
def _scan(work: Workspace, l1: float, l2: float) -> tuple[int, float]:
    """Make active the coefficients that are not zero or should not be; give the worst residual."""
    w, state, scanned, bound = work.w, work.state, work.scanned_state, work.gradient_bound
    shrink, drift = 0.0, 1e300
    if not work.tall:
        shrink, drift = drift_since(scanned, state)
    count, worst = 0, 0.0
    for j in range(len(w)):
        if not work.tall:
            bound[j] = abs(shrink) * bound[j] + drift * work.norms[j]
            if w[j] == 0.0 and bound[j] <= l1:
                continue
        gradient = _gradient(work.rows, work.tall, state, j)
        bound[j] = abs(gradient)
        if w[j] == 0.0:
            residual = abs(gradient) - l1
        else:
            residual = abs(gradient - l2 * w[j] - (l1 if w[j] > 0.0 else -l1))
        if w[j] != 0.0 or residual > -0.02 * l1:
            work.active[count] = j
            count += 1
            worst = residual if residual > worst else worst
    return count, worst


@inner
def _sweep(
    work: Workspace,
    count: int,
    l1: float,
    l2: float,
    largest: float,
    tolerance: float,
    left: float,
) -> float:
    """Coordinate descent until it settles or its allowance is spent; gives what is left of that."""
    rows, tall, w, state = work.rows, work.tall, work.w, work.state
    while left > 0.0:
        # Where gradients cost nothing to look at, only the larger moves are worth making.
        bar = 0.3 * largest if tall and 0.3 * largest > 0.5 * tolerance else 0.5 * tolerance
        # Correlated terms all have large gradients at once. Unless the ridge part keeps them
        # together, most would only have to be taken out again.
        entry_bar = 0.4 * largest if l2 < 0.02 and 0.4 * largest > bar else bar
        largest = 0.0
        for at in range(count):
            j = work.active[at]
            curvature = work.diagonal[j] + l2
            free = _gradient(rows, tall, state, j) + work.diagonal[j] * w[j]
            shrunk = 0.0 if abs(free) <= l1 else free - (l1 if free > 0.0 else -l1)
            move = abs(shrunk - curvature * w[j])
            largest = move if move > largest else largest
            if move > entry_bar or (w[j] != 0.0 and (move > bar or shrunk * w[j] <= 0.0)):
                _subtract(state, shrunk / curvature - w[j], rows, j)
                w[j] = shrunk / curvature
                left -= 1.0
        if largest <= tolerance:
            return left if left > 1.0 else 1.0
        left -= count * (30.0 / len(state) if tall else 1.0)
    return left


@inner
def _slopes(work: Workspace, count: int, l1: float, l2: float) -> int:
    """Keep only the active coefficients that are not zero, and note the slope along each."""
    w, active = work.w, work.active
    nonzero = 0
    for at in range(count):
        j = active[at]
        if w[j] != 0.0:
            gradient = _gradient(work.rows, work.tall, work.state, j)
            work.slope[nonzero] = gradient - l2 * w[j] - (l1 if w[j] > 0.0 else -l1)
            active[nonzero] = j
            nonzero += 1
    return nonzero


@inner
def _factorize(work: Workspace, count: int, l2: float, direct: bool) -> bool:
    """Of Z'Z + l2 I over the active coefficients if `direct`, and otherwise of Z Z' + l2 I."""
    rows, active, matrix = work.rows, work.active, work.matrix
    width = rows.shape[1]
    size = count if direct else width
    if work.tall:
        for a in range(count):
            for b in range(a, count):
                matrix[a * count + b] = rows[active[a], active[b]]
    elif direct:
        for a in range(count):
            for i in range(width):
                work.gathered[a, i] = rows[active[a], i]
        cross_products(work.gathered, count, matrix, False, work.memory)
    else:
        for a in range(0 if work.in_gram.any() else width):
            for b in range(width):
                work.gram[a, b] = 0.0
        for j in range(len(rows)):
            change = (work.w[j] != 0.0) - work.in_gram[j]
            work.in_gram[j] += change
            for i in range(width if change else 0):
                _subtract(work.gram[i], -change * rows[j, i], rows, j)
        for a in range(width):
            for b in range(a, width):
                matrix[a * width + b] = work.gram[a, b]
    for a in range(size):
        matrix[a * size + a] += l2 + _DAMPING * (work.diagonal[active[a]] if direct else 1.0)
    return factorize(matrix, size, work.memory)


@inner
def _combine(work: Workspace, count: int) -> None:
    """state_step = the active rows, weighted by step."""
    for i in range(len(work.state_step)):
        work.state_step[i] = 0.0
    for a in range(count):
        _subtract(work.state_step, -work.step[a], work.rows, work.active[a])


@inner
def _advance(work: Workspace, count: int, l1: float, l2: float, direct: bool) -> int:
    """Go to the exact minimum along the Newton step. Gives the one that stopped at zero, or -1."""
    w, active, step, state_step = work.w, work.active, work.step, work.state_step
    for a in range(count):
        step[a] = work.slope[a]
    if direct:
        solve_factored(work.matrix, step, work.memory)
    else:  # Woodbury's identity, up to a factor that the search along the step makes good
        _combine(work, count)
        solve_factored(work.matrix, state_step, work.memory)
        for a in range(count):
            step[a] -= _gradient(work.rows, work.tall, state_step, active[a])
    _combine(work, count)
    fall, curvature = 0.0, 1e-300
    for a in range(count):
        fall += step[a] * work.slope[a]
        curvature += step[a] * (
            _gradient(work.rows, work.tall, state_step, active[a]) + l2 * step[a]
        )
    length, stop = 0.0, -1
    while fall > abs(curvature) * length:
        passed, length, stop = length, fall / abs(curvature), -1
        for a in range(count):
            crossing = -w[active[a]] / step[a]
            if passed < crossing < length:
                length, stop = crossing, a
        if stop < 0:
            break
        fall -= 2.0 * l1 * abs(step[stop])  # past zero, the penalty pushes the other way
    for a in range(count):
        w[active[a]] = 0.0 if a == stop else w[active[a]] + length * step[a]
    for i in range(len(state_step)):
        work.state[i] -= length * state_step[i]
    return stop
