"""Place rows in an Isomap embedding. Each row is handled alone, so batches cannot change it."""

import math

import numpy as np

from fewfit.engine.kernels.algebra import dot
from fewfit.engine.kernels.compiler import kernel


@kernel
def embed_rows(
    X: np.ndarray,
    points: np.ndarray,
    geodesics: np.ndarray,
    axes: np.ndarray,
    neighbors: int,
    out: np.ndarray,
) -> None:
    """Write `axes @ g**2` per row, with g its distances to the points through its nearest ones."""
    count = points.shape[1]
    squares, paths = np.empty(count), np.empty(count)
    nearest, best = np.empty(neighbors, np.int64), np.empty(neighbors)
    for row in range(X.shape[1]):
        for i in range(count):
            squares[i], paths[i] = 0.0, np.inf
        for j in range(X.shape[0]):
            value, coordinate = X[j, row], points[j]
            for i in range(count):
                squares[i] += (coordinate[i] - value) ** 2
        for place in range(neighbors):
            nearest[place], best[place] = 0, np.inf
        for i in range(count):
            # Among points equally near, up to rounding, the first ones win.
            square = squares[i] * (1 + 1e-9)
            if square < best[neighbors - 1]:
                place = neighbors - 1
                while place > 0 and best[place - 1] > square:
                    nearest[place], best[place] = nearest[place - 1], best[place - 1]
                    place -= 1
                nearest[place], best[place] = i, squares[i]
        for place in range(neighbors):
            hop, onward = math.sqrt(best[place]), geodesics[nearest[place]]
            for i in range(count):
                path = hop + onward[i]
                paths[i] = path if path < paths[i] else paths[i]
        for i in range(count):
            paths[i] *= paths[i]
        for axis in range(len(axes)):
            out[axis, row] = dot(axes[axis], paths)


@kernel
def close_paths(paths: np.ndarray, edges: np.ndarray, lengths: np.ndarray) -> None:
    """Bellman and Ford's method, for all destinations at once. `edges` is sorted by its first end.

    A row is relaxed by its neighbours' rows, but only by those that have changed since it last was.
    """
    count = len(paths)
    changed, visited, clock = np.empty(count, np.int64), np.empty(count, np.int64), 0
    for point in range(count):
        changed[point], visited[point] = 0, -1
    while True:
        began = clock
        for edge in range(len(edges)):
            point, neighbour = edges[edge, 0], edges[edge, 1]
            if changed[neighbour] > visited[point]:
                row, onward, hop, shorter = paths[point], paths[neighbour], lengths[edge], 0
                for i in range(count):
                    path = hop + onward[i]
                    shorter += path < row[i]
                    row[i] = path if path < row[i] else row[i]
                if shorter:
                    clock += 1
                    changed[point] = clock
            if edge + 1 == len(edges) or edges[edge + 1, 0] != point:
                visited[point] = clock
        if clock == began:
            return
