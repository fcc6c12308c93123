"""A frame's columns as numbers or labels. Training and scoring share these rules."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fewfit.data.dataset import Dataset, Schema, codes_for
from fewfit.data.value_labels import respelled
from fewfit.errors import FewfitError, listing
from fewfit.labels import (
    find_columns,
    is_code,
    label_order,
    label_text,
    label_value,
    same_labels,
)
from fewfit.lazy import cached_property
from fewfit.limits import MOST_VALUE
from fewfit.notices import Code, Notice
from fewfit.reading.cells import (
    SHEET_ERROR,
    cells_at,
    distinct_cells,
    holds_numbers,
    is_awkward,
    workable,
)

# pandas takes a while to start on each block, so these are large.
CELLS_CONVERTED = 2_000_000


def with_text_names(frame: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        raise FewfitError(
            f"Expected a pandas DataFrame, not {type(frame).__name__}. See read_table."
        )
    names = [str(name) for name in frame.columns.tolist()]
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise FewfitError(f"Two columns share the name {listing(map(repr, repeated))}. Rename one.")
    frame = frame if names == frame.columns.tolist() else frame.set_axis(names, axis=1)
    dtypes = zip(names, frame.dtypes.tolist(), strict=True)
    if awkward := [name for name, dtype in dtypes if is_awkward(dtype)]:
        frame = frame.copy(deep=False)
        for name in awkward:
            frame[name] = workable(frame[name])
    return frame


class Cells:
    """A column as its `distinct` cells, and `codes`: each row's position among them, or -1.

    They are found on demand, and once.
    """

    def __init__(self, column: pd.Series) -> None:
        self.column = column

    @cached_property
    def _both(self) -> tuple[np.ndarray, pd.Index]:
        return distinct_cells(self.column)

    @property
    def codes(self) -> np.ndarray:
        return self._both[0]

    @property
    def distinct(self) -> pd.Index:
        return self._both[1]

    @cached_property
    def listed(self) -> list[object]:
        if (
            self.distinct.dtype.kind in "fO"
            and (values := np.asarray(self.distinct)).dtype == np.float32
        ):
            return (
                values.astype(str).astype(float).tolist()
            )  # or 0.1 would be spelled 0.10000000149
        return self.distinct.tolist()


def _level_text(cell: object, missing: Sequence[str]) -> str:
    text = label_text(cell)
    failed = text.startswith("#") and re.match(SHEET_ERROR, text)
    return "" if failed or is_code(text, missing) else text


def as_levels(
    cells: Cells, missing: Sequence[str] = (), merge: bool = True
) -> tuple[np.ndarray, list[str], list[Notice]]:
    """Each row's position in the sorted levels, the levels, and a note on any merged spellings.

    Missing cells have the level ''. A merged level takes its commonest spelling.
    """
    column, codes = cells.column, cells.codes
    # Empty cells have the code -1, so they come last.
    texts = [*(_level_text(cell, missing) for cell in cells.listed), ""]
    empty, *filled = np.bincount(codes + 1, minlength=len(texts)).tolist()
    counts = Counter[str]()
    for text, count in zip(texts, [*filled, empty], strict=True):
        counts[text] += count
    spellings = [text for text, count in counts.most_common() if count]
    groups = same_labels(spellings) if merge else [[place] for place in range(len(spellings))]
    shown = {spellings[place]: spellings[group[0]] for group in groups for place in group}
    levels = sorted(set(shown.values()), key=label_order)
    if isinstance(cells.distinct, pd.CategoricalIndex):
        places = zip(cells.distinct.codes.tolist(), texts, strict=False)
        own = {shown[text]: place for place, text in sorted(places, reverse=True)}
        levels.sort(key=lambda level: own[level] if level else math.inf)
    position = {level: place for place, level in enumerate(levels)}
    merged = [
        " = ".join(f"'{spellings[place]}'" for place in group) for group in groups if len(group) > 1
    ]
    notes = []
    if merged:
        text = f"Merged spellings in '{column.name}': {'; '.join(merged)}."
        notes.append(Notice(Code.READING, text, str(column.name)))
    return np.array([position.get(shown.get(text, ""), 0) for text in texts])[codes], levels, notes


def as_numbers(
    frame: pd.DataFrame, names: dict[str, str | None], schema: Schema, row_numbers: np.ndarray
) -> tuple[np.ndarray, list[Notice], Schema]:
    """A row of values for each of `names`, notes, and the schema with the decimal mark and currencies shown.

    `names` maps variables to the frame's own names; one mapped to None gets zeros. Only these
    columns have a say in the mark. Every faulty cell is named in one error.
    """
    values, variables = np.zeros((len(names), len(frame))), list(names)
    place = {name: index for index, name in enumerate(frame.columns.tolist())}
    dtypes = frame.dtypes.tolist()
    places = {index: place[own] for index, own in enumerate(names.values()) if own is not None}
    typed = [index for index, own in places.items() if holds_numbers(dtypes[own])]
    together = max(1, CELLS_CONVERTED // max(len(frame), 1))
    for start in range(0, len(typed), together):
        some = typed[start : start + together]
        block = frame.take([places[index] for index in some], axis=1)
        values[some] = block.to_numpy(float, na_value=np.nan).T

    faults, notes, mark = [], [], None
    known = frame.attrs.get("currencies", {})
    currencies = {name: known[own] for name, own in names.items() if own in known}
    if written := {
        i: frame.iloc[:, own] for i, own in places.items() if not holds_numbers(dtypes[own])
    }:
        from fewfit.reading.notation import Notation, NumberColumn, notes_on_forms  # imports Arrow

        notation = replace(Notation.of(frame), remembered=schema.decimal)
        columns = {
            index: NumberColumn(column, notation, codes_for(schema.missing, variables[index]))
            for index, column in written.items()
        }
        notation, forms = notation.seeing({own.proven_mark for own in columns.values()}), {}
        for index, column in written.items():
            reading = columns.pop(index).read(notation)
            values[index], forms[str(column.name)] = reading.values, reading.forms
            currencies |= {variables[index]: reading.currency} if reading.currency else {}
            faults += [
                f"'{column.name}' "
                + each.message.format(cells=cells_at(column, each.rows, row_numbers))
                for each in reading.faults
            ]
        notes = [Notice(Code.READING, text) for text in notes_on_forms(forms)]
        mark = notation.shown
    for index in places if schema.missing else ():
        codes = [code_value(code) for code in codes_for(schema.missing, variables[index])]
        values[index, np.isin(values[index], codes)] = np.nan
    huge = ((values > MOST_VALUE) | (values < -MOST_VALUE)).any(axis=1)
    for index in np.flatnonzero(huge).tolist():
        column = frame.iloc[:, places[index]]
        faults.append(
            f"'{column.name}' is infinite or beyond {MOST_VALUE:g} in "
            f"{cells_at(column, np.abs(values[index]) > MOST_VALUE, row_numbers)}. Correct or empty "
            "those cells, or list a code under data.missing."
        )
    faults += [
        f"'{names[name]}' is in {sign.upper()}, but the model's amounts are in {learned.upper()}. Convert "
        "them or, if that is the same currency, remove the sign."
        for name, sign in currencies.items()
        if (learned := schema.currencies.get(name, sign)) != sign
    ]
    if faults:
        raise FewfitError("\n".join(faults))
    return values, notes, replace(schema, decimal=schema.decimal or mark, currencies=currencies)


def code_value(code: str) -> float:
    try:
        return float(code[:-1]) / 100 if code.endswith("%") else float(code)
    except ValueError:
        value = label_value(code)
        return np.nan if value is None else value


def to_dataset(
    frame: pd.DataFrame,
    schema: Schema,
    row_numbers: np.ndarray,
    training: bool,
    known: Mapping[str, Cells] = {},
) -> tuple[Dataset, list[Notice]]:
    """Read the schema's variables from a frame, by name, with notes on how.

    Only `training` rows have their spellings merged; others are matched to the model's one by one.
    `known` holds the cells of any categories that are at hand.
    """
    found = find_columns(schema.names, frame.columns.tolist(), "The model needs a variable")
    names, categorical = dict(zip(schema.names, found, strict=True)), set(schema.categorical)
    frame = respelled(
        frame, {own: schema.value_labels.get(name, {}) for name, own in names.items()}
    )
    numbers = {name: None if name in categorical else own for name, own in names.items()}
    values, notes, shown = as_numbers(frame, numbers, schema, row_numbers)
    rows, levels = dict(zip(names, values, strict=True)), {}
    for name in schema.categorical:
        cells = known.get(name) or Cells(frame[names[name]])
        rows[name][:], levels[name], merges = as_levels(
            cells, codes_for(schema.missing, name), merge=training
        )
        notes += merges
    return Dataset(shown if training else schema, values, levels, row_numbers), notes
