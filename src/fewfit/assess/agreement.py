"""A bound on the chance that two unrelated columns agree as well as they do, whatever their tails."""

import numpy as np
from scipy import special

STEPS = 32
TILTS = np.geomspace(0.1, 20, 24)


def _coarse(values: np.ndarray) -> np.ndarray:
    """Standard scores, rounded to equal steps so that few are distinct."""
    steps = ((values - values.min()) / np.ptp(values) * STEPS).round()
    return (steps - steps.mean()) / steps.std()


def chance_of_agreement(scores: np.ndarray, outcomes: np.ndarray) -> float:
    """Chernoff's bound on the share of shuffles of `outcomes` whose sum of products is as large.

    It is exp(-t * sum) times the product over rows of mean(exp(t * score * outcomes)), at the best
    tilt t. That treats the outcomes as drawn with replacement, and both columns are centred.
    """
    if not (np.ptp(scores) > 0 and np.ptp(outcomes) > 0):
        return 1.0
    scores, outcomes, rows = _coarse(scores), _coarse(outcomes), len(scores)
    (left, times), (right, counts) = (
        np.unique(own, return_counts=True) for own in (scores, outcomes)
    )
    tilts = TILTS / np.sqrt(rows)
    growth = (
        special.logsumexp(tilts[:, None, None] * np.outer(left, right), 2, counts / rows) @ times
    )
    return float(np.exp(min((growth - tilts * (scores @ outcomes)).min(), 0)))
