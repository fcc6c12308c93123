"""A category: an indicator for each level but the first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fewfit.data.dataset import Dataset
from fewfit.design.terms.term import Doubt, Reader, Term, Writer, indicator_scale
from fewfit.errors import FewfitError, listing
from fewfit.labels import distinct_names, label_value, lookalikes, match_labels
from fewfit.notices import Code, Notice

# A level with fewer training rows than this keeps its coefficient, but its rows are flagged.
RARE = 5
OTHER = "(other)"


@dataclass
class Levels(Term):
    """A level unseen in training gets zeros, which is the training average over the levels.

    The `pooled` levels all count as the last one.
    """

    kind = "levels"
    levels: list[str]
    counts: list[int]
    pooled: list[str]

    @classmethod
    def learn(
        cls, dataset: Dataset, rows: np.ndarray | None, earlier: dict[str, "Term"]
    ) -> list[Self]:
        terms = []
        for name, levels in dataset.levels.items():
            codes = (dataset[name] if rows is None else dataset[name][rows]).astype(np.intp)
            counts = np.bincount(codes)
            small = (counts > 0) & (counts < dataset.schema.min_level)
            small[0] &= name not in dataset.schema.referenced
            small &= small.sum() > 1
            present = ((counts > 0) & ~small).nonzero()[0]
            seen, sizes = [levels[code] for code in present], counts[present].tolist()
            if pooled := [levels[code] for code in small.nonzero()[0]]:
                seen, sizes = (
                    seen + distinct_names([OTHER], levels),
                    [*sizes, int(counts[small].sum())],
                )
            shares = [size / len(codes) for size in sizes[1:]]
            scales = [indicator_scale(share, len(codes)) for share in shares]
            terms.append(cls(name, shares, scales, seen, sizes, pooled))
        return terms

    @classmethod
    def writer(cls, terms: Sequence[Self], starts: np.ndarray, dataset: Dataset) -> Writer:
        tables = [(dataset.places[term.name], term._columns_by_level(dataset)) for term in terms]

        def write(values: np.ndarray, block: np.ndarray) -> None:
            for start, (source, table) in zip(starts, tables, strict=True):
                block[start : start + len(table)] = table.take(
                    values[source].astype(np.intp), axis=1
                )

        return write

    def positions(self, dataset: Dataset) -> np.ndarray:
        """Where each of the dataset's levels stands among this term's, or -1."""
        if dataset.levels[self.name] == self.levels:
            return np.arange(len(self.levels))
        places = match_labels(dataset.levels[self.name], self.levels + self.pooled)
        return np.minimum(np.array(places, int), len(self.levels) - 1)

    @property
    def indicators(self) -> np.ndarray:
        """Its columns at each level, and then at an unseen one, before they are standardised."""
        return np.column_stack([np.eye(len(self.levels))[1:], self.centers])

    def reader(self, dataset: Dataset) -> Reader:
        source, positions = dataset.places[self.name], self.positions(dataset)
        return lambda values: positions[values[source].astype(np.intp)]

    def _columns_by_level(self, dataset: Dataset) -> np.ndarray:
        known = self.positions(dataset)
        hits = known == np.arange(1, len(self.levels))[:, None]
        return (
            (hits - np.array(self.centers)[:, None]) / np.array(self.scales)[:, None] * (known >= 0)
        )

    def expressions(self) -> list[str]:
        return [f"{self.name}[{level or 'missing'}]" for level in self.levels[1:]]

    @property
    def reasons(self) -> list[Notice]:
        """To doubt a level: it is unseen, or rare."""
        unseen = "level not seen in training, scored as the average level"
        return [
            Notice(code, f"{self.name}: {reason}", self.name)
            for code, reason in (
                (Code.UNSEEN_LEVEL, unseen),
                (Code.RARE_LEVEL, "level rare in training"),
            )
        ]

    def doubts(self, dataset: Dataset) -> Iterator[Doubt]:
        counts, codes = (
            np.append(self.counts, 0)[self.positions(dataset)],
            dataset[self.name].astype(np.intp),
        )
        levels = counts == 0, (counts > 0) & (counts < RARE)
        return zip(self.reasons, (own[codes] for own in levels), strict=True)

    def notices(self) -> list[Notice]:
        pairs = zip(self.levels, self.counts, strict=True)
        merged = f"Pooled in '{self.name}' as '{self.levels[-1]}': {listing(self.pooled, 50)}."
        found = [Notice(Code.RETYPED, merged, self.name)] * bool(self.pooled)
        if not (rare := [level or "missing" for level, count in pairs if count < RARE]):
            return found
        text = (
            f"'{self.name}' has levels with fewer than {RARE} training rows: {listing(rare)}. "
            "They keep their own coefficients, and their rows are flagged when scored."
        )
        return [*found, Notice(Code.RARE_LEVEL, text, self.name)]

    def notices_on(self, dataset: Dataset) -> list[Notice]:
        respelled = [
            f"'{label}' as '{self.levels[place]}'"
            for label, place in zip(dataset.levels[self.name], self.positions(dataset), strict=True)
            if place >= 0 and label != self.levels[place] and label not in self.pooled
        ]
        text = f"In '{self.name}', read {listing(respelled, 50)}."
        return [Notice(Code.READING, text, self.name)] * bool(respelled)

    def check_spellings(self, dataset: Dataset, typed: set[str]) -> None:
        alike = lookalikes(self.levels) if self.name in typed else {}
        if unclear := [
            alike[each] for each in map(label_value, dataset.levels[self.name]) if each in alike
        ]:
            raise FewfitError(
                f"'{self.name}' is stored as numbers, which cannot tell the model's levels "
                f"{listing(' and '.join(own) for own in unclear)} apart. Store it as text; read_table "
                f"keeps it so with text=['{self.name}']."
            )

    def to_json(self) -> dict[str, Any]:
        return {
            "variable": self.name, "levels": self.levels, "counts": self.counts, "pooled": self.pooled,
            "centers": self.centers, "scales": self.scales,
        }  # fmt: skip

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(
            *(saved[key] for key in ("variable", "centers", "scales", "levels", "counts", "pooled"))
        )
