"""From a sheet's cells to a table: its header, and the rows that hold data."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fewfit.errors import FewfitError, listing, shortened
from fewfit.labels import label_text
from fewfit.reading.cells import SAMPLE_ROWS, blank
from fewfit.reading.resemblance import Usual
from fewfit.reading.totals import summary_rows

MOST_ROWS_UNDER_HEADER = 3
MOST_NOTES = 30
# More rows with a single cell than this are how the table is.
MOST_HEADINGS = 500
# In a narrower table, a row of data may well have one cell.
FEWEST_COLUMNS_FOR_HEADINGS = 4
UNNAMED = re.compile(r"Unnamed: \d+")


@dataclass(frozen=True, eq=False)
class Sheet:
    """Rows have the numbers that a spreadsheet shows. `top` ends with the header.

    `body` has numbered columns. `ragged` gives the fields of each row that has too few or too many.
    """

    top: dict[int, list[str]]
    body: pd.DataFrame
    ragged: dict[int, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def header_place(rows: Sequence[Sequence[str]]) -> int:
    """The first row that fills most of the columns in use. Titles and notes fill few."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        raise FewfitError("it is empty.")
    usual = float(np.quantile([count for count in filled if count], 0.75, method="higher"))
    return next(index for index, count in enumerate(filled) if count >= 0.65 * usual)


def column_names(header: Sequence[str]) -> list[str]:
    names = [
        unicodedata.normalize("NFC", name).strip() or f"Unnamed: {i}"
        for i, name in enumerate(header)
    ]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise FewfitError(f"two columns share the name {listing(map(repr, repeated))}. Rename one.")
    return names


def table_of_sheet(sheet: Sheet) -> tuple[pd.DataFrame, list[str]]:
    """The named columns on the rows of data, and notes that list every other row."""
    body, blanks = _without_blank_rows(sheet.body)
    if not len(body):
        raise FewfitError("it has a header but no rows.")
    header, body, notes = _header(sheet, body)
    for why, places_in in (
        ("about the columns, under the header", lambda body: range(_rows_under_header(body))),
        ("repeating the header", lambda body: _repeats_of(header, body)),
        ("of notes, at the foot", lambda body: range(len(body) - _notes_at_foot(body), len(body))),
        ("of headings or notes, among the data", lambda body: _lone_remarks(body, sheet.ragged)),
        ("summing up other rows", summary_rows),
    ):
        if len(body) and len(numbers := body.index[list(places_in(body))]):
            rows = {number: _texts(body.loc[number]) for number in numbers[:20]}
            notes.append(_skipped(why, {number: rows.get(number, []) for number in numbers}))
            body = body.drop(numbers)
    _refuse_second_table(body, blanks)
    _refuse_ragged(sheet, body.index)
    if len(body) and (inside := blanks[(blanks > body.index[0]) & (blanks < body.index[-1])]).size:
        notes.append(f"Skipped {len(inside):,} empty row(s) of the file: {listing(inside, 20)}.")
    frame = body.set_axis(column_names(header), axis=1).reset_index(drop=True)
    unused = [name for name in frame if UNNAMED.fullmatch(name) and blank(frame[name]).all()]
    return frame.drop(columns=unused), [*sheet.notes, *notes]


def _header(sheet: Sheet, body: pd.DataFrame) -> tuple[list[str], pd.DataFrame, list[str]]:
    """The names, the rows below them, and notes. Merged cells spread names over two rows."""
    top = {number: row for number, row in sheet.top.items() if "".join(row).strip()}
    _refuse_data_as_header(top[max(top)], body)
    used = body.iloc[:SAMPLE_ROWS].notna().to_numpy().any(axis=0)

    def unnamed(row: list[str]) -> set[int]:
        return {
            place
            for place in used.nonzero()[0].tolist()
            if not "".join(row[place : place + 1]).strip()
        }

    if unnamed(top[max(top)]) - unnamed(below := _texts(body.iloc[0])) and _rows_under_header(body):
        top[body.index[0]], body = below, body.iloc[1:]
    number, header = top.popitem()
    upper, names, notes = top.get(number - 1, []), [name for name in header if name.strip()], []
    # A first column without a name is an index, whatever title stands above it.
    completes = unnamed(header) - unnamed(upper) and unnamed(header) != {0}
    if upper and (completes or len(set(names)) < len(names)):
        header = _joined(top.pop(number - 1), header)
        notes.append(
            f"Took the column names from the file's rows {number - 1} and {number} together."
        )
    return header, body, [*[_skipped("of titles, above the header", top)] * bool(top), *notes]


def _texts(row: pd.Series) -> list[str]:
    return ["" if pd.isna(cell) else label_text(cell) for cell in row.tolist()]


def _skipped(why: str, rows: dict[int, list[str]]) -> str:
    openings = {number: next(filter(str.strip, row), "") for number, row in rows.items()}
    shown = listing((f"{number} ('{shortened(text)}')" for number, text in openings.items()), 20)
    return f"Skipped {len(rows):,} row(s) {why}: the file's row {shown}."


def _without_blank_rows(body: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    empty = np.arange(len(body))
    for name in body:
        if len(empty):
            empty = empty[blank(body[name] if len(empty) == len(body) else body[name].take(empty))]
    numbers = body.index[empty]
    return body.drop(numbers) if len(empty) else body, numbers.to_numpy()


def _refuse_data_as_header(header: list[str], body: pd.DataFrame) -> None:
    if Usual(body.iloc[:SAMPLE_ROWS]).could_be_data(header):
        raise FewfitError(
            f"it has no header: its first row ({listing(map(shortened, header), 4)}) looks like the "
            "others. Add a row of column names."
        )


def _rows_under_header(body: pd.DataFrame) -> int:
    most = min(MOST_ROWS_UNDER_HEADER, len(body) // 2)
    usual = Usual(body.iloc[most : most + SAMPLE_ROWS])
    return next((row for row in range(most) if not usual.is_remark(body.iloc[row])), most)


def _notes_at_foot(body: pd.DataFrame) -> int:
    """Notes fill few cells, so what is usual ends at the last row that fills most."""
    most = min(MOST_NOTES, len(body) - 1)
    filled = body.iloc[-SAMPLE_ROWS:, :100].notna().to_numpy().sum(axis=1)
    end = len(body) - max(1, int((filled[::-1] * 2 > filled.max()).argmax()))
    usual = Usual(body.iloc[max(0, end - SAMPLE_ROWS) : end])
    return next((row for row in range(most) if not usual.is_remark(body.iloc[-1 - row])), most)


def _lone_remarks(body: pd.DataFrame, ragged: dict[int, int]) -> list[int]:
    """A section's heading has one cell. A short line in a text file is a fault, not a heading."""
    rows, filled = np.arange(len(body)), np.zeros(len(body), int)
    for place in body:
        if len(rows):
            filled += (
                (body[place] if len(rows) == len(body) else body[place].take(rows))
                .notna()
                .to_numpy()
            )
            rows, filled = rows[filled < 2], filled[filled < 2]
    if body.shape[1] < FEWEST_COLUMNS_FOR_HEADINGS or not 0 < len(rows) <= min(
        MOST_HEADINGS, len(body) / 3
    ):
        return []
    usual = Usual(body.iloc[np.delete(np.arange(len(body)), rows)[:SAMPLE_ROWS]])
    return [
        row
        for row in rows.tolist()
        if body.index[row] not in ragged and usual.is_heading(body.iloc[row])
    ]


def _refuse_second_table(body: pd.DataFrame, blanks: np.ndarray) -> None:
    """After an empty row, and perhaps a title, comes a header with other rows below it."""
    for start in np.unique(body.index.searchsorted(blanks))[:MOST_HEADINGS].tolist():
        titles = int(
            (body.iloc[start : start + MOST_ROWS_UNDER_HEADER].count(axis=1) < 2).cumprod().sum()
        )
        if 1 < start < len(body) - 1 - titles and (row := body.iloc[start + titles]).count() > 1:
            usual = Usual(body.iloc[max(0, start - SAMPLE_ROWS) : start])
            if usual.is_header(row):
                raise FewfitError(
                    f"a second table seems to start in its row {row.name} "
                    f"({listing(map(shortened, filter(None, _texts(row))), 4)}). "
                    "Give each table its own sheet or file."
                )


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """Names from two rows. A heading over several columns only serves to tell equal names apart."""
    counts, names, heading = Counter(lower), [], ""
    for own, name in itertools.zip_longest(upper[: len(lower)], lower, fillvalue=""):
        heading = own.strip() or heading
        names.append(
            own if not name.strip() else name if counts[name] == 1 else f"{heading} {name}"
        )
    return names


def _repeats_of(header: list[str], body: pd.DataFrame) -> np.ndarray:
    """Files that were pasted together keep their headers."""
    rows = np.arange(len(body) * (len(header) > 1))
    for place, name in enumerate(header):
        if name.strip() and len(rows):
            rows = rows[(body[place].take(rows) == name).to_numpy(bool)]
    return rows


def _refuse_ragged(sheet: Sheet, kept: pd.Index) -> None:
    if faulty := {number: count for number, count in sheet.ragged.items() if number in kept}:
        rows = listing((f"{number} has {count}" for number, count in faulty.items()), 30)
        first = shortened(", ".join(filter(None, _texts(sheet.body.loc[min(faulty)]))), 80)
        raise FewfitError(
            f"its rows have {sheet.body.shape[1]} fields, but row {rows}. The first is '{first}'. "
            "Complete or remove them, and quote cells that hold the separator."
        )
