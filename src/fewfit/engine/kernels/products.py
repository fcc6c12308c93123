"""Products of the columns with one another: X'WX, and each row's x'Vx.

Dense columns go through the rows a team at a time, against the earlier ones and the coded ones.
Two categories meet in their cross-table.
"""

import numpy as np

from fewfit.engine.kernels.algebra import weighted_dot
from fewfit.engine.kernels.compiler import allocating, helper, kernel, plain_int
from fewfit.engine.kernels.lookups import add_coded_forms, coded_products, run_end
from fewfit.engine.kernels.rows import BLOCK, add_dots, combine, level_buffer, team_buffer
from fewfit.engine.packing import DENSE, TEAM, Packed


@allocating
def coded_first(table: Packed, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """The columns with the coded ones first, their places in `columns`, and how many are coded."""
    ordered, places = np.empty(len(columns), np.int64), np.empty(len(columns), np.int64)
    count = coded = plain_int(0)
    for dense in range(2):
        coded = count
        for place in range(len(columns)):
            if (table.sources[columns[place]] == DENSE) == dense:
                ordered[count], places[count] = columns[place], place
                count += 1
    return ordered, places, coded


@helper
def add_dense_rows(
    table: Packed, ordered: np.ndarray, coded: int, needed_coded: int, needed_dense: int,
    weight: np.ndarray, lower: np.ndarray, weighted: np.ndarray, spare: np.ndarray,
) -> None:  # fmt: skip
    zero, edge = plain_int(0), coded + needed_dense
    for start in range(0, len(weight), BLOCK):
        block_weight = weight[start : start + BLOCK]
        length = len(block_weight)
        for j in range(coded, len(ordered), TEAM):
            count = min(TEAM, len(ordered) - j)
            for offset in range(count):
                column, target = table.X[ordered[j + offset], start:], weighted[offset]
                for i in range(length):
                    target[i] = column[i] * block_weight[i]
            vectors, sums = weighted[:count], lower[j : j + count]
            coded_ones = ordered[: coded if j < edge else needed_coded]
            add_dots(table, coded_ones, start, length, vectors, zero, sums, zero, spare)
            dense_ones = ordered[coded : min(j + count, edge)]
            add_dots(table, dense_ones, start, length, vectors, zero, sums, coded, spare)


@kernel
def weighted_gram(table: Packed, columns: np.ndarray, weight: np.ndarray, out: np.ndarray) -> None:
    """Write X'WX for some columns into the leading block of `out`, as far as that has rows."""
    size, needed = len(columns), min(len(out), len(columns))
    ordered, places, coded = coded_first(table, columns)
    needed_coded = plain_int(0)
    for j in range(coded):
        needed_coded += places[j] < needed
    # Only the needed dense columns are ever multiplied by.
    lower = np.zeros((size, coded + needed - needed_coded))
    add_dense_rows(
        table, ordered, coded, needed_coded, needed - needed_coded, weight, lower, team_buffer(),
        level_buffer(table),
    )  # fmt: skip
    first = plain_int(0)
    while first < coded:
        stop, other = run_end(table, ordered, first), plain_int(0)
        while other < min(stop, needed_coded):
            end = run_end(table, ordered, other)
            block = coded_products(table, ordered[first:stop], ordered[other:end], weight)
            for j in range(first, stop):
                for k in range(other, end):
                    lower[j, k] = block[j - first, k - other]
            other = end
        first = stop
    for j in range(size):
        for k in range(min(j + 1, lower.shape[1])):
            if places[j] < needed:
                out[places[j], places[k]] = lower[j, k]
            if places[k] < needed:
                out[places[k], places[j]] = lower[j, k]


@helper
def add_dense_forms(
    table: Packed, ordered: np.ndarray, coded: int, lower: np.ndarray, out: np.ndarray,
    sums: np.ndarray, spare: np.ndarray,
) -> None:  # fmt: skip
    for start in range(0, len(out), BLOCK):
        block = out[start : start + BLOCK]
        for j in range(coded, len(ordered), TEAM):
            team = lower[j : j + TEAM]
            combine(table, ordered[: j + len(team)], team, start, len(block), sums, spare)
            for offset in range(len(team)):
                column, factor = table.X[ordered[j + offset], start:], sums[offset]
                for i in range(len(block)):
                    block[i] += column[i] * factor[i]


@kernel
def row_variances(table: Packed, columns: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Each row's x'Vx on some columns."""
    ordered, places, coded = coded_first(table, columns)
    lower, out = np.zeros((len(columns), len(columns))), np.zeros(table.X.shape[1])
    for j in range(len(columns)):
        for k in range(j + 1):
            lower[j, k] = covariance[places[j], places[k]] * (1.0 if j == k else 2.0)
    add_dense_forms(table, ordered, coded, lower, out, team_buffer(), level_buffer(table))
    first = plain_int(0)
    while first < coded:
        stop, other = run_end(table, ordered, first), plain_int(0)
        while other < stop:
            end = run_end(table, ordered, other)
            add_coded_forms(
                table, ordered[first:stop], ordered[other:end], lower[first:], other, out
            )
            other = end
        first = stop
    return out


@kernel
def weighted_squares(X: np.ndarray, columns: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The diagonal of X'WX for some columns."""
    out = np.empty(len(columns))
    for j in range(len(columns)):
        out[j] = weighted_dot(weight, X[columns[j]], X[columns[j]])
    return out
