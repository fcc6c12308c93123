"""Comparing methods across resamples, and recommending one."""

import math
from collections import Counter
from dataclasses import dataclass

from fewfit.engine.metrics import Metrics

# A simpler model may give up at most this share of the best one's loss.
MOST_GIVEN_UP = 0.02
# One-sided levels for all methods together, and for any one. Folds share rows, so tables of noise
# pass them more often than this, yet less than 5% of the time (benchmarks/verdicts.py).
JOINT_LEVEL = 0.005
LONE_LEVEL = 0.0002


@dataclass(frozen=True)
class Verdict:
    """`tied` are about as good as `best`; `with_signal` clearly do better than chance."""

    best: str
    tied: list[str]
    recommended: str
    with_signal: list[str]


def _leanest(names: list[str], sizes: dict[str, int], losses: dict[str, float]) -> str:
    """Fewest variables, then least loss, then first listed."""
    return min(names, key=lambda name: (sizes[name], float(f"{losses[name]:.9g}")))


def methods_with_signal(joint_p_value: float, p_values: dict[str, float]) -> list[str]:
    """None unless there is signal at all. Then, those that show it at the usual 5%."""
    least = min(p_values.values())
    if joint_p_value >= JOINT_LEVEL and least >= LONE_LEVEL:
        return []
    return [name for name, p in p_values.items() if p <= max(0.05, least)]


def judge_resampled(
    losses: dict[str, float],
    errors: dict[str, float],
    baseline: float,
    sizes: dict[str, int],
    with_signal: list[str],
) -> Verdict:
    """Recommend the leanest method within the best one's standard error, and 2%, of its loss."""
    # Where there is signal, a model without variables is no answer.
    useful = [name for name in losses if sizes[name] or not with_signal] or list(losses)
    best = _leanest(useful, dict.fromkeys(losses, 0), losses)
    allowed = min(MOST_GIVEN_UP * losses[best], errors[best]) + 1e-9 * baseline
    tied = [name for name in useful if losses[name] <= losses[best] + allowed]
    return Verdict(best, tied, _leanest(tied, sizes, losses), with_signal)


def judge_in_sample(
    bics: dict[str, float], baseline: float, sizes: dict[str, int], candidates: int
) -> Verdict:
    """Signal must also pay for the search, as in Chen and Chen's extended BIC (Biometrika, 2008)."""
    tied = [name for name, bic in bics.items() if bic <= min(bics.values()) + 1e-6]
    winner = _leanest(tied, sizes, dict.fromkeys(tied, 0.0))
    with_signal = [
        name
        for name, bic in bics.items()
        if bic + 2 * math.log(math.comb(candidates, sizes[name])) < baseline - 1e-6
    ]
    return Verdict(winner, tied, winner, with_signal)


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
