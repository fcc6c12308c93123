"""Gaps and unseen levels in new rows. Where nearly all rows have them, the feed is broken."""

from typing import TYPE_CHECKING

import numpy as np

from fewfit.data.dataset import Dataset
from fewfit.design.terms import Levels
from fewfit.design.terms.sides import Side
from fewfit.engine.weighting import mean_of
from fewfit.model.profile import Distribution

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


def in_training(model: "Model", side: Side) -> tuple[Distribution, float] | None:
    """A variable's distribution, and the effective rows behind it. Format 1 holds none for a number."""
    if model.profile:
        return model.profile.variables[side.name], model.profile.effective_rows
    if isinstance(side, Levels):
        rows = sum(side.counts)
        return Distribution.of_levels(side.levels, np.divide(side.counts, rows)), rows
    return None


def feed_faults(model: "Model", dataset: Dataset) -> list[str]:
    faults = []
    for name, side in model.encoding.sides.items() if len(dataset) >= FEWEST_ROWS else ():
        (gaps, unseen), known = gaps_and_unseen(side, dataset), in_training(model, side)
        usual = known[0].missing if known else 0
        # A variable that was mostly empty in training may well be so again.
        filled = (1 - usual) * len(dataset)
        surprising = usual < 0.5 or (filled >= FEWEST_ROWS and 1 - gaps < (1 - usual) / 5)
        if unseen + gaps * surprising >= NEARLY_ALL:
            what = "is empty" if gaps > unseen else "has a level that training never saw"
            faults.append(f"'{name}' {what} in {gaps + unseen:.0%} of the rows.")
    return faults
