"""The encoding of variables as columns: learned on training rows, replayed on any others."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fewfit.data.dataset import Dataset
from fewfit.design.strays import bulk_range, suspects
from fewfit.errors import listing
from fewfit.labels import distinct_names, match_labels
from fewfit.limits import check_size

# A level with fewer training rows than this keeps its coefficient, but its rows are flagged.
RARE = 5
CELLS_AT_ONCE = 250_000
INTERCEPT = "(Intercept)"


@dataclass
class Variable:
    """One column per entry of `center` and `scale`. The first of `levels` is the baseline."""

    name: str
    center: list[float]
    scale: list[float]
    fill: float | None = None
    range: list[float] = field(default_factory=list)
    levels: list[str] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Encoding:
    """Numbers are filled with the median; levels become indicators; all columns are standardised.

    A level unseen in training gets zeros, which is the training average over the levels.
    """

    variables: list[Variable]

    @cached_property
    def names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum([1, *(len(variable.center) for variable in self.variables)])

    @cached_property
    def centers(self) -> np.ndarray:
        return np.array([value for variable in self.variables for value in variable.center])

    @cached_property
    def scales(self) -> np.ndarray:
        return np.array([value for variable in self.variables for value in variable.scale])

    def only(self, kept: np.ndarray) -> "Encoding":
        return Encoding([self.variables[index] for index in kept.nonzero()[0].tolist()])

    def column_names(self, logged: list[str]) -> list[str]:
        names = []
        for variable in self.variables:
            if variable.levels:
                names += [f"{variable.name}[{level or 'missing'}]" for level in variable.levels[1:]]
            else:
                names.append(f"log({variable.name})" if variable.name in logged else variable.name)
        return distinct_names(names, first=[INTERCEPT])

    def blocks(
        self, dataset: Dataset, rows: np.ndarray | None = None
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """Encode some rows, a cache-sized block at a time. Row 0 of a block is the intercept."""
        source = {name: index for index, name in enumerate(dataset.schema.names)}
        numeric = [index for index, variable in enumerate(self.variables) if not variable.levels]
        sources = np.array([source[self.names[index]] for index in numeric], int)
        places = self.starts[numeric]
        fills = np.array([self.variables[index].fill for index in numeric])[:, None]
        tables = [
            (source[variable.name], self.starts[index], indicator_table(variable, dataset))
            for index, variable in enumerate(self.variables)
            if variable.levels
        ]
        count = len(dataset) if rows is None else len(rows)
        length = max(512, CELLS_AT_ONCE // int(self.starts[-1]))
        for start in range(0, count, length):
            part = slice(start, min(start + length, count))
            values = (
                dataset.values[:, part] if rows is None else dataset.values.take(rows[part], axis=1)
            )
            block = np.ones((self.starts[-1], values.shape[1]))
            numbers = values[sources]
            np.copyto(numbers, fills, where=np.isnan(numbers))
            numbers -= self.centers[places - 1, None]
            numbers /= self.scales[places - 1, None]
            block[places] = numbers
            for origin, place, table in tables:
                block[place : place + len(table)] = table.take(
                    values[origin].astype(np.intp), axis=1
                )
            yield part, block

    def respellings(self, dataset: Dataset) -> Iterator[str]:
        """Notes on the labels that stand for a training level with another spelling."""
        for variable in (each for each in self.variables if each.levels):
            pairs = zip(dataset.levels[variable.name], _positions(variable, dataset), strict=True)
            if changed := [
                f"'{label}' as '{variable.levels[place]}'"
                for label, place in pairs
                if place >= 0 and label != variable.levels[place]
            ]:
                yield f"In '{variable.name}', read {listing(changed, 50)}."

    def flags(self, dataset: Dataset) -> Iterator[tuple[str, np.ndarray]]:
        """Reasons to doubt a row's score, each with the rows that it applies to."""
        source = {name: index for index, name in enumerate(dataset.schema.names)}
        for variable in self.variables:
            name, values = variable.name, dataset.values[source[variable.name]]
            if variable.levels:
                known = _positions(variable, dataset)
                counts = np.append(variable.counts, 0)[known][values.astype(np.intp)]
                yield (
                    f"{name}: level not seen in training, scored as the average level",
                    counts == 0,
                )
                yield f"{name}: level rare in training", (counts > 0) & (counts < RARE)
            else:
                low, high = variable.range
                yield f"{name}: missing, filled with the training median", np.isnan(values)
                outside = np.abs(values - (low + high) / 2) > high - low
                yield f"{name}: far outside the training range", outside


def _positions(variable: Variable, dataset: Dataset) -> np.ndarray:
    """Where each of the dataset's levels stands among the variable's, or -1."""
    if dataset.levels[variable.name] == variable.levels:
        return np.arange(len(variable.levels))
    return np.array(match_labels(dataset.levels[variable.name], variable.levels), int)


def indicator_table(variable: Variable, dataset: Dataset) -> np.ndarray:
    """The standardised columns (rows of the result) for each of the dataset's levels."""
    known = _positions(variable, dataset)
    hits = known == np.arange(1, len(variable.levels))[:, None]
    table = (hits - np.array(variable.center)[:, None]) / np.array(variable.scale)[:, None]
    return table * (known >= 0)


def learn_encoding(
    dataset: Dataset, rows: np.ndarray | None
) -> tuple[Encoding, np.ndarray, list[str], dict[str, np.ndarray]]:
    """Learn from some rows.

    Returns the encoding, those rows encoded, the constant variables, and marks on any wild cells.
    """
    names, count = dataset.schema.names, len(dataset) if rows is None else len(rows)
    variables: dict[int, Variable] = {}
    codes, wild = {}, dict[str, np.ndarray]()
    for index, name in enumerate(names):
        if name in dataset.levels:
            own = (dataset.values[index] if rows is None else dataset.values[index, rows]).astype(
                np.intp
            )
            codes[index], variables[index] = own, _learn_levels(name, own, dataset.levels[name])
    widths = [
        len(variables[index].center) if index in variables else 1 for index in range(len(names))
    ]
    starts = np.cumsum([1, *widths])
    check_size(count, int(starts[-1]) - 1, "With one column per level, the table")
    X = np.empty((starts[-1], count))
    X[0] = 1
    for index, own in codes.items():
        table = indicator_table(variables[index], dataset)
        table.take(own, axis=1, out=X[starts[index] : starts[index + 1]], mode="clip")

    numeric = [index for index in range(len(names)) if index not in codes]
    together = max(1, CELLS_AT_ONCE // count)
    for first in range(0, len(numeric), together):
        some = numeric[first : first + together]
        block = dataset.values[some] if rows is None else dataset.values[some].take(rows, axis=1)
        learned, marks = _learn_numbers([names[index] for index in some], block)
        variables |= zip(some, learned, strict=True)
        wild |= marks
        X[starts[some]] = block

    varies = np.array([any(variables[index].scale) for index in range(len(names))], bool)
    if not varies.all():
        X = X[np.append(True, varies.repeat(widths))]
    encoding = Encoding([variables[index] for index in range(len(names))]).only(varies)
    return encoding, X, [names[index] for index in (~varies).nonzero()[0]], wild


def _learn_levels(name: str, codes: np.ndarray, levels: list[str]) -> Variable:
    counts = np.bincount(codes)
    present = counts.nonzero()[0]
    shares = counts[present[1:]] / len(codes)
    scales = np.sqrt(shares * (1 - shares) * len(codes) / max(len(codes) - 1, 1))
    seen = [levels[code] for code in present]
    return Variable(
        name, shares.tolist(), scales.tolist(), levels=seen, counts=counts[present].tolist()
    )


def _learn_numbers(
    names: list[str], block: np.ndarray
) -> tuple[list[Variable], dict[str, np.ndarray]]:
    """Fill and standardise `block` in place. A constant variable gets the scale 0."""
    ordered = np.sort(block, axis=1)
    each, present = np.arange(len(block)), np.full(len(block), block.shape[1])
    gaps = np.isnan(ordered[:, -1])
    present[gaps] -= np.isnan(ordered[gaps]).sum(axis=1)
    fills = np.nan_to_num((ordered[each, (present - 1) // 2] + ordered[each, present // 2]) / 2)
    lows, highs = ordered[:, 0], ordered[each, present - 1]
    bulks = {index: bulk_range(ordered[index]) for index in suspects(ordered, highs - lows)}
    wild = {
        names[index]: (block[index] < low) | (block[index] > high)
        for index, (low, high) in bulks.items()
        if low > lows[index] or high < highs[index]
    }
    if gaps.any():
        np.copyto(block, fills[:, None], where=np.isnan(block))
    means = block.mean(axis=1)
    centers = means.copy()
    for index, (low, high) in bulks.items():
        # Measured from so distant a mean, the bulk would be nearly constant, and lose its digits.
        if abs(means[index] - low) > 100 * (high - low):
            centers[index] = (low + high) / 2
    block -= centers[:, None]
    squares = np.einsum("ij,ij->i", block, block) - block.shape[1] * (means - centers) ** 2
    scales = np.sqrt(squares / max(block.shape[1] - 1, 1))
    # Values that differ in the last digit or two are one value, rounded in different ways.
    scales[~(highs - lows > 1e-15 * np.abs(centers))] = 0
    block /= np.where(scales > 0, scales, 1)[:, None]
    table = np.array([centers, scales, fills, lows, highs]).T.tolist()
    return [
        Variable(name, [center], [scale], fill, [low, high])
        for name, (center, scale, fill, low, high) in zip(names, table, strict=True)
    ], wild
