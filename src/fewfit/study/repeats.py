"""Test rows that the training rows have given away: the same subject, or the very same row."""

import numpy as np
import pandas as pd

# Below this share of the test rows, repeats cannot flatter a result by much.
LEAST_SHARE = 0.05


def repeat_warnings(
    frame: pd.DataFrame,
    y: np.ndarray,
    trains: np.ndarray,
    subjects: list[str],
    variables: list[str],
) -> list[str]:
    """`subjects` are the columns that say whom a row is about."""
    what = "test rows"
    if trains.all():  # a fold stands in for them
        trains, what = np.random.default_rng(0).random(len(y)) < 0.9, "held-out rows"
    if trains.all():
        return []
    for name in subjects:
        codes = pd.factorize(frame[name])[0]
        share = (np.isin(codes[~trains], codes[trains]) & (codes[~trains] >= 0)).mean()
        if share >= LEAST_SHARE:
            return [
                f"{share:.0%} of the {what} share their '{name}' with a training row, which flatters "
                f'the results. Keep them together: split.kind=group "split.column={name}".'
            ]
    if (share := _copied_share(frame[variables], y, trains)) >= LEAST_SHARE:
        return [
            f"{share:.0%} of the {what} are copies of a training row, which flatters the results. "
            "Remove the copies, or keep them together with split.kind=group and a split.column."
        ]
    return []


def _copied_share(frame: pd.DataFrame, y: np.ndarray, trains: np.ndarray) -> float:
    """The share of test rows that copy a training row, or 0 if they may be alike by chance.

    Rows of a few coarse variables are often alike. They then repeat about as often after each
    column is shuffled, or their targets disagree.
    """

    def matches(shuffle: bool) -> tuple[np.ndarray, np.ndarray]:
        rng, keys = np.random.default_rng(0), np.zeros(len(y), np.uint64)
        for _, column in frame.items():
            hashes = pd.util.hash_pandas_object(column, index=False).to_numpy()
            keys = keys * np.uint64(1_000_003) + (rng.permutation(hashes) if shuffle else hashes)
        known, first = np.unique(keys[trains], return_index=True)
        places = known.searchsorted(keys[~trains]) % len(known)
        return known[places] == keys[~trains], y[trains][first[places]] == y[~trains]

    alike, agree = matches(shuffle=False)
    share = float((alike & agree).mean())
    if share < LEAST_SHARE:
        return 0.0
    chance_of_disagreeing = 1 - ((np.unique(y, return_counts=True)[1] / len(y)) ** 2).sum()
    by_chance = (~agree[alike]).mean() > chance_of_disagreeing / 4
    return 0.0 if by_chance or share < 2 * matches(shuffle=True)[0].mean() else share
