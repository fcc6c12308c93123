"""A scorecard's search and fit: a few bins for each of a few variables, and no pairs.

A number's bins are searched. A category keeps a shrunken effect for every level until the end, and is
grouped only then, so that grouping cannot fit noise.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fewfit.engine.additive.axes import Axis, Kind
from fewfit.engine.additive.binning import FINE_BINS, BinnedAxis, BinRules
from fewfit.engine.additive.blocks import Block
from fewfit.engine.additive.posterior import Posterior
from fewfit.engine.additive.prices import Limits, variable_price
from fewfit.engine.additive.search import Search
from fewfit.engine.additive.whole_fit import chunks_of
from fewfit.engine.families import LOGISTIC
from fewfit.engine.weighting import Weights, weights_at

MOST_ROUNDS = 8
RECUTS = 2
# A variable must lower the deviance by this share. A card is read by people, so it is dear.
VARIABLE_SHARE = 0.002
# What each cut costs a variable, beyond the evidence that its coefficient loses anyway.
SEARCH_PRICE = 0.1
GROUP_PRICE = 0.25
FORCED_VARIANCE = 0.25
TOLERANCE = 1e-4


class BinBlock(Block):
    """`signs` are the directions in which its `cuts` must move."""

    def __init__(self, j: int, axis: BinnedAxis, cuts: list[int], rises: np.ndarray) -> None:
        basis = axis.basis(cuts)
        super().__init__((j,), Kind.BINS, [basis], basis.on(axis.values))
        self.cuts, self.signs, self.beta = cuts, np.sign(rises[: len(cuts)]), rises * self.scale

    @property
    def wrong_ways(self) -> np.ndarray:
        return self.beta[: len(self.cuts)] * self.signs < 0


class CardSearch(Search):
    def __init__(
        self, axes: dict[int, Axis], y: np.ndarray, mass: Weights, limits: Limits, rules: BinRules
    ) -> None:
        super().__init__(axes, y, mass, LOGISTIC, limits)
        self._rules = rules

    def _prices(self, held: Sequence[Block]) -> Callable[[Block], float]:
        price = variable_price(len(held), len(self._axes), VARIABLE_SHARE * self.posterior.deviance)
        return lambda block: price + SEARCH_PRICE * len(block) * isinstance(block, BinBlock)

    def _offer(self, j: int, least_gain: float, own: Block | None = None) -> Block | None:
        """The variable's best block, given the others. `own` is the one that it has now."""
        axis = self._axes[j]
        if not isinstance(axis, BinnedAxis):
            return self._offers.single(j, Kind.PLAIN)
        score, weight = (
            np.bincount(axis.values, each, len(axis.rows))
            for each in (self._residual, self._weight)
        )
        if own is not None:
            score += weight * _effects(own)
        gain, cuts, rises = axis.best_cuts(score, weight, self._rules)
        if gain < least_gain or not len(rises):
            return None
        if isinstance(own, BinBlock) and own.cuts == cuts:
            return own
        return BinBlock(j, axis, cuts, rises)

    def _improve(self) -> None:
        posterior = self.posterior
        for j in sorted(self._limits.forced.intersection(self._axes) - self._variables):
            if (block := self._offer(j, -np.inf)) is not None:
                block.variance, block.fixed = FORCED_VARIANCE, True
                posterior.blocks.append(block)
                self._refit()
        for _ in range(MOST_ROUNDS):
            self.rounds += 1
            held, least = self._variables, VARIABLE_SHARE * posterior.deviance / 4
            offers = (self._offer(j, least) for j in self._axes if j not in held)
            if added := self._add(
                [b for b in offers if b is not None and self._dropped[b.key] < 2]
            ):
                self._refit()
            for _ in range(RECUTS):
                if not self._recut():
                    break
                self._refit()
            if dropped := self._drop():
                self._refit()
            if not added and not dropped:
                break

    def _recut(self) -> bool:
        """Give each number the best bins for what the others leave, one after another."""
        blocks, changed = self.posterior.blocks, False
        for place, old in enumerate(blocks):
            new = self._offer(old.axes[0], -np.inf, old)
            if new is not None and new is not old:
                new.variance, new.fixed = old.variance, old.fixed
                change = (_effects(new) - _effects(old))[self._axes[old.axes[0]].values]
                self._residual -= self._weight * change
                blocks[place], changed = new, True
        return changed


def _effects(block: Block) -> np.ndarray:
    """At each fine bin or level, and then for a gap or an unseen level."""
    return block.beta @ block.on([np.arange(len(block.bases[0].table))])


@dataclass(frozen=True, eq=False)
class CardFit:
    effects: dict[int, np.ndarray]
    degrees: float
    rounds: int


def fit_card(
    codes: Sequence[np.ndarray],
    y: np.ndarray,
    mass: Weights,
    axes: dict[int, Axis],
    rows: np.ndarray,
    limits: Limits,
    rules: BinRules,
) -> CardFit:
    """`axes` hold the searched `rows`. The fit is on all."""
    search = CardSearch(axes, y[rows], weights_at(mass, rows), limits, rules)
    posterior = search.run()
    while True:
        posterior.settle(chunks_of(codes, y, mass, posterior.blocks), TOLERANCE, tuning=2)
        if not _merge_wrong_ways(posterior, axes):
            break
    effects = {block.axes[0]: _effects(block) for block in posterior.blocks}
    return CardFit(effects, float(posterior.degrees.sum()), search.rounds)


def _merge_wrong_ways(posterior: Posterior, axes: dict[int, Axis]) -> bool:
    """A cut that moves against its direction is at its bound, which is no cut."""
    blocks, merged = [], False
    for old in posterior.blocks:
        axis = axes[old.axes[0]]
        if not (
            isinstance(old, BinBlock) and isinstance(axis, BinnedAxis) and old.wrong_ways.any()
        ):
            blocks.append(old)
            continue
        worst, merged = int((old.beta[: len(old.cuts)] * old.signs).argmin()), True
        if len(old) > 1:
            cuts = old.cuts[:worst] + old.cuts[worst + 1 :]
            new = BinBlock(old.axes[0], axis, cuts, np.delete(old.beta, worst) / old.scale)
            new.variance, new.fixed, new.signs = (
                old.variance,
                old.fixed,
                np.delete(old.signs, worst),
            )
            blocks.append(new)
    posterior.blocks = blocks
    return merged


def grouped(
    effects: np.ndarray, weight: np.ndarray, rows: np.ndarray, rules: BinRules
) -> np.ndarray:
    """Each level's effect once alike levels are merged. `weight` is its rows' information."""
    order = effects.argsort(kind="stable")
    fine = np.arange(len(order))
    if len(order) > 2 * FINE_BINS:
        fine = np.unique(rows[order].cumsum() * 2 * FINE_BINS // rows.sum(), return_inverse=True)[1]
    parts = [np.bincount(fine, each[order]) for each in (effects * weight, weight, rows)]
    _, cuts = rules.cuts(parts, 1e-9, GROUP_PRICE, sign=1)
    scores, weights = (np.add.reduceat(each, [0, *cuts]) for each in parts[:2])
    merged = np.empty(len(order))
    merged[order] = (scores / weights)[np.searchsorted(cuts, fine, "right")]
    return merged
