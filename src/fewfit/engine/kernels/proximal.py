"""Proximal Newton at one penalty strength, for the full data and all folds together.

Each lane minimises deviance / 2 + sum over groups of (l1 |b| + l2 |b|^2 / 2) on its own rows.
One pass over the table gives every lane's gradient. A lane's Hessian is carried along the path by
BFGS updates, and recomputed only when progress slows. A careful solve recomputes it in every pass.
"""

import numpy as np

from fewfit.engine.kernels.algebra import add_scaled, aligned, assign, dot
from fewfit.engine.kernels.compiler import helper, kernel
from fewfit.engine.kernels.descent import descend
from fewfit.engine.kernels.rows import (
    BLOCK,
    add_tiles,
    block_buffer,
    combine,
    link,
    weighted_gram,
    working_values,
)
from fewfit.engine.kernels.shrinkage import penalty

COLUMNS_IN_CACHE = 64


@helper
def update_hessian(hessian: np.ndarray, step: np.ndarray, fall: np.ndarray) -> None:
    """BFGS update of a Hessian, after `step` lowered the gradient by `fall`."""
    expected = np.empty(len(step))
    for j in range(len(step)):
        expected[j] = dot(hessian[j], step)
    observed, assumed = dot(step, fall), dot(step, expected)
    if observed > 1e-14 and assumed > 1e-14:
        for j in range(len(step)):
            add_scaled(hessian[j], fall[j] / observed, fall)
            add_scaled(hessian[j], -expected[j] / assumed, expected)


@kernel
def solve_lanes(
    X: np.ndarray,
    y: np.ndarray,
    used: np.ndarray,
    mass: np.ndarray,
    logistic: bool,
    starts: np.ndarray,
    l1: np.ndarray,
    l2: np.ndarray,
    tolerances: np.ndarray,
    careful: bool,
    most_passes: int,
    hessians: np.ndarray,
    stale: np.ndarray,
    points: np.ndarray,
    slopes: np.ndarray,
    betas: np.ndarray,
    deviances: np.ndarray,
) -> int:
    """Move `betas` from a guess to the optimum; return the number of lanes that did not settle.

    `hessians`, `stale`, `points` and `slopes` (the last point evaluated and its gradient) carry
    over between calls. Wide tables pass empty `hessians`.
    """
    lanes, width = betas.shape
    rows, wide = len(y), hessians.shape[1] == 0
    every_column, every_group = np.empty(width, np.int64), np.empty(len(starts) - 1, np.int64)
    for j in range(width):
        every_column[j] = j
    for group in range(len(every_group)):
        every_group[group] = group
    live, working = np.empty(lanes, np.int64), np.empty(len(every_group), np.int64)
    objectives, gains, values = np.empty(lanes), np.empty(lanes), np.empty(lanes)
    for lane in range(lanes):
        live[lane], objectives[lane], gains[lane] = lane, np.inf, np.inf
    active, sizes = np.empty((lanes, width), np.int64), np.empty(lanes, np.int64)
    packed, gradients = np.empty((lanes, width)), np.empty((lanes, width))
    buffer, residual, weight = block_buffer(), np.empty(rows), np.empty(rows)
    span = rows if wide else BLOCK
    residuals, weights = aligned(lanes, span), aligned(lanes, span)
    step, state = np.empty(width), np.empty(width)

    count = lanes
    for _ in range(most_passes):
        for slot in range(count):
            values[slot], sizes[slot] = 0.0, 0
            for j in range(width):
                gradients[slot, j] = 0.0
                if betas[live[slot], j] != 0.0:
                    active[slot, sizes[slot]], packed[slot, sizes[slot]] = j, betas[live[slot], j]
                    sizes[slot] += 1
        for start in range(0, rows, BLOCK):
            stop = min(start + BLOCK, rows)
            eta = buffer[: stop - start]
            # Wide tables keep every row's residual and weight for the descent; others, one block.
            kept = slice(start, stop) if wide else slice(0, stop - start)
            for slot in range(count):
                combine(X, active[slot, : sizes[slot]], packed[slot], start, eta)
                mask = used[live[slot], start:stop]
                values[slot] += link(
                    eta,
                    y[start:stop],
                    mask,
                    mass[start:stop],
                    logistic,
                    residuals[slot, kept],
                    weights[slot, kept],
                )
            for first in range(0, width, COLUMNS_IN_CACHE):
                some = every_column[first : first + COLUMNS_IN_CACHE]
                for slot in range(0, count, 3):
                    team = slice(slot, min(slot + 3, count))
                    add_tiles(
                        X, some, start, stop, residuals[team], kept.start, gradients[team], first
                    )

        unsettled = 0
        for slot in range(count):
            lane = live[slot]
            beta, point, gradient = betas[lane], points[lane], gradients[slot]
            objective = values[slot] / 2 + penalty(beta, every_group, starts, l1[lane], l2[lane])
            live[unsettled] = lane
            unsettled += 1
            if not objective <= objectives[lane] * (1 + 1e-12):
                for j in range(width):
                    beta[j] = point[j] + 0.3 * (beta[j] - point[j])
                stale[lane] = True
                continue
            if (stale[lane] or (careful and logistic)) and not wide:
                own = active[slot, : sizes[slot]]
                working_values(
                    X, y, used[lane], mass, logistic, own, packed[slot], residual, weight
                )
                weighted_gram(X, every_column, weight, hessians[lane])
            elif logistic and not wide:
                for j in range(width):
                    step[j], state[j] = beta[j] - point[j], slopes[lane, j] - gradient[j]
                update_hessian(hessians[lane], step, state)
            assign(point, beta)
            assign(slopes[lane], gradient)
            assign(state, gradient)

            # The working set: groups in the model, and those that break their optimality condition.
            chosen = 0
            for group in range(len(every_group)):
                nonzero, square = False, 0.0
                for j in range(starts[group], starts[group + 1]):
                    nonzero |= beta[j] != 0.0
                    square += gradient[j] ** 2
                if group == 0 or nonzero or square > l1[lane, group] ** 2:
                    working[chosen] = group
                    chosen += 1
            groups = working[:chosen]
            matrix, start_state = (X, residuals[slot]) if wide else (hessians[lane], state)
            inner = tolerances[lane] * (0.1 if wide or careful else 1e-3)
            solved = descend(
                matrix, wide, weights[slot], start_state, beta, groups, starts,
                l1[lane], l2[lane], inner, careful,
            )  # fmt: skip

            for j in range(width):
                step[j] = beta[j] - point[j]
            linear = dot(step, gradient)
            before = penalty(point, groups, starts, l1[lane], l2[lane])
            gain = abs(linear + before - penalty(beta, groups, starts, l1[lane], l2[lane]))
            deviances[lane] = max(values[slot] - 2 * linear + gain, 0.0)
            stale[lane] = logistic and (not solved or gain > min(0.001 * width, 0.2) * gains[lane])
            objectives[lane], gains[lane] = objective, gain
            if solved and gain < tolerances[lane] + 1e-15 * before:
                unsettled -= 1
        count = unsettled
        if count == 0:
            break
    return count
