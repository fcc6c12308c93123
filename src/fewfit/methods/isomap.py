"""Isomap (Tenenbaum, de Silva and Langford, 2000), then stepwise selection among its coordinates.

The embedding is learned from a capped sample of distinct rows. Every row, in the sample or not,
is then placed through its nearest sampled rows, as new rows are when scored.
"""

import numpy as np
from pydantic import Field

from fewfit.data.dataset import spread_rows
from fewfit.design.matrix import Design
from fewfit.errors import NotApplicableError
from fewfit.methods._components import (
    most_components,
    select_components,
    split_columns,
    with_fixed_signs,
)
from fewfit.methods._options import CriterionOptions
from fewfit.model.projections import Embedding, shortest_paths
from fewfit.model.selection import Selection
from fewfit.notices import Code, Notice

ROWS_DRAWN = 600


class Options(CriterionOptions):
    components: int = Field(5, ge=1)
    """Coordinates of the embedding."""
    neighbors: int = Field(10, ge=1)
    """Nearest rows that each row is joined to."""
    max_rows: int = Field(400, ge=10, le=5000)
    """The most rows that the embedding is learned from."""


def _neighbour_graph(points: np.ndarray, neighbors: int) -> tuple[np.ndarray, np.ndarray]:
    """Edges and geodesics. Islands are bridged at their closest points until none is left."""
    norms = np.einsum("ij,ij->i", points, points)
    squares = (norms[:, None] + norms - 2 * points @ points.T).round(9)
    np.fill_diagonal(squares, np.inf)
    # Among points as far as the last neighbour, the first ones win.
    farthest = np.partition(squares, neighbors - 1)[:, neighbors - 1, None]
    nearer, tied = squares < farthest, squares == farthest
    room = neighbors - nearer.sum(axis=1, keepdims=True)
    edges = np.argwhere(nearer | (tied & (tied.cumsum(axis=1, dtype=np.int16) <= room)))
    while np.isinf(paths := shortest_paths(points, edges)).any():
        gaps = np.where(np.isinf(paths), squares, np.inf)
        islands = np.isfinite(paths).argmax(axis=1)
        members = [(islands == island).nonzero()[0] for island in np.unique(islands)]
        shores = np.array([own[gaps[own].min(axis=1).argmin()] for own in members])
        edges = np.vstack([edges, np.column_stack([shores, gaps[shores].argmin(axis=1)])])
    return edges, paths


def _scaling_axes(paths: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Classical scaling, as a linear map from squared geodesics to coordinates of unit variance."""
    squares = paths**2
    means = squares.mean(axis=0)
    kernel = (means[:, None] + means - squares - means.mean()) / 2
    from scipy.linalg import eigh  # slow to import, and every stage reads this module's options

    values, vectors = eigh(
        kernel, subset_by_index=(len(paths) - count, len(paths) - 1), check_finite=False
    )
    real = (values > 1e-8 * values[-1]).nonzero()[0][::-1]
    axes = with_fixed_signs(vectors.T[real]) * (-np.sqrt(len(paths)) / 2 / values[real, None])
    return axes, -axes @ means


def select(design: Design, options: Options, rng: np.random.Generator) -> Selection:
    passed, columns = split_columns(design)
    rows = columns.shape[1]
    drawn = np.sort(rng.choice(rows, min(rows, options.max_rows), replace=False))
    # Copies of a row would be each other's only neighbours.
    points = np.array(
        list({point.tobytes(): point for point in columns.T[drawn].round(8)}.values())
    )
    if len(points) < 3:
        raise NotApplicableError("Isomap needs at least three distinct rows.")
    neighbors = min(options.neighbors, len(points) - 1)
    edges, paths = _neighbour_graph(points, neighbors)
    count = min(options.components, len(points) - 2, most_components(design))
    axes, offsets = _scaling_axes(paths, count)
    graph = (passed, neighbors, points, edges)

    def embedding(kept: np.ndarray) -> Embedding:
        return Embedding(*graph, axes[kept], offsets[kept]).knowing(paths)

    scores = embedding(np.arange(len(axes))).components(columns)
    shown = spread_rows(rows, ROWS_DRAWN)
    picture = {f"Iso{i + 1}": axis[shown] for i, axis in enumerate(scores[:2])} | {
        "target": design.problem.y[shown]
    }
    found = select_components(design, options, scores, "Iso", embedding, {"embedding": picture})
    found.details["rows_learned_from"] = len(points)
    if rows > options.max_rows:
        text = f"The embedding is learned from {options.max_rows:,} of {rows:,} rows (max_rows)."
        found.notices.append(Notice(Code.PARTIAL_SEARCH, text))
    return found
