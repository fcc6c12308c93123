"""What one variable offers: sets of functions of it, and bins in which to look for a threshold."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from fewfit.engine.interpolation import Slots, interpolated, slots_of
from fewfit.lazy import cached_property

SEGMENTS = 30
BENDS = 12
BINS = 64
# Rarer levels keep the average effect. In pairs, only the commonest have their own.
MOST_LEVELS = 250
LEVELS_IN_PAIRS = 12
# A curve's variance grows between knots partly with the rows there, and otherwise evenly.
BY_ROWS = 0.3


class Kind(Enum):
    PLAIN = auto()  # a straight line, or levels
    GAP = auto()
    RANK = auto()
    BEND = auto()
    SPIKES = auto()
    STEP = auto()
    COARSE = auto()
    FINE = auto()
    CORNER = auto()
    BINS = auto()


CURVED = (Kind.RANK, Kind.BEND, Kind.SPIKES, Kind.STEP)
# Their thresholds were the best of many.
SEARCHED = (Kind.STEP, Kind.CORNER)


@dataclass(frozen=True, eq=False)
class Basis:
    """Each column of `table` is a function; see `interpolation`."""

    knots: np.ndarray | None
    table: np.ndarray

    def on(self, values: np.ndarray) -> np.ndarray:
        return interpolated(self.table, slots_of(values, self.knots))


class Axis(ABC):
    """`smooth` holds the functions that pairs multiply, and `spreads` their prior deviations."""

    values: np.ndarray
    knots: np.ndarray | None = None
    offers: dict[Kind, Basis]
    smooth: Basis
    spreads: np.ndarray
    bins: np.ndarray
    bin_count: int

    @cached_property
    def _slots(self) -> Slots:
        return slots_of(self.values, self.knots)

    def on_rows(self, basis: Basis) -> np.ndarray:
        """Most bases have the same knots, and placing the rows among them is most of the work."""
        known = basis.knots is self.knots
        return interpolated(basis.table, self._slots) if known else basis.on(self.values)

    @cached_property
    def smooth_on_rows(self) -> np.ndarray:
        return self.on_rows(self.smooth).astype(np.float32)

    @abstractmethod
    def step(self, last_below: int) -> Basis:
        """The indicator of the upper side of a cut between bins."""


class LevelAxis(Axis):
    def __init__(self, values: np.ndarray, levels: int, y: np.ndarray) -> None:
        self.values, codes = values, values.astype(np.intp)
        counts = np.bincount(codes, minlength=levels)
        self._shares = counts / len(codes)
        commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        commonest = commonest[:1] if len(commonest) == 2 else commonest[:MOST_LEVELS]
        indicators = (np.arange(levels)[:, None] == commonest).astype(float)
        self.offers = {Kind.PLAIN: self._basis(indicators)} if counts.max() < len(codes) else {}
        shares = self._shares[commonest[:LEVELS_IN_PAIRS]]
        self.smooth = self._basis((indicators[:, :LEVELS_IN_PAIRS] - shares) / np.sqrt(shares[0]))
        self.spreads = np.sqrt(shares / shares[0])
        # A threshold parts the levels by their shrunken mean of the target.
        means = np.bincount(codes, y - y.mean(), levels) / (counts + 10)
        self.bin_count = min(levels, BINS)
        self._bin_of = means.argsort(kind="stable").argsort() * self.bin_count // levels
        self.bins = self._bin_of[codes].astype(np.uint8)

    def _basis(self, table: np.ndarray) -> Basis:
        return Basis(None, np.vstack([table, self._shares @ table]))

    def step(self, last_below: int) -> Basis:
        return self._basis((self._bin_of > last_below).astype(float)[:, None])


class NumberAxis(Axis):
    """Every function but the gap's own gives a gap its value at `fill`."""

    def __init__(self, values: np.ndarray, fill: float, gaps: bool) -> None:
        self.values, self._fill = values, fill
        filled, ordered = (
            np.where(np.isnan(values), fill, values),
            np.sort(values[~np.isnan(values)]),
        )
        self.offers, self.bin_count = {}, 1
        if not len(ordered) or ordered[0] == ordered[-1]:
            return
        self.knots = knots = marks_of(ordered, SEGMENTS)
        lower, upper, weight = slots_of(filled, knots)
        mass = (
            np.bincount(lower, 1 - weight, len(knots)) + np.bincount(upper, weight, len(knots))
        ) / len(values)
        rises = mass[1:] + mass[:-1]
        rises = BY_ROWS * rises / rises.sum() + (1 - BY_ROWS) / len(rises)
        # The principal components of a random walk along the knots, smoothest first.
        walk = np.tri(len(knots), len(rises), -1) * np.sqrt(rises)
        walk -= mass @ walk
        stress = np.sqrt(BY_ROWS * mass + (1 - BY_ROWS) / len(knots))
        _, spreads, turns = np.linalg.svd(walk * stress[:, None], full_matrices=False)
        waves = walk @ turns.T / spreads[0]
        self.smooth, self.spreads = self._basis(knots, waves), spreads / spreads[0]

        self.offers[Kind.PLAIN] = self._basis(knots[[0, -1]], np.array([[0.0], [1.0]]))
        if gaps:
            self.offers[Kind.GAP] = Basis(knots[[0, -1]], np.array([[0.0], [0.0], [1.0]]))
        if len(knots) > 2:
            self.offers[Kind.RANK] = self._basis(knots, np.append(0, rises.cumsum())[:, None])
            self.offers[Kind.BEND] = self._basis(knots, waves[:, :BENDS])
        if len(knots) > 5:
            self.offers[Kind.SPIKES] = self._basis(knots, np.eye(len(knots))[:, mass > 0.01])
        self._above = marks_of(ordered, BINS - 1)[1:]
        self._below = ordered[ordered.searchsorted(self._above) - 1]
        self.bins = self._above.searchsorted(filled, "right").astype(np.uint8)
        self.bin_count = len(self._above) + 1

    def _basis(self, knots: np.ndarray, table: np.ndarray) -> Basis:
        lower, share = divmod(float(np.interp(self._fill, knots, np.arange(len(knots)))), 1)
        low, high = table[int(lower)], table[int(lower) + (share > 0)]
        return Basis(knots, np.concatenate([table, [low + (high - low) * share]]))

    def step(self, last_below: int) -> Basis:
        knots = np.array([self._below[last_below], self._above[last_below]])
        return self._basis(knots, np.array([[0.0], [1.0]]))


def marks_of(ordered: np.ndarray, segments: int) -> np.ndarray:
    """Quantiles. Those that a spike, such as at zero, would take go to the other values."""

    def quantiles(values: np.ndarray, count: int) -> np.ndarray:
        return np.unique(values[np.rint(np.linspace(0, len(values) - 1, count + 1)).astype(int)])

    distinct = ordered[np.append(True, ordered[1:] > ordered[:-1])]
    if len(distinct) <= segments + 1:
        return distinct
    marks = quantiles(ordered, segments)
    if len(marks) > 0.75 * segments:
        return marks
    counts = ordered.searchsorted(marks, "right") - ordered.searchsorted(marks)
    others = ordered[~np.isin(ordered, marks[counts > len(ordered) / segments])]
    return np.union1d(marks, quantiles(others, segments - len(marks) + 1)) if len(others) else marks
