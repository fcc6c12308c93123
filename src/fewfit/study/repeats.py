"""Test rows that the training rows have given away: the same subject, or the very same row."""

from collections.abc import Iterable
from functools import reduce

import numpy as np
import pandas as pd
from pandas.util import hash_array

from fewfit.data.dataset import Schema
from fewfit.data.observations import Observations
from fewfit.reading.headings import names_rows
from fewfit.study.config import StudyConfig

# Below this share of the test rows, repeats cannot flatter a result by much.
LEAST_SHARE = 0.05


def repeat_warnings(
    rows: Observations, trains: np.ndarray, schema: Schema, config: StudyConfig
) -> list[str]:
    """Check the test rows and then, where folds are drawn at random, a fold of the training rows."""
    frame, subjects = rows.frame, schema.identifiers[:1]
    if not config.data.id:  # a column such as region_id names a category, not a subject
        many = max(20, len(frame) / 20)
        subjects = [name for name in frame if names_rows(name) and frame[name].nunique() > many]
    parts = {"test rows": (np.arange(len(frame)), trains)}
    if config.resampling.kind != "none" and config.split.column is None:
        fitted = np.random.default_rng(0).random(trains.sum()) < 0.8
        parts["held-out rows"] = trains.nonzero()[0], fitted
    cells = [pd.factorize(frame[name], use_na_sentinel=False)[0] for name in schema.names]
    keys = _row_keys(cells)
    distinct = np.unique(keys, return_index=True)[1]
    commonness = sum(np.log(np.bincount(own[distinct])[own]) for own in cells)
    for what, (own, known) in parts.items():
        if known.all() or not known.any():
            continue
        for name in subjects:
            codes = pd.factorize(frame[name])[0][own]
            share = (np.isin(codes[~known], codes[known]) & (codes[~known] >= 0)).mean()
            if share >= LEAST_SHARE:
                return [
                    f"{share:.0%} of the {what} share their '{name}' with a training row, which flatters "
                    f'the results. Keep them together: split.kind=group "split.column={name}".'
                ]
        # Rows of a few coarse variables are often alike by chance. Those are the rows of common
        # values, or their targets disagree, or as many are alike after each column is shuffled.
        y, usual = rows.y[own], np.asarray(commonness)[own][~known]
        alike, agree = _matches(keys[own], y, known)
        share = (alike & agree).mean()
        if LEAST_SHARE <= share <= 2 * (alike & agree)[usual <= np.median(usual)].mean():
            at_random = 1 - ((np.unique(y, return_counts=True)[1] / len(y)) ** 2).sum()
            mixed = map(np.random.default_rng(0).permutation, cells)
            shuffled, _ = _matches(_row_keys(mixed)[own], y, known)
            if (~agree[alike]).mean() <= at_random / 4 and share >= 2 * shuffled.mean():
                return [
                    f"{share:.0%} of the {what} are copies of a training row, which flatters the results. "
                    "Remove the copies, or keep them together with split.kind=group and a split.column."
                ]
    return []


def _row_keys(cells: Iterable[np.ndarray]) -> np.ndarray:
    return reduce(lambda keys, own: keys * np.uint64(1_000_003) + own, map(hash_array, cells))


def _matches(keys: np.ndarray, y: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each other row: whether a `known` one has its key, and whether that has its target too."""
    seen, first = np.unique(keys[known], return_index=True)
    places = seen.searchsorted(keys[~known]) % len(seen)
    return seen[places] == keys[~known], y[known][first[places]] == y[~known]
