"""Principal components of the standardised columns, then stepwise selection among them.

As in caret, the fewest components (at least two) whose share of variance exceeds a level are kept.
"""

import numpy as np
from pydantic import Field

from fewfit.design.matrix import Design
from fewfit.engine.weighting import rooted
from fewfit.methods._components import (
    most_components,
    select_components,
    split_columns,
    with_fixed_signs,
)
from fewfit.methods._options import CriterionOptions
from fewfit.model.projections import Rotation
from fewfit.model.selection import Selection
from fewfit.notices import Code, Notice

LOADINGS_KEPT = 30


class Options(CriterionOptions):
    variance: float = Field(0.95, gt=0, le=1)
    """The share of variance that the components must exceed."""
    components: int | None = Field(None, ge=1)
    """A number of components, in place of that share."""


def _principal_axes(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sums of squares and unit axes, largest first, from the smaller of the two Gram matrices."""
    wide = len(columns) > columns.shape[1]
    squares, vectors = np.linalg.eigh(columns.T @ columns if wide else columns @ columns.T)
    real = (squares > 1e-10 * squares[-1]).nonzero()[0][::-1]
    squares, axes = squares[real], vectors.T[real]
    return squares, axes @ columns.T / np.sqrt(squares)[:, None] if wide else axes


def _standardised(design: Design, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows whose products are the weighted correlations, and the further scales that this took."""
    problem, ones = design.problem, np.ones(len(columns))
    if problem.mass is None:
        # A column with wild cells is centred on its bulk. That only shifts the components.
        return columns if problem.wild is None else columns - columns.mean(
            axis=1, keepdims=True
        ), ones
    centred = rooted(columns - (columns @ problem.mass / problem.total)[:, None], problem.mass)
    scales = np.linalg.norm(centred, axis=1) / np.sqrt(problem.total)
    return centred / (scales[:, None] * np.sqrt(problem.total / (problem.rows - 1))), scales


def select(design: Design, options: Options, rng: np.random.Generator) -> Selection:
    passed, columns = split_columns(design)
    standard, scales = _standardised(design, columns)
    squares, axes = _principal_axes(standard)
    cumulative = squares.cumsum() / squares.sum()
    wanted = options.components or max(2, int((cumulative <= options.variance).sum()) + 1)
    axes = with_fixed_signs(axes[: min(wanted, most_components(design))])
    names = np.delete(np.array(design.encoding.column_names, object), passed)
    tables = {
        "scree": {
            "component": np.arange(1, len(squares) + 1),
            "sdev": np.sqrt(squares / (columns.shape[1] - 1)),
            "share": squares / squares.sum(),
            "cumulative": cumulative,
        },
        "loadings": {
            "name": names,
            **{f"PC{i + 1}": axis for i, axis in enumerate(axes[:LOADINGS_KEPT])},
        },
    }
    found = select_components(
        design,
        options,
        axes / scales @ columns,
        "PC",
        lambda kept: Rotation(passed, (axes[kept] / scales).tolist()),
        tables,
    )
    if len(axes) < min(wanted, len(squares)):
        found.notices.append(
            Notice(
                Code.SIZE_CAP,
                f"The size cap for wide tables allows {len(axes)} of {wanted} components.",
            )
        )
    return found
