"""The inner loop of branch and bound: walk the tree of removals until a subset needs a real fit.

A node is a subset, with some of its terms still free to leave. Its child i removes the i-th weakest
free term, and only weaker terms stay free, so every subset appears once. Nodes carry the quadratic
model of their nearest fitted ancestor, the anchor, and downdate it as terms leave.
`ceilings[k]` is the largest deviance at which a model with k coefficients still matters.
The model is blind to a column whose variance is infinite: it bounds a removal as if the column stayed.
"""

import numpy as np

from fewfit.engine.kernels.algebra import assign
from fewfit.engine.kernels.compiler import helper, kernel
from fewfit.engine.kernels.duality import SUMS, least_change, rise_from_wald, sum_rows
from fewfit.engine.kernels.rows import block_of_ones, level_buffer, team_buffer
from fewfit.engine.packing import Packed
from fewfit.engine.tree_state import (
    ANCHOR,
    BASE,
    CURSOR,
    FINISHED,
    FREE,
    LISTED,
    LOWER,
    NEEDS_FIT,
    PAUSED,
    REACH,
    REMOVED,
    SIZE,
    WALD,
)


@helper
def sort_by(keys: np.ndarray, items: np.ndarray) -> None:
    """Insertion sort: the lists are short, and nearly in order already."""
    for i in range(1, len(keys)):
        key, item, j = keys[i], items[i], i
        while j > 0 and keys[j - 1] > key:
            keys[j], items[j] = keys[j - 1], items[j - 1]
            j -= 1
        keys[j], items[j] = key, item


@helper
def removal_costs(
    inverse: np.ndarray, beta: np.ndarray, free: np.ndarray, scales: np.ndarray, costs: np.ndarray
) -> None:
    """A cost per free column, such that any set's Wald statistic is at least the sum of its costs.

    The statistic is at least 2 u'b - u'Vu for any u. Give u the signs of b, and let P hold the
    positive entries of V after those signs are applied. For any positive t, Gershgorin's bound gives
    u'Vu <= sum(u^2 Pt / t), so the statistic is at least sum(b^2 t / Pt). A t that peaks at
    middling z-scores spends the bound on the columns whose fate is in doubt.
    """
    for i in range(len(scales)):
        scales[i] = 0.0
    for position in range(len(free)):
        j = np.uint64(free[position])
        square = beta[j] * beta[j] / inverse[j, j]
        scales[j] = beta[j] / inverse[j, j] / (1.0 + square * square / 16)
    for position in range(len(free)):
        j = np.uint64(free[position])
        own, total = scales[j], 0.0
        for i in range(len(scales)):
            product = own * inverse[j, i] * scales[i]
            total += product if product > 0.0 else 0.0
        cost = (beta[j] * own) ** 2 / total
        costs[position] = cost if cost > 0.0 else 0.0


@helper
def remove_column(
    source: np.ndarray, target: np.ndarray, beta: np.ndarray, j: int, kept: np.ndarray
) -> float:
    """Downdate the quadratic model for a column's removal; return its Wald statistic.

    Only the rows `kept` of the inverse Hessian are written, from `source` to `target`.
    """
    if source[j, j] == np.inf:
        for row in kept:
            assign(target[row], source[row])
        return 0.0
    precision = 1.0 / source[j, j]
    wald, pull = beta[j] ** 2 * precision, beta[j] * precision
    for i in range(len(beta)):
        beta[i] -= pull * source[j, i]
    for position in range(len(kept)):
        row = np.uint64(kept[position])
        factor = source[j, row] * precision
        for i in range(len(beta)):
            target[row, i] = source[row, i] - factor * source[j, i]
    return wald


@kernel
def eliminate(
    inverse: np.ndarray, beta: np.ndarray, places: np.ndarray, terms: np.ndarray, rises: np.ndarray
) -> None:
    """Sort one-column `terms` into their order of backward elimination, with each one's rise."""
    columns = np.empty(len(terms), np.int64)
    for i in range(len(terms)):
        columns[i] = places[terms[i]]
    for step in range(len(terms)):
        weakest, least = step, np.inf
        for i in range(step, len(terms)):
            rise = beta[columns[i]] ** 2 / inverse[columns[i], columns[i]]
            if rise < least:
                weakest, least = i, rise
        terms[step], terms[weakest] = terms[weakest], terms[step]
        columns[step], columns[weakest] = columns[weakest], columns[step]
        rises[step] = abs(remove_column(inverse, inverse, beta, columns[step], columns[step + 1 :]))


@kernel
def advance(
    table: Packed,
    mass: np.ndarray,
    logistic: bool,
    columns: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    ceilings: np.ndarray,
    counts: np.ndarray,
    values: np.ndarray,
    orders: np.ndarray,
    listed: np.ndarray,
    betas: np.ndarray,
    inverses: np.ndarray,
    residuals: np.ndarray,
    depth: int,
    allowance: float,
) -> tuple[int, int, float]:
    """Continue from `depth`; return why the walk stopped, its depth and the work spent."""
    width = len(columns)
    keys, scales, unused = np.empty(width), np.empty(betas.shape[1]), np.empty(width, np.int64)
    lane, lane_size = columns.reshape((1, width)), np.empty(1, np.int64)
    delta, sums = np.empty((1, width)), np.empty((1, SUMS))
    moves, ones, spare = team_buffer(), block_of_ones(), level_buffer(table)
    lane_size[0] = width
    # The highest ceiling at each size or above.
    roofs = np.empty(width + 1)
    roofs[width] = ceilings[width]
    for size in range(width - 1, -1, -1):
        roofs[size] = max(ceilings[size], roofs[size + 1])
    work = 0.0
    while depth >= 0:
        if work > allowance:
            return PAUSED, depth, work
        position = counts[depth, CURSOR]
        if position == counts[depth, FREE]:
            depth -= 1
            continue
        if position == 0:
            order = orders[depth, : counts[depth, FREE]]
            for i in range(len(order)):
                strength = 0.0
                for j in range(starts[order[i]], stops[order[i]]):
                    strength += betas[depth, j] ** 2 / inverses[depth, j, j]
                # A term of unknown strength goes last, so that few subtrees have it free.
                keys[i] = strength**2 / (stops[order[i]] - starts[order[i]]) if strength else np.inf
            sort_by(keys[: len(order)], order)
            counts[depth, LISTED] = 0
        counts[depth, CURSOR] += 1

        # `listed` holds the columns of the terms up to this one: the child's free ones, then its own.
        term, free_count = orders[depth, position], counts[depth, LISTED]
        first, leaving = starts[term], stops[term] - starts[term]
        for offset in range(leaving):
            listed[depth, free_count + offset] = first + offset
        counts[depth, LISTED] += leaving
        size = counts[depth, SIZE] - leaving
        roof = roofs[size - free_count]
        work += 200.0
        lower = values[depth, LOWER]
        if lower > roof:
            continue

        anchor, child = counts[depth, ANCHOR], depth + 1
        base, reach, wald = values[anchor, BASE], values[anchor, REACH], values[depth, WALD]
        alone = wald + betas[depth, first] ** 2 / inverses[depth, first, first]
        if base + (rise_from_wald(alone, reach) if logistic else alone) > roof:
            continue

        beta, inverse = betas[child], inverses[child]
        assign(beta, betas[depth])
        free, source, blind = listed[depth], inverses[depth], False
        for last in range(free_count + leaving - 1, free_count - 1, -1):
            blind |= source[free[last], free[last]] == np.inf
            wald += remove_column(source, inverse, beta, free[last], free[:last])
            source = inverse
        work += 8.0 * (free_count + 3) * (width + 20) * leaving
        lower = max(lower, base + (rise_from_wald(wald, reach) if logistic else wald))

        if lower > ceilings[size]:
            removal_costs(inverse, beta, free[:free_count], scales, keys)
            sort_by(keys[:free_count], unused)
            total, promising = wald, False
            for gone in range(free_count):
                total += keys[gone]
                least = base + (rise_from_wald(total, reach) if logistic else total)
                if not max(least, lower) > ceilings[size - gone - 1]:
                    promising = True
                    break
            if not promising:
                continue

        # The rows give a tighter bound. They are read where it may prune or spare a fit, and
        # above large subtrees, which deserve a new anchor if the quadratic model has drifted.
        drifted = blind
        worth_rows = base + wald > roof or lower <= ceilings[size] or position >= 6
        if logistic and wald > 0.0 and worth_rows:
            leap = 0.0
            for j in range(width):
                delta[0, j] = beta[j] - betas[anchor, j]
                leap = max(leap, abs(delta[0, j]))
            sum_rows(
                table, residuals[anchor], mass, mass[:0], lane, lane_size, delta, sums, moves, ones,
                spare,
            )  # fmt: skip
            change = least_change(sums[0], logistic)
            work += table.X.shape[1] * (width + 20.0)
            lower = max(lower, base + change)
            if lower > roof:
                continue
            drifted |= position >= 2 and not (abs(change - wald) < 1.0 and leap < 1.0)

        counts[child, SIZE], counts[child, FREE], counts[child, CURSOR] = size, position, 0
        counts[child, ANCHOR], counts[child, REMOVED] = anchor, term
        values[child, LOWER], values[child, WALD] = lower, wald
        for i in range(position):
            orders[child, i] = orders[depth, i]
        depth = child
        if drifted or not lower > ceilings[size]:
            return NEEDS_FIT, depth, work
    return FINISHED, depth, work
