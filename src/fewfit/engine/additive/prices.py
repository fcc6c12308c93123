"""What a block must gain, in log evidence, for the model to hold it.

A kind of thing that is rare in the model so far is dearer, as under a beta-binomial prior. So a table
of straight lines seldom gets a false curve, and one full of curves gets the next cheaply.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from fewfit.engine.additive.axes import CURVED, Axis, Kind
from fewfit.engine.additive.blocks import Block

LEAST = 0.5
VARIABLE, CURVE, PAIR = 0.3, 1.0, 1.0
# A variable must also lower the deviance by this share, however many rows there are.
VARIABLE_SHARE = 0.0015
STEP, SPIKES = 2.5, 1.0
# For each side of a corner that had a choice of cuts. Outliers in a numeric target lure corners.
CUT, CUT_FOR_NUMBERS = 2.5, 7.0
# Pairs are sought among this many of the strongest variables.
PAIRED = 14


@dataclass(frozen=True)
class Limits:
    forced: frozenset[int] = frozenset()
    variables: int | None = None
    pairs: int = 12


class Prices:
    """For one more block beside those `held`."""

    def __init__(
        self,
        held: Sequence[Block],
        axes: dict[int, Axis],
        limits: Limits,
        deviance: float,
        quadratic: bool,
    ) -> None:
        self._axes, self._limits, self._cut = axes, limits, CUT_FOR_NUMBERS if quadratic else CUT
        self.variables = {j for block in held for j in block.axes} | limits.forced
        self.pairs = {block.axes for block in held if len(block.axes) == 2}
        self._curved = {block.axes for block in held if block.kind in CURVED}
        bendable = sum(Kind.BEND in axes[j].offers for j in self.variables)
        paired = len(axes) if len(axes) <= PAIRED else min(len(self.variables), PAIRED)
        self._variable = variable_price(len(self.variables), len(axes), VARIABLE_SHARE * deviance)
        self._curve = CURVE + _rarity(
            bendable - len(self._curved) + 2, (len(self._curved) + 1) ** 2
        )
        self._pair = PAIR + _rarity(math.comb(paired, 2) + 1, (len(self.pairs) + 1) ** 2)

    def __call__(self, block: Block) -> float:
        price = len(set(block.axes) - self.variables) * self._variable
        if len(block.axes) == 2 and block.axes not in self.pairs:
            price += self._pair if len(self.pairs) < self._limits.pairs else math.inf
        elif block.kind in CURVED and block.axes not in self._curved:
            price += self._curve
        if block.kind is Kind.CORNER:
            price += self._cut * sum(self._axes[j].bin_count > 2 for j in block.axes)
        return max(price, LEAST) + {Kind.STEP: STEP, Kind.SPIKES: SPIKES}.get(block.kind, 0)


def variable_price(held: int, offered: int, least_fall: float) -> float:
    return VARIABLE + least_fall / 2 + _rarity(offered - held + 1, held + 1)


def _rarity(absent: float, present: float) -> float:
    return max(math.log(absent / present), 0)
