"""Newton's method on the groups that are in the model, for quadratics on which descent crawls."""

import math

import numpy as np

from fewfit.engine.kernels.algebra import add_scaled, assign, dot, invert, weighted_dot
from fewfit.engine.kernels.compiler import allocating, in_order, plain_int
from fewfit.engine.kernels.shrinkage import penalty

# Past this many active columns, the step would cost more than any number of sweeps.
MOST_ACTIVE = 1000


@in_order
def shift_state(
    column: np.ndarray, wide: bool, weight: np.ndarray, move: float, state: np.ndarray
) -> None:
    """Update the quadratic's gradient or, if `wide`, its residual, after one coefficient's move."""
    if wide:
        for i in range(len(state)):
            state[i] -= move * weight[i] * column[i]
    else:
        add_scaled(state, -move, column)


@allocating
def newton_step(
    matrix: np.ndarray,
    wide: bool,
    weight: np.ndarray,
    state: np.ndarray,
    beta: np.ndarray,
    groups: np.ndarray,
    starts: np.ndarray,
    l1: np.ndarray,
    l2: np.ndarray,
) -> float:
    """Move to the optimum of the active groups, where the penalty is smooth; return the gain.

    A lone coefficient that would change its sign stops the step at zero and leaves the set.
    """
    active, owners = np.empty(len(beta), np.int64), np.empty(len(beta), np.int64)
    lengths, size = np.empty(len(l1)), plain_int(0)
    for group in groups:
        own = beta[starts[group] : starts[group + 1]]
        lengths[group] = math.sqrt(dot(own, own)) + 1e-300
        if lengths[group] > 1e-300 or (l1[group] == 0.0 and l2[group] < 1e50):
            for j in range(starts[group], starts[group + 1]):
                active[size], owners[size] = j, group
                size += 1
    if size > MOST_ACTIVE:
        return 0.0
    hessian, inverse = np.empty((size, size)), np.empty((size, size))
    slope, pull, step = np.empty(size), np.empty(size), np.empty(size)
    change, trial = np.empty(size), np.empty(len(beta))
    for a in range(size if wide else 0):
        for b in range(a + 1):
            hessian[a, b] = hessian[b, a] = weighted_dot(
                weight, matrix[active[a]], matrix[active[b]]
            )
    for a in range(size):
        j, group = active[a], owners[a]
        slope[a] = dot(matrix[j], state) if wide else state[j]
        for b in range(size):
            hessian[a, b] = inverse[a, b] = hessian[a, b] if wide else matrix[j, active[b]]
            if owners[b] == group and starts[group + 1] - starts[group] > 1:
                along = beta[j] / lengths[group] * beta[active[b]] / lengths[group]
                inverse[a, b] += l1[group] / lengths[group] * ((a == b) - along)
        # Where the columns are dependent, a little curvature gives a long step to some zero.
        inverse[a, a] = inverse[a, a] * (1.0 + 1e-10) + l2[group]
    invert(inverse, size)

    total = 0.0
    for _ in range(size):
        for a in range(size):
            group = owners[a]
            own = beta[starts[group] : starts[group + 1]]
            length = math.sqrt(dot(own, own)) + 1e-300
            pull[a] = (
                slope[a] - l1[group] * (beta[active[a]] / length) - l2[group] * beta[active[a]]
            )
        share, blocking = 1.0, -1
        for a in range(size):
            step[a], group = dot(inverse[a], pull), owners[a]
            lone = l1[group] > 0.0 and starts[group + 1] - starts[group] == 1
            if lone and beta[active[a]] * (beta[active[a]] + share * step[a]) < 0.0:
                share, blocking = -beta[active[a]] / step[a], a
        for a in range(size):
            change[a] = dot(hessian[a], step)
        before, gain = penalty(beta, groups, starts, l1, l2), 0.0
        for _ in range(20):
            assign(trial, beta)
            for a in range(size):
                trial[active[a]] = 0.0 if a == blocking else beta[active[a]] + share * step[a]
            gain = share * (dot(step, slope) - 0.5 * share * dot(step, change))
            gain += before - penalty(trial, groups, starts, l1, l2)
            if gain >= -1e-14 * before:
                break
            share, blocking = share / 2, -1
        else:
            break
        assign(beta, trial)
        add_scaled(slope, -share, change)
        for a in range(size):
            shift_state(matrix[active[a]], wide, weight, share * step[a], state)
        total += max(gain, 0.0)
        if blocking < 0:
            break
        assign(pull, inverse[blocking])
        for a in range(size):
            add_scaled(inverse[a], -pull[a] / pull[blocking], pull)
        for a in range(size):
            inverse[a, blocking] = inverse[blocking, a] = 0.0
    return total
