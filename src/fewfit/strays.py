"""Wild cells: values so far from all the others that they are probably codes or typing errors."""

import numpy as np

# A value is wild beyond an empty stretch this many times as long as the range of the bulk.
GAP = 10
# Among a handful of different values, long stretches are ordinary.
FEW_VALUES = 8
GAP_AMONG_FEW = 50


def suspects(ordered: np.ndarray, spans: np.ndarray) -> list[int]:
    """Which sorted variables (rows) could hold a wild cell: one gap covers much of their span."""
    gaps = ordered[:, 1:] - ordered[:, :-1]
    gapped = (np.fmax.reduce(gaps, axis=1, initial=0) > spans * GAP / (2 * GAP + 1)).nonzero()[0]
    return gapped[(gaps[gapped] > 0).sum(axis=1) > 1].tolist()


def bulk_range(ordered: np.ndarray) -> tuple[float, float]:
    """The ends of the bulk: the tightest half of the different values, grown up to a long gap."""
    values = ordered[np.append(True, ordered[1:] > ordered[:-1])]
    half, gaps = len(values) // 2, np.diff(values)
    low = int((values[half:] - values[: len(values) - half]).argmin())
    high, factor = low + half, GAP if len(values) >= FEW_VALUES else GAP_AMONG_FEW
    while True:
        above = gaps[high:] > factor * (values[high:-1] - values[low])
        high += int(np.append(above, True).argmax())
        below = gaps[:low] > factor * (values[high] - values[1 : low + 1])
        if not (grown := int(np.append(below[::-1], True).argmax())):
            return float(values[low]), float(values[high])
        low -= grown
