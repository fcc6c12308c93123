"""A variable's or a pair's blocks, added up into one table of effects; and keeping those monotone."""

from dataclasses import dataclass

import numpy as np

from fewfit.engine.additive.axes import CURVED, Kind
from fewfit.engine.additive.blocks import Block, Pair
from fewfit.engine.additive.posterior import Posterior
from fewfit.errors import ConvergenceError
from fewfit.lazy import cached_property

MOST_CUTS = 200


@dataclass(frozen=True, eq=False)
class Shape:
    """The effects at the slots of its `axes`; see `interpolation`. `knots` is None for a category."""

    axes: Pair
    knots: list[np.ndarray | None]
    effects: np.ndarray
    errors: np.ndarray
    degrees: float
    curved: bool
    gap: bool


class Layout:
    """A term's effects as a linear map of the coefficients, at `places` among them."""

    def __init__(self, posterior: Posterior, axes: Pair, shared: dict[int, np.ndarray]) -> None:
        """A variable in `shared` has those knots, so that its own table lines up with its pairs'."""
        starts = posterior.starts
        own = {
            b: np.arange(*starts[i + 1 : i + 3])
            for i, b in enumerate(posterior.blocks)
            if b.axes == axes
        }
        self.axes, self.blocks, self.places = axes, list(own), np.concatenate(list(own.values()))
        self.knots = [shared[j] if j in shared else knots_of(j, self.blocks) for j in axes]

    @cached_property
    def matrix(self) -> np.ndarray:
        """Its last axis is the coefficients'."""
        points = [
            np.arange(len(basis.table)) if knots is None else np.append(knots, np.nan)
            for knots, basis in zip(self.knots, self.blocks[0].bases, strict=True)
        ]
        grid = [each.ravel() for each in np.meshgrid(*points, indexing="ij")]
        return np.vstack([block.on(grid) for block in self.blocks]).T.reshape(*map(len, points), -1)

    def along(self, axis: int) -> np.ndarray:
        """The rise between each two knots of a variable, at each slot of its partner if it has one."""
        matrix = np.moveaxis(self.matrix, self.axes.index(axis), 0)
        return np.diff(matrix[:-1], axis=0).reshape(len(matrix) - 2, -1, len(self.places))


def knots_of(axis: int, blocks: list[Block]) -> np.ndarray | None:
    each = [block.bases[block.axes.index(axis)].knots for block in blocks if axis in block.axes]
    numeric = [knots for knots in each if knots is not None]
    return np.unique(np.concatenate(numeric)) if numeric else None


class Shapes:
    """`signs` holds 1 for each variable with which the prediction may only rise, and -1 for fall."""

    def __init__(self, posterior: Posterior, signs: dict[int, int]) -> None:
        self._posterior = posterior
        shared = {j: knots for j in signs if (knots := knots_of(j, posterior.blocks)) is not None}
        self._signs = {j: signs[j] for j in shared}
        terms = sorted(
            {block.axes for block in posterior.blocks}, key=lambda axes: (len(axes), axes)
        )
        self._layouts = [Layout(posterior, axes, shared) for axes in terms]

    def _worst_rises(self, axis: int, beta: np.ndarray) -> np.ndarray:
        """For each stretch between knots, the weights that give its least signed rise."""
        rows: np.ndarray | int = 0
        for layout in (each for each in self._layouts if axis in each.axes):
            rises = self._signs[axis] * layout.along(axis)
            own = np.zeros((len(rises), len(beta)))
            own[:, layout.places] = rises[
                np.arange(len(rises)), (rises @ beta[layout.places]).argmin(axis=1)
            ]
            rows = rows + own
        return np.asarray(rows)

    def nearest_monotone(self, target: np.ndarray, root: np.ndarray) -> np.ndarray:
        """In the posterior's own metric. Broken constraints join the problem until none is left."""
        from scipy.optimize import nnls  # slow to import

        beta, cuts, start = target, np.empty((0, len(target))), np.linalg.solve(root, target)
        for _ in range(MOST_CUTS):
            rows = np.vstack([cuts[:0], *(self._worst_rises(axis, beta) for axis in self._signs)])
            if not (broken := rows @ beta < -1e-8).any():
                return beta
            whitened = rows[broken] @ root
            cuts = np.vstack([cuts, whitened / np.linalg.norm(whitened, axis=1, keepdims=True)])
            beta = root @ (start + nnls(cuts.T, -start, maxiter=30 * len(cuts) + 100)[0] @ cuts)
        raise ConvergenceError("The monotone additive fit")

    def tables(self) -> list[Shape]:
        posterior, beta, found = self._posterior, self._posterior.beta, []
        for layout in self._layouts:
            effects = layout.matrix @ beta[layout.places]
            own = posterior.root[layout.places]
            errors = np.sqrt(
                np.maximum(((layout.matrix @ (own @ own.T)) * layout.matrix).sum(axis=-1), 0)
            )
            (axis, *partner), kinds = layout.axes, {block.kind for block in layout.blocks}
            if axis in self._signs and not partner:  # what the solver's tolerance has left
                dips = np.minimum(self._worst_rises(axis, beta) @ beta, 0)
                effects[1:-1] -= self._signs[axis] * dips.cumsum()
            curved = bool(kinds.intersection(CURVED)) or (axis in self._signs and len(effects) > 3)
            degrees = float(posterior.degrees[layout.places].sum())
            found.append(
                Shape(
                    layout.axes, layout.knots, effects, errors, degrees, curved, Kind.GAP in kinds
                )
            )
        return found
