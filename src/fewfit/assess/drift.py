"""Whether new rows are like those of development: the population stability index, and its noise."""

from dataclasses import dataclass

import numpy as np
from scipy import special


@dataclass(frozen=True)
class Shift:
    """`p` is the chance of so large a `psi` between two samples of one population."""

    psi: float
    p: float


def population_shift(
    before: np.ndarray, now: np.ndarray, rows_before: float, rows_now: float
) -> Shift:
    """From each bin's share in both. Without a shift, the index over 1/m + 1/n is about chi-square.

    An empty bin counts as half a row, or as the other sample's share if that is less.
    """
    kept = (before > 0) | (now > 0)
    before, now = before[kept], now[kept]
    before, now = (
        np.where(own > 0, own, np.minimum(0.5 / rows, other))
        for own, other, rows in ((before, now, rows_before), (now, before, rows_now))
    )
    psi = float((now - before) @ np.log(now / before))
    statistic = psi / (1 / rows_before + 1 / rows_now)
    return Shift(psi, float(special.chdtrc(max(kept.sum() - 1, 1), statistic)))
