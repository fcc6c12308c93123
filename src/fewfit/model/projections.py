"""Projections that stand between a model's columns and its coefficients, as model files hold them.

`passed` lists the columns of forced variables, which skip the projection and come first.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from fewfit.engine import kernels
from fewfit.lazy import cached_property, set_cached


@dataclass(frozen=True, eq=False)
class Rotation:
    """Each component is `loadings` times the standardised columns."""

    kind: ClassVar[str] = "pca"
    passed: list[int]
    loadings: list[list[float]]

    @cached_property
    def matrix(self) -> np.ndarray:
        return np.array(self.loadings)

    def components(self, columns: np.ndarray) -> np.ndarray:
        return self.matrix.reshape(len(self.loadings), len(columns)) @ columns


@dataclass(frozen=True, eq=False)
class Embedding:
    """Each component is `offsets + axes @ g**2`, with g a row's geodesic distances to `points`.

    Geodesics are shortest paths along `edges`, which are pairs of points.
    """

    kind: ClassVar[str] = "isomap"
    passed: list[int]
    neighbors: int
    points: ArrayLike
    edges: ArrayLike
    axes: ArrayLike
    offsets: ArrayLike

    @cached_property
    def geodesics(self) -> np.ndarray:
        return shortest_paths(np.array(self.points), np.array(self.edges))

    def knowing(self, geodesics: np.ndarray) -> "Embedding":
        """Spare recomputing geodesics that are already at hand."""
        set_cached(self, "geodesics", geodesics)
        return self

    @cached_property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray]:
        points = np.ascontiguousarray(np.transpose(self.points))
        return points, np.ascontiguousarray(self.axes).reshape(-1, points.shape[1])

    def components(self, columns: np.ndarray) -> np.ndarray:
        points, axes = self._arrays
        out = np.empty((len(axes), columns.shape[1]))
        kernels.embed_rows(
            np.ascontiguousarray(columns), points, self.geodesics, axes, self.neighbors, out
        )
        return out + np.array(self.offsets)[:, None]


def shortest_paths(points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """All geodesic distances in the undirected graph; infinite between unconnected points."""
    paths = np.full((len(points), len(points)), np.inf)
    np.fill_diagonal(paths, 0)
    linked = np.zeros(paths.shape, bool)
    linked[edges[:, 0], edges[:, 1]] = linked[edges[:, 1], edges[:, 0]] = True
    both_ways = np.column_stack(linked.nonzero())
    lengths = np.linalg.norm(points[both_ways[:, 0]] - points[both_ways[:, 1]], axis=1)
    kernels.close_paths(paths, both_ways, lengths)
    return paths


Projection = Rotation | Embedding
PROJECTIONS: dict[str, type[Rotation] | type[Embedding]] = {"pca": Rotation, "isomap": Embedding}
