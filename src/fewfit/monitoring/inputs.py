"""How the score and each variable of a new table compare with development."""

import numpy as np

from fewfit.assess.drift import population_shift
from fewfit.data.dataset import Dataset
from fewfit.design.terms import Levels, Line
from fewfit.design.terms.sides import Side
from fewfit.design.terms.steps import bin_of
from fewfit.engine.weighting import effective_rows, mean_of
from fewfit.labels import match_labels, range_labels
from fewfit.model.feeds import gaps_and_unseen, gaps_in_training
from fewfit.model.fitted import Model
from fewfit.model.profile import FEWEST_IN_BIN, Distribution
from fewfit.monitoring.validation import Bin, Stability, Variable

UNKNOWN = Stability(psi=None, p=None, bins=[])
LEVELS_NAMED = 5


def _compared(
    labels: list[str], before: list[float], counts: np.ndarray, rows_before: float, batch: Dataset
) -> Stability:
    now = counts / counts.sum()
    shift = population_shift(
        np.array(before), now, rows_before, effective_rows(batch.row_numbers, batch.weights)
    )
    bins = [
        Bin(label=label, development=old, now=new)
        for label, old, new in zip(labels, before, now.tolist(), strict=True)
        if old or new
    ]
    return Stability(psi=shift.psi, p=shift.p, bins=bins)


def of_numbers(
    values: np.ndarray, known: Distribution, rows_before: float, batch: Dataset
) -> Stability:
    counts = np.bincount(bin_of(values, known.edges), batch.weights, len(known.edges) + 2)
    labels = [*range_labels(known.edges, 3), "(missing)"]
    return _compared(labels, [*known.shares, known.missing], counts, rows_before, batch)


def _of_levels(side: Levels, known: Distribution, rows_before: float, batch: Dataset) -> Stability:
    places = np.array(match_labels(batch.levels[side.name], [*known.levels, ""]), int) % (
        len(known.levels) + 2
    )
    counts = np.bincount(
        places[batch[side.name].astype(np.intp)], batch.weights, len(known.levels) + 2
    )
    labels = [*known.levels, "(missing)", "(unseen)"]
    return _compared(labels, [*known.shares, known.missing, 0], counts, rows_before, batch)


def _stability(model: Model, side: Side, batch: Dataset) -> Stability:
    """A model of format 1 holds the counts of levels, and nothing about numbers."""
    if model.profile:
        known, rows = model.profile.variables[side.name], model.profile.effective_rows
    elif isinstance(side, Levels):
        rows = sum(side.counts)
        shares = {
            level: count / rows for level, count in zip(side.levels, side.counts, strict=True)
        }
        missing = shares.pop("", 0.0)
        known = Distribution(list(shares.values()), missing, levels=list(shares))
    else:
        return UNKNOWN
    if isinstance(side, Levels):
        return _of_levels(side, known, rows, batch)
    return of_numbers(batch[side.name], known, rows, batch)


def of_variable(model: Model, side: Side, batch: Dataset) -> Variable:
    (gaps, unseen), far_out, named = gaps_and_unseen(side, batch), 0.0, []
    if isinstance(side, Line):
        far_out = mean_of(list(side.doubts(batch))[-1][1], batch.weights)
    else:
        levels = batch.levels[side.name]
        counts = np.bincount(batch[side.name].astype(np.intp), minlength=len(levels)) * (
            side.positions(batch) < 0
        )
        # A value that few rows have may tell who they are.
        common = [
            place
            for place in counts.argsort()[::-1][:LEVELS_NAMED]
            if counts[place] >= FEWEST_IN_BIN
        ]
        named = [levels[place] for place in common if levels[place]]
    return Variable(
        **dict(_stability(model, side, batch)), gaps=gaps, gaps_in_development=gaps_in_training(model, side),
        unseen=unseen, far_out=far_out, unseen_levels=named,
    )  # fmt: skip
