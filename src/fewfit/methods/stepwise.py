"""Forward, backward and two-way stepwise selection, by a criterion or by p-values.

By a criterion it takes the same moves as R's `step` (Venables and Ripley, 2002).
"""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from fewfit.design import Design
from fewfit.engine.greedy import Walk, walk_by_criterion, walk_by_p_value
from fewfit.engine.scorer import Scorer
from fewfit.files import Table
from fewfit.methods._common import CriterionName, CriterionOptions, selection_of
from fewfit.selection import Selection


class Options(CriterionOptions):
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


def search(scorer: Scorer, options: Options) -> Walk:
    add, remove = options.direction != "backward", options.direction != "forward"
    from_full = remove and not (add and options.start == "empty")
    start = scorer.full_fit() if from_full else scorer.smallest_fit()
    fit_all = options.candidates == "exact"
    if options.criterion != "p_value":
        return walk_by_criterion(scorer, start, add, remove, fit_all)
    enter, leave = options.p_enter if add else None, options.p_remove if remove else None
    return walk_by_p_value(scorer, start, enter, leave, fit_all)


def evidence(scorer: Scorer, walk: Walk, names: list[str]) -> dict[str, Any]:
    """The path, and every step's candidates with their fitted values or bounds."""
    criterion, labels = scorer.criterion, np.array(names, object)
    deviances = np.array([fit.deviance for fit in walk.fits])
    sizes = np.array([fit.size for fit in walk.fits])
    entered = [fit.terms[term] for fit, term in zip(walk.fits[1:], walk.moved, strict=True)]
    steps: Table = {
        "step": np.arange(len(walk.fits)),
        "move": ["start", *("add" if each else "remove" for each in entered)],
        "term": ["", *labels[walk.moved]],
        "df_residual": scorer.problem.rows - sizes,
        "deviance": deviances,
        "criterion": criterion.shown(criterion(deviances, sizes)),
    }
    if walk.log_p:
        steps |= {"p": np.exp([np.nan, *walk.log_p]), "log_p": np.array([np.nan, *walk.log_p])}

    at = np.concatenate([np.full(len(moves.terms), step) for step, moves in walk.tables])
    terms, after, bounds, fitted = (
        np.concatenate([getattr(moves, key) for _, moves in walk.tables])
        for key in ("terms", "sizes", "deviances", "fitted")
    )
    inside = np.array([fit.terms for fit in walk.fits])[at, terms]
    candidates: Table = {
        "step": at + 1,
        "move": np.where(inside, "remove", "add"),
        "term": labels[terms],
        "df": np.abs(after - sizes[at]),
        "deviance": bounds,
        "criterion": criterion.shown(criterion(bounds, after)),
        "value": np.where(fitted, "fitted", "bound"),
    }
    return {
        "details": {"stopped": walk.stopped, "fits": scorer.fitted_count},
        "tables": {"steps": steps, "candidates": candidates},
        "warnings": ["The search stopped at the size cap for wide tables."]
        * ("cap" in walk.stopped),
    }


def select(design: Design, options: Options, rng: np.random.Generator) -> Selection:
    scorer = options.scorer(design.problem)
    walk = search(scorer, options)
    return selection_of(design, scorer, walk.fits[-1], **evidence(scorer, walk, design.terms))
