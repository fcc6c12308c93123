"""The resamples of the training rows. Any process can derive them from the seed."""

from collections.abc import Iterator

import numpy as np

from fewfit.data import splits
from fewfit.data.dataset import Dataset
from fewfit.errors import FewfitError, NotApplicableError
from fewfit.study.config import ResamplingSettings


def resamples(train: Dataset, settings: ResamplingSettings, seed: int) -> Iterator[splits.Resample]:
    """Pairs of fitting rows and held-out rows."""
    rng = np.random.default_rng([seed, 1])
    try:
        if settings.kind == "bootstrap":
            yield from splits.bootstrap(train, settings.bootstraps, rng)
        elif settings.kind == "cv":
            for _ in range(settings.repeats):
                yield from splits.make_folds(train, np.arange(len(train)), settings.folds, rng)
    except NotApplicableError as error:
        raise FewfitError(f"{error} Bring more rows, or set resampling.kind=none.") from None
