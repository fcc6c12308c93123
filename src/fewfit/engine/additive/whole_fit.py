"""The additive model from start to end: search on some rows, then fit on all."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fewfit.engine.additive.axes import Axis, Kind
from fewfit.engine.additive.blocks import Block
from fewfit.engine.additive.posterior import Chunks
from fewfit.engine.additive.prices import Limits
from fewfit.engine.additive.search import Search
from fewfit.engine.additive.shapes import Shape, Shapes
from fewfit.engine.families import Family
from fewfit.engine.rank import row_blocks

# The search holds about 14 columns for each variable.
MOST_ROWS_SEARCHED = 30_000
MOST_CELLS_SEARCHED = 3_000_000
FEWEST_ROWS_SEARCHED = 3000
FINAL_TOLERANCE = 1e-6
FLAT = 1e-6

# Takes a variable's position, and its values and the target on the searched rows.
AxisMaker = Callable[[int, np.ndarray, np.ndarray], Axis]


@dataclass(frozen=True, eq=False)
class AdditiveFit:
    intercept: float
    shapes: list[Shape]
    degrees: float
    rows_searched: int
    rounds: int


def fit_additive(
    values: np.ndarray,
    y: np.ndarray,
    family: Family,
    axis_of: AxisMaker,
    limits: Limits,
    signs: dict[int, int],
    rng: np.random.Generator,
) -> AdditiveFit:
    """A variable that its sign leaves flat is of no use, and the search starts again without it."""
    offset, unit = family.offset(y), float(y.std()) if family.quadratic else 1.0
    y, rows = (y - offset) / unit, _searched_rows(y, len(values), family, rng)
    axes = {
        j: axis
        for j, own in enumerate(values)
        if Kind.PLAIN in (axis := axis_of(j, own[rows], y[rows])).offers
    }
    limits = replace(limits, forced=limits.forced.intersection(axes))
    while True:
        search = Search(axes, y[rows], family, limits)
        posterior = search.run()
        chunks: Chunks = partial(_chunks, values, y, posterior.blocks)
        if len(rows) == len(y):
            chunks = partial(iter, list(chunks()))
        posterior.settle(chunks, FINAL_TOLERANCE, tuning=2)
        shapes = Shapes(posterior, signs)
        if signs:
            posterior.settle(chunks, FINAL_TOLERANCE, tuning=0, constraint=shapes.nearest_monotone)
        tables = shapes.tables()
        moving = {j for shape in tables for j in shape.axes if np.ptp(shape.effects) > FLAT}
        useless = {j for shape in tables for j in shape.axes if j in signs} - moving - limits.forced
        if not useless:
            break
        axes = {j: axis for j, axis in axes.items() if j not in useless}
    return AdditiveFit(
        posterior.intercept * unit + offset,
        [
            replace(shape, effects=shape.effects * unit, errors=shape.errors * unit)
            for shape in tables
        ],
        float(posterior.degrees.sum()),
        len(rows),
        search.rounds,
    )


def _chunks(
    values: np.ndarray, y: np.ndarray, blocks: list[Block]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for part in row_blocks(len(y)):
        columns = (block.on([values[j, part] for j in block.axes]) for block in blocks)
        yield np.vstack([np.ones((1, len(y[part]))), *columns]), y[part]


def _searched_rows(
    y: np.ndarray, variables: int, family: Family, rng: np.random.Generator
) -> np.ndarray:
    """A rare class gets up to half of them. That only shifts the intercept, until the final fit."""
    most = int(np.clip(MOST_CELLS_SEARCHED // variables, FEWEST_ROWS_SEARCHED, MOST_ROWS_SEARCHED))
    if len(y) <= most:
        return np.arange(len(y))
    order = rng.permutation(len(y))
    if family.has_classes:
        rare = y[order] == (y.mean() < 0.5)
        order = order[np.argsort(~(rare & (rare.cumsum() <= most // 2)), kind="stable")]
    return np.sort(order[:most])
