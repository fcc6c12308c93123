"""Comparing methods across resamples, and recommending one."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from fewfit.metrics import Metrics

COUNTS = ("tn", "fp", "fn", "tp")
# The values that a metric can take, where they are not 0 to 1.
RANGES = {"kappa": (-1, 1), "r2": (-math.inf, 1)} | dict.fromkeys(
    ("log_loss", "rmse", "mae", "cost"), (0, math.inf)
)


@dataclass(frozen=True)
class Interval:
    mean: float
    low: float
    high: float


def corrected_interval(values: Sequence[float] | np.ndarray, held_out_ratio: float) -> Interval:
    """A 95% interval for the mean over resamples (Nadeau and Bengio, 2003).

    Training sets overlap, so the variance's 1/J becomes 1/J + held-out rows / training rows.
    Resamples where the metric is undefined are left out.
    """
    defined = np.array(values, float)
    defined = defined[~np.isnan(defined)]
    mean = float(defined.mean()) if len(defined) else math.nan
    if len(defined) < 2:
        return Interval(mean, math.nan, math.nan)
    error = math.sqrt(defined.var(ddof=1) * (1 / len(defined) + held_out_ratio))
    margin = float(special.stdtrit(len(defined) - 1, 0.975)) * error
    return Interval(mean, mean - margin, mean + margin)


def summarise(
    folds: list[Metrics], held_out_ratio: float
) -> tuple[Metrics, dict[str, list[float]]]:
    """Each metric's mean and interval. The confusion matrix is summed instead."""
    means, intervals = {}, {}
    for name in folds[0]:
        values = [fold[name] for fold in folds]
        if name in COUNTS:
            means[name] = sum(values)
        else:
            interval = corrected_interval(values, held_out_ratio)
            means[name] = interval.mean
            limits = RANGES.get(name, (0, 1))
            intervals[name] = np.clip([interval.low, interval.high], *limits).tolist()
    return means, intervals


@dataclass(frozen=True)
class Verdict:
    best: str
    tied: list[str]
    recommended: str
    differences: dict[str, Interval]
    beats_intercept: list[str]


def _leanest(names: list[str], sizes: dict[str, int], losses: dict[str, float]) -> str:
    """Fewest variables, then least loss, then first listed."""
    return min(names, key=lambda name: (sizes[name], float(f"{losses[name]:.9g}")))


def judge_resampled(
    losses: dict[str, np.ndarray],
    baseline: np.ndarray,
    sizes: dict[str, int],
    held_out_ratio: float,
) -> Verdict:
    """A method ties with the best when the interval of their paired difference covers zero."""
    means = {name: float(values.mean()) for name, values in losses.items()}
    best = _leanest(list(losses), dict.fromkeys(losses, 0), means)
    rounding = 1e-9 * float(baseline.mean())
    gaps = {
        name: corrected_interval(own - losses[best], held_out_ratio) for name, own in losses.items()
    }
    tied = [name for name, gap in gaps.items() if gap.low <= rounding]
    useful = [
        n
        for n, own in losses.items()
        if corrected_interval(baseline - own, held_out_ratio).low > rounding
    ]
    return Verdict(best, tied, _leanest(tied, sizes, means), gaps, useful)


def judge_in_sample(bics: dict[str, float], baseline: float, sizes: dict[str, int]) -> Verdict:
    tied = [name for name, bic in bics.items() if bic <= min(bics.values()) + 1e-6]
    winner = _leanest(tied, sizes, dict.fromkeys(tied, 0.0))
    return Verdict(
        winner, tied, winner, {}, [name for name, bic in bics.items() if bic < baseline - 1e-6]
    )


def stability(final: list[str], resampled: list[list[str]]) -> tuple[dict[str, float], Metrics]:
    """How often each variable is picked, and how often the very same set is."""
    picks = Counter(term for terms in resampled for term in terms)
    models, count = Counter(frozenset(terms) for terms in resampled), len(resampled)
    return {term: times / count for term, times in picks.items()}, {
        "same_as_final": models[frozenset(final)] / count,
        "commonest_model": max(models.values()) / count,
        "distinct_models": len(models),
        "mean_variables": picks.total() / count,
    }
