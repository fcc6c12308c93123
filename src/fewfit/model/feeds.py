"""Gaps and unseen levels in new rows. Where nearly all rows have them, the feed is broken."""

from typing import TYPE_CHECKING

import numpy as np

from fewfit.data.dataset import Dataset
from fewfit.design.terms import Levels
from fewfit.design.terms.sides import Side
from fewfit.engine.weighting import mean_of

if TYPE_CHECKING:
    from fewfit.model.fitted import Model

NEARLY_ALL = 0.9
# Fewer rows may all lack a value by chance.
FEWEST_ROWS = 10


def gaps_and_unseen(side: Side, dataset: Dataset) -> tuple[float, float]:
    """Their shares of the rows."""
    if not isinstance(side, Levels):
        return mean_of(np.isnan(dataset[side.name]), dataset.weights), 0.0
    levels = dataset.levels[side.name]
    counts = np.bincount(dataset[side.name].astype(np.intp), dataset.weights, len(levels))
    gaps = np.array([not level for level in levels])
    unseen = (side.positions(dataset) < 0) & ~gaps
    return float(counts @ gaps / counts.sum()), float(counts @ unseen / counts.sum())


def gaps_in_training(model: "Model", side: Side) -> float | None:
    """Format 1 did not record a number's."""
    if model.profile:
        return model.profile.variables[side.name].missing
    if isinstance(side, Levels):
        return dict(zip(side.levels, side.counts, strict=True)).get("", 0) / sum(side.counts)
    return None


def feed_faults(model: "Model", dataset: Dataset) -> list[str]:
    faults = []
    for name, side in model.encoding.sides.items() if len(dataset) >= FEWEST_ROWS else ():
        (gaps, unseen), usual = gaps_and_unseen(side, dataset), gaps_in_training(model, side) or 0
        # A variable that was mostly empty in training may well be so again.
        filled = (1 - usual) * len(dataset)
        surprising = usual < 0.5 or (filled >= FEWEST_ROWS and 1 - gaps < (1 - usual) / 5)
        if unseen + gaps * surprising >= NEARLY_ALL:
            what = "is empty" if gaps > unseen else "has a level that training never saw"
            faults.append(f"'{name}' {what} in {gaps + unseen:.0%} of the rows.")
    return faults
