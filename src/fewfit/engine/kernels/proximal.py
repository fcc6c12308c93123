"""Proximal Newton at one penalty strength, for the full data and all folds together.

Each lane minimises deviance / 2 + sum over groups of (l1 |b| + l2 |b|^2 / 2) on its own rows.
One pass over the table gives every lane's gradient. A lane's Hessian is carried along the path by
BFGS updates, and recomputed only when progress slows. A careful solve recomputes it in every pass.
"""

import numpy as np

from fewfit.engine.kernels.algebra import add_products, aligned, assign, dot, multiply
from fewfit.engine.kernels.compiler import helper, kernel
from fewfit.engine.kernels.descent import descend
from fewfit.engine.kernels.passes import gradient_pass
from fewfit.engine.kernels.products import weighted_gram
from fewfit.engine.kernels.rows import BLOCK, level_buffer, pool, team_buffer
from fewfit.engine.kernels.shrinkage import penalty
from fewfit.engine.packing import TEAM, Packed


@helper
def update_hessian(
    hessian: np.ndarray, step: np.ndarray, fall: np.ndarray, expected: np.ndarray
) -> None:
    """BFGS update of a Hessian, after `step` lowered the gradient by `fall`."""
    multiply(hessian, step, expected)
    observed, assumed = dot(step, fall), dot(step, expected)
    if observed > 1e-14 and assumed > 1e-14:
        add_products(hessian, fall, 1.0 / observed, 0.0, expected, -1.0 / assumed)


@helper
def choose_groups(
    beta: np.ndarray, gradient: np.ndarray, starts: np.ndarray, l1: np.ndarray, chosen: np.ndarray
) -> int:
    """List the groups in the model, and those that break their optimality condition; return how many."""
    count, j = 0, np.uint64(0)
    for group in range(len(l1)):
        wanted, square = group == 0, 0.0
        while j < np.uint64(starts[group + 1]):
            wanted |= beta[j] != 0.0
            square += gradient[j] ** 2
            j += np.uint64(1)
        chosen[np.uint64(count)] = group
        count += wanted | (square > l1[group] ** 2)
    return count


@kernel
def solve_lanes(
    table: Packed,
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
    every_column = np.empty((1, width), np.int64)
    for j in range(width):
        every_column[0, j] = j
    widths = np.empty(1, np.int64)
    widths[0] = width
    live, working = np.empty(lanes, np.int64), np.empty(len(starts) - 1, np.int64)
    objectives, gains, values = np.empty(lanes), np.empty(lanes), np.empty(lanes)
    for lane in range(lanes):
        live[lane], objectives[lane], gains[lane] = lane, np.inf, np.inf
    active, sizes = np.empty((lanes, width), np.int64), np.empty(lanes, np.int64)
    # With whole teams, a lane that is left alone is not summed in another order.
    slots = -(-lanes // TEAM) * TEAM if lanes > 1 else 1
    packed, gradients = np.empty((lanes, width)), np.zeros((slots, width))
    etas, spare = team_buffer(), level_buffer(table)
    # Descent on a wide table needs every row's residual and weight, and a new Hessian every weight.
    span = rows if wide else BLOCK
    residuals = aligned(slots, span)
    for slot in range(lanes, slots):
        for i in range(span):
            residuals[slot, i] = 0.0
    step, state, expected = np.empty(width), np.empty(width), np.empty(width)

    count = lanes
    for _ in range(most_passes):
        refreshing = careful
        for lane in live[:count]:
            sizes[lane] = 0
            refreshing |= stale[lane]
            for j in range(width):
                if betas[lane, j] != 0.0:
                    active[lane, sizes[lane]], packed[lane, sizes[lane]] = j, betas[lane, j]
                    sizes[lane] += 1
        weights = aligned(count, rows if refreshing else span)
        shared, counts, pooled, _ = pool(width, active, sizes, packed, live[:count])
        gradient_pass(
            table, y, used, mass, logistic, live[:count], shared, counts, pooled, every_column,
            widths, residuals, weights, values, gradients, etas, spare,
        )  # fmt: skip

        unsettled = 0
        for slot in range(count):
            lane = live[slot]
            beta, point, gradient = betas[lane], points[lane], gradients[slot]
            groups = working[: choose_groups(beta, gradient, starts, l1[lane], working)]
            before = penalty(beta, groups, starts, l1[lane], l2[lane])
            objective = values[slot] / 2 + before
            live[unsettled] = lane
            unsettled += 1
            if not objective <= objectives[lane] * (1 + 1e-12):
                for j in range(width):
                    beta[j] = point[j] + 0.3 * (beta[j] - point[j])
                stale[lane] = True
                continue
            if (stale[lane] or (careful and logistic)) and not wide:
                weighted_gram(table, every_column[0], weights[slot, :rows], hessians[lane])
            elif logistic and not wide:
                for j in range(width):
                    step[j], state[j] = beta[j] - point[j], slopes[lane, j] - gradient[j]
                update_hessian(hessians[lane], step, state, expected)
            assign(point, beta)
            assign(slopes[lane], gradient)
            assign(state, gradient)

            matrix, start_state = (table.X, residuals[slot]) if wide else (hessians[lane], state)
            inner = tolerances[lane] * (0.1 if wide or careful else 1e-3)
            solved = descend(
                matrix, wide, weights[slot], start_state, beta, groups, starts,
                l1[lane], l2[lane], inner, careful,
            )  # fmt: skip

            for j in range(width):
                step[j] = beta[j] - point[j]
            linear = dot(step, gradient)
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
