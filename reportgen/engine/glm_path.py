"""The elastic-net path of a logistic or Poisson model, by proximal Newton steps.

Each step minimizes the penalty plus a quadratic approximation of the loss. With many rows for each
coefficient, that is the least-squares kernel on a Hessian which is kept until the extra steps that
it causes have cost as much as a new one. Otherwise it is coordinate descent on the rows, over a
working set, with a Hessian of that set where descent stalls.

Where the linear parts barely move from one alpha to the next, the rows are visited only at every
few alphas. The fits between them take the gradient as linear there.
"""

from typing import Any, NamedTuple

import numpy as np

from reportgen.arrays import Floats
from reportgen.engine.descent import Workspace, drift_since, solve, workspace
from reportgen.engine.glm_rows import Chunks, descend_on_rows, evaluate, gradient_of, hessian_of
from reportgen.engine.jit import allocating, compiled, inner

_MOST_STEPS = 200  # for one alpha
_MOST_IDLE = 15  # steps in a row that lower the residual no further, as when only rounding is left
_IDLE_DESCENTS = 3  # such steps, after which a Hessian is worth its cost
_MOST_ROUNDS = 20  # of the kernel, for one step
_MOST_SWEEPS = 100  # for one step
_MOST_IN_HESSIAN = 3000  # of a working set
_MOST_SKIPPED = 8
_NEARLY = 0.9  # of the lasso penalty: a gradient this large joins the working set


class Objective(NamedTuple):
    """Beside the rows' loss and the penalty: the terms of an `Expansion`, and `ridge`."""

    members: Any  # the coefficients that may move, the free ones first
    free: int  # how many have no penalty
    ridge: Floats  # on each coefficient
    first_order: Floats
    second_order: Floats  # may be empty
    norms: Floats  # of each term
    # Of all members, over the mean variance. Where this is empty, a working set is used.
    hessian: Floats
    observations: int
    memory: Any


@compiled
def follow_path(
    rows: Chunks,
    objective: Objective,
    penalties: Floats,
    beta: Floats,
    path: Floats,
    losses: Floats,
    residuals: Floats,
) -> None:
    """From `beta`, a fit for each (l1, l2, tolerance). Residuals are those before the last step."""
    free, tall = objective.free, len(objective.hessian) > 0
    members = objective.members.copy() if tall else objective.members[:free].copy()
    gradient, accepted = np.zeros(len(beta)), beta.copy()
    l1, l2 = np.zeros(len(beta)), objective.ridge.copy()
    bounds, scanned = np.zeros(len(beta)) + 1e300, np.zeros(rows.y.shape)
    hessian = objective.hessian.copy()
    work = _eliminate(hessian, free if tall else len(hessian), objective)
    current, renew, stalls, wasted = tall, False, False, 0.0
    accepted_loss, variance_then = 1e300, 0.0
    at, last = 0, -1
    # The last three visits, the latest first: their places, and their coefficients and gradients.
    visits, visited = np.zeros(3, np.int64) - 1, np.zeros((3, 2, len(beta)))
    last_beta, last_gradient, last_loss, last_variance = visited[0, 0], visited[0, 1], 0.0, 1.0
    while at < len(penalties):
        lasso, ridge, tolerance = penalties[at, 0], penalties[at, 1], penalties[at, 2]
        for a in objective.members[free:]:
            l1[a], l2[a] = lasso, ridge + objective.ridge[a]
        if tall and visits[2] >= 0:
            _extrapolate_parabola(beta, gradient, visited, visits, at)
            strengths = lasso, ridge, 0.1 * tolerance, last_variance
            _newton_step(hessian, work, objective, members, beta, gradient, strengths)
        elif last >= 1:
            _extrapolate(beta, path, penalties, last, at, l1)
        stalls = stalls and at % 8 > 0
        worst, value, variance, least, gained = 1e300, 1e300, 1.0, 1e300, 0
        for step in range(_MOST_STEPS):
            loss, variance = evaluate(rows, beta, members, gradient)
            loss += _correct(objective, beta, gradient)
            value = loss + _penalty(beta, l1, l2)
            best = accepted_loss + _penalty(accepted, l1, l2)
            if not value <= best + 1e-12 * (abs(best) + variance):
                kept = 0.5 if step else 0.0  # of a Newton step, or of a guess
                for a in range(len(beta)):
                    beta[a] = accepted[a] + kept * (beta[a] - accepted[a])
                renew = renew or step > 0
                continue
            accepted_loss = loss
            for a in range(len(beta)):
                accepted[a] = beta[a]
            if not tall:
                wider = _working_set(
                    rows, objective, members, beta, gradient, lasso, bounds, scanned
                )
                if len(wider):
                    members, current = wider, False
            before, worst = worst, _worst_residual(members, beta, gradient, l1, l2)
            least, gained = (worst, step) if worst < 0.8 * least else (least, gained)
            # In passes over the rows, which BLAS outruns about tenfold.
            cost = 2.0 + len(members) * min(len(rows.y), 2) / 12.0
            wasted += (step > 0) * (1.0 if worst > tolerance else 0.3)
            aim = max(0.03 * worst, 0.1 * tolerance)
            if not (tall or current or stalls):
                has_way_out = len(members) <= _MOST_IN_HESSIAN and not len(rows.starts)
                sweeps = int(8.0 * cost) if has_way_out else _MOST_SWEEPS
                settled = descend_on_rows(rows, beta, members, l1, l2, 2.0 * aim, sweeps)
                # Among near copies, moves that are each too small to count undo each other.
                stalls = has_way_out and not (settled and step < gained + _IDLE_DESCENTS)
                if stalls:
                    continue
            else:
                variance_then = variance_then or variance
                aged = not 0.3 < variance / variance_then < 3.0 or wasted > cost
                if renew or aged or not current or (worst > 0.7 * before and worst > tolerance):
                    hessian = _scaled_hessian(rows, objective, members, variance)
                    work = _eliminate(hessian, free, objective)
                    current, renew, wasted, variance_then = True, False, 0.0, variance
                strengths = lasso, ridge, aim, variance
                _newton_step(hessian, work, objective, members, beta, gradient, strengths)
            if worst <= tolerance or step > gained + _MOST_IDLE:
                break
        # The last step is too small to change the objective, but it trades loss for penalty.
        losses[at], residuals[at] = value - _penalty(beta, l1, l2), worst
        for a in range(len(beta)):
            path[at, a] = beta[a]
        bent = 0.0  # twice the loss's rise above its tangent, from the last visit to this one
        for a in members:
            bent += (last_gradient[a] - gradient[a]) * (accepted[a] - last_beta[a])
        for between in range(last + 1, at):
            share, fit, slope = (between - last) / (at - last), path[between], np.empty(len(beta))
            for a in range(len(beta)):
                fit[a] = last_beta[a] + share * (accepted[a] - last_beta[a])
                slope[a] = last_gradient[a] + share * (gradient[a] - last_gradient[a])
            strengths = penalties[between, 0], penalties[between, 1], 0.1 * tolerance, variance
            loss = last_loss + share * (accepted_loss - last_loss - 0.5 * (1.0 - share) * bent)
            loss += _newton_step(hessian, work, objective, members, fit, slope, strengths)
            losses[between], residuals[between] = loss, 0.0
        # A gradient strays from a straight line by about a sixteenth of `bent`.
        stride = (at - last) * np.sqrt(5.0 * tolerance / max(bent, 1e-300))
        stride = min(stride, 2.0 * (at - last), _MOST_SKIPPED, len(penalties) - 1.0 - at)
        at, last, last_loss = (
            at + (max(1, int(stride)) if tall and at > 1 else 1),
            at,
            accepted_loss,
        )
        visits[2], visits[1], visits[0], last_variance = visits[1], visits[0], last, variance
        for a in range(len(beta)):
            for k in range(2):
                visited[2, k, a], visited[1, k, a] = visited[1, k, a], visited[0, k, a]
            last_beta[a], last_gradient[a] = accepted[a], gradient[a]


@inner
def _extrapolate_parabola(
    beta: Floats, gradient: Floats, visited: Floats, visits: Any, at: int
) -> None:
    """Both along the parabola through the last three visits, which keeps them nearly a pair."""
    for a in range(len(beta)):
        beta[a] = gradient[a] = 0.0
    for k in range(3):
        weight = 1.0
        for other in range(3):
            weight *= (at - visits[other]) / (visits[k] - visits[other]) if other != k else 1.0
        for a in range(len(beta)):
            beta[a] += weight * visited[k, 0, a]
            gradient[a] += weight * visited[k, 1, a]


@inner
def _extrapolate(
    beta: Floats, path: Floats, penalties: Floats, last: int, at: int, l1: Floats
) -> None:
    """Along the last move, which goes on growing or shrinking as it did against the one before."""
    along, length = 0.0, 1e-300
    for a in range(len(beta) if last > 1 else 0):
        earlier = path[last - 1, a] - path[last - 2, a]
        along += (beta[a] - path[last - 1, a]) * earlier
        length += earlier * earlier
    growth, reach = min(max(along / length, 0.8), 1.2), 0.0
    for _ in range(at - last):
        reach = growth * (1.0 + reach)
    before, now = (
        penalties[last - 1, 0] + penalties[last - 1, 1],
        penalties[last, 0] + penalties[last, 1],
    )
    steps = np.log(now / (penalties[at, 0] + penalties[at, 1])) / np.log(before / now) / (at - last)
    reach *= steps if steps < 1.0 else 1.0
    for a in range(len(beta)):
        moved = beta[a] + reach * (beta[a] - path[last - 1, a])
        beta[a] = moved if moved * beta[a] > 0.0 or l1[a] == 0.0 else 0.0


@inner
def _penalty(beta: Floats, l1: Floats, l2: Floats) -> float:
    total = 0.0
    for a in range(len(beta)):
        total += l1[a] * abs(beta[a]) + 0.5 * l2[a] * beta[a] * beta[a]
    return total


@inner
def _correct(objective: Objective, beta: Floats, gradient: Floats) -> float:
    total = 0.0
    for a in range(len(objective.second_order)):
        bent = 0.0
        for b in range(len(beta)):
            bent += objective.second_order[a, b] * beta[b]
        gradient[a] += objective.first_order[a] - bent
        total += (0.5 * bent - objective.first_order[a]) * beta[a]
    return total


@inner
def _worst_residual(members: Any, beta: Floats, gradient: Floats, l1: Floats, l2: Floats) -> float:
    worst = 0.0
    for a in members:
        if beta[a] == 0.0:
            worst = max(worst, abs(gradient[a]) - l1[a])
        else:
            penalty_gradient = l2[a] * beta[a] + (l1[a] if beta[a] > 0.0 else -l1[a])
            worst = max(worst, abs(gradient[a] - penalty_gradient))
    return worst


@allocating
def _working_set(
    rows: Chunks,
    objective: Objective,
    members: Any,
    beta: Floats,
    gradient: Floats,
    lasso: float,
    bounds: Floats,
    scanned: Floats,
) -> Any:
    """New members if a coefficient outside them should move, and otherwise none."""
    residual, width = rows.residual, rows.z.shape[1]
    for k in range(len(scanned)):
        shrink, drift = drift_since(scanned[k].ravel(), residual[k].ravel())
        own = bounds[k * width : (k + 1) * width]
        for j in range(width):
            own[j] = abs(shrink) * own[j] + drift * objective.norms[j]
    known = np.zeros(len(beta))
    for a in members:
        known[a], bounds[a] = 1.0, abs(gradient[a])
    wider, count, needed = objective.members.copy(), objective.free, False
    for a in objective.members[objective.free :]:
        if not known[a]:
            if bounds[a] <= lasso and beta[a] == 0.0:
                continue
            gradient[a] = gradient_of(rows, a // width, a % width)
            bounds[a] = abs(gradient[a])
            needed = needed or bounds[a] > lasso or beta[a] != 0.0
        if beta[a] != 0.0 or bounds[a] > _NEARLY * lasso:
            wider[count] = a
            count += 1
    return wider[: count if needed else 0]


@allocating
def _scaled_hessian(rows: Chunks, objective: Objective, members: Any, variance: float) -> Floats:
    """Over the mean variance, which is most of what changes it along a path."""
    hessian, second_order = hessian_of(rows, members, objective.memory), objective.second_order
    for at in range(len(members)):
        hessian[at, at] += objective.ridge[members[at]]
        for other in range(len(members)):
            bent = second_order[members[at], members[other]] if len(second_order) else 0.0
            hessian[at, other] = (hessian[at, other] + bent) / variance
    return hessian


@allocating
def _eliminate(hessian: Floats, free: int, objective: Objective) -> Workspace:
    """Gaussian elimination of the free coefficients, in place; what is left is the kernel's."""
    count = len(hessian)
    sizes = np.empty(count)
    for at in range(count):
        sizes[at] = hessian[at, at]
    for pivot in range(free):
        if hessian[pivot, pivot] <= 1e-11 * sizes[pivot]:  # as for the last class's intercept
            hessian[pivot, pivot] = 1e300
        for at in range(pivot + 1, count):
            factor = hessian[pivot, at] / hessian[pivot, pivot]
            target, source = hessian[at, pivot + 1 :], hessian[pivot, pivot + 1 :]
            for other in range(len(target)):
                target[other] -= factor * source[other]
    size = count - free
    rest, diagonal = np.empty((size, size)), np.empty(size)
    for at in range(size):
        for other in range(size):
            rest[at, other] = hessian[free + at, free + other]
        rest[at, at] = diagonal[at] = max(rest[at, at], 1e-11 * sizes[free + at] + 1e-100)
    w, state = np.empty(size), np.zeros(size)
    return workspace(rest, diagonal, size >= 0, objective.observations, w, state, objective.memory)


@allocating
def _newton_step(
    hessian: Floats,
    work: Workspace,
    objective: Objective,
    members: Any,
    beta: Floats,
    gradient: Floats,
    strengths: tuple[float, float, float, float],
) -> float:
    """Moves `beta`, and gives the approximate change in the loss."""
    count, free, (lasso, ridge, tolerance, variance) = len(members), objective.free, strengths
    right = np.empty(count)
    for at in range(count):
        a = members[at]
        right[at] = (gradient[a] - objective.ridge[a] * beta[a]) / variance
    for pivot in range(free):
        factor = right[pivot] / hessian[pivot, pivot]
        for at in range(pivot + 1, count):
            right[at] -= factor * hessian[pivot, at]
    for at in range(free, count):
        work.w[at - free], work.state[at - free] = beta[members[at]], right[at]
    solve(work, lasso / variance, ridge / variance, tolerance / variance, _MOST_ROUNDS, 0.5)
    change = 0.0
    for at in range(free, count):  # from here on, `right` holds the moves
        right[at] = work.w[at - free] - beta[members[at]]
        change -= 0.5 * right[at] * (gradient[members[at]] + variance * work.state[at - free])
        beta[members[at]] = work.w[at - free]
    for pivot in range(free - 1, -1, -1):
        for at in range(pivot + 1, count):
            right[pivot] -= hessian[pivot, at] * right[at]
        right[pivot] /= hessian[pivot, pivot]
        beta[members[pivot]] += right[pivot]
        change -= 0.5 * right[pivot] * gradient[members[pivot]]
    return change
