"""Functions that are straight between knots and flat beyond them, as tables with a row per slot.

A numeric variable has a slot per knot, and then one for a gap. A category has a slot per level, and
then one for a level that it has not seen, whose position is -1.
"""

import numpy as np

# For each value, the slots on either side of it, and the upper one's weight.
Slots = tuple[np.ndarray, np.ndarray, np.ndarray]


def slots_of(values: np.ndarray, knots: np.ndarray | None) -> Slots:
    """`knots` is None for a category."""
    if knots is None:
        return values.astype(np.intp), values.astype(np.intp), np.zeros(len(values))
    gaps = np.isnan(values)
    places = np.interp(values, knots, np.arange(len(knots)))
    places[gaps] = len(knots)
    lower = places.astype(np.intp)
    return lower, lower + (places > lower), places - lower


def interpolated(table: np.ndarray, slots: Slots) -> np.ndarray:
    """Each of the table's columns as a row of values."""
    lower, upper, weight = slots
    functions = np.ascontiguousarray(table.T)
    result = functions.take(lower, axis=-1)
    if weight.any():
        result += (functions.take(upper, axis=-1) - result) * weight
    return result
