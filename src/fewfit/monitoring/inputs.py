"""How the score and each variable of a new table compare with development."""

import numpy as np

from fewfit.assess.drift import population_shift
from fewfit.data.dataset import Dataset
from fewfit.design.terms import Levels, Line
from fewfit.design.terms.sides import Side
from fewfit.design.terms.steps import bin_of
from fewfit.engine.weighting import effective_rows, mean_of
from fewfit.labels import match_labels, range_labels
from fewfit.model.feeds import gaps_and_unseen, in_training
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


def _of_levels(name: str, known: Distribution, rows_before: float, batch: Dataset) -> Stability:
    labels = [*known.levels, "(missing)", "(unseen)"]
    places = np.array(match_labels(batch.levels[name], [*known.levels, ""]), int) % len(labels)
    counts = np.bincount(places[batch[name].astype(np.intp)], batch.weights, len(labels))
    return _compared(labels, [*known.shares, known.missing, 0], counts, rows_before, batch)


def _commonest_unseen(side: Levels, batch: Dataset) -> list[str]:
    """A value that few rows have may tell who they are, and is not named."""
    levels = batch.levels[side.name]
    counts = np.bincount(batch[side.name].astype(np.intp), minlength=len(levels))
    counts[side.positions(batch) >= 0] = 0
    commonest = counts.argsort()[::-1][:LEVELS_NAMED]
    return [levels[each] for each in commonest if counts[each] >= FEWEST_IN_BIN and levels[each]]


def of_variable(model: Model, side: Side, batch: Dataset) -> Variable:
    (gaps, unseen), known = gaps_and_unseen(side, batch), in_training(model, side)
    if isinstance(side, Line):
        stability = of_numbers(batch[side.name], *known, batch) if known else UNKNOWN
        far_out, named = mean_of(list(side.doubts(batch))[-1][1], batch.weights), []
    else:
        stability = _of_levels(side.name, *known, batch) if known else UNKNOWN
        far_out, named = 0.0, _commonest_unseen(side, batch)
    return Variable(
        **dict(stability), gaps=gaps, gaps_in_development=known[0].missing if known else None,
        unseen=unseen, far_out=far_out, unseen_levels=named,
    )  # fmt: skip
