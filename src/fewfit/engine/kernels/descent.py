"""Block coordinate descent on a quadratic with a group elastic-net penalty.

The quadratic's gradient lives in `state`. With a Gram matrix, `state` is the gradient itself.
Wide tables have none: `state` is then the residual, and a gradient is a product with a column.
"""

import math

import numpy as np

from fewfit.engine.kernels.algebra import add_scaled, assign, dot, invert
from fewfit.engine.kernels.compiler import helper

HISTORY = 4
MOST_SWEEPS = 2000


@helper
def penalty(
    beta: np.ndarray, groups: np.ndarray, starts: np.ndarray, l1: np.ndarray, l2: np.ndarray
) -> float:
    total = 0.0
    for group in groups:
        square = 0.0
        for j in range(starts[group], starts[group + 1]):
            square += beta[j] * beta[j]
        if square > 0.0:
            total += l1[group] * math.sqrt(square) + 0.5 * l2[group] * square
    return total


@helper
def shrink_group(pull: np.ndarray, curvature: np.ndarray, l1: float, l2: float) -> None:
    """Replace `pull` by the b that minimises sum((curvature + l2) b^2 / 2 - pull b) + l1 |b|."""
    length = 0.0
    if dot(pull, pull) > l1 * l1:
        # Newton's method on the secular equation for |b| rises monotonically from zero.
        for _ in range(30):
            total = slope = 0.0
            for j in range(len(pull)):
                divisor = (curvature[j] + l2) * length + l1
                share = (pull[j] / divisor) ** 2
                total += share
                slope += share * (curvature[j] + l2) / divisor
            step = total * (math.sqrt(total) - 1.0) / slope
            length += step
            if step < 1e-14 * length:
                break
    for j in range(len(pull)):
        pull[j] *= length / ((curvature[j] + l2) * length + l1)


@helper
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
) -> None:
    """Minimise over `groups` in place. `matrix` is the Gram matrix or, if `wide`, the table."""
    width = len(beta)
    curvature, pull, moving = np.empty(width), np.empty(width), np.empty(width, np.int64)
    count = 0
    for group in groups:
        for j in range(starts[group], starts[group + 1]):
            moving[count] = j
            count += 1
            # Absolute row sums within the group give a diagonal matrix above its Hessian.
            curvature[j] = 1e-12
            for other in range(starts[group], starts[group + 1]):
                entry = 0.0 if wide else matrix[j, other]
                if wide:
                    left, right = matrix[j], matrix[other]
                    for i in range(len(weight)):
                        entry += weight[i] * left[i] * right[i]
                curvature[j] += abs(entry)
    trial, trial_state = np.empty(width), np.empty(len(state))
    past, moves = np.empty((HISTORY, count)), np.empty((HISTORY, count))
    past_states, overlap = np.empty((HISTORY, len(state))), np.empty((HISTORY, HISTORY))

    first_progress = 0.0
    for sweep in range(MOST_SWEEPS):
        slot, position, progress = sweep % HISTORY, 0, 0.0
        for group in groups:
            first, stop = starts[group], starts[group + 1]
            for j in range(first, stop):
                pull[j] = (dot(matrix[j], state) if wide else state[j]) + curvature[j] * beta[j]
            if stop - first == 1 or l1[group] == 0.0:
                for j in range(first, stop):
                    excess = max(abs(pull[j]) - l1[group], 0.0)
                    pull[j] = math.copysign(excess, pull[j]) / (curvature[j] + l2[group])
            else:
                shrink_group(pull[first:stop], curvature[first:stop], l1[group], l2[group])
            for j in range(first, stop):
                move = pull[j] - beta[j]
                beta[j] = past[slot, position] = pull[j]
                moves[slot, position] = move
                position += 1
                if move != 0.0:
                    progress += (curvature[j] + l2[group]) * move * move
                    column = matrix[j]
                    if wide:
                        for i in range(len(state)):
                            state[i] -= move * weight[i] * column[i]
                    else:
                        add_scaled(state, -move, column)
        if sweep == 0:
            first_progress = progress
        if progress <= max(tolerance, (1e-2 if wide else 1e-5) * first_progress):
            return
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
