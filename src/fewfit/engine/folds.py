"""Cross-validation folds, and the loss on their held-out rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

# glmnet clips held-out probabilities to [1e-5, 1 - 1e-5]; this is that limit in log-odds.
CLIP = float(np.log((1 - 1e-5) / 1e-5))


@dataclass(frozen=True, eq=False)
class Folds:
    """`ids` numbers each row's fold from 0. A `chained` fold trains on earlier folds only."""

    ids: np.ndarray
    chained: bool = False

    def held_out(self) -> range:
        return range(int(self.chained), int(self.ids.max()) + 1)

    def trains(self, fold: int, ids: np.ndarray) -> np.ndarray:
        return ids < fold if self.chained else ids != fold

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for fold in self.held_out():
            yield self.trains(fold, self.ids).nonzero()[0], (self.ids == fold).nonzero()[0]


def held_out_deviance(eta: np.ndarray, y: np.ndarray, logistic: bool) -> np.ndarray:
    """The deviance summed over the last axis. Overwrites `eta`."""
    if not logistic:
        eta -= y
        return np.einsum("...i,...i->...", eta, eta)
    eta *= 1 - 2 * y
    np.exp(np.clip(eta, -CLIP, CLIP, out=eta), out=eta)
    eta += 1
    return 2 * np.log(eta, out=eta).sum(axis=-1)


def summarise_folds(deviances: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """glmnet's cvm and cvsd, from each fold's summed deviance at each penalty."""
    mean = deviances.sum(axis=0) / sizes.sum()
    spread = sizes @ (deviances / sizes[:, None] - mean) ** 2 / sizes.sum()
    return mean, np.sqrt(spread / max(len(sizes) - 1, 1))
