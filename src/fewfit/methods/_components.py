"""Stepwise selection among projected components, for `pca` and `isomap`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from fewfit.design.matrix import Design
from fewfit.engine.greedy import check_length, walk_by_criterion
from fewfit.errors import NotApplicableError
from fewfit.labels import distinct_names
from fewfit.methods._options import CriterionOptions
from fewfit.methods._refit import model_of, refit
from fewfit.methods._steps import evidence
from fewfit.model.projections import Projection
from fewfit.model.selection import Selection


def split_columns(design: Design) -> tuple[list[int], np.ndarray]:
    """The forced variables' columns, which pass by the projection, and the columns it reads."""
    problem = design.problem
    forced = problem.column_mask(problem.forced)[1:]
    if forced.all():
        raise NotApplicableError("Every variable is forced, so there is nothing to project.")
    return forced.nonzero()[0].tolist(), problem.X[1:][~forced] if forced.any() else problem.X[1:]


def most_components(design: Design) -> int:
    problem = design.problem
    return max(1, problem.size_cap - problem.width_of(problem.forced))


def with_fixed_signs(axes: np.ndarray) -> np.ndarray:
    """An eigenvector's sign is arbitrary; make each row's largest entry positive."""
    return axes * np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]


def select_components(
    design: Design,
    options: CriterionOptions,
    scores: np.ndarray,
    prefix: str,
    projection_of: Callable[[np.ndarray], Projection],
    tables: dict[str, Any],
) -> Selection:
    """Search both ways from all components. `projection_of` builds the projection onto some."""
    problem = design.problem
    forced = problem.on_terms(problem.forced)
    starts = np.append(forced.starts, forced.starts[-1] + np.arange(1, len(scores) + 1))
    is_forced = np.append(forced.forced, np.zeros(len(scores), bool))
    projected = replace(forced, X=np.vstack([forced.X, scores]), starts=starts, forced=is_forced)
    check_length(projected, len(scores), len(projected.X))
    scorer = options.scorer(projected)
    walk = walk_by_criterion(scorer, scorer.full_fit(), add=True, remove=True)

    passed = design.encoding.only(problem.forced)
    labels = [f"{prefix}{index + 1}" for index in range(len(scores))]
    fit = walk.fits[-1]
    found = refit(scorer.fitter, fit, [*passed.names, *labels])
    kept = fit.terms[forced.term_count :].nonzero()[0]
    chosen = [labels[index] for index in kept]
    if chosen:
        features = distinct_names([*passed.column_names, *chosen])
        every_term = replace(found, terms=np.ones(problem.term_count, bool))
        model = model_of(design, every_term, features=features, projection=projection_of(kept))
    else:
        model = model_of(design, replace(found, terms=problem.forced))
    search = evidence(scorer, walk, [*passed.names, *labels])
    details = {**search["details"], "components": len(scores), "kept": chosen}
    score = float(scorer.criterion.shown(scorer.score(fit)))
    return Selection(
        model,
        scorer.criterion.name,
        score,
        details,
        search["tables"] | tables,
        list(found.notices),
    )
