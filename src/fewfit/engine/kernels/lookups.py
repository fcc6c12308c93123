"""Products with a run of one category's columns, by its codes. See `packing`."""

import numpy as np

from fewfit.engine.kernels.compiler import allocating, helper, in_order, plain_int
from fewfit.engine.packing import FIRST, HIGH, LOW, Packed


@helper
def run_end(table: Packed, columns: np.ndarray, first: int) -> int:
    """Where the columns stop being of one category, or stop being dense."""
    stop = first + 1
    while stop < len(columns) and table.sources[columns[stop]] == table.sources[columns[first]]:
        stop += 1
    return stop


@helper
def level_count(table: Packed, run: np.ndarray) -> int:
    last = run[-1]
    while last + 1 < len(table.sources) and table.sources[last + 1] == table.sources[last]:
        last += 1
    return int(table.levels[last] + 1)


@in_order
def values_by_level(table: Packed, run: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """The weighted sum of the run's columns at each level."""
    everywhere = at_first = 0.0
    for j in range(len(run)):
        everywhere += weights[j] * table.parts[LOW, run[j]]
        at_first += weights[j] * table.parts[FIRST, run[j]]
    for level in range(len(out)):
        out[level] = everywhere
    out[0] += at_first
    for j in range(len(run)):
        out[table.levels[run[j]]] += weights[j] * table.parts[HIGH, run[j]]


@helper
def add_from_levels(table: Packed, run: np.ndarray, sums: np.ndarray, out: np.ndarray) -> None:
    """Add each column's product with a vector, given the vector's sum at each level."""
    total, parts = 0.0, table.parts
    for level in range(len(sums)):
        total += sums[level]
    for j in range(len(run)):
        own = run[j]
        out[j] += parts[LOW, own] * total + parts[FIRST, own] * sums[0]
        out[j] += parts[HIGH, own] * sums[table.levels[own]]


@helper
def add_coded(
    table: Packed, run: np.ndarray, weights: np.ndarray, start: int, out: np.ndarray,
    spare: np.ndarray,
) -> None:  # fmt: skip
    """Add the weighted sum of the run's columns to one block of rows."""
    values, codes = spare[: level_count(table, run)], table.codes[table.sources[run[0]], start:]
    values_by_level(table, run, weights, values)
    for i in range(len(out)):
        out[i] += values[codes[i]]


@helper
def add_coded_dots(
    table: Packed, run: np.ndarray, start: int, length: int, vectors: np.ndarray, shift: int,
    out: np.ndarray, first: int, spare: np.ndarray,
) -> None:  # fmt: skip
    """As `rows.add_dots`. Three sums to a level keep a common level from waiting on itself."""
    count, codes = level_count(table, run), table.codes[table.sources[run[0]], start:]
    for place in range(3 * count):
        spare[place] = 0.0
    one, two, three = spare, spare[count:], spare[2 * count :]
    a, b = vectors[0, shift:], vectors[min(1, len(vectors) - 1), shift:]
    c = vectors[len(vectors) - 1, shift:]
    for i in range(length):
        code = codes[i]
        one[code] += a[i]
        two[code] += b[i]
        three[code] += c[i]
    for lane in range(len(vectors)):
        add_from_levels(table, run, spare[lane * count : (lane + 1) * count], out[lane, first:])


@allocating
def coded_products(
    table: Packed, left: np.ndarray, right: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """X'WX between two runs, from the weight in each cell of their cross-table."""
    cells = np.zeros((level_count(table, left), level_count(table, right)))
    across, down = table.codes[table.sources[left[0]]], table.codes[table.sources[right[0]]]
    for i in range(len(weight)):
        cells[across[i], down[i]] += weight[i]
    halfway, out = np.zeros((len(cells), len(right))), np.zeros((len(right), len(left)))
    fill_products(table, right, cells, halfway)
    fill_products(table, left, transposed(halfway), out)
    return transposed(out)


@helper
def fill_products(table: Packed, run: np.ndarray, sums: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(sums)):
        add_from_levels(table, run, sums[row], out[row])


@helper
def fill_values(
    table: Packed, run: np.ndarray, weights: np.ndarray, shift: int, out: np.ndarray
) -> None:
    for row in range(len(out)):
        values_by_level(table, run, weights[row, shift:], out[row])


@allocating
def add_coded_forms(
    table: Packed, left: np.ndarray, right: np.ndarray, matrix: np.ndarray, shift: int,
    out: np.ndarray,
) -> None:  # fmt: skip
    """Add each row's x'Mz, with x and z its values in two runs. M is `matrix` from column `shift`."""
    halfway = np.empty((len(left), level_count(table, right)))
    cells = np.empty((halfway.shape[1], level_count(table, left)))
    fill_values(table, right, matrix, shift, halfway)
    fill_values(table, left, transposed(halfway), plain_int(0), cells)
    across, down = table.codes[table.sources[right[0]]], table.codes[table.sources[left[0]]]
    for i in range(len(out)):
        out[i] += cells[across[i], down[i]]


@allocating
def transposed(matrix: np.ndarray) -> np.ndarray:
    out = np.empty((matrix.shape[1], len(matrix)))
    for j in range(len(matrix)):
        for k in range(len(out)):
            out[k, j] = matrix[j, k]
    return out
