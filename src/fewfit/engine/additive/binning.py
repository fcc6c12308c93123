"""A variable in fine bins with round edges, and the few wide bins that fit a residual best."""

import math
from dataclasses import dataclass

import numpy as np

from fewfit.engine import kernels
from fewfit.engine.additive.axes import Axis, Basis, marks_of
from fewfit.engine.additive.posterior import gains

FINE_BINS = 32
# The prior precision of a bin's effect, while cuts are sought.
RIDGE = 0.2
# In log-likelihood. Cuts are cheap, since the fit shrinks each rise anyway.
CUT_PRICE, TURN_PRICE = 0.1, 1.0
# Cuts follow a smoothed effect, so as not to chase noise, and this share of the raw one.
RAW = 0.25


@dataclass(frozen=True)
class BinRules:
    most: int
    fewest_rows: float
    most_turns: int

    def cuts(
        self, parts: list[np.ndarray], ridge: float, cut_price: float, sign: int = 0
    ) -> tuple[float, list[int]]:
        """The best cuts between fine bins with these scores, weights and rows, and their net gain."""
        sums, cuts = np.zeros((3, len(parts[0]) + 1)), np.empty(self.most, np.int64)
        np.cumsum(parts, axis=1, out=sums[:, 1:])
        gain, count = kernels.best_segments(
            sums, self.fewest_rows, ridge, cut_price, TURN_PRICE, self.most - 1,
            0 if sign else self.most_turns, sign, cuts,
        )  # fmt: skip
        return gain, cuts[:count].tolist()


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and not above `high`.

    >>> roundest(1310, 1720), roundest(0, 0.03), roundest(-4, 17), roundest(0.29, 0.3)
    (1500.0, 0.03, 0.0, 0.3)
    """
    top = math.floor(math.log10(max(abs(low), abs(high)))) + 1
    for exponent in range(top, top - 17, -1):
        for step in (5, 1):
            multiple = math.floor(high / (step * 10.0**exponent) + 1e-9) * step
            if low < (value := float(f"{multiple}e{exponent}")) <= high:
                return value
    return high


def round_edges(values: np.ndarray) -> np.ndarray:
    """One near each quantile, or between each two values if there are few. A bin holds its lower edge."""
    ordered = np.sort(values[~np.isnan(values)])
    if not len(ordered):
        return ordered
    marks = marks_of(ordered, FINE_BINS)[1:]
    firsts, lasts = ordered.searchsorted(marks), ordered.searchsorted(marks, "right")
    # An edge may move by this many rows to find a round number.
    slack = np.diff(firsts, prepend=0).clip(max=len(ordered) // FINE_BINS) // 2
    slack *= lasts - firsts < slack
    lows, highs = ordered[firsts - slack - 1], ordered[(firsts + slack).clip(max=len(ordered) - 1)]
    # A spike, such as at zero, gets an edge above it too.
    spikes = np.append(
        ordered.searchsorted(ordered[0], "right"), lasts[lasts - firsts > len(ordered) / FINE_BINS]
    )
    spikes = spikes[(spikes < len(ordered)) & (spikes > len(ordered) / FINE_BINS)]
    ranges = zip([*lows, *ordered[spikes - 1]], [*highs, *ordered[spikes]], strict=True)
    edges = np.unique([roundest(float(low), float(high)) for low, high in ranges])
    return edges[np.diff(ordered.searchsorted(edges), prepend=0) > 0]


def _smoothed(score: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The scores that a random walk along the bins would explain, and a little of the rest."""
    if len(score) < 3:
        return score
    walk = np.tri(len(score), len(score) - 1, -1)
    walk -= weight @ walk / weight.sum()
    information = walk.T * weight @ walk
    _, variance = gains(information, score @ walk)
    fitted = walk @ np.linalg.solve(information + np.eye(len(information)) / variance, score @ walk)
    explained = weight * (fitted + score.sum() / weight.sum())
    return explained + RAW * (score - explained)


class BinnedAxis(Axis):
    """`values` are fine bins, then one for gaps. Unless those have an effect, they are in the bin `fill`."""

    def __init__(
        self, values: np.ndarray, rows: np.ndarray, fill: int, gaps: bool, sign: int
    ) -> None:
        """`rows` counts each fine bin, and the gaps, among all training rows."""
        self.values, self.offers, self.bin_count = values, {}, len(rows) - 1
        self.rows, self.fill, self.gaps, self.sign = rows, fill, gaps, sign

    def step(self, last_below: int) -> Basis:
        places = np.append(np.arange(self.bin_count), self.fill)
        return Basis(None, (places > last_below).astype(float)[:, None])

    def basis(self, cuts: list[int]) -> Basis:
        """A rise at each cut, so that the prior is a random walk; and then the gaps."""
        gaps = np.arange(len(self.rows))[:, None] == self.bin_count
        return Basis(
            None,
            np.hstack([*(self.step(cut - 1).table for cut in cuts), *[gaps] * self.gaps]),
        )

    def best_cuts(
        self, score: np.ndarray, weight: np.ndarray, rules: BinRules
    ) -> tuple[float, list[int], np.ndarray]:
        """From the sums in each fine bin: the net gain, the cuts, and the coefficients of their `basis`."""
        score = score - weight * score.sum() / weight.sum()
        score[:-1] = _smoothed(score[:-1], weight[:-1])
        gap = score[-1] / (weight[-1] + RIDGE) * self.gaps
        gain, cuts = rules.cuts(
            [score[:-1], weight[:-1], self.rows[:-1]], RIDGE, CUT_PRICE, self.sign
        )
        if self.gaps and gain < 0:
            gain, cuts = 0.0, []
        scores, weights = (np.add.reduceat(each[:-1], [0, *cuts]) for each in (score, weight))
        values = scores / (weights + RIDGE)
        beyond_fill = gap - values[np.searchsorted(cuts, self.fill, "right")]
        return (
            gain + gap * score[-1] / 2,
            cuts,
            np.append(np.diff(values), [beyond_fill] * self.gaps),
        )
