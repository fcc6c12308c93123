"""A term's effect over a grid of its variables' values. It needs only the model."""

from dataclasses import dataclass

import numpy as np

from fewfit.data.dataset import Dataset
from fewfit.design.encoding import Encoding
from fewfit.design.terms import Levels, Term
from fewfit.errors import FewfitError
from fewfit.model.fitted import Model

FEW_WHOLE_NUMBERS = 12


@dataclass(frozen=True, eq=False)
class Grid:
    """`effects` has an axis for each of the term's variables, whose `values` are numbers or levels.

    `gap` is the effect where one number is missing, and otherwise NaN.
    """

    term: Term
    values: list[np.ndarray]
    effects: np.ndarray
    gap: float


def _values(model: Model, name: str, points: int, central: bool) -> np.ndarray:
    side = model.encoding.sides[name]
    if isinstance(side, Levels):
        return np.array(side.levels, object)
    low, high = np.exp([side.low, side.high]) if side.log else (side.low, side.high)
    edges = model.profile.variables[name].edges if model.profile else []
    if (
        edges
        and high - low < FEW_WHOLE_NUMBERS
        and not (np.array([low, high, *np.add(edges, 0.5)]) % 1).any()
    ):
        return np.arange(low, high + 1)
    if len(edges) < 4:
        return np.linspace(low, high, points)
    # A long tail would squeeze most rows into a corner.
    reach = (edges[-1] - edges[0]) * (not central)
    return np.linspace(max(low, edges[0] - reach), min(high, edges[-1] + reach), points)


def effect_grid(model: Model, term: Term, points: int, central: bool = False) -> Grid:
    """With `central`, numbers run over the middle 80% of the training rows."""
    if model.column_weights is None:
        raise FewfitError("An Isomap model has no effects of single variables.")
    names = term.variables
    values = [_values(model, name, points, central) for name in names]
    levels = {
        name: own.tolist() for name, own in zip(names, values, strict=True) if own.dtype == object
    }
    axes = [np.arange(len(own)) if own.dtype == object else own for own in values]
    cells = np.array([own.ravel() for own in np.meshgrid(*axes, indexing="ij")], float)
    if lone_number := len(names) == 1 and not levels:
        cells = np.append(cells, [[np.nan]], axis=1)
    rows = Dataset(model.schema.only(names), cells, levels, np.arange(cells.shape[1]))
    start = model.encoding.starts[model.encoding.names.index(term.name)] - 1
    effects = (
        model.column_weights[start : start + len(term.centers)]
        @ Encoding([term]).matrix(rows, None)[1:]
    )
    effects, gap = (effects[:-1], effects[-1]) if lone_number else (effects, np.nan)
    return Grid(term, values, effects.reshape([len(own) for own in values]), gap)
