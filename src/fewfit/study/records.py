"""What one step of a study hands to the next."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from fewfit.data.dataset import Dataset
from fewfit.model.fitted import Model
from fewfit.model.selection import Selection
from fewfit.notices import Code, Notice
from fewfit.tabular import Table

if TYPE_CHECKING:  # slow to import, and the early stages never need it
    from fewfit.study.summary import Evaluation, Summary


@dataclass(frozen=True, eq=False)
class Split:
    """`variables` are the candidates. `row_names` holds the training rows' identifiers, if any.

    `whole` has all the rows as training rows, for `split.refit`.
    """

    train: Dataset
    test: Dataset
    variables: list[str]
    row_names: np.ndarray
    notices: list[Notice]
    whole: Dataset | None = None


@dataclass(frozen=True, eq=False)
class ResampleFit:
    """`held_out` predicts the resample's held-out rows; `probes`, a fixed sample of training rows."""

    terms: list[str]
    codes: list[Code]
    held_out: np.ndarray
    probes: np.ndarray


@dataclass(frozen=True, eq=False)
class MethodRun:
    """A method on the training rows and on each resample, or the reason why it was skipped."""

    selection: Selection | None
    resamples: list[ResampleFit] = field(default_factory=list)
    reason: str = ""


@dataclass(frozen=True, eq=False)
class Predictions:
    """Each finished method's predictions for the training and the test rows."""

    train: dict[str, np.ndarray]
    test: dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Assessment:
    """The results so far. Each of `tables` becomes a CSV file. `final` is the refit on all rows."""

    summary: "Evaluation"
    tables: dict[str, Table]
    models: dict[str, Model]
    final: Model | None

    def tables_of(self, method: str) -> dict[str, Table]:
        prefix = f"{method}/"
        return {
            key.removeprefix(prefix): own
            for key, own in self.tables.items()
            if key.startswith(prefix)
        }


@dataclass(frozen=True, eq=False)
class Findings(Assessment):
    summary: "Summary"
