"""A stepwise walk as tables."""

from typing import Any

import numpy as np

from fewfit.engine.greedy import Walk
from fewfit.engine.scorer import Scorer
from fewfit.notices import Code, Notice
from fewfit.tabular import Table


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
        "details": {"stopped": walk.stopped, "fits": scorer.fitter.fitted_count},
        "tables": {"steps": steps, "candidates": candidates},
        "notices": [Notice(Code.SIZE_CAP, "The search stopped at the size cap for wide tables.")]
        * walk.capped,
    }
