"""The two products with a block of rows: X times coefficients, and X' times vectors.

A block stays in cache while several models (lanes) read it, and a team of three lanes shares each
load. Columns are picked by index, so that fitting a subset never copies the table.

Which lanes meet in a team depends on the threads, so a lane's sums must not depend on its team.
"""

import numpy as np

from fewfit.engine.kernels.algebra import aligned
from fewfit.engine.kernels.compiler import allocating, helper, in_order, plain_int
from fewfit.engine.kernels.lookups import add_coded, add_coded_dots, run_end
from fewfit.engine.packing import DENSE, TEAM, Packed

# At most 1,000, so that a product of one factor in [1, 2] per row cannot overflow.
BLOCK = 768


@allocating
def team_buffer() -> np.ndarray:
    return aligned(plain_int(TEAM), plain_int(BLOCK))


@allocating
def block_of_ones() -> np.ndarray:
    ones = np.empty(BLOCK)
    for i in range(BLOCK):
        ones[i] = 1.0
    return ones


@allocating
def level_buffer(table: Packed) -> np.ndarray:
    """Room for a team's figure at each level of any category."""
    return np.empty(TEAM * (len(table.X) + 1) if len(table.codes) else 0)


@helper
def four_columns(
    X: np.ndarray, columns: np.ndarray, j: int, start: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Past the end, the last column stands in."""
    last = len(columns) - 1
    return (
        X[columns[j], start:], X[columns[min(j + 1, last)], start:],
        X[columns[min(j + 2, last)], start:], X[columns[min(j + 3, last)], start:],
    )  # fmt: skip


@helper
def four_weights(weights: np.ndarray, j: int) -> tuple[float, float, float, float]:
    rest = len(weights) - j
    return (
        weights[j], weights[j + 1] if rest > 1 else 0.0,
        weights[j + 2] if rest > 2 else 0.0, weights[j + 3] if rest > 3 else 0.0,
    )  # fmt: skip


@in_order
def add_dense(
    X: np.ndarray, run: np.ndarray, weights: np.ndarray, first: int, start: int, length: int,
    out: np.ndarray,
) -> None:  # fmt: skip
    lanes, own = len(weights), slice(first, first + len(run))
    a, b, c = out[0], out[1], out[2]
    for j in range(0, len(run), 4):
        x0, x1, x2, x3 = four_columns(X, run, j, start)
        a0, a1, a2, a3 = four_weights(weights[0, own], j)
        if lanes == 1:
            for i in range(length):
                a[i] = a[i] + a0 * x0[i] + a1 * x1[i] + a2 * x2[i] + a3 * x3[i]
            continue
        b0, b1, b2, b3 = four_weights(weights[1, own], j)
        c0, c1, c2, c3 = four_weights(weights[lanes - 1, own], j)
        for i in range(length):
            u0, u1, u2, u3 = x0[i], x1[i], x2[i], x3[i]
            a[i] = a[i] + a0 * u0 + a1 * u1 + a2 * u2 + a3 * u3
            b[i] = b[i] + b0 * u0 + b1 * u1 + b2 * u2 + b3 * u3
            c[i] = c[i] + c0 * u0 + c1 * u1 + c2 * u2 + c3 * u3


@helper
def combine(
    table: Packed, columns: np.ndarray, weights: np.ndarray, start: int, length: int,
    out: np.ndarray, spare: np.ndarray,
) -> None:  # fmt: skip
    """Write each lane's weighted sum of some columns, on a block of rows, to a `team_buffer`."""
    for lane in range(1 if len(weights) == 1 else TEAM):
        for i in range(length):
            out[lane, i] = 0.0
    first = plain_int(0)
    while first < len(columns):
        run = columns[first : run_end(table, columns, first)]
        if table.sources[run[0]] == DENSE:
            add_dense(table.X, run, weights, first, start, length, out)
        else:
            for lane in range(len(weights)):
                add_coded(table, run, weights[lane, first:], start, out[lane, :length], spare)
        first += len(run)


@helper
def add_dense_dots(
    X: np.ndarray, run: np.ndarray, start: int, length: int, vectors: np.ndarray, shift: int,
    out: np.ndarray, first: int,
) -> None:  # fmt: skip
    lanes = len(vectors)
    a, b, c = vectors[0, shift:], vectors[min(1, lanes - 1), shift:], vectors[lanes - 1, shift:]
    for j in range(0, len(run), 4):
        x0, x1, x2, x3 = four_columns(X, run, j, start)
        a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = c0 = c1 = c2 = c3 = 0.0
        if lanes == 1:
            for i in range(length):
                u0, u1, u2, u3, ai = x0[i], x1[i], x2[i], x3[i], a[i]
                a0, a1, a2, a3 = a0 + ai * u0, a1 + ai * u1, a2 + ai * u2, a3 + ai * u3
        else:
            for i in range(length):
                u0, u1, u2, u3, ai, bi, ci = x0[i], x1[i], x2[i], x3[i], a[i], b[i], c[i]
                a0, a1, a2, a3 = a0 + ai * u0, a1 + ai * u1, a2 + ai * u2, a3 + ai * u3
                b0, b1, b2, b3 = b0 + bi * u0, b1 + bi * u1, b2 + bi * u2, b3 + bi * u3
                c0, c1, c2, c3 = c0 + ci * u0, c1 + ci * u1, c2 + ci * u2, c3 + ci * u3
        sums = (a0, a1, a2, a3, b0, b1, b2, b3, c0, c1, c2, c3)
        for lane in range(lanes):
            for offset in range(min(4, len(run) - j)):
                out[lane, first + j + offset] += sums[4 * lane + offset]


@helper
def add_dots(
    table: Packed, columns: np.ndarray, start: int, length: int, vectors: np.ndarray, shift: int,
    out: np.ndarray, place: int, spare: np.ndarray,
) -> None:  # fmt: skip
    """Add each column's product with each of a team's vectors, on a block of rows, to `out`.

    The block begins at `shift` in the vectors, and the sums go to the columns of `out` from `place`.
    """
    first = plain_int(0)
    while first < len(columns):
        run, at = columns[first : run_end(table, columns, first)], place + first
        if table.sources[run[0]] == DENSE:
            add_dense_dots(table.X, run, start, length, vectors, shift, out, at)
        else:
            add_coded_dots(table, run, start, length, vectors, shift, out, at, spare)
        first += len(run)


@allocating
def pool(
    width: int, columns: np.ndarray, sizes: np.ndarray, values: np.ndarray, lanes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Put some lanes into teams. Each has `values` on its own `columns[lane, : sizes[lane]]`.

    Returns each team's columns and their count; then, in the order of `lanes`, each lane's values
    on its team's columns and the places of its own among them.
    """
    teams, room = -(-len(lanes) // TEAM), min(width, TEAM * columns.shape[1])
    shared, counts = np.empty((teams, room), np.int64), np.empty(teams, np.int64)
    weights, places = np.zeros((len(lanes), room)), np.empty((len(lanes), room), np.int64)
    known = np.empty(width, np.int64)
    for team in range(teams):
        slots, count = range(TEAM * team, min(TEAM * team + TEAM, len(lanes))), 0
        for column in range(width):
            known[column] = 0
        for slot in slots:
            for j in range(sizes[lanes[slot]]):
                known[columns[lanes[slot], j]] = 1
        for column in range(width):
            if known[column]:
                known[column], shared[team, count] = count, column
                count += 1
        for slot in slots:
            for j in range(sizes[lanes[slot]]):
                places[slot, j] = known[columns[lanes[slot], j]]
                weights[slot, places[slot, j]] = values[lanes[slot], j]
        counts[team] = count
    return shared, counts, weights, places
