"""Reading whole columns as numbers, each under one decimal mark."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fewfit.reading.written_numbers import WrittenNumbers, plain_numbers

_SUGGESTED_MARK = {",": ".", ";": ","}


@dataclass(frozen=True)
class Notation:
    """What is known of the decimal mark besides a column's own cells. Frames carry it in `attrs`.

    The user `declared` it, other columns have `shown` it, or a model `remembered` it.
    """

    declared: str | None = None
    shown: str | None = None
    separator: str | None = None
    remembered: str | None = None

    @classmethod
    def of(cls, frame: pd.DataFrame | pd.Series) -> "Notation":
        return cls(**frame.attrs.get("notation", {}))

    def seeing(self, marks: set[str | None]) -> "Notation":
        """With the mark that some columns prove, if they agree."""
        proven = marks - {None}
        return replace(self, shown=proven.pop()) if len(proven) == 1 else self

    def mark_for(self, text: WrittenNumbers) -> str | None:
        """None where the hints are lacking, or disagree."""
        if (known := self.declared or text.proven_mark) or not text.holds(".,"):
            return known or "."
        commas, by_separator = text.holds(","), _SUGGESTED_MARK.get(self.separator or "")
        by_size = ("." if commas else ",") if text.straddles_a_thousand else None
        usual = None if commas or by_separator == "," else "."
        if self.shown:
            hints = (by_size, usual, by_separator if by_size else None)
            return self.shown if self.shown in hints or not (by_size or usual) else None
        if self.remembered and not usual:
            return (
                None if commas and by_separator not in (None, self.remembered) else self.remembered
            )
        if usual:
            return None if by_size and self.remembered != usual else usual
        return by_size if commas and by_separator != "," else None


@dataclass(frozen=True, eq=False)
class Fault:
    """`message` has a place, {cells}, for the `rows` at fault."""

    rows: np.ndarray
    message: str


@dataclass(frozen=True, eq=False)
class Reading:
    """`forms` says how the numbers were written. A `literal` reading lost nothing."""

    values: np.ndarray
    forms: list[str] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    literal: bool = True
    currency: str | None = None


class NumberColumn:
    """A column of text on its way to numbers. All are looked at before any is read."""

    def __init__(self, column: pd.Series, notation: Notation, missing: Sequence[str] = ()) -> None:
        plain = plain_numbers(column)
        if plain and (plain[1] is None or notation.declared != ","):
            self.plain, self.proven_mark = plain
            self.text = None
        else:
            self.text = WrittenNumbers(column, missing)
            numeric = self.text.share(self.text.numeric | self.text.dashes) == 1
            self.proven_mark = self.text.proven_mark if numeric else None

    def read(self, notation: Notation) -> Reading:
        text = self.text
        if text is None:
            return Reading(self.plain)
        mark = notation.mark_for(text)
        values, strays = text.values(mark or ".")
        faults = [
            Fault(text.rows(cells), message)
            for cells, message in _faults(text, mark, values, strays)
            if cells.any()
        ]
        forms = {
            "percentages (12% is 0.12)": text.percentages.any(),
            "numbers with a decimal comma": mark == "," and text.holds(".,"),
            f"amounts in {''.join(text.currencies).upper()}": bool(text.currencies),
            "amounts, without thousands separators": mark == "." and text.grouped,
            "numbers, with a bound in place of a value beyond it (<0.3 is 0.3)": text.bounds.any(),
            "amounts, with a dash for zero": text.dashes.any(),
            "1 for true and 0 for false": text.truths.any(),
        }
        literal = not (text.bounds | text.dashes | text.truths).any()
        return Reading(
            text.rows(values),
            [form for form in forms if forms[form]],
            faults,
            literal,
            next(iter(text.currencies), None),
        )


def _faults(
    text: WrittenNumbers, mark: str | None, values: np.ndarray, strays: np.ndarray
) -> list[tuple[np.ndarray, str]]:
    def rarer(*kinds: np.ndarray) -> np.ndarray:
        ordered = sorted(kinds, key=text.share)
        return np.logical_or.reduce([np.zeros_like(strays), *ordered[:-1]])

    bare = text.numeric & ~text.percentages & (values != 0)
    return [
        (
            text.with_marks(".,") & (mark is None),
            "could hold a decimal mark or a thousands separator in {cells}. Set the decimal mark: "
            "data.decimal=. or data.decimal=, (to predict, --decimal).",
        ),
        (
            strays & text.numeric & (mark is not None),
            f"is read with the decimal mark '{mark}', which does not fit {{cells}}. Correct those "
            "cells, or data.decimal.",
        ),
        (
            strays & text.dashes,
            "has a dash in {cells}. If that means zero, write 0. If it means unknown, list it under "
            "data.missing.",
        ),
        (
            strays & ~text.numeric & ~text.dashes,
            "holds numbers, but not in {cells}. Correct those cells, list them under data.missing, or "
            "declare the column categorical.",
        ),
        (
            rarer(text.percentages, bare),
            "mixes percentages with bare numbers; see {cells}. Write all of them with % or none.",
        ),
        (rarer(*text.currencies.values()), "mixes currencies; see {cells}. Convert them to one."),
    ]


def notes_on_forms(readings: dict[str, list[str]]) -> list[str]:
    """One note per way of writing numbers, from each column's `forms`."""
    names: dict[str, list[str]] = {}
    for name, forms in readings.items():
        for form in forms:
            names.setdefault(form, []).append(f"'{name}'")
    return [f"Read {', '.join(own)} as {form}." for form, own in names.items()]
