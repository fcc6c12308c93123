"""Finding directions that might separate. `separation` proves them on the rows, and keeps them."""

from collections.abc import Iterator

import numpy as np

from fewfit.engine import kernels
from fewfit.engine.problem import Problem
from fewfit.engine.rank import Repeats, exact_repeats, triangle_of

# Some columns, and a weight on each.
Direction = tuple[np.ndarray, np.ndarray]


def single_term_directions(problem: Problem) -> Iterator[Direction]:
    """Columns with one class on each side of a value, and first levels that hold one class."""
    sides, thresholds = kernels.find_thresholds(problem.X, problem.y)
    for column in sides.nonzero()[0]:
        yield np.array([0, column]), sides[column] * np.array([-thresholds[column], 1])
    # A category's first level has no column. Its rows are below the mean of all the others.
    for term in (problem.widths > 1).nonzero()[0]:
        first, stop = problem.starts[term : term + 2]
        block = problem.X[first:stop]
        outcomes = problem.signs[block.max(axis=0) < 0]
        if len(outcomes) and outcomes.min() == outcomes.max():
            lows, spans = block.min(axis=1), np.ptp(block, axis=1)
            slopes = np.divide(-1, spans, out=np.zeros(len(spans)), where=spans > 0)
            yield (
                np.append(0, np.arange(first, stop)),
                outcomes[0] * np.append(1 - slopes @ lows, slopes),
            )


def idle_directions(X: np.ndarray) -> np.ndarray:
    """Weights on the columns, one set to a row of the result, that move none of these rows."""
    return directions_of(exact_repeats(triangle_of(X)), len(X))


def directions_of(repeats: Repeats, width: int) -> np.ndarray:
    """Each repeated column less its sources."""
    idle = -np.array([*repeats.values()]).reshape(-1, width)
    idle[np.arange(len(idle)), list(repeats)] = 1
    return idle


def pushes_of(directions: np.ndarray, X: np.ndarray) -> np.ndarray:
    """How far each direction moves each row. What is left of a cancellation counts as zero."""
    pushes = directions @ X
    return pushes * (np.abs(pushes) > 1e-9 * (np.abs(directions) @ np.abs(X)))


def mix_without_pushback(pushes: np.ndarray) -> np.ndarray | None:
    """Weights on the directions that push some rows forward and none back, if there are any.

    One direction alone is tried first, since its separator needs the fewest terms.
    """
    sides = (pushes > 0).any(axis=1).astype(float) - (pushes < 0).any(axis=1)
    if sides.any():
        return sides * (np.arange(len(sides)) == np.abs(sides).argmax())
    moving = pushes.any(axis=1)
    if moving.sum() < 2:
        return None
    from scipy.optimize import linprog  # slow to import, and rarely needed

    rows = pushes[np.ix_(moving, pushes.any(axis=0))]
    scales = np.abs(rows).max(axis=1)
    rows = rows / scales[:, None]
    rows /= np.abs(rows).max(axis=0)
    found = linprog(-rows.sum(axis=1), -rows.T, np.zeros(rows.shape[1]), bounds=(-1, 1))
    if found.x is None or found.fun > -1e-6:
        return None
    sides[moving] = found.x / scales
    return sides
