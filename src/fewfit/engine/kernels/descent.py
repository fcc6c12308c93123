"""Block coordinate descent on a quadratic with a group elastic-net penalty.

The quadratic's gradient lives in `state`. With a Gram matrix, `state` is the gradient itself.
Wide tables have none: `state` is then the residual, and a gradient is a product with a column.
Each column moves as if centred on its weighted mean, with the intercept making up the rest.
"""

import math

import numpy as np

from fewfit.engine.kernels.active_set import newton_step, shift_state
from fewfit.engine.kernels.algebra import assign, dot, invert, weighted_dot
from fewfit.engine.kernels.compiler import allocating, helper
from fewfit.engine.kernels.shrinkage import penalty, shrink_group

HISTORY = 4
MOST_SWEEPS = 500


@helper
def sweep_groups(
    matrix: np.ndarray, wide: bool, weight: np.ndarray, state: np.ndarray, beta: np.ndarray,
    groups: np.ndarray, starts: np.ndarray, l1: np.ndarray, l2: np.ndarray, mass: float,
    means: np.ndarray, curvature: np.ndarray, pull: np.ndarray, past: np.ndarray, moves: np.ndarray,
) -> float:  # fmt: skip
    """Move each group once, and return the progress. `past` and `moves` get the values and changes."""
    position, progress = 1, 0.0
    total = dot(matrix[0], state) if wide else state[0]
    for group in groups[1:]:
        first, stop = starts[group], starts[group + 1]
        for j in range(first, stop):
            slope = dot(matrix[j], state) if wide else state[j]
            pull[j] = slope - means[j] * total + curvature[j] * beta[j]
        if stop - first == 1 or l1[group] == 0.0:
            for j in range(first, stop):
                excess = max(abs(pull[j]) - l1[group], 0.0)
                pull[j] = math.copysign(excess, pull[j]) / (curvature[j] + l2[group])
        else:
            shrink_group(pull[first:stop], curvature[first:stop], l1[group], l2[group])
        for j in range(first, stop):
            move = pull[j] - beta[j]
            beta[j] = past[position] = pull[j]
            moves[position] = move
            position += 1
            if move != 0.0:
                progress += (curvature[j] + l2[group]) * move * move
                total -= move * means[j] * mass
                shift_state(matrix[j], wide, weight, move, state)
    beta[0] += total / mass
    past[0], moves[0] = beta[0], total / mass
    shift_state(matrix[0], wide, weight, total / mass, state)
    return progress


@allocating
def descend(
    matrix: np.ndarray,
    wide: bool,
    weight: np.ndarray,
    state: np.ndarray,
    beta: np.ndarray,
    groups: np.ndarray,
    starts: np.ndarray,
    l1: np.ndarray,
    l2: np.ndarray,
    tolerance: float,
    careful: bool,
) -> bool:
    """Minimise over `groups` in place, and say whether that was done within `MOST_SWEEPS`.

    `matrix` is the Gram matrix or, if `wide`, the table. Group 0 is the intercept. Sweeps that
    gain little may still be far from the optimum, so `careful` ends only on a Newton step.
    """
    width = len(beta)
    curvature, pull, moving = np.empty(width), np.empty(width), np.empty(width, np.int64)
    means, mass = np.empty(width), (dot(weight, matrix[0]) if wide else matrix[0, 0]) + 1e-150
    count = 0
    for group in groups:
        for j in range(starts[group], starts[group + 1]):
            moving[count], means[j] = j, (dot(weight, matrix[j]) if wide else matrix[0, j]) / mass
            count += 1
        for j in range(starts[group], starts[group + 1]):
            # Absolute row sums within the group give a diagonal matrix above its Hessian.
            curvature[j] = 1e-150 + 1e-12 * mass * means[j] ** 2
            for other in range(starts[group], starts[group + 1]):
                entry = weighted_dot(weight, matrix[j], matrix[other]) if wide else matrix[j, other]
                curvature[j] += abs(entry - mass * means[j] * means[other])
    trial, trial_state = np.empty(width), np.empty(len(state))
    past, moves = np.empty((HISTORY, count)), np.empty((HISTORY, count))
    past_states, overlap = np.empty((HISTORY, len(state))), np.empty((HISTORY, HISTORY))

    first_progress, patience = 0.0, HISTORY * (1 if careful else 4 + count // 8)
    for sweep in range(MOST_SWEEPS):
        slot, progress = sweep % HISTORY, 0.0
        leap = sweep % patience == 0 and (careful or sweep > 0)
        if leap:
            progress = newton_step(matrix, wide, weight, state, beta, groups, starts, l1, l2)
        progress += sweep_groups(
            matrix, wide, weight, state, beta, groups, starts, l1, l2, mass, means, curvature, pull,
            past[slot], moves[slot],
        )  # fmt: skip
        if sweep == 0:
            first_progress = progress
        enough = max(tolerance, (1e-2 if wide else 1e-5) * first_progress)
        if progress <= enough and (leap or not careful):
            return True
        assign(past_states[slot], state)
        if slot < HISTORY - 1:
            continue

        # Anderson extrapolation: mix the last iterates so that their moves cancel. Correlated
        # columns would otherwise take thousands of sweeps.
        for a in range(HISTORY):
            for b in range(HISTORY):
                overlap[a, b] = dot(moves[a], moves[b]) * (1.0 + 1e-10 * (a == b))
        invert(overlap, len(overlap))
        total = 0.0
        for a in range(HISTORY):
            for b in range(HISTORY):
                total += overlap[a, b]
        assign(trial, beta)
        assign(trial_state, state)
        for a in range(HISTORY - 1):
            share = 0.0
            for b in range(HISTORY):
                share += overlap[a, b] / total
            for position in range(count):
                trial[moving[position]] += share * (past[a, position] - past[slot, position])
            for i in range(len(state)):
                trial_state[i] += share * (past_states[a, i] - state[i])
        gain = penalty(beta, groups, starts, l1, l2) - penalty(trial, groups, starts, l1, l2)
        for i in range(len(state)):
            past_states[0, i] = 0.5 * (state[i] + trial_state[i])
        for j in moving[:count]:
            midway = dot(matrix[j], past_states[0]) if wide else past_states[0, j]
            gain += (trial[j] - beta[j]) * midway
        if gain > 0.0:
            assign(beta, trial)
            assign(state, trial_state)
    return False
