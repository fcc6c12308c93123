"""Parquet files, with their own types."""

from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from fewfit.limits import check_size
from fewfit.reading.sheet import column_names


def read_parquet(stream: IO[bytes]) -> pd.DataFrame:
    file = pyarrow.parquet.ParquetFile(stream)
    check_size(file.metadata.num_rows, file.metadata.num_columns, "it")
    table = file.read().rename_columns(column_names(file.schema_arrow.names))
    return pd.DataFrame(
        {
            name: _column(table[name])
            for name in table.column_names
            if not name.startswith("__index_level")
        },
        copy=False,
    )


def _column(cells: pa.ChunkedArray) -> pd.Series:
    """Whole numbers keep every digit, since they may be identifiers."""
    if pa.types.is_decimal(cells.type):
        # Arrow's own cast to floats can be a digit out. Its text is exact, and has no other reading.
        digits = cells.cast(pa.string())
        try:
            cells = digits.cast(pa.float64() if cells.type.scale else pa.int64())
        except pa.ArrowInvalid:
            cells = digits
    if pa.types.is_integer(cells.type) and cells.null_count:
        return cells.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    return cells.to_pandas()
