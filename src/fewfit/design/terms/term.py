"""A term is what gets selected: some columns made from variables, learned on training rows."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from fewfit.data.dataset import Dataset
from fewfit.notices import Notice

# Takes some rows of a dataset's `values`, and writes columns into a block of the design.
Writer = Callable[[np.ndarray, np.ndarray], None]
# Takes the same, and gives one variable as its term models it.
Reader = Callable[[np.ndarray], np.ndarray]
# A reason to doubt a score, and the rows that it applies to.
Doubt = tuple[Notice, np.ndarray]


def indicator_scale(share: float, rows: int) -> float:
    return math.sqrt(share * (1 - share) * rows / max(rows - 1, 1))


@dataclass
class Term(ABC):
    """It has a standardised column per entry of `centers` and `scales`.

    Terms of one kind are learned and written together, since a table may have thousands.
    """

    kind: ClassVar[str]
    # Whether its column is a whole learned effect, whose coefficient means nothing.
    shaped: ClassVar[bool] = False
    name: str
    centers: list[float]
    scales: list[float]

    @property
    def variables(self) -> list[str]:
        return [self.name]

    @property
    def side(self) -> "Term":
        """Its simplest form, for other terms to build on."""
        return self

    @property
    def requires(self) -> list[str]:
        """The terms without which no model may hold this one."""
        return []

    @classmethod
    @abstractmethod
    def learn(
        cls, dataset: Dataset, rows: np.ndarray | None, earlier: dict[str, "Term"]
    ) -> list[Self]:
        """Every term of this kind that the dataset's schema calls for.

        A constant one has no scale. One that is named as an `earlier` one takes its place.
        """

    @classmethod
    @abstractmethod
    def writer(cls, terms: Sequence[Self], starts: np.ndarray, dataset: Dataset) -> Writer:
        """`starts` is each term's first column in the block."""

    @abstractmethod
    def expressions(self) -> list[str]:
        """Each column before it is standardised, as an equation shows it."""

    @abstractmethod
    def doubts(self, dataset: Dataset) -> Iterator[Doubt]: ...

    def hidden_parts(self) -> Iterator[tuple[int, str | None, int, float]]:
        """What a column holds besides its expression: a multiple of a required term's column, or of 1."""
        return iter(())

    def effect_size(self, weights: np.ndarray) -> float:
        """One figure for its weights in original units: the only one, or the range of its effects."""
        return float(weights[0] if len(weights) == 1 else np.ptp(np.append(weights, 0)))

    def notices(self) -> list[Notice]:
        """About what was learned."""
        return []

    def notices_on(self, dataset: Dataset) -> list[Notice]:
        """About how other rows are read."""
        return []

    def check_spellings(self, dataset: Dataset, typed: set[str]) -> None:  # noqa: B027
        """Raise if it needs the spelling of a category that came `typed` as numbers."""

    def wild_rows(self, dataset: Dataset, rows: np.ndarray | None) -> np.ndarray | None:
        """Marks on the training rows that lie far out, if any do."""
        return None

    @abstractmethod
    def to_json(self) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def from_json(cls, saved: dict[str, Any]) -> Self: ...
