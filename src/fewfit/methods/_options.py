"""The base of every method's options."""

from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field

from fewfit.engine.problem import Problem
from fewfit.engine.scorer import Scorer
from fewfit.errors import NotApplicableError
from fewfit.settings import Settings

MOST_INNER_FOLDS = 1000
CriterionName = Literal["aic", "bic", "cp", "adj_r2"]
FoldIds = Annotated[list[int] | None, BeforeValidator(lambda ids: np.asarray(ids).tolist())]


class MethodOptions(Settings):
    keeps_monotone: ClassVar[bool] = False

    kind: str

    def for_final_fit(self) -> Self:
        """The options for a study's fit on all training rows, where more evidence is wanted."""
        return self

    def check(self, problem: Problem) -> None:
        """Raise `NotApplicableError` if these options cannot serve the problem."""


class LimitOptions(MethodOptions):
    max_variables: int | None = Field(None, ge=1)
    """The most variables, forced ones included."""

    def check(self, problem: Problem) -> None:
        if (forced := problem.forced.sum()) > (self.max_variables or forced):
            raise NotApplicableError(f"max_variables is below the {forced} forced variables.")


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
