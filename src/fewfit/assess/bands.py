"""A variable in a few bands, with the outcome and the prediction in each."""

import numpy as np

from fewfit.data.dataset import Dataset
from fewfit.design.terms.steps import bin_of
from fewfit.engine.additive.binning import round_edges
from fewfit.engine.weighting import weighted
from fewfit.labels import number_label, range_labels
from fewfit.model.profile import FEWEST_IN_BIN
from fewfit.tabular import Table

BANDS = 5
MOST_LEVELS = 10


def _of_numbers(values: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """About fifths, at round edges. A band of one value is named by it."""
    ordered, edges = np.sort(values[~np.isnan(values)]), round_edges(values)
    below = ordered.searchsorted(edges)
    if len(edges) > BANDS:
        nearest = np.unique(
            np.abs(below - np.arange(1, BANDS)[:, None] * len(ordered) / BANDS).argmin(axis=1)
        )
        edges, below = edges[nearest], below[nearest]
    labels = range_labels(edges.tolist())
    for place, (first, stop) in enumerate(zip([0, *below], [*below, len(ordered)], strict=True)):
        if stop > first and ordered[first] == ordered[stop - 1]:
            labels[place] = number_label(float(ordered[first]))
    return bin_of(values, edges.tolist()), [*labels, "(missing)"]


def _of_levels(codes: np.ndarray, levels: list[str]) -> tuple[np.ndarray, list[str]]:
    counts = np.bincount(codes, minlength=len(levels))
    kept = np.sort(
        np.argsort(-counts, kind="stable")[: min(MOST_LEVELS, (counts >= FEWEST_IN_BIN).sum())]
    )
    places = np.full(len(levels), len(kept))
    places[kept] = np.arange(len(kept))
    return places[codes], [*(levels[code] or "(missing)" for code in kept), "(the others)"]


def bands(rows: Dataset, name: str, predictions: np.ndarray) -> Table:
    """A band of very few rows would give their outcomes away, and is left out."""
    values, weights = rows[name], rows.population
    bins, labels = (
        _of_levels(values.astype(np.intp), rows.levels[name])
        if name in rows.levels
        else _of_numbers(values)
    )
    counts, totals = (np.bincount(bins, own, len(labels)) for own in (None, weights))
    kept = (counts >= FEWEST_IN_BIN).nonzero()[0]
    actual, predicted = (
        np.bincount(bins, weighted(own, weights))[kept] / totals[kept]
        for own in (rows.y, predictions)
    )
    return {
        "band": [labels[place] for place in kept], "rows": counts[kept], "share": totals[kept] / totals.sum(),
        "actual": actual, "predicted": predicted,
    }  # fmt: skip
