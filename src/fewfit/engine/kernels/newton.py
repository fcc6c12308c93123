"""Maximum likelihood for several subsets at once.

Each lane minimises its deviance by Newton's method. It starts from a nearby model's Hessian, keeps
that current with BFGS updates, and computes a new one only when progress slows. Small steps prove
nothing, so a lane has converged only once a duality gap certifies it.
"""

import numpy as np

from fewfit.engine.kernels.algebra import add_scaled, aligned, assign, dot
from fewfit.engine.kernels.certificates import duality_gap, invert_checked
from fewfit.engine.kernels.compiler import helper, kernel
from fewfit.engine.kernels.rows import (
    BLOCK,
    add_dots,
    block_buffer,
    combine,
    link,
    weighted_gram,
    working_values,
)
from fewfit.engine.logistic import SEPARATED_DEVIANCE

# A certificate is sought when Newton's method expects to lower the deviance by less than this.
TOLERANCE = 1e-9
MOST_GAP = 1e-8
MOST_INFLATION = 1e12
MOST_PASSES = 120
# Certificates that may fail on a fresh Hessian. After that, the model is probably separated.
MOST_REFUSALS = 2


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
    mass: np.ndarray,
    logistic: bool,
    columns: np.ndarray,
    sizes: np.ndarray,
    hessians: np.ndarray,
    targets: np.ndarray,
    warm_weight: np.ndarray,
    betas: np.ndarray,
    deviances: np.ndarray,
    converged: np.ndarray,
) -> float:
    """Fit each lane's `columns[lane, :sizes[lane]]`; return the multiply-adds spent.

    `used` marks each lane's rows, or has one row for all lanes. `betas` and `deviances` come in as
    a safe point, and leave as the optimum where `converged` is set. If the `hessians` are given,
    with the weights that made them, a lane first tries the solution of `hessian @ beta = target`.
    """
    lanes, width = columns.shape
    rows, warm = len(y), len(warm_weight) > 0
    trials, steps = np.empty((lanes, width)), np.empty((lanes, width))
    gradients, falls = np.empty((lanes, width)), np.empty((lanes, width))
    values, gains, inflations = np.empty(lanes), np.empty(lanes), np.empty(lanes)
    passes, refresh = np.empty(lanes, np.int64), np.empty(lanes, np.int64)
    refreshes, refusals = np.empty(lanes, np.int64), np.empty(lanes, np.int64)
    # `hessians` turn into exact inverses, for certificates. BFGS updates these copies.
    inverses, delta = np.empty((lanes, width, width)), np.empty(width)
    padded = -(-rows // 8) * 8
    residuals, weights = aligned(lanes, padded), aligned(lanes, padded)
    buffer, spare = block_buffer(), block_buffer()
    work, lightest = 0.0, 1.0
    for i in range(len(mass)):
        lightest = min(lightest, mass[i])
    for lane in range(lanes):
        size = sizes[lane]
        passes[lane], refresh[lane], gains[lane] = 0, not warm, np.inf
        refreshes[lane] = refusals[lane] = 0
        assign(trials[lane], betas[lane])
        if warm:
            mask = used[lane % len(used)]
            inflations[lane] = invert_checked(X, columns[lane, :size], mask, hessians[lane])
            work += size**3
            for j in range(size):
                assign(inverses[lane, j, :size], hessians[lane, j])
                trials[lane, j] = dot(hessians[lane, j, :size], targets[lane])

    live = lanes
    while live:
        for lane in range(lanes):
            values[lane] = 0.0
            for j in range(width):
                gradients[lane, j] = 0.0
        for start in range(0, rows, BLOCK):
            stop = min(start + BLOCK, rows)
            eta = buffer[: stop - start]
            for lane in range(lanes):
                if passes[lane] >= 0:
                    own, block = columns[lane, : sizes[lane]], residuals[lane, start:stop]
                    mask = used[lane % len(used), start:stop]
                    combine(X, own, trials[lane], start, eta)
                    values[lane] += link(
                        eta, y[start:stop], mask, mass[start:stop], logistic, block, spare
                    )
                    add_dots(X, own, start, block, gradients[lane])

        for lane in range(lanes):
            if passes[lane] < 0:
                continue
            size, mask = sizes[lane], used[lane % len(used)]
            own, inverse, exact = columns[lane, :size], inverses[lane], hessians[lane]
            beta, trial, step = betas[lane, :size], trials[lane, :size], steps[lane, :size]
            gradient, fall = gradients[lane, :size], falls[lane, :size]
            residual, weight = residuals[lane, :rows], weights[lane, :rows]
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
            elif logistic and values[lane] < SEPARATED_DEVIANCE * lightest:
                assign(beta, trial)
                deviances[lane], converged[lane] = 0.0, True
            else:
                assign(beta, trial)
                deviances[lane] = values[lane]
                if refresh[lane]:
                    working_values(X, y, mask, mass, logistic, own, beta, residual, weight)
                    weighted_gram(X, own, weight, exact)
                    inflations[lane] = invert_checked(X, own, mask, exact)
                    for j in range(size):
                        assign(inverse[j, :size], exact[j])
                    refreshes[lane] += 1
                    work += rows * (0.3 * size * size + size + 20) + size**3
                elif gains[lane] < np.inf:
                    add_scaled(fall, -1.0, gradient)
                    update_inverse(inverse, step, fall)
                for j in range(size):
                    step[j] = dot(inverse[j, :size], gradient)
                    delta[j] = dot(exact[j, :size], gradient)
                gain, sound = dot(step, gradient), inflations[lane] < MOST_INFLATION
                # Under separation each step gains 1/e of the last, forever. Take many at once.
                crawling = refresh[lane] and gain < 0.1 and 0.33 < gain / gains[lane] < 0.41
                if crawling:
                    add_scaled(step, 7.0, step)
                add_scaled(trial, 1.0, step)
                assign(fall, gradient)
                stalled = abs(gain) < TOLERANCE
                if not logistic:
                    # Refinement on a sound inverse stalls only at the limit of rounding.
                    stalled = gain <= 1e-13 * values[lane] or gain > 0.5 * gains[lane]
                    converged[lane], done = stalled and sound, done or stalled
                elif stalled:
                    if sound:
                        behind = weight if refreshes[lane] else warm_weight
                        gap = duality_gap(X, own, delta, behind, residual, mass)
                        converged[lane] = gap < MOST_GAP
                        work += rows * (size + 10.0)
                    refusals[lane] += refresh[lane] * (1 if sound else MOST_REFUSALS)
                    done = done or refusals[lane] >= MOST_REFUSALS
                # The more a Hessian costs beside a pass, the slower the progress worth bearing.
                slow = gain < 0 or gain > min(0.002 * size, 0.3) * gains[lane]
                refresh[lane], gains[lane] = crawling or stalled or slow, abs(gain)
            if done or converged[lane]:
                passes[lane] = -1
                live -= 1
    return work
