"""Dates, as text or as numbers such as 20240131."""

import re
import warnings

import numpy as np
import pandas as pd

from fewfit.data.columns import Cells
from fewfit.errors import FewfitError
from fewfit.reading.cells import holds_numbers

_DATE = re.compile(
    r"\s*(\d{4} ?[-/.년] ?\d\d?( ?[-/.월] ?\d\d?일?\.?)|\d{4}-\d\d|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}"
    r"|\d\d?[- ][a-z]{3,9}[- ,]+\d{2,4}|\d\d[a-z]{3}\d{4}|[a-z]{3,9} \d\d?, \d{4})([ t]\d\d?:.*)?\s*",
    re.IGNORECASE,
)


def are_dates(cells: Cells) -> bool:
    """By their type, or by most of the first rows that are filled."""
    if cells.column.dtype.kind in "mM":
        return True
    first = cells.codes[:2000]
    counts = np.bincount(first[first >= 0][:100]).tolist()
    # Cells are numbered as they first appear, so those rows hold the first ones.
    sample = cells.listed if len(cells.distinct) <= 100 else cells.distinct[:100].tolist()
    pairs = zip(sample, counts, strict=False)
    dated = sum(count for cell, count in pairs if _DATE.fullmatch(str(cell)[:60]))
    return dated > 0.8 * sum(counts)


def spell_dates(numbers: np.ndarray) -> bool:
    """Whether whole numbers all read as yyyymmdd, or all as yyyymm, since 1900."""
    months, days = np.divmod(numbers, 100) if numbers.min() > 1e7 else (numbers, np.ones(1))
    years, months = np.divmod(months, 100)
    parts = ((years, 1900, 2099), (months, 1, 12), (days, 1, 31))
    return all(low <= own.min() and own.max() <= high for own, low, high in parts)


def as_time_ranks(column: pd.Series) -> np.ndarray:
    """Rank the rows in time. Text that could be day-first or month-first must give one order."""
    readings = [column]
    if not holds_numbers(column.dtype) and column.dtype.kind not in "mM":
        text = column.astype("string").str.strip()
        year_first = text.str.match(r"\d{4}").all()
        with warnings.catch_warnings(action="ignore"):
            readings = [
                pd.to_datetime(
                    text,
                    format="mixed" if year_first else None,
                    dayfirst=first,
                    errors="coerce",
                    utc=True,
                )
                for first in ([False] if year_first else [False, True])
            ]
    ranks = [pd.factorize(times, sort=True)[0] for times in readings if times.notna().all()]
    if not ranks or not np.array_equal(ranks[0], ranks[-1]):
        raise FewfitError(
            f"split.column: '{column.name}' has missing or ambiguous times. Give every row a number, "
            "or a date written as 2024-12-31."
        )
    return ranks[0]
