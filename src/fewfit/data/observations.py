"""The rows that a study can use: those that have a target, and that the settings do not drop."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fewfit.data.columns import Cells, as_levels, with_text_names
from fewfit.data.dataset import Target
from fewfit.data.options import DataSettings
from fewfit.data.target import read_target
from fewfit.data.value_labels import missing_codes
from fewfit.data.weights import copies_of, read_weights
from fewfit.engine.weighting import Weights, effective_rows, weights_at
from fewfit.errors import FewfitError, listing, suggestion
from fewfit.labels import find_columns, match_columns, match_labels
from fewfit.limits import check_size
from fewfit.notices import Code, Notice, left_out

# A row this much lighter than the heaviest is lost in a fit's tolerance.
LIGHTEST = 1e-9
FEW_EFFECTIVE_ROWS = 50


@dataclass(frozen=True, eq=False)
class Observations:
    """`row_numbers` count the table's rows of data from 1."""

    frame: pd.DataFrame
    target: Target
    y: np.ndarray
    row_numbers: np.ndarray
    notices: list[Notice]
    weights: Weights = None

    def on_rows(self, rows: np.ndarray) -> "Observations":
        if len(rows) == len(self.y):
            return self
        return replace(
            self, frame=self.frame.take(rows), y=self.y[rows], row_numbers=self.row_numbers[rows],
            weights=weights_at(self.weights, rows),
        )  # fmt: skip

    def _noting(self, code: Code, text: str) -> "Observations":
        return replace(self, notices=[*self.notices, Notice(code, text)])

    def _without(self, gone: np.ndarray, why: str) -> "Observations":
        if not gone.any():
            return self
        text = f"Dropped {gone.sum():,} row(s) {why}: {listing(self.row_numbers[gone], 20)}."
        return self._noting(Code.DROPPED_ROWS, text).on_rows((~gone).nonzero()[0])

    def weighted(self, weights: np.ndarray) -> "Observations":
        rows = replace(self, weights=weights / weights.max())
        rows = rows._without(weights < LIGHTEST * weights.max(), "without weight")
        worth = effective_rows(rows.y, rows.weights)
        text = f"The {len(rows.y):,} weighted rows tell about as much as {worth:,.0f} equal ones."
        if worth < min(FEW_EFFECTIVE_ROWS, len(rows.y) / 5):
            return rows._noting(
                Code.HEAVY_ROWS, f"{text} A few rows decide everything; check the largest weights."
            )
        return rows._noting(Code.WEIGHTED, text)

    def repeated(self, counts: np.ndarray) -> "Observations":
        """Each row as often as it is counted, so that its copies are split and resampled singly."""
        counts = copies_of(counts, self.frame.shape[1])
        rows, counts = self._without(counts == 0, "with a count of 0"), counts[counts > 0]
        text = f"The {len(counts):,} counted rows stand for {counts.sum():,.0f}."
        copies = np.arange(len(counts)).repeat(counts)
        return rows._noting(Code.WEIGHTED, text).on_rows(copies)


def read_data(data: DataSettings) -> pd.DataFrame:
    """The table that the settings describe. Columns of labels keep their spelling."""
    from fewfit.reading.tables import read_cells, with_numbers  # imports Arrow

    options = data.model_dump(include={"path", "sheet", "encoding", "decimal"})
    labels = [*data.categorical, *filter(None, [data.id])]
    return with_numbers(read_cells(**options, needs=[data.target], fewest_rows=20), labels)


def observe(frame: pd.DataFrame, data: DataSettings) -> Observations:
    frame = with_text_names(frame)
    check_size(len(frame), len(frame.columns), "The table")
    row_numbers, columns = np.arange(1, len(frame) + 1), frame.columns.tolist()
    notes = [Notice(Code.READING, text) for text in frame.attrs.get("notes", [])]
    (name,) = find_columns([data.target], columns, "data.target")
    data = data.model_copy(update={"missing": missing_codes(frame, data.missing)})
    if data.decimal:
        frame = frame.copy(deep=False)
        frame.attrs["notation"] = {**frame.attrs.get("notation", {}), "declared": data.decimal}
    named = [name, *data.categorical, *data.numeric, *data.force, *data.log, *data.exclude, data.id]
    if nested := _nested(frame, named):
        frame = frame.drop(columns=nested)
        notes += [left_out(each, "holds lists, records or bytes.") for each in nested]
    if data.drop_rows:
        kept = ~_named_rows(frame, data)
        frame, row_numbers = frame[kept], row_numbers[kept]
        notes.append(
            Notice(
                Code.DROPPED_ROWS,
                f"Dropped the rows named in data.drop_rows: {', '.join(data.drop_rows)}.",
            )
        )
    target, y, about_target = read_target(frame, name, data, row_numbers)
    rows = Observations(frame, target, y, row_numbers, notes + about_target)
    rows = rows._without(np.isnan(y), f"without '{name}'")
    if name in match_columns(filter(None, [data.counts, data.weights]), columns).values():
        raise FewfitError(f"'{name}' is the target, and cannot also count or weigh the rows.")
    if data.weights:
        rows = rows.weighted(
            read_weights(rows.frame, data.weights, "data.weights", rows.row_numbers)
        )
    if data.counts:
        counts = read_weights(rows.frame, data.counts, "data.counts", rows.row_numbers, whole=True)
        rows = rows.repeated(counts)
    return rows


def _nested(frame: pd.DataFrame, named: list[str | None]) -> list[str]:
    """The columns of lists and the like, but for those that the settings deal with."""
    nested = [
        name
        for name, dtype in zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True)
        if dtype.kind == "O"
        and not isinstance(dtype, pd.StringDtype | pd.CategoricalDtype)
        and any(
            isinstance(cell, list | dict | set | bytes | np.ndarray)
            for cell in frame[name].dropna().iloc[:100]
        )
    ]
    dealt_with = match_columns(filter(None, named), nested).values()
    return [name for name in nested if name not in dealt_with]


def _named_rows(frame: pd.DataFrame, data: DataSettings) -> np.ndarray:
    if data.id is None:
        raise FewfitError("data.drop_rows needs data.id, the column that names each row.")
    (column,) = find_columns([data.id], frame.columns, "data.id")
    codes, names, _ = as_levels(Cells(frame[column]), merge=False)
    found = match_labels(data.drop_rows, names)
    if unknown := [name for name, place in zip(data.drop_rows, found, strict=True) if place < 0]:
        shown = listing((f"'{name}'" for name in unknown), 50)
        raise FewfitError(
            f"data.drop_rows: no row is named {shown}. {suggestion(unknown[0], names[:5000])}"
        )
    return np.isin(codes, found)
