"""Why a row scores as it does: each variable's share of its linear predictor, and the largest three."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from fewfit.data.dataset import Dataset
from fewfit.errors import FewfitError

if TYPE_CHECKING:
    from fewfit.model.fitted import Model

REASONS = 3


def shares_by_block(model: "Model", dataset: Dataset) -> Iterator[tuple[slice, np.ndarray]]:
    """A row of shares for each variable, measured from an average training row."""
    if (weights := model.column_weights) is None:
        raise FewfitError(f"{model.method} is not a sum over its variables, so it has no reasons.")
    encoding, places = model.encoding, {name: place for place, name in enumerate(model.variables)}
    for part, block in encoding.blocks(dataset):
        shares = np.zeros((len(model.variables), block.shape[1]))
        for term, start, stop in zip(
            encoding.terms, encoding.starts, encoding.starts[1:], strict=False
        ):
            effect = weights[start - 1 : stop - 1] / len(term.variables) @ block[start:stop]
            for name in term.variables:
                shares[places[name]] += effect
        yield part, shares


def main_reasons(
    model: "Model", dataset: Dataset, called: np.ndarray | None
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each rank, every row's variable (or -1) and its share: in points for a scorecard.

    Reasons are the variables that push hardest towards the decision or, for a number, either way.
    """
    places, effects = np.full((REASONS, len(dataset)), -1), np.full((REASONS, len(dataset)), np.nan)
    for part, shares in shares_by_block(model, dataset):
        pushes = np.abs(shares.T) if called is None else shares.T * (2.0 * called[part, None] - 1)
        pushes, rows = np.ascontiguousarray(pushes), np.arange(len(pushes))
        for rank in range(min(REASONS, len(shares))):
            places[rank, part] = best = pushes.argmax(axis=1)
            effects[rank, part], pushes[rows, best] = shares[best, rows], -np.inf
    if model.card:
        effects = (effects / model.card.slope).round(1)
    return list(zip(places, effects, strict=True))
