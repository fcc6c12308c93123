"""What one step of a study hands to the next."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fewfit.data.dataset import Dataset
from fewfit.design.encoding import Encoding
from fewfit.files import Table
from fewfit.model.selection import Selection


@dataclass(frozen=True, eq=False)
class Split:
    """`row_names` holds the training rows' identifiers, if the table has any."""

    train: Dataset
    test: Dataset
    encoding: Encoding
    row_names: np.ndarray
    notes: list[str]
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class ResampleFit:
    """`held_out` predicts the resample's held-out rows; `probes`, a fixed sample of training rows."""

    terms: list[str]
    warnings: list[str]
    held_out: np.ndarray
    probes: np.ndarray


@dataclass(frozen=True, eq=False)
class MethodRun:
    """A method on the training rows and on each resample, or the reason why it was skipped."""

    selection: Selection | None
    resamples: list[ResampleFit] = field(default_factory=list)
    reason: str | None = None


@dataclass(frozen=True, eq=False)
class Findings:
    """`summary` becomes summary.json, and each of `tables` a CSV file."""

    summary: dict[str, Any]
    tables: dict[str, Table]
