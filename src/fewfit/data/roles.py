"""What each column is: a number, a category, or something that no model should read."""

import re
from enum import Enum
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fewfit.data.columns import Cells
from fewfit.data.dates import are_dates, spell_dates
from fewfit.labels import TRUTHS, folded, spells_codes
from fewfit.reading import headings
from fewfit.reading.cells import CURRENCY, holds_numbers

if TYPE_CHECKING:
    from fewfit.reading.written_numbers import WrittenNumbers

MOST_UNDECLARED_LEVELS = 200
FEWEST_ROWS = 10
# Whole numbers below this are too short to be dates or account numbers.
SMALLEST_DATE = 100_000
# A spreadsheet's day numbers from 1927 to 2064.
SHEET_DAYS = (10_000, 60_000)
_LETTERS_OF_NUMBERS = re.compile(rf"{CURRENCY}|(?<=[\d.,])e")
TELLING_NAMES = (headings.names_rows, headings.names_postcodes, headings.names_dates)


class Role(Enum):
    """The value completes a note about the column."""

    NUMBER = ""
    CATEGORY = "holds labels."
    RESPELLED = (
        "spells a number in several ways, such as 1.1 and 1.10. For codes, declare it categorical."
    )
    MIXED = "holds a few numbers, and words."
    CODES = (
        "holds codes, by its name or its leading zeros. For a quantity, list it under data.numeric."
    )
    IDENTIFIER = "looks like an identifier or a row counter. To use it, declare its type."
    DATE = "holds dates. To use them, derive a number such as an age."
    FREE_TEXT = "has too many different values. To use it, declare it categorical."
    MEASURES = "holds numbers with a unit. To use it, move the unit to its name."
    EMPTY = (
        "is empty on the training rows. If it holds formulas, open the workbook and save it again, so "
        "that it has their values."
    )


NUMBERS = (Role.NUMBER, Role.RESPELLED)
CATEGORIES = (Role.CATEGORY, Role.MIXED, Role.CODES)


def _may_be_number(cell: object) -> bool:
    """It is a truth value, or has a digit and no letters but those of a currency or an exponent."""
    text = folded(cell)
    if not re.search(r"\d", str(cell)):
        return text in TRUTHS
    return not re.search("[a-z]", _LETTERS_OF_NUMBERS.sub("", text))


def _written_numbers(cells: Cells, missing: list[str]) -> "WrittenNumbers | None":
    """None if a glance shows that they hold no number."""
    if len(cells.distinct) <= MOST_UNDECLARED_LEVELS and not any(map(_may_be_number, cells.listed)):
        return None
    from fewfit.reading.written_numbers import WrittenNumbers  # imports Arrow

    return WrittenNumbers(cells.column, missing)


def is_numeric(cells: Cells, missing: list[str]) -> bool:
    dtype = cells.column.dtype
    if holds_numbers(dtype) or isinstance(dtype, pd.CategoricalDtype):
        return holds_numbers(dtype)
    text = _written_numbers(cells, missing)
    return text is not None and text.is_numeric


def plainly_numbers(frame: pd.DataFrame) -> set[str]:
    """The columns whose names and first rows leave no doubt. It saves a look at each."""
    names = frame.columns.tolist()
    typed = [place for place, dtype in enumerate(frame.dtypes.tolist()) if holds_numbers(dtype)]
    head = frame.iloc[:8].take(typed, axis=1).to_numpy(float, na_value=np.nan)
    rising = (head[1:] > head[:-1]).all(axis=0)
    short = (head < SMALLEST_DATE) | (head > np.floor(head))
    return {
        names[place]
        for place, plain in zip(typed, (short.any(axis=0) & ~rising).tolist(), strict=True)
        if plain and not any(telling(names[place]) for telling in TELLING_NAMES)
    }


def role_of(cells: Cells, row_numbers: np.ndarray, missing: list[str]) -> Role:
    column = cells.column
    if isinstance(column.dtype, pd.CategoricalDtype):
        return Role.CATEGORY
    if not column.count():
        return Role.EMPTY
    if holds_numbers(column.dtype):
        return _role_of_numbers(cells, column.to_numpy(float, na_value=np.nan), row_numbers)
    if are_dates(cells):
        return Role.DATE
    text = _written_numbers(cells, missing)
    if text is None or not text.is_numeric:
        mixed = text is not None and text.share(text.numeric & ~text.bounds) >= 0.5
        return _role_of_labels(cells, Role.MIXED if mixed else Role.CATEGORY)
    digits = column.astype("str").str.strip()
    if headings.names_rows(column.name) and 2 * digits.nunique() > max(column.count(), 10):
        return Role.IDENTIFIER
    if digits.str.fullmatch(r"0\d{3,}|\d{16,}", na=False).any():
        return _role_of_labels(cells, Role.CODES)
    whole = digits.where(digits.str.fullmatch(r"[0-9]+", na=False)).astype(float)
    if whole.count() < 0.9 * column.count():
        return Role.RESPELLED if spells_codes(digits.dropna().unique().tolist()) else Role.NUMBER
    return _role_of_numbers(cells, whole.to_numpy(), row_numbers)


def _role_of_labels(cells: Cells, role: Role) -> Role:
    distinct, filled = len(cells.distinct), np.count_nonzero(cells.codes >= 0)
    if distinct <= min(max(filled / 2, 5), MOST_UNDECLARED_LEVELS):
        return role
    first = cells.distinct[:100].astype("str")
    units = first.str.extract(r"^-?[\d.,]+ ?([^\d\s.,]{1,10})$", expand=False)
    if units.notna().all() and units.nunique() == 1:
        return Role.MEASURES
    many = distinct > filled / 2 and not headings.names_postcodes(cells.column.name)
    return Role.IDENTIFIER if many else Role.FREE_TEXT


def _role_of_numbers(cells: Cells, values: np.ndarray, row_numbers: np.ndarray) -> Role:
    name, present = cells.column.name, values[~np.isnan(values)]
    if len(present) < FEWEST_ROWS or not np.isfinite(present).all() or (present % 1).any():
        return Role.NUMBER
    if headings.names_postcodes(name):
        return _role_of_labels(cells, Role.CODES)
    span = row_numbers[-1] - row_numbers[0]
    if (np.diff(values) > 0).all() and values[-1] - values[0] <= 1.05 * span:
        return Role.IDENTIFIER
    distinct = len(np.unique(present))
    many = distinct > min(len(present) / 2, 100)
    if headings.names_rows(name):
        return Role.IDENTIFIER if many else Role.NUMBER
    if headings.names_dates(name) and SHEET_DAYS[0] < present.min() < present.max() < SHEET_DAYS[1]:
        return Role.DATE
    if present.min() < SMALLEST_DATE:
        return Role.NUMBER
    if distinct > 2 and spell_dates(present):
        return Role.DATE
    # Amounts vary in length and tend to be round. Serial numbers do neither.
    lengths = np.log10(present).astype(int) + 1
    serial = lengths.min() == lengths.max() >= 9 and (present % 10 == 0).mean() < 0.3
    return Role.IDENTIFIER if serial and distinct == len(present) >= 30 else Role.NUMBER
