"""The additive model's search: lines first, then curves, then pairs."""

import itertools
from collections.abc import Sequence

import numpy as np

from fewfit.engine.additive.axes import CURVED, Kind
from fewfit.engine.additive.blocks import Block
from fewfit.engine.additive.posterior import VARIANCES, Posterior
from fewfit.engine.additive.prices import PAIRED, Prices
from fewfit.engine.additive.search import Search

LINES, CURVES, PAIRS = range(3)
# A stage ends after so many rounds, or once a round adds so few blocks.
STAGES = {LINES: (2, 1), CURVES: (6, 1), PAIRS: (15, 0)}


class CurveSearch(Search):
    def run(self) -> Posterior:
        self.posterior.blocks = self._offers.singles(sorted(self._limits.forced), [Kind.PLAIN])
        for block in self.posterior.blocks:
            block.variance, block.fixed = VARIANCES[-1], True
        super().run()
        self._straighten()
        return self.posterior

    def _improve(self) -> None:
        for stage, (most_rounds, few) in STAGES.items():
            for _ in range(most_rounds if stage < PAIRS or self._limits.pairs else 0):
                self.rounds += 1
                if added := self._add(self._candidates(stage)):
                    self._refit()
                if dropped := self._drop():
                    self._refit()
                if added <= few and not (dropped and stage == PAIRS):
                    break

    def _straighten(self) -> None:
        """A curve that is only kept for its pairs' sake, and has shrunk to nothing, becomes a line."""
        posterior = self.posterior
        degrees = np.add.reduceat(posterior.degrees, posterior.starts[:-1])[1:]
        for place, block in enumerate(posterior.blocks):
            alone = sum(each.axes == block.axes for each in posterior.blocks) == 1
            if block.kind in CURVED and alone and degrees[place] < 0.1:
                posterior.blocks[place] = self._offers.single(block.axes[0], Kind.PLAIN)
                posterior.blocks[place].beta = np.zeros(1)

    def _prices(self, held: Sequence[Block]) -> Prices:
        return Prices(
            held, self._axes, self._limits, self.posterior.deviance, self._family.quadratic
        )

    def _candidates(self, stage: int) -> list[Block]:
        offers, held = self._offers, self.posterior.blocks
        found = offers.singles(
            self._axes, [Kind.PLAIN, Kind.GAP, *[Kind.RANK, Kind.BEND] * (stage > LINES)]
        )
        effects: dict[int, np.ndarray] = {}
        for block in held:
            for j in block.axes:
                effects[j] = effects.get(j, 0) + block.beta @ self._columns[block]
        strongest = sorted(effects, key=lambda j: -round(effects[j].std(), 9))
        cut = [(j,) for j in strongest if stage > LINES and Kind.BEND in self._axes[j].offers]
        found += offers.singles((j for (j,) in cut), [Kind.SPIKES])
        pairs = []
        if stage == PAIRS:
            own = {block.axes for block in held if len(block.axes) == 2}
            # In a narrow table, a variable may enter for a pair's sake alone.
            paired = self._axes if len(self._axes) <= PAIRED else strongest[:PAIRED]
            more = (
                itertools.combinations(sorted(paired), 2) if len(own) < self._limits.pairs else ()
            )
            pairs = sorted(own.union(more))
            wanted = [
                *((pair, Kind.COARSE) for pair in pairs),
                *((pair, Kind.FINE) for pair in sorted(own)),
            ]
            found += filter(None, itertools.starmap(offers.smooth_pair, wanted))
        ridge = 3 * self._weight.mean() if self._family.quadratic else 0.5
        found += offers.thresholds([*cut, *pairs], self._residual, self._weight, ridge)
        keys = {block.key for block in held}
        return [block for block in found if block.key not in keys and self._dropped[block.key] < 2]
