"""From a search's winning subset to a model at full precision."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewfit.design.matrix import Design
from fewfit.engine import kernels
from fewfit.engine.firth import firth
from fewfit.engine.fitting import Fit, Fitter
from fewfit.engine.problem import Problem
from fewfit.engine.scorer import Scorer
from fewfit.errors import ConvergenceError, listing
from fewfit.model.fitted import Model
from fewfit.model.selection import Selection
from fewfit.notices import Code, Notice


@dataclass
class Refit:
    """Coefficients on every column of `terms`, after the intercept."""

    terms: np.ndarray
    beta: np.ndarray
    estimation: str
    aliased: tuple[int, ...] = ()
    notices: tuple[Notice, ...] = ()


def _deviance(problem: Problem, fit: Fit, beta: np.ndarray) -> float:
    """The deviance of some coefficients on the fit's columns, from the rows themselves."""
    eta = kernels.linear_predictor(problem.table, fit.columns, beta)
    return problem.family.deviance(problem.y, eta, problem.mass)


def _maximum_likelihood(fitter: Fitter, fit: Fit) -> np.ndarray:
    """The coefficients at full precision. They must reproduce the deviance that the search saw."""
    if fitter.family.quadratic:
        choices = [fitter.least_squares(fit.columns)]
        choices[0][0] += fitter.offset
        margin = 1e-6 * fit.deviance + 1e-14 * fitter.null_deviance
    else:
        expansion, margin = fitter.expansion(fit), 1e-6
        choices = [fit.beta + expansion.inverse @ expansion.gradient[fit.columns], fit.beta]
    # Rounding the target itself limits how well a perfect linear fit can be reproduced.
    margin += 1e-11 * fit.deviance + 1e-26 * fitter.problem.rows * fitter.offset**2
    for beta in choices:
        if abs(_deviance(fitter.problem, fit, beta) - fit.deviance) <= margin:
            return beta
    raise ConvergenceError("The final fit")


def separation_of(fitter: Fitter, fit: Fit, names: list[str]) -> str | None:
    """Say how the fit is separated and by which variables, if it is."""
    if not fit.separators and not fitter.separated(fit):
        return None
    culprits = fit.terms
    if not (fitter.separated(fit) and fitter.rows_used(fit.separators).any()):
        culprits = np.logical_or.reduce([separator.terms for separator in fit.separators])
    extent = "Complete" if fitter.separated(fit) else "Quasi-complete"
    return f"{extent} separation by {listing(names_of(culprits, names))}"


def refit(fitter: Fitter, fit: Fit, names: list[str]) -> Refit:
    """Refit a search's winner to full precision, or by Firth's method if it is separated."""
    problem, warnings = fitter.problem, {}
    if separation := separation_of(fitter, fit, names):
        beta, estimation = firth(problem, fit), "Firth"
        warnings[Code.SEPARATION] = (
            f"{separation}: the model is refitted by Firth's method. Its deviance is "
            f"{_deviance(problem, fit, beta):.2f}; criteria use the limit of {fit.deviance:.2f} "
            "that infinite coefficients would reach."
        )
    else:
        beta, estimation = _maximum_likelihood(fitter, fit), "maximum likelihood"
        residual = fitter.expansion(fit).errors if problem.family.has_classes else np.empty(0)
        if certain := int((np.abs(residual) < 10 * np.finfo(float).eps).sum()):
            warnings[Code.CERTAINTY] = (
                f"{certain:,} fitted probabilities are numerically 0 or 1. The estimates are finite, "
                "but some rest on very few rows."
            )
    columns = problem.column_mask(fit.terms).nonzero()[0]
    estimated = np.zeros(len(columns), bool)
    estimated[columns.searchsorted(fit.columns)] = True
    padded = np.zeros(len(columns))
    padded[estimated] = beta
    aliased = tuple((~estimated[1:]).nonzero()[0].tolist())
    if aliased:
        repeating = listing(names[term] for term in np.unique(problem.owners[columns[~estimated]]))
        warnings[Code.ALIASED] = (
            f"{len(aliased)} column(s) of {repeating} repeat other columns, and have no coefficient."
        )
    return Refit(
        fit.terms, padded, estimation, aliased, tuple(map(Notice, warnings, warnings.values()))
    )


def model_of(design: Design, found: Refit, **changes: Any) -> Model:
    dataset, encoding = design.dataset, design.encoding.only(found.terms)
    model = Model(
        "", dataset.target, dataset.schema.only(encoding.variables), encoding,
        encoding.column_names, float(found.beta[0]) + dataset.shift, found.beta[1:],
        found.estimation, found.aliased,
    )  # fmt: skip
    return replace(model, **changes)


def names_of(terms: np.ndarray, names: list[str]) -> list[str]:
    return [names[term] for term in terms.nonzero()[0].tolist()]


def selection_of(design: Design, scorer: Scorer, fit: Fit, **evidence: Any) -> Selection:
    """The selection of a subset search, scored by the scorer's criterion unless told otherwise."""
    found = refit(scorer.fitter, fit, design.terms)
    score = float(scorer.criterion.shown(scorer.score(fit)))
    fields = {"criterion": scorer.criterion.name, "score": score, **evidence}
    fields["notices"] = [*found.notices, *evidence.get("notices", ())]
    return Selection(model_of(design, found), **fields)
