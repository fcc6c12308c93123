"""A table as typed arrays. It needs no pandas, which keeps the selection stages quick to start."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from fewfit.engine.families import LINEAR, LOGISTIC, Family
from fewfit.engine.weighting import Weights, weighted
from fewfit.lazy import cached_property

# Codes for a missing value: for every column, or by column with this key for every one.
MissingCodes = list[str] | dict[str, list[str]]
EVERY_COLUMN = "*"
# With fewer gaps than this, or fewer values, an indicator of gaps would only fit noise.
FEWEST_GAPS = 10


def codes_for(missing: MissingCodes, name: str) -> list[str]:
    if isinstance(missing, list):
        return missing
    return [*missing.get(EVERY_COLUMN, ()), *missing.get(name, ())]


@dataclass(frozen=True)
class Target:
    """`positive` and `negative` are the class labels, and None for a numeric target.

    With `log`, models are fitted to its logarithm.
    """

    name: str
    positive: str | None = None
    negative: str | None = None
    log: bool = False

    @property
    def family(self) -> Family:
        return LINEAR if self.positive is None else LOGISTIC

    def __str__(self) -> str:
        return (
            self.name
            if self.positive is None
            else f"probability that {self.name} = {self.positive}"
        )


@dataclass(frozen=True)
class Schema:
    """How to read a raw frame's variables. It is decided on training rows."""

    names: list[str]
    categorical: list[str] = field(default_factory=list)
    logged: list[str] = field(default_factory=list)
    missing: MissingCodes = field(default_factory=list)
    identifiers: list[str] = field(default_factory=list)
    decimal: str | None = None
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    # 1 where the prediction may only rise with a variable, and -1 where it may only fall.
    monotone: dict[str, int] = field(default_factory=dict)
    splines: list[str] = field(default_factory=list)
    interactions: list[list[str]] = field(default_factory=list)
    # The categories whose first level the user has chosen, and the fewest rows that a level keeps.
    referenced: list[str] = field(default_factory=list)
    min_level: int = 0
    # The sign that each column of money bore in training.
    currencies: dict[str, str] = field(default_factory=dict)
    # How the rows stood for a population: the columns that counted or weighed them, and its share.
    counts: str | None = None
    weights: str | None = None
    prior: float | None = None

    def only(self, names: list[str]) -> "Schema":
        kept = set(names)
        categorical = [name for name in self.categorical if name in kept]
        logged = [name for name in self.logged if name in kept]
        labels = {name: own for name, own in self.value_labels.items() if name in kept}
        currencies = {name: own for name, own in self.currencies.items() if name in kept}
        return replace(
            self,
            names=names,
            categorical=categorical,
            logged=logged,
            value_labels=labels,
            currencies=currencies,
        )


@dataclass(frozen=True, eq=False)
class Dataset:
    """`values[i]` is variable i: numbers with NaN for missing, or positions in its `levels`.

    `row_numbers` count the table's rows from 1. `groups` and `times` are ranks, where the split
    has them. Fits use the sampling `weights`. `shift` is the population's log-odds less theirs.
    """

    schema: Schema
    values: np.ndarray
    levels: dict[str, list[str]]
    row_numbers: np.ndarray
    target: Target = Target("")
    y: np.ndarray = field(default_factory=lambda: np.empty(0))
    forced: list[str] = field(default_factory=list)
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    weights: Weights = None
    shift: float = 0.0

    def __len__(self) -> int:
        return self.values.shape[1]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.values[self.places[name]]

    @cached_property
    def places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.schema.names)}

    @property
    def family(self) -> Family:
        return self.target.family

    @cached_property
    def response(self) -> np.ndarray:
        """`y` as it is fitted."""
        return np.log(self.y) if self.target.log else self.y

    @cached_property
    def population(self) -> Weights:
        """The weights by which predictions are judged. They average 1."""
        weights = (
            weighted(np.exp(self.shift * self.y), self.weights) if self.shift else self.weights
        )
        return None if weights is None or not len(self) else weights / weights.mean()

    def as_modelled(self, names: list[str], rows: np.ndarray | None = None) -> np.ndarray:
        """A copy of some variables on some rows, with the logarithms that the schema asks for."""
        block = self.values[[self.places[name] for name in names]]
        block = block if rows is None else block.take(rows, axis=1)
        for place in map(names.index, set(self.schema.logged).intersection(names)):
            block[place] = logarithms(block[place])
        return block

    def arrays(self) -> dict[str, Any]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}

    def on_rows(self, rows: np.ndarray) -> "Dataset":
        taken: dict[str, Any] = {
            name: array.take(rows, axis=-1) for name, array in self.arrays().items()
        }
        return replace(self, **taken)


def logarithms(values: np.ndarray, otherwise: float = np.nan) -> np.ndarray:
    """Gaps stay gaps. A value that has no logarithm gives `otherwise`."""
    return np.log(values, out=np.full(len(values), otherwise), where=~(values <= 0))


def spread_rows(rows: int, most: int) -> np.ndarray:
    """Up to `most` row positions, evenly spaced."""
    return np.linspace(0, rows - 1, min(rows, most)).astype(int)


def renumbered(codes: np.ndarray) -> np.ndarray:
    """Whole numbers from 0 up, in the same order but with no unused ones between. It needs no sort."""
    return (np.bincount(codes) > 0).cumsum()[codes] - 1
