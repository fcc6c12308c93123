"""Test rows that the training rows have given away: the same subject, or the very same row."""

import numpy as np
import pandas as pd
from pandas.util import hash_array

from fewfit.data.dataset import Schema
from fewfit.data.observations import Observations
from fewfit.reading.headings import names_rows, names_subjects
from fewfit.study.config import StudyConfig

# Below this share of the test rows, repeats cannot flatter a result by much.
LEAST_SHARE = 0.05
FEWEST_COPIES = 4
ADVICE = {
    "time": "That is sound for known subjects. For new ones, use",
    "group": "If they are the same subjects, use",
}


def repeat_warnings(
    rows: Observations, trains: np.ndarray, schema: Schema, config: StudyConfig
) -> list[str]:
    """Check the test rows and then, where folds are drawn at random, a fold of the training rows."""
    parts = {"test rows": (np.arange(len(trains)), trains)}
    if config.resampling.kind != "none" and config.split.column is None:
        fitted = np.random.default_rng(0).random(trains.sum()) < 0.8
        parts["held-out rows"] = trains.nonzero()[0], fitted
    subjects = _subjects(rows.frame, schema.identifiers[: bool(config.data.id)])
    keys = np.zeros(len(trains), np.uint64)
    for name in schema.names:
        keys += _cell_keys(rows.frame, name)
    for what, (own, known) in parts.items():
        if known.all() or not known.any():
            continue
        for name, codes in subjects.items():
            new = codes[own][~known]
            if (share := (np.isin(new, codes[own][known]) & (new >= 0)).mean()) >= LEAST_SHARE:
                advice = ADVICE.get(config.split.kind, "Keep them together with")
                return [
                    f"{share:.0%} of the {what} share their '{name}' with a training row, which flatters "
                    f'the results. {advice} split.kind=group "split.column={name}".'
                ]
        if share := _share_of_copies(rows, schema, keys, own[known], own[~known]):
            advice = (
                "If data.counts are not separate cases, give them as data.weights."
                if config.data.counts
                else "Remove the copies, or keep them together with split.kind=group and a split.column."
            )
            return [
                f"{share:.0%} of the {what} are copies of a training row, which flatters "
                f"the results. {advice}"
            ]
    return []


def _subjects(frame: pd.DataFrame, declared: list[str]) -> dict[str, np.ndarray]:
    """Each row's subject by every column that names one. With few values, `region_id` does not."""
    found: dict[str, np.ndarray] = {}
    for name in frame.columns.tolist():
        if name in declared or names_subjects(name) or names_rows(name):
            codes, values = pd.factorize(frame[name])
            fewest = 5 if names_subjects(name) else max(20, len(frame) / 20)
            found |= {name: codes} if name in declared or len(values) > fewest else {}
    return found


def _cell_keys(frame: pd.DataFrame, name: str) -> np.ndarray:
    """A row's key is the sum of its cells' keys, so that one can be taken out again."""
    codes = pd.factorize(frame[name], use_na_sentinel=False)[0]
    return hash_array(codes + (frame.columns.get_loc(name) << 40))


def _share_of_copies(
    rows: Observations, schema: Schema, keys: np.ndarray, known: np.ndarray, new: np.ndarray
) -> float:
    """The share of `new` rows that equal a `known` one, or 0 if chance could have done that.

    Rows that are alike by chance often disagree in the target, and lie among rows that differ from
    them in a single variable. Copies also turn up far from any other row.
    """
    seen, first = np.unique(keys[known], return_index=True)
    places = seen.searchsorted(keys[new]) % len(seen)
    alike, agree = seen[places] == keys[new], rows.y[known[first[places]]] == rows.y[new]
    at_random = 1 - ((np.unique(rows.y, return_counts=True)[1] / len(rows.y)) ** 2).sum()
    if (alike & agree).mean() < LEAST_SHARE or (~agree[alike]).mean() > at_random / 4:
        return 0.0
    alone = np.ones(len(new), bool)
    for name in schema.names:
        others = keys - _cell_keys(rows.frame, name)
        ordered = np.sort(others[known[first]])
        near = ordered.searchsorted(others[new], "right") - ordered.searchsorted(others[new])
        alone &= near <= alike
    share, copies = float((alike & agree).mean()), (alike & agree)[alone]
    return share if copies.sum() >= FEWEST_COPIES and copies.mean() >= 0.6 * share else 0.0
