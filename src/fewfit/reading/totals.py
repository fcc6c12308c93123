"""Rows that sum up others: totals, subtotals and averages. They are known by their arithmetic.

Evidence is counted in decimal digits: 5 means that chance would match so well once in 100,000 times.
"""

import itertools
import warnings

import numpy as np
import pandas as pd

from fewfit.limits import MOST_VALUE
from fewfit.reading.cells import SAMPLE_ROWS, holds_numbers
from fewfit.reading.notation import Notation, NumberColumn
from fewfit.reading.resemblance import Usual

# Looking at a few columns is enough, and keeps large tables quick.
MOST_COLUMNS = 8
MOST_FOOT_ROWS = 10
LONGEST_GROUP = 30_000
FEW_ROWS = 8
# The digits needed by a row that looks like data, and by one with an odd gap or label.
DIGITS = 5.0
DIGITS_IF_MARKED = 1.5
# More are needed beside few rows, where odd is usual, and if most of the row's numbers do not match.
MORE_DIGITS = 2.5


def summary_rows(body: pd.DataFrame) -> list[int]:
    """Their positions in the body."""
    if len(body) < 3 or not (sums := _Sums(body)).numbers.size:
        return []
    rows = np.arange(len(body))
    found = sums.subtotals(rows) or sums.subtotals(rows[::-1])
    rows = np.delete(rows, found)
    for _ in ("at the foot", "on top"):
        while count := sums.foot(rows):
            found, rows = [*found, *rows[-count:].tolist()], rows[:-count]
        rows = rows[::-1]
    return sorted(found)


def _last_digit(values: np.ndarray) -> np.ndarray:
    """The worth of each value's last digit that is not zero: 0.01 for 3.25, and 100 for 1,200."""
    units = 10.0 ** np.arange(-9, 10)
    scaled = values[..., None] / units
    whole = (np.abs(scaled - np.rint(scaled)) <= 1e-12 * np.abs(scaled)) & (scaled != 0)
    return np.where(whole, units, units[0]).max(axis=-1)


def _rounds(values: np.ndarray, exact: np.ndarray) -> np.ndarray:
    """Whether the values are the exact ones as far as they are written."""
    return np.abs(values - exact) <= 0.6 * np.minimum(_last_digit(values), 1)


def _share(matches: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Of a row's numbers, but for zeros. A total's other numbers may be ratios."""
    telling = np.nan_to_num(values) != 0
    return (matches & telling).sum(axis=-1) / np.maximum(telling.sum(axis=-1), 1)


class _Sums:
    def __init__(self, body: pd.DataFrame) -> None:
        self.body, usual = body, Usual(body.iloc[:SAMPLE_ROWS])
        # The columns that the last row fills come first, since a total may fill only one.
        order = body.iloc[-1].isna().to_numpy().argsort(kind="stable").tolist()
        places = itertools.islice((each for each in order if usual[each].numeric), MOST_COLUMNS)
        columns = [self._values(body.iloc[:, place]) for place in places]
        self.numbers = np.column_stack(columns) if columns else np.empty((0, 0))
        head = self.numbers[:SAMPLE_ROWS]
        self.units = np.where(np.nan_to_num(head) == 0, 1, _last_digit(head)).min(axis=0, initial=1)

    @staticmethod
    def _values(column: pd.Series) -> np.ndarray:
        if holds_numbers(column.dtype):
            values = column.to_numpy(float, na_value=np.nan)
        else:
            values = NumberColumn(column, Notation()).read(Notation(remembered=".")).values
        return np.where(np.abs(values) < MOST_VALUE, values, np.nan)

    def _adds_up(self, values: np.ndarray, sums: np.ndarray, count: np.ndarray | int) -> np.ndarray:
        """A sheet shows rounded numbers but adds the exact ones."""
        rounding = np.minimum(self.units * np.sqrt(count), 1e-3 * np.abs(sums))
        return np.abs(values - sums) <= rounding + 1e-9

    def _usual(self, rows: np.ndarray) -> Usual:
        return Usual(self.body.iloc[rows[-SAMPLE_ROWS:]])

    def _needed(self, row: int, others: np.ndarray) -> float:
        usual, cells = self._usual(others), self.body.iloc[row]
        if usual.has_odd_gap(cells):
            return DIGITS_IF_MARKED
        if usual.has_identifier(cells):
            return np.inf
        needed = DIGITS_IF_MARKED if usual.has_odd_label(cells) else DIGITS
        return needed + MORE_DIGITS * (len(others) < FEW_ROWS)

    def sum_evidence(self, row: int, others: np.ndarray) -> float:
        """The digits that match, and more for a sum far beyond its parts."""
        values, parts = self.numbers[row], np.nan_to_num(self.numbers[others])
        matches = self._adds_up(values, parts.sum(axis=0), len(parts))
        averaged = self._averages(values, self.numbers[others])[0] | (values == len(parts))
        doubt = MORE_DIGITS * (_share(matches | averaged, values) <= 0.5)
        matches &= ((parts != 0).sum(axis=0) > 1) & (values != 0)
        sizes, largest = np.abs(values[matches]), np.abs(parts[:, matches]).max(axis=0)
        digits = np.log10(np.minimum(sizes / _last_digit(sizes), 1e5))
        return float((digits + 4 * np.log10(np.maximum(sizes / largest, 1))).sum() - doubt)

    @staticmethod
    def _averages(values: np.ndarray, parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which values are the parts' mean, and the digits of evidence in each."""
        present = np.maximum((~np.isnan(parts)).sum(axis=0), 1)
        means = np.nansum(parts, axis=0) / present
        spreads = np.sqrt(np.nansum((parts - means) ** 2, axis=0) / present)
        return _rounds(values, means), np.log10(
            np.maximum(2.5 * spreads / np.where(values == 0, 1, _last_digit(values)), 1)
        )

    def _is_average(self, row: int, others: np.ndarray, of_group: bool = False) -> bool:
        """A row whose gaps were filled with means is data: it shares its labels. So may a group's."""
        values = self.numbers[row]
        matches, digits = self._averages(values, self.numbers[others])
        if not (matches.any() and (matches | np.isnan(values)).all()):
            return False
        usual, cells = self._usual(others), self.body.iloc[row]
        return (
            digits[matches].sum() >= self._needed(row, others)
            and not usual.has_identifier(cells)
            and ((of_group and usual.has_odd_gap(cells)) or not usual.shares_a_label(cells))
        )

    def _is_other_figure(self, row: int, others: np.ndarray) -> bool:
        """Beside a total or an average stand rows with odd labels, or with a spread, a count or extremes."""
        usual, cells = self._usual(others), self.body.iloc[row]
        if len(others) < FEW_ROWS or usual.has_identifier(cells):
            return False
        if usual.has_odd_label(cells):
            return True
        values, parts = self.numbers[row], self.numbers[others]
        with warnings.catch_warnings(action="ignore"):  # of empty columns
            figures = [
                *(np.nanstd(parts, axis=0, ddof=lost) for lost in (0, 1)),
                *np.nanquantile(parts, [0, 0.25, 0.5, 0.75, 1], axis=0),
                (~np.isnan(parts)).sum(axis=0),
            ]
        alone = np.count_nonzero(~np.isnan(values)) < 2 and not usual.has_odd_gap(cells)
        return not alone and any(_share(_rounds(values, each), values) == 1 for each in figures)

    def _is_total(self, row: int, others: np.ndarray) -> bool:
        evidence = self.sum_evidence(row, others)
        return evidence >= DIGITS_IF_MARKED and evidence >= self._needed(row, others)

    def foot(self, rows: np.ndarray) -> int:
        """How many last rows hold a total or an average of the rest, among other labelled figures."""
        numbers = self.numbers[rows]
        sums, counts = np.nansum(numbers, axis=0), (~np.isnan(numbers)).sum(axis=0)
        for count in range(1, min(MOST_FOOT_ROWS, len(rows) - 2) + 1):
            sums, counts = (
                sums - np.nan_to_num(numbers[-count]),
                counts - ~np.isnan(numbers[-count]),
            )
            # Running sums rule out most rows without a pass over the table.
            last = numbers[-count:]
            near = self._adds_up(last, sums, len(rows)) | _rounds(
                last, sums / np.maximum(counts, 1)
            )
            data, block = rows[:-count], rows[-count:]
            summing = {
                row
                for row in block[_share(near, last) >= 0.25].tolist()
                if self._is_total(row, data) or self._is_average(row, data)
            }
            if summing and all(
                self._is_other_figure(row, data) for row in block.tolist() if row not in summing
            ):
                return count
        return 0

    def _next_subtotal(self, rows: np.ndarray) -> int | None:
        """How many of these rows come before the first that adds them up, or averages them."""
        for length in (100, 1000, LONGEST_GROUP):
            window = self.numbers[rows[:length]]
            sums = np.nan_to_num(window[:-1]).cumsum(axis=0)
            matches = self._adds_up(window[1:], sums, np.arange(1, len(window))[:, None])
            for count in (1 + (_share(matches, window[1:]) >= 0.5).nonzero()[0][:20]).tolist():
                row, group = int(rows[count]), rows[:count]
                if self._needed(row, group) < DIGITS if count == 1 else self._is_total(row, group):
                    return count
            means = sums / np.maximum((~np.isnan(window[:-1])).cumsum(axis=0), 1)
            for count in (
                2 + (_share(_rounds(window[2:], means[1:]), window[2:]) == 1).nonzero()[0][:20]
            ).tolist():
                row, group = int(rows[count]), rows[:count]
                # An average of all the rows may stand among other figures, which `foot` takes with it.
                at_foot = len(rows) == len(self.body) and count >= len(rows) - MOST_FOOT_ROWS
                if (
                    not at_foot
                    and self._needed(row, group) < DIGITS
                    and self._is_average(row, group, of_group=True)
                ):
                    return count
        return None

    def subtotals(self, rows: np.ndarray) -> list[int]:
        found, evidence = list[int](), 0.0
        while count := self._next_subtotal(rows):
            matches, digits = self._averages(self.numbers[rows[count]], self.numbers[rows[:count]])
            evidence += max(
                self.sum_evidence(int(rows[count]), rows[:count]), digits[matches].sum()
            )
            found, rows = [*found, int(rows[count])], rows[count + 1 :]
        return found if evidence >= 2 * DIGITS else []
