"""A raw frame's columns as numbers, labels or times. Training and scoring share these rules."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fewfit.dataset import Dataset, Schema
from fewfit.errors import FewfitError, listing
from fewfit.labels import find_columns, label_key, label_order, label_text
from fewfit.limits import MOST_VALUE

_DATE = re.compile(
    r"\s*(\d{4} ?[-/.년] ?\d\d?( ?[-/.월] ?\d\d?일?\.?)|\d{4}-\d\d|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}"
    r"|\d\d?[- ][a-z]{3,9}[- ,]+\d{2,4}|[a-z]{3,9} \d\d?, \d{4})([ t]\d\d?:.*)?\s*",
    re.IGNORECASE,
)


def with_text_names(frame: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        raise FewfitError(
            f"Expected a pandas DataFrame, not {type(frame).__name__}. See read_table."
        )
    names = [str(name) for name in frame.columns.tolist()]
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise FewfitError(f"Two columns share the name {listing(map(repr, repeated))}. Rename one.")
    return frame if names == frame.columns.tolist() else frame.set_axis(names, axis=1)


def holds_numbers(dtype: Any) -> bool:
    return dtype.kind in "biuf" and not isinstance(dtype, pd.CategoricalDtype)


def holds_dates(series: pd.Series) -> bool:
    if series.dtype.kind in "mM":
        return True
    sample = [str(cell) for cell in series.iloc[:2000].dropna().iloc[:100].tolist()]
    return sum(bool(_DATE.fullmatch(cell)) for cell in sample) > 0.8 * len(sample)


def as_text(series: pd.Series, missing: Sequence[str] = ()) -> Any:
    import pyarrow as pa  # slow to import, and frames of numbers never need it

    from fewfit.cells import TextColumn

    return TextColumn(pa.array(series.astype("string")), missing)


def cells_at(series: pd.Series, faulty: np.ndarray, row_numbers: np.ndarray) -> str:
    """Name some cells for a message."""
    places = faulty.nonzero()[0]
    shown = [f"row {row_numbers[place]} ('{series.iloc[place]}')" for place in places[:5]]
    return ", ".join(shown) + (f" and {len(places) - 5} more" if len(places) > 5 else "")


def as_numbers(
    series: pd.Series, row_numbers: np.ndarray, missing: Sequence[str], attrs: dict[Any, Any]
) -> np.ndarray:
    """The column's values. `attrs` holds what the reader learned about the file's decimal mark."""
    if holds_numbers(series.dtype):
        return series.to_numpy(float, na_value=np.nan)
    text = as_text(series, missing)
    mark = text.proven_decimal or attrs.get("decimal")
    if mark is None and text.depends_on_mark("," if attrs.get("point_is_usual", True) else ".,"):
        unclear = series.astype("string").str.contains(r"\d[.,]\d", na=False).to_numpy(bool)
        raise FewfitError(
            f"In '{series.name}', {cells_at(series, unclear, row_numbers)} could hold a decimal mark "
            "or a thousands separator. Set the decimal mark: data.decimal=. or data.decimal=,"
        )
    values, strays = text.numbers(mark or ".")
    if strays.any():
        raise FewfitError(
            f"'{series.name}' holds numbers, but not in {cells_at(series, strays, row_numbers)}. "
            "Correct those cells, list them under data.missing, or declare the column categorical."
        )
    return values


def as_levels(series: pd.Series, missing: Sequence[str] = ()) -> tuple[np.ndarray, list[str]]:
    """Each row's position in the sorted levels, and the levels. Missing cells have the level ''."""
    codes, spellings = pd.factorize(series, use_na_sentinel=True)
    absent = {label_key(code) for code in missing}
    texts = [*(label_text(spelling) for spelling in spellings.tolist()), ""]
    keys = ["" if (key := label_key(text)) in absent else key for text in texts]
    counts = np.bincount(codes % len(texts), minlength=len(texts))
    # Each level is shown in its commonest spelling.
    shown = {
        keys[i]: texts[i] if keys[i] else "" for i in counts.argsort(kind="stable") if counts[i]
    }
    position = {key: index for index, key in enumerate(sorted(shown, key=label_order))}
    return np.array([position.get(key, 0) for key in keys])[codes], [shown[key] for key in position]


def as_time_ranks(series: pd.Series) -> np.ndarray:
    """Rank the rows in time. Text that could be day-first or month-first must give one order."""
    readings = [series]
    if not holds_numbers(series.dtype) and series.dtype.kind not in "mM":
        text = series.astype("string").str.strip()
        year_first = text.str.match(r"\d{4}").all()
        with warnings.catch_warnings(action="ignore"):
            readings = [
                pd.to_datetime(
                    text,
                    format="mixed" if year_first else None,
                    dayfirst=first,
                    errors="coerce",
                    utc=True,
                )
                for first in ([False] if year_first else [False, True])
            ]
    ranks = [pd.factorize(times, sort=True)[0] for times in readings if times.notna().all()]
    if not ranks or not np.array_equal(ranks[0], ranks[-1]):
        raise FewfitError(
            f"split.column: '{series.name}' has missing or ambiguous times. Give every row a number, "
            "or a date written as 2024-12-31."
        )
    return ranks[0]


def to_dataset(
    frame: pd.DataFrame, schema: Schema, row_numbers: np.ndarray, scoring: bool = False
) -> Dataset:
    """Read the schema's variables from a frame, by name.

    A value without a logarithm is refused or, when `scoring`, gets minus infinity.
    """
    dtypes = dict(zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True))
    names = find_columns(schema.names, dtypes, "The model needs a variable")
    categorical = set(schema.categorical)
    attrs = {**frame.attrs, "decimal": frame.attrs.get("decimal") or schema.decimal}
    values, levels = np.empty((len(names), len(frame))), {}
    plain = []
    for index, (variable, name) in enumerate(zip(schema.names, names, strict=True)):
        if variable in categorical:
            values[index], levels[variable] = as_levels(frame[name], schema.missing)
        elif isinstance(dtypes[name], np.dtype) and holds_numbers(dtypes[name]):
            plain.append(index)
        else:
            values[index] = as_numbers(frame[name], row_numbers, schema.missing, attrs)
    place = {name: index for index, name in enumerate(dtypes)}
    together = max(1, 2_000_000 // max(len(frame), 1))
    for start in range(0, len(plain), together):
        own = plain[start : start + together]
        values[own] = frame.take([place[names[index]] for index in own], axis=1).to_numpy(float).T

    if codes := missing_numbers(schema.missing):
        for index, variable in enumerate(schema.names):
            if variable not in categorical:
                values[index, np.isin(values[index], codes)] = np.nan
    if (huge := ((values > MOST_VALUE) | (values < -MOST_VALUE)).any(axis=1)).any():
        index = int(huge.argmax())
        refuse_huge(frame[names[index]], values[index], row_numbers)
    for index, variable in enumerate(schema.names):
        if variable in schema.logged:
            if not scoring and (faulty := values[index] <= 0).any():
                cells = cells_at(frame[names[index]], faulty, row_numbers)
                raise FewfitError(f"data.log: '{variable}' has no logarithm in {cells}.")
            with np.errstate(divide="ignore"):
                values[index] = np.log(np.maximum(values[index], 0))
    return Dataset(schema, values, levels, row_numbers)


def missing_numbers(missing: Sequence[str]) -> list[float]:
    keys = [label_key(code) for code in missing]
    return [float(key) for key in keys if label_order(key)[0] == 0]


def refuse_huge(series: pd.Series, values: np.ndarray, row_numbers: np.ndarray) -> None:
    if (faulty := np.abs(values) > MOST_VALUE).any():
        cells = cells_at(series, faulty, row_numbers)
        raise FewfitError(
            f"'{series.name}' is infinite or beyond {MOST_VALUE:g} in {cells}. Correct or empty those "
            "cells, or list a code under data.missing."
        )
