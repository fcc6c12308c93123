"""Ridge, lasso and elastic net with a cross-validated penalty, and the relaxed lasso.

The relaxed lasso refits each subset on the path without a penalty, and cross-validates that refit
(Meinshausen, 2007; glmnet's `relax = TRUE, gamma = 0`).
"""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from fewfit.design.encoding import INTERCEPT
from fewfit.design.matrix import Design
from fewfit.engine.firth import firth
from fewfit.engine.fitting import Fitter
from fewfit.engine.fold_fits import fold_fitters
from fewfit.engine.folds import Folds, summarise_folds
from fewfit.engine.paths import Path, PathSolver
from fewfit.engine.problem import Problem
from fewfit.methods._options import MOST_INNER_FOLDS, FoldIds, MethodOptions
from fewfit.methods._refit import Refit, model_of, refit, separation_of
from fewfit.model.selection import Selection
from fewfit.notices import Code, Notice


class Options(MethodOptions):
    alpha: float = Field(0.5, ge=0, le=1)
    """The mix: 0 is ridge, 1 is lasso."""
    rule: Literal["min", "1se"] = "min"
    """The penalty of least CV loss (min), or the largest within one standard error (1se)."""
    relax: bool = False
    """Refit each subset without a penalty."""
    folds: int = Field(10, ge=2, le=MOST_INNER_FOLDS)
    """Folds that choose the penalty."""
    fold_ids: FoldIds = None
    """A fold number per training row, in place of random folds."""
    lambdas: list[Annotated[float, Field(gt=0)]] | None = Field(
        None, min_length=1, max_length=10_000
    )
    """Penalties to try, in place of glmnet's grid."""


def _subsets(problem: Problem, betas: np.ndarray) -> np.ndarray:
    entered = np.logical_or.reduceat(betas != 0, problem.starts[:-1], axis=-1)
    return problem.with_required(entered | problem.forced)


def _relaxed_deviances(problem: Problem, path: Path, folds: Folds) -> np.ndarray:
    deviances = np.empty((len(path.betas) - 1, len(path.lambdas)))
    for lane, fold in enumerate(fold_fitters(problem, folds)):
        subsets, position = np.unique(
            _subsets(problem, path.betas[lane + 1]), axis=0, return_inverse=True
        )
        order, losses = subsets.sum(axis=1).argsort(kind="stable"), np.empty(len(subsets))
        near = None
        # Neighbours on the path share one starting Hessian.
        for some in np.array_split(order, 1 + len(order) // 6):
            fits = fold.fitter.fit_many(list(subsets[some]), near)
            losses[some], near = [fold.held_out_deviance(fit) for fit in fits], fits[-1]
        deviances[lane] = losses[position]
    return deviances


def _estimate(design: Design, solver: PathSolver, path: Path, step: int, at_top: bool) -> Refit:
    """The model at one penalty. No penalty holds back forced variables that separate the classes."""
    problem, beta = design.problem, path.betas[0, step]
    separation = None
    if problem.forced_may_separate:
        fitter = Fitter(problem)
        forced = fitter.fit(problem.forced)
        if fitter.separated(forced):
            return refit(fitter, forced, design.terms)
        separation = separation_of(fitter, forced, design.terms)
    beta = solver.polish(float(path.lambdas[step]), beta)
    unpenalised = problem.column_mask(problem.forced)
    if at_top:
        beta *= unpenalised
    warnings = []
    if separation:
        beta *= ~unpenalised
        beta[forced.columns] = firth(problem, forced, offset=beta @ problem.X)
        text = f"{separation}: the forced variables are refitted by Firth's method."
        warnings.append(Notice(Code.SEPARATION, text))
    terms = _subsets(problem, beta)
    return Refit(terms, beta[problem.column_mask(terms)], "penalised", (), tuple(warnings))


def select(design: Design, options: Options, rng: np.random.Generator) -> Selection:
    problem = design.problem
    folds = design.folds(options.folds, options.fold_ids, rng)
    solver = PathSolver(problem, options.alpha, folds)
    given = None if options.lambdas is None else np.sort(options.lambdas)[::-1]
    # The lasso and the relaxed lasso follow one path.
    cap = problem.size_cap if options.relax and problem.wide else None
    key = ("path", options.alpha, folds.ids.tobytes(), str(options.lambdas), cap)
    if key not in design.shared:
        design.shared[key] = solver.solve(given, cap)
    path = design.shared[key]
    deviances = (
        _relaxed_deviances(problem, path, folds)
        if options.relax
        else solver.held_out_deviances(path)
    )
    loss, error = summarise_folds(deviances, np.bincount(folds.ids, problem.mass)[folds.held_out()])
    # Penalties whose losses differ by rounding alone tie, and the larger one wins.
    least = int((loss <= loss.min() * (1 + 1e-10)).argmax())
    within = int((loss <= loss[least] + error[least]).argmax())
    chosen = least if options.rule == "min" else within

    # At the top of the grid every penalised coefficient is exactly zero.
    at_top = chosen == 0 and given is None and options.alpha >= 1e-3
    found = _estimate(design, solver, path, chosen, at_top)
    if options.relax:
        fitter = Fitter(problem)
        found = refit(fitter, fitter.fit(found.terms), design.terms)
    details: dict[str, Any] = {
        "lambda": float(path.lambdas[chosen]),
        "lambda_min": float(path.lambdas[least]),
        "lambda_1se": float(path.lambdas[within]),
        "folds": len(deviances),
    }
    sizes = _subsets(problem, path.betas[0]).sum(axis=1)
    entered = path.betas[0].any(axis=0)
    names = np.array([INTERCEPT, *design.encoding.column_names], object)
    tables = {
        "path": {
            "lambda": path.lambdas,
            "terms": sizes,
            "dev_ratio": path.explained,
            "cv_loss": loss,
            "cv_se": error,
        },
        "path_coefficients": {
            "name": names[entered],
            **{f"step_{step + 1}": betas[entered] for step, betas in enumerate(path.betas[0])},
        },
    }
    return Selection(
        model_of(design, found),
        "cv_loss",
        float(loss[chosen]),
        details,
        tables,
        list(found.notices),
    )
