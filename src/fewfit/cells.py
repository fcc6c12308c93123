"""Numbers as people write them: decimal commas, grouped thousands, currencies and percentages."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# These mean "missing" among numbers. Among words, `NA` may be a real category.
MISSING_MARKS = ("", "na", "n/a", "#n/a", "n.a.", "?", ".", "nan", "null", "<na>", "#null!")

_CURRENCY = r"[$€£¥₩원]"
_SPACE = "[ '’]"
_OTHER = {".": ",", ",": "."}


def _pattern(decimal: str) -> str:
    group, mark = f"[{_OTHER[decimal]}]", f"[{decimal}]"
    whole = rf"\d+|[1-9]\d{{0,2}}(({group}\d\d)*({group}\d{{3}})+|({_SPACE}\d{{3}})+)"
    return rf"^[+-]?((({whole})({mark}\d*)?|{mark}\d+)(e[+-]?\d+)?|inf|infinity)$"


def _matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


@dataclass
class TextColumn:
    """One column of text, looked at as numbers. Each distinct cell is examined once."""

    cells: pa.Array | pa.ChunkedArray
    missing: Sequence[str] = ()

    def __post_init__(self) -> None:
        cells = self.cells.cast(pa.large_string()).fill_null("")
        coded = (
            cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
        ).dictionary_encode()
        self._codes = coded.indices.to_numpy()
        self._words = pc.utf8_lower(
            pc.utf8_trim_whitespace(pc.utf8_normalize(coded.dictionary, "NFKC"))
        )
        marks = pa.array(
            [*MISSING_MARKS, *(code.lower() for code in self.missing)], pa.large_string()
        )
        self._absent = pc.is_in(self._words, marks).to_numpy(zero_copy_only=False)
        bare = pc.replace_substring_regex(
            self._words, rf"{_SPACE}*({_CURRENCY}|%\z){_SPACE}*|^'", ""
        )
        bare = pc.replace_substring(bare, "\N{MINUS SIGN}", "-")
        self._bare = pc.replace_substring_regex(bare, r"^\((.+)\)$|^([\d.,]+)-$", r"-\1\2")
        self._fits = {mark: _matches(self._bare, _pattern(mark)) & ~self._absent for mark in ".,"}
        self._numeric = self._fits["."] | self._fits[","]

    @cached_property
    def number_share(self) -> float:
        """The share of numbers among the cells that are not missing."""
        return self._numeric[self._codes].sum() / max((~self._absent)[self._codes].sum(), 1)

    @property
    def distinct_numbers(self) -> int:
        return int(self._numeric.sum())

    @property
    def words_recur(self) -> bool:
        """Whether it holds words, each in three cells or more. A typing error would not."""
        counts = np.bincount(self._codes)[~self._numeric & ~self._absent]
        return bool(len(counts) and counts.min() >= 3)

    @cached_property
    def proven_decimal(self) -> str | None:
        """The decimal mark, if the column's own cells show it."""
        point, comma = (int(self._fits[mark][self._codes].sum()) for mark in ".,")
        if point != comma:
            return "." if point > comma else ","
        if self.depends_on_mark(",") and _matches(self._words, r"[$£¥₩원]").any():
            return "."
        # Amounts on both sides of a thousand, such as 950 and 1,200, are grouped thousands.
        if _matches(self._bare, r"^-?[1-9]\d\d$").any() and self.depends_on_mark(","):
            return "."
        return None

    def depends_on_mark(self, marks: str = ".,") -> bool:
        return bool((_matches(self._bare, f"[{marks}]") & self._numeric).any())

    @property
    def holds_codes(self) -> bool:
        """Whether reading it as numbers would lose leading zeros or digits."""
        return bool(_matches(self._words, r"^(0\d+|\d{16,})$").any())

    def form(self, decimal: str) -> str | None:
        """How the numbers are written, in words, unless they are plain."""
        if _matches(self._words, "%$").any():
            return "percentages (12% is 0.12)"
        if decimal == "," and self.depends_on_mark():
            return "numbers with a decimal comma"
        dressed = _matches(self._words, rf"{_CURRENCY}|\d(,|{_SPACE})\d").any()
        return "amounts, without currency signs or thousands separators" if dressed else None

    def numbers(self, decimal: str) -> tuple[np.ndarray, np.ndarray]:
        """The values, with NaN where there is none, and a mask of the cells that are no numbers."""
        fits = self._fits[decimal]
        digits = pc.replace_substring_regex(
            self._bare.filter(fits), f"[{_OTHER[decimal]}]|{_SPACE}", ""
        )
        values = np.full(len(fits), np.nan)
        values[fits] = pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy()
        values[_matches(self._words, "%$")] /= 100
        return values[self._codes], (~fits & ~self._absent)[self._codes]
