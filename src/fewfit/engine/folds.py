"""Cross-validation folds, and the loss on their held-out rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np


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


def summarise_folds(deviances: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """glmnet's cvm and cvsd, from each fold's summed deviance at each penalty."""
    mean = deviances.sum(axis=0) / sizes.sum()
    spread = sizes @ (deviances / sizes[:, None] - mean) ** 2 / sizes.sum()
    return mean, np.sqrt(spread / max(len(sizes) - 1, 1))
