"""Whether a swept setting matters, beyond the luck of the seed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from fewfit.figures import rounded

# A smaller share of the loss is no difference, however steady.
NEGLIGIBLE = 0.001
LEVEL = 0.05


@dataclass(frozen=True)
class Trial:
    """One job's loss, at a `value` of the key, with the `others` and the seed."""

    value: str
    others: tuple[str, ...]
    seed: int
    loss: float


def _changes_together(table: np.ndarray) -> bool:
    """The F test of the columns, in a table with a row for each seed."""
    seeds, values = table.shape
    centred = table - table.mean(axis=1, keepdims=True)
    between = seeds * centred.mean(axis=0).var(ddof=1)
    df = (seeds - 1) * (values - 1)
    within = ((centred - centred.mean(axis=0)) ** 2).sum() / df
    return bool(special.fdtrc(values - 1, df, between / max(within, 1e-300)) < LEVEL)


def whether_it_matters(trials: Sequence[Trial], metric: str) -> str | None:
    """The end of a sentence, or None if no two values can be compared.

    It matters if its means differ by more than the seeds' deviation, and steadily over the seeds.
    """
    values = list(dict.fromkeys(each.value for each in trials))
    blocks: dict[tuple[tuple[str, ...], int], dict[str, float]] = defaultdict(dict)
    for each in trials:
        blocks[each.others, each.seed][each.value] = each.loss
    # Only where every value was tried. Each seed's row averages over the other keys.
    by_seed: dict[int, list[list[float]]] = defaultdict(list)
    for (_, seed), losses in blocks.items():
        if len(losses) == len(values):
            by_seed[seed].append([losses[value] for value in values])
    if len(values) < 2 or not by_seed:
        return None
    table = np.array([np.mean(own, axis=0) for own in by_seed.values()])
    means = table.mean(axis=0)
    gap, best = float(np.ptp(means)), values[means.argmin()]
    if gap <= NEGLIGIBLE * abs(means.mean()):
        return f"does not matter: it moves the {metric} by under 0.1%."
    moves = f"it moves the {metric} by {rounded(gap, 2)}"
    if len(table) < 2:
        return f"may matter: {moves}, and {best} is best. Sweep seed too, to tell that from luck."
    spread = float(np.sqrt(table.var(axis=0, ddof=1).mean()))
    beside = f"{moves}, while the seed moves it by {rounded(spread, 2)} (standard deviation)"
    if gap <= spread:
        return f"does not matter beyond the seed: {beside}."
    if not _changes_together(table):
        return f"may matter, but {len(table)} seeds cannot tell: {beside}."
    return f"matters: {beside}. The best value is {best}."
