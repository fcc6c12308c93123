"""Choosing blocks by their evidence, less their price. A subclass says which blocks there are."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from fewfit.engine.additive.axes import Axis, Kind
from fewfit.engine.additive.blocks import Block, Offers
from fewfit.engine.additive.posterior import Posterior, gains, worth
from fewfit.engine.additive.prices import Limits
from fewfit.engine.families import Family
from fewfit.engine.weighting import Weights, mean_of, weighted
from fewfit.limits import CELLS_AT_ONCE

ADDED_AT_ONCE = 12
MOST_COLUMNS = 700
ROUGH_TOLERANCE = 3.0
# A block leaves only when it is worth this much less than its price, and may return once.
SLACK = 0.3
SURELY_WORTH = 15
# Candidates go in batches that stay in the cache, but BLAS needs this many columns to be quick.
FEWEST_MULTIPLIED = 200


class Search(ABC):
    def __init__(
        self, axes: dict[int, Axis], y: np.ndarray, mass: Weights, family: Family, limits: Limits
    ) -> None:
        self._axes, self._y, self._mass, self._family, self._limits = axes, y, mass, family, limits
        self._offers, self._dropped = Offers(axes), Counter[Hashable]()
        self._columns: dict[Block, np.ndarray] = {}
        self.posterior = Posterior(family, float(family.link(mean_of(y, mass))))
        self.rounds = 0

    def run(self) -> Posterior:
        self._refit()
        self._improve()
        # Variables compete for limited places only now, when their curves and pairs count too.
        while len(self._variables) > (self._limits.variables or np.inf):
            self._drop_weakest_variable()
            if len(self._variables) <= (self._limits.variables or 0) + 3:
                self._improve()
        return self.posterior

    @abstractmethod
    def _improve(self) -> None:
        """Add and drop blocks until little changes."""

    @abstractmethod
    def _prices(self, held: Sequence[Block]) -> Callable[[Block], float]:
        """Of one more block beside those `held`."""

    @property
    def _variables(self) -> set[int]:
        return {j for block in self.posterior.blocks for j in block.axes}

    def _drop_weakest_variable(self) -> None:
        """No other variable may enter afterwards."""
        posterior = self.posterior
        owners = [None, *(block for block in posterior.blocks for _ in block.beta)]

        def together(j: int) -> float:
            own = {
                place: block.variance
                for place, block in enumerate(owners)
                if block and j in block.axes
            }
            root = posterior.root[list(own)]
            return worth(posterior.beta[list(own)], root @ root.T, np.array(list(own.values())))

        weakest = min(sorted(self._variables - self._limits.forced), key=together)
        self._axes = {j: self._axes[j] for j in sorted(self._variables - {weakest})}
        posterior.blocks = [block for block in posterior.blocks if weakest not in block.axes]
        self._dropped.clear()
        self._refit()

    def _exact(self, block: Block) -> np.ndarray:
        if block not in self._columns:
            self._columns[block] = self._offers.exact(block)
        return self._columns[block]

    def _refit(self) -> None:
        posterior, y = self.posterior, self._y
        self._columns = {block: self._exact(block) for block in posterior.blocks}
        self._X = np.vstack([np.ones((1, len(y))), *self._columns.values()])
        posterior.settle(lambda: [(self._X, y, self._mass)], ROUGH_TOLERANCE)
        eta = posterior.beta @ self._X
        self._weight = weighted(self._family.weights(eta), self._mass) / posterior.dispersion
        self._residual = weighted(self._family.residuals(y, eta), self._mass) / posterior.dispersion
        # What a further Newton step would remove is no evidence for a new block.
        precision = np.concatenate(
            [[0], *(np.full(len(b), 1 / b.variance) for b in posterior.blocks)]
        )
        rest = (self._X @ self._residual - precision * posterior.beta) @ posterior.root
        self._residual -= self._weight * (posterior.root @ rest @ self._X)

    def _shortlist(self, candidates: list[Block]) -> dict[Block, float]:
        """The likeliest blocks, judged in single precision, each with the factor on its score.

        Where a numeric target's residuals are large, or the weights are, a large score is less surprising.
        """
        price_of, found = self._prices(self.posterior.blocks), list[tuple[float, Block, float]]()
        prices, by_width = {block: price_of(block) for block in candidates}, defaultdict(list)
        for block in (block for block in candidates if prices[block] < np.inf):
            by_width[len(block)].append(block)
        weight, residual = self._weight.astype(np.float32), self._residual.astype(np.float32)
        whitened = (self.posterior.root.T @ self._X).astype(np.float32) * weight
        against, doubting = (
            np.vstack([whitened, residual]).T,
            self._family.quadratic or self._mass is not None,
        )
        for width, alike in sorted(by_width.items()):
            gram, seen = np.empty((len(alike), width, width)), np.zeros(len(alike))
            cross = np.empty((len(alike), width, against.shape[1]))
            together = max(1, max(CELLS_AT_ONCE // len(weight), FEWEST_MULTIPLIED) // width)
            for first in range(0, len(alike), together):
                part = slice(first, first + together)
                Z = np.array([block.rough for block in alike[part]])
                gram[part] = (Z * weight) @ Z.transpose(0, 2, 1)
                cross[part] = (Z.reshape(-1, len(weight)) @ against).reshape(len(Z), width, -1)
                if doubting:
                    seen[part] = (np.square(Z, out=Z) @ np.square(residual)).sum(axis=1)
            factors = np.sqrt(np.minimum(np.einsum("gii->g", gram) / np.maximum(seen, 1e-30), 1))
            cross, scores = cross[..., :-1], cross[..., -1] * factors[:, None]
            each, _ = gains(gram - cross @ cross.transpose(0, 2, 1), scores)
            found += zip(each.tolist(), alike, factors.tolist(), strict=True)
        shortlist, places = dict[Block, float](), Counter[tuple[int, ...]]()
        for net, block, factor in sorted(
            ((round(gain - prices[block], 3), block, factor) for gain, block, factor in found),
            key=lambda each: -each[0],
        ):
            places[block.axes] += 1
            if net > 0 and places[block.axes] <= 2 and len(shortlist) < 2 * ADDED_AT_ONCE:
                shortlist[block] = factor
        return shortlist

    def _add(self, candidates: list[Block]) -> int:
        """Take the best of the shortlist, update the others for it, and go on while they gain."""
        if not (factors := self._shortlist(candidates)):
            return 0
        held, Z = self.posterior.blocks, np.vstack([self._exact(block) for block in factors])
        score, roots = Z @ self._residual, np.sqrt(self._weight)
        Z *= roots
        cross = (Z * roots) @ self._X.T @ self.posterior.root
        information = Z @ Z.T - cross @ cross.T
        ends = np.cumsum([0, *map(len, factors)]).tolist()
        waiting, least = dict(zip(factors, map(slice, ends, ends[1:]), strict=True)), 0.0
        for added in range(ADDED_AT_ONCE):
            prices, room, nets = self._prices(held), MOST_COLUMNS - sum(map(len, held)), {}
            for block, own in waiting.items():
                gain, block.variance = map(
                    float, gains(information[own, own], score[own] * factors[block])
                )
                if len(block) <= room and gain - prices(block) > least:
                    nets[block] = round(gain - prices(block), 6)
            if not nets:
                return added
            best = max(nets, key=nets.__getitem__)
            # Small gains wait for a refit, after which the quadratic model is right again.
            least, own = least or 0.03 * nets[best], waiting[best]
            pull = np.linalg.solve(
                information[own, own] + np.eye(len(best)) / best.variance, information[own]
            )
            information, score = information - information[:, own] @ pull, score - score[own] @ pull
            lacking = [
                j
                for j in best.axes
                if len(best.axes) == 2 and (j,) not in {each.axes for each in held}
            ]
            for block in [best, *self._offers.singles(lacking, [Kind.PLAIN])]:
                block.beta = np.zeros(len(block))
                held.append(block)
            waiting = {block: waiting[block] for block in nets if block not in held}
        return ADDED_AT_ONCE

    def _may_leave(self, block: Block, others: list[Block]) -> bool:
        """A paired variable keeps a block of its own."""
        needed = any(block.axes[0] in each.axes for each in others)
        return len(block.axes) == 2 or not needed or any(each.axes == block.axes for each in others)

    def _drop(self) -> bool:
        posterior = self.posterior
        beta, covariance, starts = (
            posterior.beta,
            posterior.root @ posterior.root.T,
            posterior.starts,
        )
        held = dict(zip(posterior.blocks, map(slice, starts[1:], starts[2:]), strict=True))
        while True:
            nets = {}
            for block, own in held.items():
                if (value := worth(beta[own], covariance[own, own], block.variance)) < SURELY_WORTH:
                    others = [each for each in held if each is not block]
                    if not block.fixed and self._may_leave(block, others):
                        nets[block] = round(value - self._prices(others)(block) + SLACK, 6)
            if min(nets.values(), default=0) >= 0:
                break
            own = held.pop(worst := min(nets, key=nets.__getitem__))
            pull = np.linalg.solve(covariance[own, own], covariance[own])
            beta, covariance = beta - beta[own] @ pull, covariance - covariance[:, own] @ pull
            self._dropped[worst.key] += 1
        dropped, posterior.blocks = len(held) < len(posterior.blocks), list(held)
        posterior.keep(np.concatenate([beta[:1], *(beta[own] for own in held.values())]))
        return dropped
