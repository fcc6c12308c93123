"""From a sheet's raw cells to a typed frame, without the rows and columns that hold no data."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fewfit.cells import TextColumn
from fewfit.errors import listing

SAMPLE_ROWS = 200
_TOTAL = re.compile(
    r"\s*((grand )?totals?|sum|summe|gesamt|average|mean|합계|총계|평균):?\s*", re.I
)

# Each column is an Arrow array of text or, if it is known to hold numbers, a NumPy array.
Columns = dict[str, Any]


def blank(cells: Any) -> np.ndarray:
    if isinstance(cells, np.ndarray):
        return np.isnan(cells)
    return pc.equal(pc.utf8_trim_whitespace(cells), "").to_numpy(zero_copy_only=False)


def _rows_of_data(columns: Columns) -> tuple[np.ndarray, list[str]]:
    """Leave out blank rows, and totals at the foot: rows that open with a word used nowhere else."""
    filled = np.zeros(len(next(iter(columns.values()))), bool)
    for cells in columns.values():
        if not filled.all():
            filled |= ~blank(cells)
    notes = []
    for row in filled.nonzero()[0][::-1].tolist():
        cells = next(cells for cells in columns.values() if not blank(cells[row : row + 1])[0])
        word = "" if isinstance(cells, np.ndarray) else cells[row].as_py()
        if not _TOTAL.fullmatch(word) or pc.sum(pc.equal(cells, word)).as_py() > 1 or row < 3:
            break
        filled[row] = False
        notes.append(
            f"Dropped the row '{word.strip()}' at the foot of the table: it sums up the others."
        )
    return filled, notes


def _plain_numbers(cells: Any) -> np.ndarray | None:
    """The quick way for a column of bare numbers that no decimal mark could read otherwise."""
    try:
        cells[:20].filter(pc.not_equal(cells[:20], "")).cast(pa.float64())
        blank = pc.equal(cells, "")
        values = (pc.if_else(blank, None, cells) if pc.any(blank).as_py() else cells).cast(
            pa.float64()
        )
    except pa.ArrowInvalid:
        return None
    numbers = values.to_numpy(zero_copy_only=False)
    if pc.any(pc.match_substring(cells, ".")).as_py():
        grouped = pc.match_substring_regex(cells[:SAMPLE_ROWS], r"^-?([1-9]\d{0,2}\.\d{3}|\d*)$")
        return None if pc.all(grouped).as_py() else numbers
    padded = pc.and_(pc.starts_with(cells, "0"), pc.greater(pc.binary_length(cells), 1))
    return None if pc.any(padded).as_py() or (np.abs(numbers) >= 1e15).any() else numbers


def _written_numbers(cells: Any) -> TextColumn | None:
    """The column, if all of it is numbers in some form. A look at its head rules out most text."""
    if 0 < TextColumn(cells[:SAMPLE_ROWS]).number_share < 1:
        return None
    if not pc.any(pc.match_substring_regex(cells, r"^\PL*\pN")).as_py():
        return None
    text = TextColumn(cells)
    return text if text.number_share == 1 and not text.holds_codes else None


def type_columns(columns: Columns, decimal: str | None, point_is_usual: bool) -> pd.DataFrame:
    """Turn text into numbers, under one decimal mark per column. `columns` is used up.

    A column whose mark is ambiguous stays text, and is refused only if a study uses it.
    """
    filled, notes = _rows_of_data(columns)
    if not filled.any():
        return pd.DataFrame()
    marks, candidates = set(), {}
    for name in list(columns):
        if not filled.all():
            columns[name] = (
                columns[name][filled]
                if isinstance(columns[name], np.ndarray)
                else columns[name].filter(filled)
            )
        cells = columns[name]
        if name.startswith("Unnamed: ") and blank(cells).all():
            del columns[name]
        elif isinstance(cells, np.ndarray):
            continue
        elif (numbers := _plain_numbers(cells)) is not None:
            columns[name] = numbers
            marks |= {"."} if (numbers[:SAMPLE_ROWS] % 1 > 0).any() else set()
        elif text := _written_numbers(cells):
            candidates[name] = text
            marks |= {text.proven_decimal} if text.proven_decimal else set()

    file_mark = decimal or (marks.pop() if len(marks) == 1 else None)
    retyped: dict[str, list[str]] = {}
    for name, text in candidates.items():
        mark = decimal or text.proven_decimal or file_mark
        if mark or not text.depends_on_mark("," if point_is_usual else ".,"):
            numbers, strays = text.numbers(mark or ".")
            if not strays.any():
                columns[name] = numbers
                if form := text.form(mark or "."):
                    retyped.setdefault(form, []).append(f"'{name}'")
    notes += [f"Read {listing(names, 50)} as {form}." for form, names in retyped.items()]

    frame = pd.DataFrame({name: _series(cells) for name, cells in columns.items()}, copy=False)
    frame.attrs = {"decimal": file_mark, "point_is_usual": point_is_usual, "notes": notes}
    return frame


def _series(cells: Any) -> Any:
    if not isinstance(cells, np.ndarray):
        return pc.if_else(blank(cells), None, pc.utf8_trim_whitespace(cells)).to_pandas()
    whole = (np.abs(cells) < 1e15).all() and (cells == np.rint(cells)).all()
    return cells.astype(np.int64) if whole else cells
