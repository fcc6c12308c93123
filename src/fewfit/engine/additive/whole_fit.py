"""The additive model from start to end: search on some rows, then fit on all."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fewfit.engine.additive.axes import Axis, Kind
from fewfit.engine.additive.blocks import Block
from fewfit.engine.additive.curves import CurveSearch
from fewfit.engine.additive.posterior import Chunks
from fewfit.engine.additive.prices import Limits
from fewfit.engine.additive.shapes import Shape, Shapes
from fewfit.engine.families import Family
from fewfit.engine.rank import row_blocks
from fewfit.engine.weighting import Weights, weights_at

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
    mass: Weights,
    family: Family,
    axis_of: AxisMaker,
    limits: Limits,
    signs: dict[int, int],
    rng: np.random.Generator,
) -> AdditiveFit:
    """A variable that its sign leaves flat is of no use, and the search starts again without it."""
    offset, unit = family.offset(y), float(family.unit(y.var()))
    y, rows = (y - offset) / unit, searched_rows(y, len(values), family, rng)
    axes = {
        j: axis
        for j, own in enumerate(values)
        if Kind.PLAIN in (axis := axis_of(j, own[rows], y[rows])).offers
    }
    limits = replace(limits, forced=limits.forced.intersection(axes))
    while True:
        search = CurveSearch(axes, y[rows], weights_at(mass, rows), family, limits)
        posterior = search.run()
        chunks = chunks_of(values, y, mass, posterior.blocks)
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


def chunks_of(
    values: np.ndarray | Sequence[np.ndarray], y: np.ndarray, mass: Weights, blocks: list[Block]
) -> Chunks:
    """The blocks' columns on all rows. Those of a small table are built once."""

    def chunks() -> Iterator[tuple[np.ndarray, np.ndarray, Weights]]:
        for part in row_blocks(len(y)):
            columns = (block.on([values[j][part] for j in block.axes]) for block in blocks)
            yield np.vstack([np.ones((1, len(y[part]))), *columns]), y[part], weights_at(mass, part)

    return partial(iter, list(chunks())) if len(y) <= MOST_ROWS_SEARCHED else chunks


def searched_rows(
    y: np.ndarray, variables: int, family: Family, rng: np.random.Generator
) -> np.ndarray:
    """A rare class gets up to half of them. That only shifts the intercept, until the final fit."""
    most = int(np.clip(MOST_CELLS_SEARCHED // variables, FEWEST_ROWS_SEARCHED, MOST_ROWS_SEARCHED))
    if len(y) <= most:
        return np.arange(len(y))
    order = rng.permutation(len(y))
    if (classes := family.strata(y)) is not None:
        rare = classes[order] == (classes.mean() < 0.5)
        order = order[np.argsort(~(rare & (rare.cumsum() <= most // 2)), kind="stable")]
    return np.sort(order[:most])
