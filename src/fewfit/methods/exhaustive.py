"""The best subset by branch and bound (Furnival and Wilson, 1974). The empty model competes."""

import math
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from pydantic import Field

from fewfit.design.matrix import Design
from fewfit.engine.branch_bound import (
    Leaders,
    quick_incumbent,
    search_near_the_best,
    search_subsets,
)
from fewfit.engine.fitting import Fit
from fewfit.engine.greedy import walk_by_criterion
from fewfit.engine.problem import Problem
from fewfit.engine.scorer import Scorer
from fewfit.methods import stepwise
from fewfit.methods._options import CriterionOptions, LimitOptions
from fewfit.methods._refit import names_of, selection_of
from fewfit.model.selection import Selection
from fewfit.notices import Code, Notice
from fewfit.tabular import Table, table_of

BILLION = 1e9


class Options(LimitOptions, CriterionOptions):
    budget: float = Field(30, ge=0)
    """Work allowed for the proof, in billions of multiply-adds."""
    top: int | None = Field(None, ge=0, le=10_000)
    """Subsets to rank, besides the best of each size. Unset: 10 in a study's final fit."""
    ranking_budget: float = Field(10, ge=0)
    """Work allowed for each of those two lists."""

    def for_final_fit(self) -> Self:
        return self.model_copy(update={"top": 10}) if self.top is None else self

    @property
    def fallback(self) -> stepwise.Options:
        alike = self.model_dump(include={"criterion", "penalty", "max_variables"})
        return stepwise.Options(kind="stepwise", **alike)

    def check(self, problem: Problem) -> None:
        self.fallback.check(problem)


def _search(scorer: Scorer, leaders: Leaders, known: list[Fit], budget: float) -> float:
    for fit in known:
        leaders.offer(fit)
    unexplored = search_subsets(scorer, leaders, scorer.fitter.work + budget * BILLION)
    known += [*leaders.top, *leaders.by_size.values()]
    return unexplored


def _table(scorer: Scorer, fits: Iterable[Fit], names: list[str]) -> Table:
    criteria = [scorer.criterion_named(name) for name in scorer.problem.family.criteria]
    return table_of([
        {
            "parameters": fit.size,
            "deviance": fit.deviance,
            **{each.name: each.shown(each(fit.deviance, fit.size)) for each in [scorer.criterion, *criteria]},
            "terms": names_of(fit.terms, names),
        }
        for fit in fits
    ])  # fmt: skip


def select(design: Design, options: Options, rng: np.random.Generator) -> Selection:
    scorer = options.scorer(design.problem).limit_to(options.max_variables)
    known, leaders = [quick_incumbent(scorer)], Leaders(scorer, 1, by_size=False)
    if scorer.restricted:  # the quick one may not be allowed
        known.append(
            walk_by_criterion(scorer, scorer.smallest_fit(), add=True, remove=True).fits[-1]
        )
    elif (design.problem.widths > 1).any():  # it keeps every category
        known.append(walk_by_criterion(scorer, known[0], add=True, remove=True).fits[-1])
    bound = _search(scorer, leaders, known, options.budget)
    if bound < math.inf:
        # Without a proof, make sure at least that no stepwise search would do better.
        _, from_full = stepwise.walk_of(design, options.fallback)
        ends = leaders.top[0], scorer.smallest_fit(), scorer.fitter.fit(from_full.fits[-1].terms)
        for start in ends:
            known.append(walk_by_criterion(scorer, start, add=True, remove=True).fits[-1])
            leaders.offer(known[-1])
        search_near_the_best(scorer, leaders, scorer.fitter.work + options.budget * BILLION / 10)
        known += leaders.top
    details: dict[str, Any] = {}
    tables, notices = {}, []
    if options.top:
        sizes, ranked = (
            Leaders(scorer, 1, by_size=True),
            Leaders(scorer, options.top, by_size=False),
        )
        details["by_size_proven"] = (
            _search(scorer, sizes, known, options.ranking_budget) == math.inf
        )
        details["top_proven"] = _search(scorer, ranked, known, options.ranking_budget) == math.inf
        for fit in known:
            leaders.offer(fit)
            sizes.offer(fit)
        tables["top"] = _table(scorer, ranked.top, design.terms)
        tables["by_size"] = _table(
            scorer, (sizes.by_size[size] for size in sorted(sizes.by_size)), design.terms
        )
        if not all(details.values()):
            text = "ranking_budget ran out, so the ranked lists show the best subsets found."
            notices.append(Notice(Code.PARTIAL_SEARCH, text))
        bound = math.inf if any(details.values()) else bound

    best, shown = leaders.top[0], scorer.criterion.shown
    score = scorer.score(best)
    gap = float(abs(shown(score) - shown(min(bound, score))))
    details |= {"proven": bound >= score, "gap": gap, "fits": scorer.fitter.fitted_count}
    unproven = (
        "The best subset is unproven: a proof is beyond the work budget, and another subset may be up to "
        f"{gap:.3g} better in {scorer.criterion.name}. Raise budget to search further."
    )
    notices += [] if details["proven"] else [Notice(Code.UNPROVEN, unproven)]
    return selection_of(design, scorer, best, details=details, tables=tables, notices=notices)
