"""Wild cells: values so far from all the others that they are probably codes or typing errors."""

from collections.abc import Iterable, Sequence

import numpy as np

from fewfit.data.dataset import Dataset
from fewfit.errors import listing
from fewfit.notices import Code, Notice

# A value is wild beyond an empty stretch this many times as long as the range of the bulk.
GAP = 10
# Among a handful of different values, long stretches are ordinary.
FEW_VALUES = 8
GAP_AMONG_FEW = 50


def suspects(ordered: np.ndarray, spans: np.ndarray) -> list[int]:
    """Which sorted variables (rows) could hold a wild cell: one gap covers much of their span.

    One with only two values, as a target of classes has, never does.
    """
    gaps = ordered[:, 1:] - ordered[:, :-1]
    gapped = (np.fmax.reduce(gaps, axis=1, initial=0) > spans * GAP / (2 * GAP + 1)).nonzero()[0]
    return gapped[(gaps[gapped] > 0).sum(axis=1) > 1].tolist()


def bulk_range(ordered: np.ndarray) -> tuple[float, float]:
    """The ends of the bulk: the tightest half of the different values, grown up to a long gap."""
    values = ordered[np.append(True, ordered[1:] > ordered[:-1])]
    half, gaps = len(values) // 2, np.diff(values)
    low = int((values[half:] - values[: len(values) - half]).argmin())
    high, factor = low + half, GAP if len(values) >= FEW_VALUES else GAP_AMONG_FEW
    while True:
        above = gaps[high:] > factor * (values[high:-1] - values[low])
        high += int(np.append(above, True).argmax())
        below = gaps[:low] > factor * (values[high] - values[1 : low + 1])
        if not (grown := int(np.append(below[::-1], True).argmax())):
            return float(values[low]), float(values[high])
        low -= grown


def wild_cell_warnings(datasets: Sequence[Dataset], names: Iterable[str]) -> list[Notice]:
    """Name the wild cells of some numeric variables and of the target, in all the datasets' rows."""
    first, found = datasets[0], []
    logged = [*first.schema.logged, *[first.target.name] * first.target.log]
    for name in [*names, first.target.name]:
        parts = [
            each.as_modelled([name])[0] if name in each.places else each.response
            for each in datasets
        ]
        values = np.concatenate(parts)
        ordered = np.sort(values[~np.isnan(values)])[None]
        if not ordered.size or not suspects(ordered, ordered[:, -1] - ordered[:, 0]):
            continue
        low, high = bulk_range(ordered[0])
        wild = (values < low) | (values > high)
        # Where most cells are far out, they are what the variable is about.
        if 0 < 2 * wild.sum() < len(wild):
            rows = np.sort(np.concatenate([each.row_numbers for each in datasets])[wild])
            shown = np.unique(np.exp(values[wild]) if name in logged else values[wild])
            text = (
                f"'{name}' holds {listing(f'{value:.12g}' for value in shown)} in row(s) {listing(rows)}, "
                "far from all its other values, and only additive limits its pull. Correct a mistake, or "
                "list a code under data.missing."
            )
            found.append(Notice(Code.WILD_CELL, text, name))
    return found
