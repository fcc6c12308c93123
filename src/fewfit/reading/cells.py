"""Small facts about a column's cells. Frames of numbers need no Arrow, so it loads on demand."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fewfit.errors import FewfitError, listing, shortened

if TYPE_CHECKING:
    import pyarrow as pa

# These mean "missing" among numbers. Among words, `NA` may be a real category.
MISSING_MARKS = ("", "na", "n/a", "n.a.", "?", ".", "nan", "null", "<na>")
# A formula that failed, in English, German, French or Spanish.
SHEET_ERROR = (
    r"(?i)^#(n/?[adv]|[¡¿]?(div/0|value|ref|name|num|null|spill|calc|wert|bezug|zahl|valeur|nom|nombre"
    r"|valor)[!?])$"
)
CURRENCY = (
    r"(?:us|r|a|c|hk|nz|s)?\$|[€£¥₩₹₽₺₪฿원円元]|zł|kč|kr\.?|aed|ars|aud|brl|cad|chf|clp|cny|cop|czk|dkk|"
    "eur|gbp|hkd|huf|idr|ils|inr|jpy|krw|mxn|myr|ngn|nok|nzd|php|pln|ron|rub|sar|sek|sgd|thb|try|twd|"
    "usd|vnd|zar"
)
SAMPLE_ROWS = 200


def holds_numbers(dtype: Any) -> bool:
    return dtype.kind in "biuf" and not isinstance(dtype, pd.CategoricalDtype)


def text_of(cells: pd.Series | pd.Index) -> "pa.ChunkedArray":
    import pyarrow as pa

    text = pa.array(cells.array, pa.large_string())
    return text if isinstance(text, pa.ChunkedArray) else pa.chunked_array([text])


def is_awkward(dtype: Any) -> bool:
    """pandas fails on Arrow's views of strings and unsigned dictionary codes, which Polars exports."""
    return isinstance(dtype, pd.ArrowDtype) and dtype.name.startswith(("string_view", "dictionary"))


def workable(column: pd.Series) -> pd.Series:
    """An awkward column with any text as plain strings. An ordered dictionary becomes a Categorical."""
    import pyarrow as pa

    def plain(cells: pa.Array) -> pa.Array:
        if not pa.types.is_dictionary(cells.type):
            return cells.cast(pa.large_string()) if cells.type == "string_view" else cells
        parts = cells.indices.cast(pa.int64()), plain(cells.dictionary)
        coded = pa.DictionaryArray.from_arrays(*parts, ordered=cells.type.ordered)
        return coded if cells.type.ordered else coded.dictionary_decode()

    parts = column.array.__arrow_array__().chunks
    cells = pa.chunked_array([plain(part) for part in parts], None if parts else pa.large_string())
    ordered = pa.types.is_dictionary(cells.type)
    values = cells.to_pandas().array if ordered else pd.arrays.ArrowExtensionArray(cells)
    return pd.Series(values, column.index, name=column.name)


def distinct_cells(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Each row's position among the different cells, or -1 if it is empty, and those cells."""
    try:
        return pd.factorize(column)
    except (TypeError, NotImplementedError):
        raise FewfitError(
            f"'{column.name}' holds lists or records. Give each part a column of its own."
        ) from None


def blank(column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, pd.StringDtype):
        return (column.isna() | column.str.isspace() | (column == "")).to_numpy(bool)
    return column.isna().to_numpy()


def cells_at(column: pd.Series, faulty: np.ndarray, row_numbers: np.ndarray) -> str:
    """Name cells for a message: the first few with what they hold, and then their rows alone."""
    places = faulty.nonzero()[0]
    shown = [
        f"row {row_numbers[place]} ('{shortened(str(column.iloc[place]).strip())}')"
        for place in places[:3]
    ]
    return listing([*shown, *row_numbers[places[3:]]], 30)
