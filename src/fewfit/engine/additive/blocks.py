"""A block is some columns whose coefficients share the prior N(0, variance). It enters or leaves whole."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import product

import numpy as np

from fewfit.engine import kernels
from fewfit.engine.additive.axes import SEARCHED, Axis, Basis, Kind

PRODUCTS = {Kind.COARSE: 9, Kind.FINE: 64}
FEWEST_ROWS = 8
CORNERS_TRIED = 8
# A cut must gain this much on the residuals alone to be worth a closer look.
LEAST_GAIN = {Kind.STEP: 1, Kind.CORNER: 8}

Pair = tuple[int, ...]


class Block:
    """A column is one function of each of its `axes`, multiplied, centred and scaled.

    `rough` holds the columns on the searched rows, in single precision. A `fixed` block stays, and
    keeps its variance.
    """

    def __init__(
        self, axes: Pair, kind: Kind, bases: list[Basis], raw: np.ndarray, cut: Hashable = None
    ) -> None:
        self.axes, self.kind, self.bases, self.key = axes, kind, bases, (axes, kind, cut)
        self._center = raw.sum(axis=1, keepdims=True, dtype=float) / raw.shape[1]
        centred = raw - self._center.astype(np.result_type(raw, np.float32))
        self.rough, self.scale = centred.astype(np.float32, copy=False), 1.0
        if kind not in SEARCHED:
            squares = np.einsum("ij,ij->", self.rough, self.rough, dtype=float)
            self.scale = max(math.sqrt(squares / raw.shape[1]), 1e-9)
            self.rough /= np.float32(self.scale)
        self.fixed = False
        self.variance, self.beta = 0.01, np.zeros(len(raw))

    def __len__(self) -> int:
        return len(self.beta)

    def on(self, values: Sequence[np.ndarray]) -> np.ndarray:
        """The columns at any points. `values` has an entry per axis of this block."""
        return self.of(basis.on(own) for basis, own in zip(self.bases, values, strict=True))

    def of(self, sides: Iterable[np.ndarray]) -> np.ndarray:
        """The columns, from each of its bases at some points."""
        return (reduce(np.multiply, sides) - self._center) / self.scale


class Offers:
    """The blocks that could enter. Those that need no residuals are built once, when first wanted."""

    def __init__(self, axes: dict[int, Axis]) -> None:
        self.axes = axes
        self._singles: dict[Hashable, Block] = {}
        self._pairs: dict[Hashable, Block | None] = {}
        self._cut: dict[Hashable, list[Block]] = {}

    def exact(self, block: Block) -> np.ndarray:
        """Its columns on the searched rows, in double precision."""
        return block.of(
            self.axes[j].on_rows(own) for j, own in zip(block.axes, block.bases, strict=True)
        )

    def single(self, j: int, kind: Kind) -> Block:
        if (j, kind) not in self._singles:
            basis = self.axes[j].offers[kind]
            self._singles[j, kind] = Block((j,), kind, [basis], self.axes[j].on_rows(basis))
        return self._singles[j, kind]

    def singles(self, axes: Iterable[int], kinds: Sequence[Kind]) -> list[Block]:
        return [self.single(j, kind) for j in axes for kind in kinds if kind in self.axes[j].offers]

    def smooth_pair(self, pair: Pair, kind: Kind) -> Block | None:
        if (pair, kind) not in self._pairs:
            self._pairs[pair, kind] = self._products(pair, kind)
        return self._pairs[pair, kind]

    def _products(self, pair: Pair, kind: Kind) -> Block | None:
        """The products of largest prior variance. Fine ones get a flatter prior."""
        first, second = (self.axes[j] for j in pair)
        spreads = np.outer(first.spreads, second.spreads)
        if kind is Kind.FINE and spreads.size <= PRODUCTS[Kind.COARSE]:
            return None
        largest = np.argsort(-spreads.round(9), axis=None, kind="stable")[: PRODUCTS[kind]]
        i, j = np.unravel_index(largest, spreads.shape)
        lift = np.maximum(spreads[i, j], 1e-6) ** (-0.5 * (kind is Kind.FINE))
        bases = [
            Basis(first.smooth.knots, first.smooth.table[:, i] * lift),
            Basis(second.smooth.knots, second.smooth.table[:, j]),
        ]
        raw = first.smooth_on_rows[i] * second.smooth_on_rows[j] * lift[:, None].astype(np.float32)
        return Block(pair, kind, bases, raw)

    def thresholds(
        self, places: Iterable[Pair], residual: np.ndarray, weight: np.ndarray, ridge: float
    ) -> Iterator[Block]:
        """The best step of each single variable, and the quadrants of the pairs' best corners."""
        found = []
        for place in places:
            first, second = self.axes[place[0]], self.axes[place[-1]]
            other = (
                (second.bins, second.bin_count)
                if len(place) == 2
                else (np.zeros_like(first.bins), 1)
            )
            gain, *cuts = kernels.best_corner(
                first.bins,
                other[0],
                first.bin_count,
                other[1],
                residual,
                weight,
                ridge,
                FEWEST_ROWS,
            )
            found.append((-round(gain, 6), place, cuts[: len(place)]))
        corners = sorted(each for each in found if len(each[1]) == 2)[:CORNERS_TRIED]
        # A cut often stays the best from one round to the next.
        earlier, self._cut = self._cut, {}
        for loss, place, cuts in [*(each for each in found if len(each[1]) == 1), *corners]:
            kind, key = Kind.STEP if len(place) == 1 else Kind.CORNER, (place, tuple(cuts))
            if -loss > LEAST_GAIN[kind]:
                self._cut[key] = earlier.get(key) or list(self._parts(kind, *key))
                yield from self._cut[key]

    def _parts(self, kind: Kind, place: Pair, cuts: tuple[int, ...]) -> Iterator[Block]:
        """The upper side of a step, or the quadrants of a corner."""
        halves = []
        for j, cut in zip(place, cuts, strict=True):
            upper = self.axes[j].step(cut)
            rows = self.axes[j].on_rows(upper)
            halves.append(
                [(upper, rows), (Basis(upper.knots, 1 - upper.table), 1 - rows)][: len(place)]
            )
        for sides in product(*halves):
            raw = reduce(np.multiply, (rows for _, rows in sides))
            block = Block(place, kind, [basis for basis, _ in sides], raw, cuts)
            if FEWEST_ROWS <= np.count_nonzero(block.rough > 0) <= raw.size - FEWEST_ROWS:
                yield block
