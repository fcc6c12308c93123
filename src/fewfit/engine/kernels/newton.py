"""Maximum likelihood for several subsets at once.

Each lane minimises its deviance by Newton's method. It starts from a nearby model's Hessian, keeps
that current with BFGS updates, and computes a new one only when progress slows.
"""

import math

import numpy as np

from fewfit.engine.kernels.algebra import add_scaled, aligned, assign, dot, invert
from fewfit.engine.kernels.compiler import helper, kernel
from fewfit.engine.kernels.rows import BLOCK, add_dots, combine, link, weighted_gram, working_values

# A lane stops when Newton's method expects to lower its deviance by less than this.
TOLERANCE = 1e-10
MOST_PASSES = 400
# Below this no row can be on the wrong side, so scaling the coefficients up drives it to zero.
SEPARATED_DEVIANCE = 2 * math.log(2)


@helper
def update_inverse(inverse: np.ndarray, step: np.ndarray, fall: np.ndarray) -> None:
    """BFGS update of an inverse Hessian, after `step` lowered the gradient by `fall`."""
    size = len(step)
    curvature = dot(step, fall)
    if curvature <= 0.0:
        return
    expected = np.empty(size)
    for j in range(size):
        expected[j] = dot(inverse[j, :size], fall) / curvature
    scale = (1.0 + dot(fall, expected)) / curvature
    for j in range(size):
        add_scaled(inverse[j, :size], scale * step[j] - expected[j], step)
        add_scaled(inverse[j, :size], -step[j], expected)


@kernel
def maximise_likelihood(
    X: np.ndarray,
    y: np.ndarray,
    used: np.ndarray,
    logistic: bool,
    columns: np.ndarray,
    sizes: np.ndarray,
    hessians: np.ndarray,
    targets: np.ndarray,
    warm: bool,
    betas: np.ndarray,
    deviances: np.ndarray,
) -> float:
    """Fit each lane's `columns[lane, :sizes[lane]]`; return the multiply-adds spent.

    `betas` and `deviances` come in as a safe point and leave as the optimum. A warm lane first
    tries the solution of `hessian @ beta = target`, and returns to the safe point if that is worse.
    """
    lanes, width = columns.shape
    rows = len(y)
    trials, steps = np.empty((lanes, width)), np.empty((lanes, width))
    gradients, falls = np.empty((lanes, width)), np.empty((lanes, width))
    values, gains = np.empty(lanes), np.empty(lanes)
    passes = np.empty(lanes, np.int64)
    refresh = np.empty(lanes, np.int64)
    buffer, residual, weight = aligned(1, BLOCK)[0], aligned(1, rows)[0], aligned(1, rows)[0]
    work = 0.0
    for lane in range(lanes):
        size = sizes[lane]
        passes[lane], refresh[lane], gains[lane] = 0, not warm, np.inf
        assign(trials[lane], betas[lane])
        if warm:
            invert(hessians[lane], size)
            work += size**3
            for j in range(size):
                trials[lane, j] = dot(hessians[lane, j, :size], targets[lane])

    live = lanes
    while live:
        for lane in range(lanes):
            values[lane] = 0.0
            for j in range(width):
                gradients[lane, j] = 0.0
        for start in range(0, rows, BLOCK):
            stop = min(start + BLOCK, rows)
            eta, block = buffer[: stop - start], residual[: stop - start]
            for lane in range(lanes):
                if passes[lane] >= 0:
                    own = columns[lane, : sizes[lane]]
                    combine(X, own, trials[lane], start, eta)
                    values[lane] += link(
                        eta, y[start:stop], used[start:stop], logistic, block, weight
                    )
                    add_dots(X, own, start, block, gradients[lane])

        for lane in range(lanes):
            if passes[lane] < 0:
                continue
            size = sizes[lane]
            own, inverse = columns[lane, :size], hessians[lane]
            beta, trial, step = betas[lane, :size], trials[lane, :size], steps[lane, :size]
            gradient, fall = gradients[lane, :size], falls[lane, :size]
            passes[lane] += 1
            work += rows * (2.0 * size + 20)
            done = passes[lane] >= MOST_PASSES
            at_safe_point = gains[lane] == np.inf and refresh[lane] == 1
            if not (at_safe_point or values[lane] <= deviances[lane] * (1 + 1e-13) + 1e-12):
                shrink = 0.0 if gains[lane] == np.inf else 0.25
                for j in range(size):
                    step[j] = shrink * (trial[j] - beta[j])
                    trial[j] = beta[j] + step[j]
                refresh[lane] = 1
            else:
                assign(beta, trial)
                deviances[lane] = values[lane]
                if refresh[lane]:
                    working_values(X, y, used, logistic, own, beta, residual, weight)
                    weighted_gram(X, own, weight, inverse)
                    invert(inverse, size)
                    work += rows * (0.3 * size * size + size + 20) + size**3
                elif gains[lane] < np.inf:
                    add_scaled(fall, -1.0, gradient)
                    update_inverse(inverse, step, fall)
                for j in range(size):
                    step[j] = dot(inverse[j, :size], gradient)
                gain = dot(step, gradient)
                # Under separation each step gains 1/e of the last, forever. Take many at once.
                crawling = refresh[lane] and gain < 0.1 and 0.33 < gain / gains[lane] < 0.41
                if crawling:
                    add_scaled(step, 7.0, step)
                add_scaled(trial, 1.0, step)
                assign(fall, gradient)
                if not logistic:
                    done = done or gain <= 1e-13 * values[lane] or gain > 0.5 * gains[lane]
                elif values[lane] < SEPARATED_DEVIANCE:
                    deviances[lane], done = 0.0, True
                else:
                    done = done or abs(gain) < TOLERANCE
                # The more a Hessian costs beside a pass, the slower the progress worth bearing.
                refresh[lane] = crawling or gain < 0 or gain > min(0.002 * size, 0.3) * gains[lane]
                gains[lane] = abs(gain)
            if done:
                passes[lane] = -1
                live -= 1
    return work
