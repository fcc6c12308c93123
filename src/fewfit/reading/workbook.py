"""Excel and OpenDocument workbooks. Numbers stay as the sheet holds them."""

from collections.abc import Sequence
from typing import IO, Any

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from fewfit.errors import FewfitError, listing, suggestion
from fewfit.labels import label_text, match_columns
from fewfit.limits import check_size
from fewfit.reading.cells import SAMPLE_ROWS
from fewfit.reading.sheet import Sheet, header_place


def read_workbook(
    stream: IO[bytes], name: str | None, needs: Sequence[str], fewest_rows: int
) -> Sheet:
    """The named sheet or else, of the visible ones, the first that has the most of `needs`."""
    try:
        book = CalamineWorkbook.from_filelike(stream)
        if name is not None and name not in book.sheet_names:
            raise FewfitError(f"it has no sheet '{name}'. {suggestion(name, book.sheet_names)}")
        notes = []
        if name is None:
            page = _likeliest(book, needs, fewest_rows)
            if others := [f"'{each}'" for each in book.sheet_names if each != page.name]:
                notes.append(
                    f"Read the sheet '{page.name}', not {listing(others)}. To choose, set data.sheet."
                )
        else:
            page = book.get_sheet_by_name(name, load_merged_cells=False)
    except CalamineError as error:
        raise FewfitError(f"{error}. Save it again as .xlsx or CSV.") from None
    check_size(page.height, page.width, "it")
    rows, first = page.to_python(), 1 + (page.start or (0, 0))[0]
    top = _texts(rows[:SAMPLE_ROWS])
    under = header_place(top) + 1
    columns = [_column([row[place] for row in rows[under:]]) for place in range(page.width)]
    body = pd.DataFrame(dict(enumerate(columns)), copy=False)
    return Sheet(
        dict(enumerate(top[:under], first)), body.set_axis(body.index + first + under), notes=notes
    )


def _texts(rows: list[list[Any]]) -> list[list[str]]:
    return [[cell if isinstance(cell, str) else label_text(cell) for cell in row] for row in rows]


def _likeliest(book: CalamineWorkbook, needs: Sequence[str], fewest_rows: int) -> CalamineSheet:
    best, best_fit = None, (-1, False)
    for about in book.sheets_metadata:
        if not (str(about.visible).endswith(".Visible") and str(about.typ).endswith(".WorkSheet")):
            continue
        page = book.get_sheet_by_name(about.name, load_merged_cells=False)
        rows = _texts(page.to_python(nrows=30))
        # A cover or a list of variables may name the columns too, but not in a row above others.
        fit = (0, False)
        if any(cell.strip() for row in rows for cell in row):
            header = header_place(rows)
            names = [cell for row in rows[max(header - 1, 0) : header + 2] for cell in row]
            is_table = page.width > 1 and page.height > header + fewest_rows
            fit = (len(match_columns(needs, rows[header] if len(needs) == 1 else names)), is_table)
        if fit > best_fit:
            best, best_fit = page, fit
        if fit == (len(needs), True):
            break
    if best is None:
        raise FewfitError(f"it has no visible sheet. Set data.sheet: {listing(book.sheet_names)}.")
    return best


def _column(cells: list[Any]) -> pd.Series:
    """Numbers, text, or both side by side. Dates become text. A failed formula is an empty cell."""
    cells = [
        cell if isinstance(cell, int | float) else text if (text := str(cell)).strip() else None
        for cell in cells
    ]
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {int, float}:
        return pd.Series(np.array(cells, float))
    return pd.Series(cells, dtype="str" if kinds == {str} else object)
