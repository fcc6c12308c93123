"""Maximum likelihood for several subsets at once.

Each lane minimises its deviance by Newton's method. It starts from a nearby model's Hessian, keeps
that current with BFGS updates, and computes a new one only when progress slows. Small steps prove
nothing, so a lane has converged only once a duality gap certifies it.
"""

import numpy as np

from fewfit.engine.kernels.algebra import add_products, add_scaled, aligned, assign, dot, multiply
from fewfit.engine.kernels.certificates import duality_gap, invert_checked
from fewfit.engine.kernels.compiler import helper, kernel
from fewfit.engine.kernels.passes import gradient_pass, linear_predictor
from fewfit.engine.kernels.products import weighted_gram
from fewfit.engine.kernels.rows import block_of_ones, level_buffer, pool, team_buffer
from fewfit.engine.logistic import SEPARATED_DEVIANCE
from fewfit.engine.packing import Packed

# A certificate is sought when Newton's method expects to lower the deviance by less than this.
TOLERANCE = 1e-9
MOST_GAP = 1e-8
MOST_INFLATION = 1e12
MOST_PASSES = 120
# Certificates that may fail on a fresh Hessian. After that, the model is probably separated.
MOST_REFUSALS = 2


@helper
def update_inverse(
    inverse: np.ndarray, step: np.ndarray, fall: np.ndarray, expected: np.ndarray
) -> None:
    """BFGS update of an inverse Hessian, after `step` lowered the gradient by `fall`."""
    curvature = dot(step, fall)
    if curvature <= 0.0:
        return
    multiply(inverse, fall, expected)
    scale = (1.0 + dot(fall, expected) / curvature) / curvature
    add_products(inverse, step, scale, -1.0 / curvature, expected, 0.0)


@helper
def copy_block(target: np.ndarray, source: np.ndarray, size: int) -> None:
    for j in range(size):
        assign(target[j, :size], source[j])


@kernel
def maximise_likelihood(
    table: Packed,
    y: np.ndarray,
    used: np.ndarray,
    mass: np.ndarray,
    logistic: bool,
    columns: np.ndarray,
    sizes: np.ndarray,
    warm_hessian: np.ndarray,
    warm_target: np.ndarray,
    warm_places: np.ndarray,
    warm_weight: np.ndarray,
    betas: np.ndarray,
    deviances: np.ndarray,
    converged: np.ndarray,
) -> float:
    """Fit each lane's `columns[lane, :sizes[lane]]`; return the multiply-adds spent.

    `used` marks each lane's rows, or has one row for all lanes. `betas` and `deviances` come in as
    a safe point, and leave as the optimum where `converged` is set. If a nearby model's weights are
    given, a lane first tries the solution of `hessian @ beta = target` at its columns' places.
    """
    lanes, width = columns.shape
    rows, warm, X = len(y), len(warm_weight) > 0, table.X
    trials, steps, falls = (
        np.empty((lanes, width)),
        np.empty((lanes, width)),
        np.empty((lanes, width)),
    )
    values, gains, inflations = np.empty(lanes), np.empty(lanes), np.empty(lanes)
    passes, refresh = np.empty(lanes, np.int64), np.empty(lanes, np.int64)
    refreshes, refusals = np.empty(lanes, np.int64), np.empty(lanes, np.int64)
    # Exact inverse Hessians serve certificates. BFGS updates their copies.
    exacts, inverses = np.empty((lanes, width, width)), np.empty((lanes, width, width))
    live, slopes, delta = np.empty(lanes, np.int64), np.empty(width), np.empty(width)
    padded = -(-rows // 8) * 8
    residuals, weights, latest = (
        aligned(lanes, padded),
        aligned(lanes, padded),
        aligned(lanes, padded),
    )
    etas, spare, ones = team_buffer(), level_buffer(table), block_of_ones()
    work, lightest = 0.0, 1.0
    for i in range(len(mass)):
        lightest = min(lightest, mass[i])
    for lane in range(lanes):
        size, live[lane] = sizes[lane], lane
        passes[lane], refresh[lane], gains[lane] = 0, not warm, np.inf
        refreshes[lane] = refusals[lane] = 0
        assign(trials[lane], betas[lane])
        if warm:
            for j in range(size):
                at = np.uint64(warm_places[columns[lane, j]])
                slopes[j] = warm_target[at]
                for k in range(size):
                    exacts[lane, j, k] = warm_hessian[at, np.uint64(warm_places[columns[lane, k]])]
            mask = used[lane % len(used)]
            inflations[lane] = invert_checked(X, columns[lane, :size], mask, exacts[lane])
            work += size**3
            copy_block(inverses[lane], exacts[lane], size)
            multiply(exacts[lane], slopes[:size], trials[lane])

    count = lanes
    while count:
        shared, counts, points, places = pool(len(X), columns, sizes, trials, live[:count])
        gradients = np.empty(points.shape)
        gradient_pass(
            table, y, used, mass, logistic, live[:count], shared, counts, points, shared, counts,
            residuals, latest, values, gradients, etas, spare,
        )  # fmt: skip
        evaluated, count = count, 0
        for slot in range(evaluated):
            lane, value = live[slot], values[slot]
            size, mask = sizes[lane], used[lane % len(used)]
            own, inverse, exact = columns[lane, :size], inverses[lane], exacts[lane]
            beta, trial, step = betas[lane, :size], trials[lane, :size], steps[lane, :size]
            gradient, fall = slopes[:size], falls[lane, :size]
            residual, weight = residuals[slot, :rows], weights[lane, :rows]
            for j in range(size):
                gradient[j] = gradients[slot, places[slot, j]]
            passes[lane] += 1
            work += rows * (2.0 * size + 20)
            done = passes[lane] >= MOST_PASSES
            at_safe_point = gains[lane] == np.inf and refresh[lane] == 1
            if not (at_safe_point or value <= deviances[lane] * (1 + 1e-13) + 1e-12):
                shrink = 0.0 if gains[lane] == np.inf else 0.25
                for j in range(size):
                    step[j] = shrink * (trial[j] - beta[j])
                    trial[j] = beta[j] + step[j]
                refresh[lane] = 1
            elif logistic and value < SEPARATED_DEVIANCE * lightest:
                assign(beta, trial)
                deviances[lane], converged[lane] = 0.0, True
            else:
                assign(beta, trial)
                deviances[lane] = value
                if refresh[lane]:
                    assign(weight, latest[slot])
                    weighted_gram(table, own, weight, exact)
                    inflations[lane] = invert_checked(X, own, mask, exact)
                    copy_block(inverse, exact, size)
                    refreshes[lane] += 1
                    work += rows * (0.3 * size * size + size + 20) + size**3
                elif gains[lane] < np.inf:
                    add_scaled(fall, -1.0, gradient)
                    update_inverse(inverse, step, fall, delta)
                multiply(inverse, gradient, step)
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
                    stalled = gain <= 1e-13 * value or gain > 0.5 * gains[lane]
                    converged[lane], done = stalled and sound, done or stalled
                elif stalled:
                    if sound:
                        multiply(exact, gradient, delta)
                        behind = weight if refreshes[lane] else warm_weight
                        gap = duality_gap(
                            linear_predictor(table, own, delta), behind, residual, mass, ones
                        )
                        converged[lane] = gap < MOST_GAP
                        work += rows * (size + 10.0)
                    refusals[lane] += refresh[lane] * (1 if sound else MOST_REFUSALS)
                    done = done or refusals[lane] >= MOST_REFUSALS
                # The more a Hessian costs beside a pass, the slower the progress worth bearing.
                slow = gain < 0 or gain > min(0.005 * size, 0.4) * gains[lane]
                refresh[lane], gains[lane] = crawling or stalled or slow, abs(gain)
            if not (done or converged[lane]):
                live[count] = lane
                count += 1
    return work
