"""A learned effect of one variable (a curve) or of two (a pair), as one column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np

from fewfit.data.dataset import Dataset
from fewfit.design.terms.sides import Side, side_from_json, side_to_json
from fewfit.design.terms.term import Doubt, Term, Writer
from fewfit.engine.interpolation import Slots, slots_of
from fewfit.lazy import cached_property


@dataclass
class Surface(Term):
    """`effects` has an axis for each of `sides`, which say how its variable is read.

    A number has an entry for each of its `knots` and one for a gap; a category has one for each level
    and one for an unseen level. Effects run straight between knots, and are flat beyond them.
    """

    sides: list[Side]
    knots: list[list[float] | None]
    effects: list[Any]
    shaped = True

    @property
    def variables(self) -> list[str]:
        return [side.name for side in self.sides]

    @classmethod
    def learn(
        cls, dataset: Dataset, rows: np.ndarray | None, earlier: dict[str, "Term"]
    ) -> list[Self]:
        """None: they need the target, so a method makes them."""
        return []

    @cached_property
    def table(self) -> np.ndarray:
        return np.array(self.effects)

    def at(self, slots: list[Slots]) -> np.ndarray:
        total = np.zeros(len(slots[0][0]))
        for corner in product(
            *(((low, 1 - weight), (high, weight)) for low, high, weight in slots)
        ):
            places, weights = zip(*corner, strict=True)
            total += self.table[places] * np.prod(weights, axis=0)
        return total

    def slots(self, values: Sequence[np.ndarray]) -> list[Slots]:
        """From what each side's reader gives."""
        pairs = zip(values, self.knots, strict=True)
        return [slots_of(own, None if knots is None else np.array(knots)) for own, knots in pairs]

    @classmethod
    def writer(cls, terms: Sequence[Self], starts: np.ndarray, dataset: Dataset) -> Writer:
        readers = [[side.reader(dataset) for side in term.sides] for term in terms]

        def write(values: np.ndarray, block: np.ndarray) -> None:
            for start, term, own in zip(starts, terms, readers, strict=True):
                effects = term.at(term.slots([read(values) for read in own]))
                block[start] = (effects - term.centers[0]) / term.scales[0]

        return write

    def expressions(self) -> list[str]:
        return [f"{self.kind}({', '.join(self.variables)})"]

    def effect_size(self, weights: np.ndarray) -> float:
        return float(np.ptp(self.table) * weights[0])

    def to_json(self) -> dict[str, Any]:
        sides = [side_to_json(side) for side in self.sides]
        return {
            "sides": sides, "knots": self.knots, "effects": self.effects,
            "centers": self.centers, "scales": self.scales,
        }  # fmt: skip

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        sides = [side_from_json(side) for side in saved["sides"]]
        return cls.of(sides, saved["knots"], saved["effects"], *saved["centers"], *saved["scales"])

    @classmethod
    def of(
        cls,
        sides: list[Side],
        knots: list[list[float] | None],
        effects: list[Any],
        center: float,
        scale: float,
    ) -> Self:
        return cls(
            " × ".join(side.name for side in sides), [center], [scale], sides, knots, effects
        )


class Curve(Surface):
    kind = "curve"

    @property
    def side(self) -> Term:
        return self.sides[0]

    def doubts(self, dataset: Dataset) -> Iterator[Doubt]:
        return self.sides[0].doubts(dataset)


class Pair(Surface):
    kind = "pair"

    @property
    def requires(self) -> list[str]:
        return self.variables

    def doubts(self, dataset: Dataset) -> Iterator[Doubt]:
        """Its variables' own terms raise them."""
        return iter(())
