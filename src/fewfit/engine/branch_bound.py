"""Best subsets by branch and bound. The kernel walks the tree; this module fits and keeps score."""

import itertools
import math
from functools import cmp_to_key

import numpy as np

from fewfit.engine import kernels
from fewfit.engine import tree_state as at
from fewfit.engine.criteria import TIE
from fewfit.engine.expansion import Expansion
from fewfit.engine.fitting import Fit
from fewfit.engine.moves import NewtonSteps
from fewfit.engine.scorer import Scorer
from fewfit.engine.weighting import for_kernels

# The stack holds one matrix per free term. Past this many entries no proof is within reach.
MOST_STACK_ENTRIES = 40_000_000
# Returning to Python this often keeps Ctrl-C prompt.
WORK_PER_CALL = 2e9
# Each branch of the root costs about half as much again as the one before it. So with more than so many
# still open after this share of the budget, no proof is in reach.
HOPELESS = {0.01: 22, 0.1: 12}
NEAR_TERMS = 20
# A visit to a node in Python takes as long as this many multiply-adds.
NODE_WORK = 1e6


class Leaders:
    """The best `count` subsets seen and, if asked, the best with each number of coefficients."""

    def __init__(self, scorer: Scorer, count: int, by_size: bool) -> None:
        self._scorer, self._count, self._wants_sizes = scorer, count, by_size
        self.top: list[Fit] = []
        self.by_size: dict[int, Fit] = {}
        self._sizes = np.arange(len(scorer.problem.X) + 1)
        self._size_ceilings = np.full(len(self._sizes), np.inf if by_size else -np.inf)
        self.ceilings = np.full(len(self._sizes), np.inf)
        # No allowed subset has more coefficients than the widest variables and every interaction.
        problem, joint = scorer.problem, np.unique(scorer.problem.hierarchy[:, 0])
        widest = np.sort(np.delete(problem.widths, joint))[::-1][: scorer.most_variables]
        self._too_large = slice(2 + int(widest.sum() + problem.widths[joint].sum()), None)
        self.ceilings[self._too_large] = -np.inf

    def _compare(self, first: Fit, second: Fit) -> int:
        """Ties go to fewer coefficients, then fewer terms, then the terms that come first."""
        gap = self._scorer.score(first) - self._scorer.score(second)
        if abs(gap) > TIE:
            return -1 if gap < 0 else 1
        left, right = ((f.size, f.terms.sum(), *f.terms.nonzero()[0]) for f in (first, second))
        return int(left > right) - int(left < right)

    def offer(self, fit: Fit) -> None:
        if fit.deviance > self.ceilings[fit.size] or not self._scorer.allows(fit.terms):
            return
        criterion = self._scorer.criterion
        holder = self.by_size.get(fit.size)
        if self._wants_sizes and (holder is None or self._compare(fit, holder) < 0):
            self.by_size[fit.size] = fit
            tied = self._scorer.score(fit) + TIE
            self._size_ceilings[fit.size] = criterion.ceiling(tied, self._sizes)[fit.size]
        if fit not in self.top:
            self.top = sorted([*self.top, fit], key=cmp_to_key(self._compare))[: self._count]
        if len(self.top) == self._count:
            ceilings = criterion.ceiling(self._scorer.score(self.top[-1]) + TIE, self._sizes)
            np.maximum(ceilings, self._size_ceilings, out=self.ceilings)
            self.ceilings[self._too_large] = -np.inf


class Tree:
    """All subsets of `root` that differ from it in the `free` terms, none of them entangled."""

    def __init__(self, scorer: Scorer, leaders: Leaders, root: Fit, free: np.ndarray) -> None:
        self._scorer, self._leaders, self._root = scorer, leaders, root
        self._quadratic = scorer.problem.family.quadratic
        depths, width = len(free) + 1, root.size
        self._starts = root.columns.searchsorted(scorer.problem.starts[:-1])
        self._stops = self._starts + scorer.problem.widths
        self._counts = np.zeros((depths, 6), np.int64)
        self._values = np.zeros((depths, 4))
        self._orders = np.zeros((depths, len(free)), np.int64)
        self._listed = np.zeros((depths, width), np.int64)
        # Rows padded to whole vector registers need no scalar remainder loops.
        padded = -(-width // 32) * 32
        self._betas = np.zeros((depths, padded))
        self._inverses = np.zeros((depths, width, padded))
        self._residuals = np.zeros((depths, 0 if self._quadratic else len(scorer.fitter.y)))
        self._counts[0, [at.SIZE, at.FREE]] = width, len(free)
        self._orders[0] = free
        self._anchors: dict[int, Expansion] = {}
        self._depth = 0
        self._anchor(root)

    def _anchor(self, fit: Fit) -> None:
        """Let the current node's subtree use the exact quadratic model of its fit."""
        scorer, depth = self._scorer, self._depth
        places = self._root.columns.searchsorted(fit.columns)
        self._anchors[depth] = expansion = scorer.fitter.expansion(fit)
        self._counts[depth, at.ANCHOR], self._betas[depth], self._inverses[depth] = depth, 0, 0
        self._betas[depth, places] = expansion.beta
        self._inverses[depth][places[:, None], places] = expansion.removal_inverse
        base, reach = fit.deviance, 0.0
        if expansion.sound and not self._quadratic:
            self._residuals[depth], reach = expansion.errors, expansion.reach()
        elif expansion.sound:
            base -= expansion.rounding_margin
        self._values[depth] = fit.deviance, 0, base, reach
        scorer.fitter.work += NODE_WORK

    def _fit_node(self) -> None:
        scorer, depth, node = self._scorer, self._depth, self._counts[self._depth]
        terms = self._root.terms.copy()
        terms[self._counts[1 : depth + 1, at.REMOVED]] = False
        fit = scorer.fitter.fit(terms, scorer.fitter.recall(self._anchors[node[at.ANCHOR]]))
        scorer.fitter.work += NODE_WORK
        self._leaders.offer(fit)
        self._values[depth, at.LOWER] = fit.deviance
        below = self._leaders.ceilings[self._smallest_size(depth) : fit.size]
        # A sound quadratic model of a linear problem is exact, and serves the whole subtree.
        exact = self._quadratic and np.isfinite(self._inverses[node[at.ANCHOR]]).all()
        if not exact and node[at.FREE] > 1 and fit.deviance <= below.max():
            self._anchor(fit)

    def _smallest_size(self, depth: int) -> int:
        free = self._orders[depth, : self._counts[depth, at.FREE]]
        return int(self._counts[depth, at.SIZE] - self._scorer.problem.widths[free].sum())

    def _open_branches(self) -> int:
        """The root's later children that the removal of their first column does not rule out."""
        order, variances = self._orders[0], self._inverses[0].diagonal()
        smallest = self._root.size - self._scorer.problem.widths[order].cumsum()
        roofs = np.maximum.accumulate(self._leaders.ceilings[self._root.size :: -1])[::-1]
        first = self._starts[order]
        still_open = (
            self._root.deviance + self._betas[0, first] ** 2 / variances[first] <= roofs[smallest]
        )
        return int(still_open[self._counts[0, at.CURSOR] :].sum())

    def search(self, budget: float) -> float:
        """Search until the scorer's work reaches `budget`, or that is hopeless.

        Returns the least score left unexplored.
        """
        began = self._scorer.fitter.work
        for share, most in HOPELESS.items():
            unexplored = self._search_until(began + share * (budget - began))
            if unexplored == math.inf or self._open_branches() > most:
                return unexplored
        return self._search_until(budget)

    def _search_until(self, budget: float) -> float:
        scorer = self._scorer
        while self._depth >= 0 and scorer.fitter.work < budget:
            status, self._depth, work = kernels.advance(
                scorer.fitter.table, for_kernels(scorer.fitter.mass), not self._quadratic, self._root.columns,
                self._starts, self._stops, self._leaders.ceilings, self._counts, self._values,
                self._orders, self._listed, self._betas, self._inverses, self._residuals, self._depth,
                min(budget - scorer.fitter.work, WORK_PER_CALL),
            )  # fmt: skip
            scorer.fitter.work += work
            if status == at.NEEDS_FIT:
                self._fit_node()
        return min(
            (
                float(scorer.criterion(self._values[depth, at.LOWER], self._smallest_size(depth)))
                for depth in range(self._depth + 1)
                if self._counts[depth, at.CURSOR] < self._counts[depth, at.FREE]
            ),
            default=math.inf,
        )


def quick_incumbent(scorer: Scorer) -> Fit:
    """Backward elimination on the full model's quadratic, with one real fit at the end."""
    problem, full = scorer.problem, scorer.full_fit()
    expansion, places = (
        scorer.fitter.expansion(full),
        full.columns.searchsorted(problem.starts[:-1]),
    )
    inverse = expansion.removal_inverse.copy()
    singles = (~problem.forced & ~problem.entangled & (problem.widths == 1)).nonzero()[0]
    order = singles[np.isfinite(inverse.diagonal()[places[singles]])]
    rises = np.empty(len(order))
    kernels.eliminate(inverse, expansion.beta.copy(), places, order, rises)
    deviances = full.deviance + np.append(0, rises.cumsum())
    dropped = scorer.criterion(deviances, full.size - np.arange(len(deviances))).argmin()
    terms = full.terms.copy()
    terms[order[:dropped]] = False
    return scorer.fitter.fit(terms, full)


def search_near_the_best(scorer: Scorer, leaders: Leaders, budget: float) -> None:
    """Search all choices of the terms whose fate is most in doubt, and again from any better subset."""
    problem, best = scorer.problem, None
    movable = ~problem.forced & ~problem.entangled
    while best is not leaders.top[0] and scorer.fitter.work < budget:
        best, doubts = leaders.top[0], np.full(problem.term_count, np.inf)
        for leaving in (False, True):
            if len(terms := (movable & (best.terms == leaving)).nonzero()[0]):
                changes = NewtonSteps(scorer.fitter, best, terms, leaving).changes
                sizes = best.size + problem.widths[terms] * (1 - 2 * leaving)
                doubts[terms] = scorer.criterion(np.maximum(best.deviance + changes, 0), sizes)
        free = np.sort(doubts.argsort(kind="stable")[: min(NEAR_TERMS, movable.sum())])
        terms = best.terms.copy()
        terms[free] = True
        leaders.offer(root := scorer.fitter.fit(terms, best))
        if len(free) * root.size**2 <= MOST_STACK_ENTRIES:
            Tree(scorer, leaders, root, free).search(budget)


def search_subsets(scorer: Scorer, leaders: Leaders, budget: float) -> float:
    """Offer `leaders` every subset that could matter.

    Returns a lower bound on the scores left unexplored at `budget`: infinity if there are none.
    """
    problem = scorer.problem
    full = scorer.full_fit()
    leaders.offer(full)
    leaders.offer(smallest := scorer.smallest_fit())
    weakest_bound = float(scorer.criterion(full.deviance, smallest.size))
    free = (~problem.forced & ~problem.entangled).nonzero()[0]
    if len(free) * full.size**2 > MOST_STACK_ENTRIES:
        return weakest_bound
    # Terms that share columns change each other's rank, so each choice of them has its own tree.
    entangled = (~problem.forced & problem.entangled).nonzero()[0]
    if len(entangled) > math.log2(max((budget - scorer.fitter.work) / NODE_WORK, 1)):
        return weakest_bound
    floors, free_columns = dict[frozenset[int], float](), problem.widths[free].sum()
    for leaving in itertools.product([False, True], repeat=len(entangled)):
        gone, terms = frozenset(itertools.compress(entangled.tolist(), leaving)), full.terms.copy()
        terms[list(gone)], unexplored = False, math.inf
        ceiling = leaders.ceilings[len(problem.independent(terms)) - free_columns :].max()
        # Leaving out one more term cannot lower the deviance, so many choices need no fit.
        floors[gone] = max((floors[gone - {term}] for term in gone), default=0)
        if floors[gone] <= ceiling:
            leaders.offer(root := scorer.fitter.fit(terms, full))
            floors[gone] = root.deviance
            if root.deviance <= ceiling:
                unexplored = Tree(scorer, leaders, root, free).search(budget)
        if not all(leaving) and (unexplored < math.inf or scorer.fitter.work >= budget):
            return weakest_bound
    return unexplored
