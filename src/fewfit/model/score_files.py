"""Writing scored rows, as Parquet or as a CSV file that a spreadsheet can open safely."""

import codecs
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fewfit.errors import FewfitError
from fewfit.files import replacing
from fewfit.tabular import FORMULA, NUMBER, inert


def _inert_column(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if not (pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)):
        return cells
    risky = pc.match_substring_regex(cells, FORMULA)
    if not pc.any(risky).as_py():
        return cells
    risky = pc.and_not(risky, pc.match_substring_regex(cells, NUMBER))
    return pc.if_else(risky, pc.replace_substring_regex(cells, r"(?s)^(.+)$", r"'\1"), cells)


def check_destination(out: Path, inputs: list[Path]) -> None:
    if out.suffix.lower() not in (".csv", ".parquet"):
        raise FewfitError(f"--out: {out} must end in .csv or .parquet.")
    if any(out.exists() and each.exists() and out.samefile(each) for each in inputs):
        raise FewfitError(
            f"--out: {out} is an input, and would be overwritten. Choose another name."
        )


def write_scores(scores: pd.DataFrame, out: Path) -> None:
    table = pa.Table.from_pandas(scores, preserve_index=False)
    with replacing(out) as partial, partial.open("wb") as stream:
        if out.suffix.lower() == ".parquet":
            scores.to_parquet(stream, index=False)
        else:
            stream.write(codecs.BOM_UTF8)
            names = [inert(name) for name in table.column_names]
            pyarrow.csv.write_csv(
                pa.table([_inert_column(cells) for cells in table.columns], names), stream
            )
