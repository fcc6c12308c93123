"""Forward, backward and two-way stepwise selection, by a criterion or by p-values.

By a criterion it takes the same moves as R's `step` (Venables and Ripley, 2002).
"""

import math
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from fewfit.design.matrix import Design
from fewfit.engine.greedy import Walk, check_length, walk_by_criterion, walk_by_p_value
from fewfit.engine.problem import Problem
from fewfit.engine.scorer import Scorer
from fewfit.methods._options import CriterionName, CriterionOptions, LimitOptions
from fewfit.methods._refit import selection_of
from fewfit.methods._steps import evidence
from fewfit.model.selection import Selection


class Options(LimitOptions, CriterionOptions):
    direction: Literal["forward", "backward", "both"] = "both"
    """forward, backward or both."""
    criterion: Literal[CriterionName, "p_value"] = "aic"  # type: ignore[assignment]
    """aic, bic or p_value; for linear models also cp or adj_r2."""
    start: Literal["full", "empty"] = "full"
    """Where a search in both directions starts: full or empty."""
    p_enter: float = Field(0.1, gt=0, lt=1)
    """With p_value, a term enters below this level."""
    p_remove: float = Field(0.1, gt=0, lt=1)
    """With p_value, a term leaves above this level."""
    candidates: Literal["bounds", "exact"] = "bounds"
    """exact fits every candidate move, for the record. The choice is the same."""

    @model_validator(mode="after")
    def _levels_cannot_cycle(self) -> Self:
        if self.direction == "both" and self.p_enter > self.p_remove:
            raise ValueError(
                "p_enter must not exceed p_remove, or a term could enter and leave forever."
            )
        return self

    @property
    def from_full(self) -> bool:
        return self.direction == "backward" or (self.direction == "both" and self.start == "full")

    def check(self, problem: Problem) -> None:
        super().check(problem)
        steps, width = float((~problem.forced).sum()), float(len(problem.X))
        if not self.from_full:
            # About this share of one-column terms enters even if all are noise.
            usual = math.log(problem.total) if self.criterion == "bic" else 2
            share = math.erfc(math.sqrt((usual if self.penalty is None else self.penalty) / 2))
            share = self.p_enter if self.criterion == "p_value" else share
            share = min(
                share, (self.max_variables or math.inf) / max(steps, 1), problem.size_cap / width
            )
            check_length(problem, steps * share, width * share)
        elif not problem.wide:
            check_length(problem, steps, width)


def search(scorer: Scorer, options: Options) -> Walk:
    add, remove = options.direction != "backward", options.direction != "forward"
    start = scorer.full_fit() if options.from_full else scorer.smallest_fit()
    fit_all = options.candidates == "exact"
    if options.criterion != "p_value":
        return walk_by_criterion(scorer, start, add, remove, fit_all)
    enter, leave = options.p_enter if add else None, options.p_remove if remove else None
    return walk_by_p_value(scorer, start, enter, leave, fit_all)


def walk_of(design: Design, options: Options) -> tuple[Scorer, Walk]:
    """Other methods may want the same walk."""
    if (key := ("walk", options.model_dump_json())) not in design.shared:
        scorer = options.scorer(design.problem).limit_to(options.max_variables)
        design.shared[key] = scorer, search(scorer, options)
    scorer, walk = design.shared[key]
    return scorer, walk


def select(design: Design, options: Options, rng: np.random.Generator) -> Selection:
    scorer, walk = walk_of(design, options)
    return selection_of(design, scorer, walk.fits[-1], **evidence(scorer, walk, design.terms))
