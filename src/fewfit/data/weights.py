"""Reading each row's count or sampling weight, and the shift that corrects an oversampled table."""

import numpy as np
import pandas as pd

from fewfit.data.columns import as_numbers
from fewfit.data.dataset import Dataset, Schema
from fewfit.engine.weighting import mean_of
from fewfit.errors import FewfitError
from fewfit.labels import find_columns
from fewfit.limits import MOST_CELLS
from fewfit.reading.cells import cells_at


def read_weights(
    frame: pd.DataFrame, wanted: str, setting: str, row_numbers: np.ndarray, whole: bool = False
) -> np.ndarray:
    (name,) = find_columns([wanted], frame.columns, setting)
    (values,), _, _ = as_numbers(frame, {name: name}, Schema([name]), row_numbers)
    if (faulty := ~(values >= 0) | (whole & (values % 1 > 0))).any():
        raise FewfitError(
            f"{setting}: '{name}' must be a {'whole ' * whole}number from 0 up, and is not in "
            f"{cells_at(frame[name], faulty, row_numbers)}."
            + " For sampling weights, use data.weights."
            * bool((values % 1 > 0).any() and whole)
        )
    if not values.any():
        raise FewfitError(f"{setting}: '{name}' is 0 in every row.")
    return values


def copies_of(counts: np.ndarray, columns: int) -> np.ndarray:
    """The counts as whole numbers, if so many rows fit."""
    if counts.sum() * columns > MOST_CELLS:
        raise FewfitError(
            f"The counts add up to {counts.sum():,.0f} rows of {columns:,} columns, and "
            f"the limit is {MOST_CELLS:,} cells. Give them as sampling weights, or scale them down."
        )
    return counts.astype(np.intp)


def prior_shift(train: Dataset, prior: float | None) -> float:
    """Sampling by outcome changes the intercept alone, by the log-odds of the two shares."""
    if prior is None:
        return 0.0
    if train.target.positive is None:
        raise FewfitError(
            f"data.prior is a share of positives, but '{train.target.name}' is numeric."
        )
    return float(train.family.link(prior) - train.family.link(mean_of(train.y, train.weights)))
