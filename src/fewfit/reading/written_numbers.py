"""What counts as a number in a column of cells: decimal commas, currencies, percentages, bounds."""

from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fewfit.labels import TRUTHS, folded
from fewfit.lazy import cached_property
from fewfit.reading.cells import CURRENCY, MISSING_MARKS, SHEET_ERROR, distinct_cells, text_of

# With fewer different plain numbers, `>2` or `3+` is the top level of a category.
FEWEST_BESIDE_BOUNDS = 8

_SAME_CURRENCY = {"eur": "€", "usd": "$", "us$": "$", "gbp": "£", "jpy": "¥", "krw": "₩", "원": "₩"}
_SPACE = "[ '’]"
_BOUND = r"^([<>]=?|[≤≥]) ?|\+$"
_DASH = r"^[-\x{2010}-\x{2015}]$"
_MAYBE_GROUPED = r"^[+-]?([1-9]\d{0,2}\.\d{3}|[^.]*)$"
_OTHER = {".": ",", ",": "."}


def _pattern(decimal: str) -> str:
    group, mark = f"[{_OTHER[decimal]}]", f"[{decimal}]"
    whole = rf"\d+|[1-9]\d{{0,2}}(({group}\d\d)*({group}\d{{3}})+|({_SPACE}\d{{3}})+)"
    return rf"^[+-]?((({whole})({mark}\d*)?|{mark}\d+)(e[+-]?\d+)?|inf|infinity)$"


def _matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def _typed_value(cell: Any) -> float:
    return float(cell) if isinstance(cell, Real | Decimal | np.bool_) else np.nan


class WrittenNumbers:
    """One column, looked at as numbers. Each mask has an entry per different cell; see `rows`.

    A cell that is a number already keeps its value, whatever the decimal mark.
    """

    def __init__(self, column: pd.Series, missing: Sequence[str] = ()) -> None:
        self._codes, cells = distinct_cells(column)
        self._typed = np.full(len(cells) + 1, np.nan)
        if not isinstance(cells.dtype, pd.StringDtype):
            self._typed[:-1] = [_typed_value(cell) for cell in cells]
            cells = pd.Index([str(cell) for cell in cells], dtype="str").where(
                np.isnan(self._typed[:-1]), "0"
            )
        # Empty cells have the code -1, so they come last.
        self._raw = pa.concat_arrays([*text_of(cells).chunks, pa.array([""], pa.large_string())])
        self._counts = np.bincount(self._codes % len(self._raw), minlength=len(self._raw))
        self._words = pc.utf8_lower(pc.utf8_trim_whitespace(pc.utf8_normalize(self._raw, "NFKC")))
        marks = pa.array([*MISSING_MARKS, *map(folded, missing)], pa.large_string())
        self.absent = pc.is_in(self._words, marks).to_numpy(zero_copy_only=False)
        self.absent = (self.absent | _matches(self._words, SHEET_ERROR)) & np.isnan(self._typed)

        bare = pc.replace_substring(self._words, "\N{MINUS SIGN}", "-")
        bare = pc.replace_substring_regex(bare, rf"{_BOUND}|^'|{_SPACE}*%$", "")
        bare = pc.replace_substring_regex(bare, rf"^([-+(]?) ?(?:{CURRENCY}) *", r"\1")
        bare = pc.replace_substring_regex(bare, rf" *(?:{CURRENCY})([-)]?)$", r"\1")
        self._bare = pc.replace_substring_regex(bare, r"^\((.+)\)$|^([\d.,]{3,})-$", r"-\1\2")
        self._fits = {mark: _matches(self._bare, _pattern(mark)) & ~self.absent for mark in ".,"}
        self.numeric = self._fits["."] | self._fits[","]
        self.bounds = _matches(self._words, _BOUND) & self.numeric
        self.dashes = _matches(self._bare, _DASH) & ~self.absent
        truths = pc.index_in(self._words, pa.array(TRUTHS, pa.large_string())).fill_null(-1)
        self._truths = np.array([*TRUTHS.values(), np.nan])[truths.to_numpy()]
        self.truths = ~np.isnan(self._truths) & ~self.absent

    def rows(self, mask: np.ndarray) -> np.ndarray:
        return mask[self._codes]

    def share(self, mask: np.ndarray) -> float:
        """Among the cells that are not missing."""
        return float(self._counts[mask].sum() / max(self._counts[~self.absent].sum(), 1))

    def _written(self, pattern: str) -> np.ndarray:
        return _matches(self._words, pattern) & self.numeric

    @cached_property
    def is_numeric(self) -> bool:
        """Whether the column is one of numbers, even if a few of its cells are faulty.

        A few codes beside a recurring word, such as 0, 1, 2 and `3+`, are a category instead.
        """
        plain = self.numeric & ~self.bounds | self.truths
        if plain.sum() >= FEWEST_BESIDE_BOUNDS:
            # One value can be the top, as 90+ is. Several are grades.
            graded = self._written(r"\+$")
            plain = plain | self.bounds & ~(graded & (graded.sum() > 1)) | self.dashes
        if plain.sum() > 20:
            return self.share(plain) >= 0.5
        words = self._counts[~plain & ~self.absent]
        return self.share(plain) >= 0.95 and not (len(words) and words.min() >= 3)

    @cached_property
    def proven_mark(self) -> str | None:
        """The decimal mark, if the column's own cells show it."""
        point, comma = (int(self._counts[self._fits[mark]].sum()) for mark in ".,")
        if point != comma:
            return "." if point > comma else ","
        return "." if self.holds(",") and self._written(r"^[-(]?[$£¥₩]|원$").any() else None

    def holds(self, marks: str) -> bool:
        return bool(self.with_marks(marks).any())

    def with_marks(self, marks: str) -> np.ndarray:
        return _matches(self._bare, f"[{marks}]") & self.numeric

    @property
    def straddles_a_thousand(self) -> bool:
        """As 950 and 1,200 do, which suggests that the mark groups thousands."""
        return bool(_matches(self._bare, r"^-?[1-9]\d\d$").any())

    @property
    def percentages(self) -> np.ndarray:
        return self._written("%$")

    @cached_property
    def currencies(self) -> dict[str, np.ndarray]:
        dressed = self._written(CURRENCY).nonzero()[0]
        signs = pc.extract_regex(self._words.take(dressed), f"(?P<sign>{CURRENCY})").field(0)
        found: dict[str, np.ndarray] = {}
        for sign in pc.unique(signs).to_pylist():
            own = found.setdefault(_SAME_CURRENCY.get(sign, sign), np.zeros(len(self._raw), bool))
            own[dressed[pc.equal(signs, sign).to_numpy(zero_copy_only=False)]] = True
        return found

    @cached_property
    def grouped(self) -> bool:
        """Whether it has thousands separators, if the decimal mark is a point."""
        return bool(self._written(rf"\d(,|{_SPACE})\d").any())

    @property
    def zero_dashes(self) -> np.ndarray:
        """Accounts write zero as a dash, padded or among sums of money, and write no other zero."""
        in_accounts = _matches(self._raw, rf"(?i)\s$|{CURRENCY}")
        if self.dashes.any() and (
            self.currencies or self._written(r"\d[., ]\d{3}[.,]\d\d\)?$").any()
        ):
            plain_zeros = _matches(self._bare, "^[0.,]+$") & np.isnan(self._typed)
            in_accounts |= not (plain_zeros & self.numeric).any()
        return self.dashes & in_accounts

    def values(self, mark: str) -> tuple[np.ndarray, np.ndarray]:
        """Each different cell's value or NaN, and a mask of the cells that hold something else."""
        fits, zeros = self._fits[mark], self.zero_dashes
        digits = pc.replace_substring_regex(
            self._bare.filter(fits), f"[{_OTHER[mark]}]|{_SPACE}", ""
        )
        values = np.where(self.truths, self._truths, np.where(zeros, 0, np.nan))
        values[fits] = pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy()
        values[self.percentages] /= 100
        np.copyto(values, self._typed, where=~np.isnan(self._typed))
        return values, ~(fits | zeros | self.truths | self.absent)


def plain_numbers(column: pd.Series) -> tuple[np.ndarray, str | None] | None:
    """The quick way for text that is all bare numbers: its values, and the mark that it proves."""
    if not isinstance(column.dtype, pd.StringDtype):
        return None
    cells = text_of(column)
    try:
        for part in (cells[:20], cells):
            gaps = pc.equal(part, "NA")
            part = pc.if_else(gaps, None, part) if pc.any(gaps).as_py() else part
            values = part.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    if not pc.any(pc.match_substring(cells, ".")).as_py():
        return values.to_numpy(), None
    for part in (cells[:20], cells):
        if not pc.all(pc.match_substring_regex(part, _MAYBE_GROUPED)).as_py():
            return values.to_numpy(), "."
    return None
