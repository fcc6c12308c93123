"""The chance that two unrelated columns agree as well as they do, whatever their tails."""

import numpy as np

STEPS = 32
TILTS = np.geomspace(0.1, 20, 24)


def _coarse(values: np.ndarray) -> np.ndarray:
    """Standard scores, rounded to equal steps so that few are distinct."""
    steps = ((values - values.min()) / np.ptp(values) * STEPS).round()
    return (steps - steps.mean()) / steps.std()


def chance_of_agreement(scores: np.ndarray, outcomes: np.ndarray) -> float:
    """About the share of shuffles of `outcomes` whose sum of products is as large, and mostly more.

    Chernoff's bound is exp(-t * sum) times the product over rows of mean(exp(t * score * outcomes)),
    at the best tilt t, with both columns centred. It holds for outcomes drawn with replacement.
    Shuffles vary a little more: where k rare outcomes match k rare scores exactly, their share is up
    to sqrt(2 pi k) times the bound. A caller must leave that much room.
    """
    if not (np.ptp(scores) > 0 and np.ptp(outcomes) > 0):
        return 1.0
    scores, outcomes, rows = _coarse(scores), _coarse(outcomes), len(scores)
    left, times = np.unique(scores, return_counts=True)
    right, counts = np.unique(outcomes, return_counts=True)
    tilts = TILTS / np.sqrt(rows)
    exponents = tilts[:, None, None] * np.outer(left, right)
    peaks = exponents.max(axis=2, keepdims=True)  # taken out, so that nothing overflows
    growth = (peaks[..., 0] + np.log(np.exp(exponents - peaks) @ (counts / rows))) @ times
    return float(np.exp(min((growth - tilts * (scores @ outcomes)).min(), 0)))
