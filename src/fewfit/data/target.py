"""The target: two classes, or numbers."""

import numpy as np
import pandas as pd

from fewfit.data.columns import Cells, as_levels, as_numbers
from fewfit.data.dataset import Schema, Target, codes_for
from fewfit.data.options import DataSettings
from fewfit.data.roles import is_numeric
from fewfit.data.value_labels import respelled
from fewfit.errors import FewfitError, listing, shortened, suggestion
from fewfit.labels import folded, label_order, label_value, match_columns, match_labels
from fewfit.notices import Notice
from fewfit.reading.cells import MISSING_MARKS, cells_at

OBVIOUS_CLASSES = [("no", "yes"), ("n", "y")]
# Surveys code "unknown" and "refused" from here up, or below zero.
LOWEST_CODE = 7


def read_target(
    frame: pd.DataFrame, name: str, data: DataSettings, row_numbers: np.ndarray
) -> tuple[Target, np.ndarray, list[Notice]]:
    """The target, its value in each row or NaN, and notes."""
    codes, columns = codes_for(data.missing, name), frame.columns.tolist()
    declared = name in match_columns(data.numeric, columns).values()
    logged = name in match_columns(data.log, columns).values()
    frame = respelled(frame, {name: {}}) if declared else frame
    column = frame[name]
    if not (codes or logged) and data.positive is None and _is_indicator(column):
        return Target(name, "1", "0"), (column.to_numpy() == 1).astype(float), []
    cells = Cells(column)
    if is_numeric(cells, codes):
        (y,), notes, _ = as_numbers(frame, {name: name}, Schema([name], missing=codes), row_numbers)
        present = y[~np.isnan(y)]
        if len(present) and ((present > present.min()) & (present < present.max())).any():
            if not declared:
                _refuse_coded_classes(name, y, row_numbers)
            if data.positive is not None:
                raise FewfitError(
                    f"data.positive is set, but '{name}' has {len(np.unique(present)):,} values, "
                    "not two. Unset it for linear regression, or recode the target."
                )
            if logged and (y <= 0).any():
                where = cells_at(column, y <= 0, row_numbers)
                raise FewfitError(f"data.log: '{name}' has no logarithm in {where}.")
            return Target(name, log=logged), y, notes
    if logged:
        raise FewfitError(f"data.log: the target '{name}' holds classes, and has no logarithm.")
    return _read_classes(cells, codes, data.positive)


def _is_indicator(column: pd.Series) -> bool:
    """Whether it holds the numbers 0 and 1, and nothing else. That spares reading it as labels."""
    if column.dtype.kind not in "iuf":
        return False
    values = column.to_numpy()
    ones, zeros = np.count_nonzero(values == 1), np.count_nonzero(values == 0)
    return bool(ones and zeros and ones + zeros == len(values))


def _refuse_coded_classes(name: str, y: np.ndarray, row_numbers: np.ndarray) -> None:
    """Answers of 0 or 1 (or 1 or 2) beside codes such as 9, or a few fractions, are no quantity."""
    for low in (0, 1):
        other = (y != low) & (y != low + 1) & ~np.isnan(y)
        if other.mean() > 0.5 or not ((y == low).any() and (y == low + 1).any()):
            continue
        values = np.unique(y[other])
        coded = ((values >= LOWEST_CODE) | (values < 0)) & (values % 1 == 0)
        surveyed = coded.all() and len(values) <= 5 and -1 not in values
        if surveyed or (other.mean() < 0.15 and (coded | (values % 1 > 0)).all()):
            shown = [low, low + 1, *values.tolist()]
            counts = listing(f"{each:.12g} ({(y == each).sum():,})" for each in shown[:9])
            codes = ",".join(f"{each:.12g}" for each in values[:9].tolist())
            raise FewfitError(
                f"The target '{name}' has two classes, but other values in row(s) "
                f"{listing(row_numbers[other])}: {counts}. If they mean unknown, set "
                f'"data.missing={{{name}: [{codes}]}}". Remove rows that sum up others. If the target '
                "is a quantity, list it under data.numeric."
            )


def _read_classes(
    cells: Cells, missing: list[str], wanted: str | None
) -> tuple[Target, np.ndarray, list[Notice]]:
    name = str(cells.column.name)
    codes, labels, notes = as_levels(cells, missing)
    if len([label for label in labels if label]) > 2:
        codes, labels, notes = as_levels(cells, [*missing, *MISSING_MARKS])
    classes = sorted(filter(None, labels), key=label_order)
    if len(classes) != 2:
        counts = dict(zip(labels, np.bincount(codes).tolist(), strict=True))
        shown = listing(f"{shortened(label)} ({counts[label]:,})" for label in classes)
        raise FewfitError(
            f"The target '{name}' must hold numbers or exactly two classes, but it has "
            f"{len(classes):,}: {shown or 'every cell is empty'}."
            + " If some mean unknown, list them under data.missing."
            * (2 < len(classes) < 6)
        )
    binary = [label_value(label) for label in classes] == [0, 1]
    obvious = binary or tuple(map(folded, classes)) in OBVIOUS_CLASSES
    if wanted is None and not obvious:
        raise FewfitError(
            f"Which class of '{name}' is the positive one, '{classes[0]}' or '{classes[1]}'? "
            "Name it with --positive, or data.positive."
        )
    positive = 1 if wanted is None else match_labels([wanted], classes)[0]
    if positive < 0:
        raise FewfitError(
            f"data.positive: '{name}' has no class '{wanted}'. {suggestion(wanted, classes)}"
        )
    y = np.array([label == classes[positive] if label else np.nan for label in labels], float)[
        codes
    ]
    return Target(name, classes[positive], classes[1 - positive]), y, notes
