"""What the methods share: their options' base, and turning a winning subset into a model."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field

from fewfit.design.matrix import Design
from fewfit.engine import kernels
from fewfit.engine.firth import firth
from fewfit.engine.fitting import Fit, Fitter
from fewfit.engine.logistic import unit_deviances
from fewfit.engine.problem import Problem
from fewfit.engine.scorer import Scorer
from fewfit.errors import ConvergenceError, listing
from fewfit.model.fitted import Model
from fewfit.model.selection import Selection
from fewfit.settings import Settings

MOST_INNER_FOLDS = 1000
CriterionName = Literal["aic", "bic", "cp", "adj_r2"]
FoldIds = Annotated[list[int] | None, BeforeValidator(lambda ids: np.asarray(ids).tolist())]


class MethodOptions(Settings):
    kind: str

    def for_final_fit(self) -> Self:
        """The options for a study's fit on all training rows, where more evidence is wanted."""
        return self


class CriterionOptions(MethodOptions):
    criterion: CriterionName = "aic"
    """aic or bic; for linear models also cp or adj_r2."""
    penalty: float | None = Field(None, ge=0, le=1e12)
    """A penalty per coefficient, in place of AIC's 2 or BIC's ln n."""

    def scorer(self, problem: Problem) -> Scorer:
        name = self.criterion if self.criterion in ("bic", "cp", "adj_r2") else "aic"
        if self.penalty is not None and name in ("aic", "bic"):
            return Scorer(problem, "penalty", self.penalty)
        return Scorer(problem, name)


@dataclass
class Estimate:
    """Coefficients on every column of `terms`, after the intercept."""

    terms: np.ndarray
    beta: np.ndarray
    estimation: str
    aliased: tuple[int, ...] = ()
    warnings: tuple[str, ...] = ()


def _deviance(problem: Problem, fit: Fit, beta: np.ndarray) -> float:
    """The deviance of some coefficients on the fit's columns, from the rows themselves."""
    eta = np.empty(problem.rows)
    kernels.linear_predictor(problem.X, fit.columns, beta, eta)
    return float(unit_deviances(problem.y, eta, problem.logistic).sum())


def _maximum_likelihood(fitter: Fitter, fit: Fit) -> np.ndarray:
    """The coefficients at full precision. They must reproduce the deviance that the search saw."""
    if fitter.logistic:
        expansion = fitter.expansion(fit)
        choices = [fit.beta + expansion.inverse @ expansion.gradient[fit.columns], fit.beta]
    else:
        choices = [fitter.least_squares(fit.columns)]
        choices[0][0] += fitter.offset
    # Rounding the target itself limits how well a perfect linear fit can be reproduced.
    margin = 1e-6 if fitter.logistic else 1e-6 * fit.deviance + 1e-14 * fitter.null_deviance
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


def estimate(fitter: Fitter, fit: Fit, names: list[str]) -> Estimate:
    """Refit a search's winner to full precision, or by Firth's method if it is separated."""
    problem, warnings = fitter.problem, []
    if separation := separation_of(fitter, fit, names):
        beta, estimation = firth(problem, fit), "Firth"
        warnings.append(
            f"{separation}: the model is refitted by Firth's method. Its deviance is "
            f"{_deviance(problem, fit, beta):.2f}; criteria use the limit of {fit.deviance:.2f} "
            "that infinite coefficients would reach."
        )
    else:
        beta, estimation = _maximum_likelihood(fitter, fit), "maximum likelihood"
        residual = fitter.expansion(fit).residual if problem.logistic else np.empty(0)
        if certain := int((np.abs(residual) < 10 * np.finfo(float).eps).sum()):
            warnings.append(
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
        warnings.append(
            f"{len(aliased)} column(s) of {repeating} repeat other columns, and have no coefficient."
        )
    return Estimate(fit.terms, padded, estimation, aliased, tuple(warnings))


def model_of(design: Design, found: Estimate, **changes: Any) -> Model:
    dataset, encoding = design.dataset, design.encoding.only(found.terms)
    model = Model(
        "", dataset.target, dataset.schema.only(encoding.names), encoding,
        encoding.column_names(dataset.schema.logged), float(found.beta[0]), found.beta[1:],
        found.estimation, found.aliased,
    )  # fmt: skip
    return replace(model, **changes)


def names_of(terms: np.ndarray, names: list[str]) -> list[str]:
    return [names[term] for term in terms.nonzero()[0].tolist()]


def selection_of(design: Design, scorer: Scorer, fit: Fit, **evidence: Any) -> Selection:
    """The selection of a subset search, scored by the scorer's criterion unless told otherwise."""
    found = estimate(scorer, fit, design.terms)
    score = float(scorer.criterion.shown(scorer.score(fit)))
    fields = {"criterion": scorer.criterion.name, "score": score, **evidence}
    fields["warnings"] = [*found.warnings, *evidence.get("warnings", ())]
    return Selection(model_of(design, found), **fields)
