"""Whether a row is like a sheet's other rows. It is how remarks are told from data, in any language."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fewfit.labels import folded, label_text, label_value
from fewfit.lazy import cached_property
from fewfit.reading.cells import blank, holds_numbers
from fewfit.reading.written_numbers import WrittenNumbers, plain_numbers


def _shape(cell: Any) -> str:
    """`L1042` and `AB7` are both a9."""
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", label_text(cell)[:200]))


class UsualColumn:
    def __init__(self, cells: pd.Series) -> None:
        self.cells = cells

    @cached_property
    def numeric(self) -> bool:
        if holds_numbers(self.cells.dtype) or plain_numbers(self.cells):
            return bool(self.cells.notna().any())
        text = WrittenNumbers(self.cells)
        return text.share(text.numeric) > 0.5

    @cached_property
    def _labels(self) -> list[str]:
        return [folded(cell) for cell in self.cells[~blank(self.cells)].tolist()]

    @cached_property
    def _shapes(self) -> Counter[str]:
        return Counter(map(_shape, self._labels))

    @property
    def has_phrases(self) -> bool:
        return any(" " in label for label in self._labels)

    def has(self, cell: Any) -> bool:
        return folded(cell) in self._labels

    @cached_property
    def always_filled(self) -> bool:
        return len(self._labels) >= 0.95 * len(self.cells)

    def marks_a_record(self, cell: Any) -> bool:
        """A level that recurs, or an identifier such as L1042 among others like it."""
        return self._labels.count(folded(cell)) > 1 or self.identifies(cell)

    def identifies(self, cell: Any) -> bool:
        return "9" in _shape(cell) and not self.numeric and not self.has(cell) and self.fits(cell)

    def fits(self, cell: Any) -> bool:
        """A cell fits as a number, as a value that recurs, or by its shape among names."""
        if self.has(cell):
            return True
        names = not self.numeric and 2 * len(set(self._labels)) > len(self._labels)
        return names and 20 * self._shapes[_shape(cell)] >= len(self._labels)


class Usual:
    """Some of a sheet's rows of data. Columns are only examined when a question reaches them."""

    def __init__(self, rows: pd.DataFrame) -> None:
        self._rows, self._columns = rows, dict[int, UsualColumn]()

    def __getitem__(self, place: int) -> UsualColumn:
        if place not in self._columns:
            self._columns[place] = UsualColumn(self._rows.iloc[:, place])
        return self._columns[place]

    def _cells(self, row: Sequence[Any]) -> Iterator[tuple[UsualColumn, Any, bool]]:
        """Each cell that holds something, with its column and whether it is a number."""
        cells = pd.Series(list(row), dtype=object)
        text = WrittenNumbers(cells)
        numbers = text.rows(text.numeric)
        for place in (~text.rows(text.absent)).nonzero()[0].tolist():
            yield self[place], cells[place], bool(numbers[place])

    def is_remark(self, row: pd.Series) -> bool:
        """No number where numbers belong, no usual label, and mostly cells unlike their columns."""
        cells = []
        for column, cell, number in self._cells(row):
            if len(row) < 2 or (number if column.numeric else column.marks_a_record(cell)):
                return False
            cells.append((column, cell))
        strange = [column for column, cell in cells if not column.fits(cell)]
        out_of_place = 2 * len(cells) <= len(row) or any(column.numeric for column in strange)
        return out_of_place and 2 * len(strange) > len(cells)

    def is_heading(self, row: pd.Series) -> bool:
        """A row of data may have one cell too. A heading is words, among numbers or single words."""
        return self.is_remark(row) and all(
            column.numeric or (" " in label_text(cell) and not column.has_phrases)
            for column, cell, _ in self._cells(row)
        )

    def is_header(self, row: pd.Series) -> bool:
        """Words where numbers belong, or a run of years."""
        cells = [(cell, number) for column, cell, number in self._cells(row) if column.numeric]
        years = np.array([label_value(label_text(cell)) or 0 for cell, _ in cells])
        if len(years) > 2 and (np.abs(np.diff(years)) == 1).all() and 1900 < years[0] < 2100:
            return self.has_odd_label(row)
        return bool(cells) and self.is_remark(row)

    def could_be_data(self, header: Sequence[str]) -> bool:
        """Numbers can name columns too, but those come in order, as years and wavelengths do."""
        numbers, others = [], 0
        for column, cell, number in self._cells(header):
            if column.numeric and not number:
                return False
            numbers += [label_value(cell) or 0.0] * column.numeric
            others += 0 if column.numeric else 1 if column.fits(cell) else -1
        steps = np.diff(numbers)
        ordered = (steps > 0).all() or (steps < 0).all()
        if len(steps) and ordered and (len(steps) > 4 or (np.abs(steps) == 1).all()):
            return False
        if len(steps) > 1 and ordered and np.ptp(steps) == 0:
            return False
        return bool(numbers) and others >= 0 and len(numbers) + others > 1

    def has_odd_label(self, row: pd.Series) -> bool:
        return any(
            not (number and column.numeric) and not column.fits(cell)
            for column, cell, number in self._cells(row)
        )

    def has_identifier(self, row: pd.Series) -> bool:
        return any(column.identifies(cell) for column, cell, _ in self._cells(row))

    def has_odd_gap(self, row: pd.Series) -> bool:
        return any(self[place].always_filled for place in row.isna().to_numpy().nonzero()[0])

    def shares_a_label(self, row: pd.Series) -> bool:
        return any(not number and column.has(cell) for column, cell, number in self._cells(row))
