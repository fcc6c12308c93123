"""SPSS, Stata and SAS files, with their value labels and their declared missing codes."""

from typing import IO, Any

import pandas as pd
import pyreadstat

from fewfit.errors import FewfitError, listing
from fewfit.labels import label_text, match_columns
from fewfit.limits import check_size

READERS: dict[str, Any] = {
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".dta": pyreadstat.read_dta,
    ".xpt": pyreadstat.read_xport,
    ".sas7bdat": pyreadstat.read_sas7bdat,
}


def read_labelled(
    stream: IO[bytes], suffix: str, encoding: str | None, numeric: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    """A column whose values all have labels becomes those labels, unless it is among `numeric`."""

    def read(**options: bool) -> tuple[pd.DataFrame, Any]:
        stream.seek(0)
        return READERS[suffix](stream, encoding=encoding, **options)

    try:
        about = read(metadataonly=True)[1]
        check_size(about.number_rows or 0, about.number_columns, "it")
        frame, about = read(dates_as_pandas_datetime=True)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise FewfitError(f"{error}. Save it again, or as CSV.") from None
    for name, column in frame.items():
        if isinstance(column.dtype, pd.StringDtype):
            frame[name] = column.mask(column.str.strip() == "")
    kept, labelled = match_columns(numeric, frame.columns).values(), []
    for name, labels in about.variable_value_labels.items():
        if name in frame and name not in kept and frame[name].dropna().isin(list(labels)).all():
            frame[name] = frame[name].map(lambda code, own=labels: label_text(own[code]), "ignore")
            labelled.append(f"'{name}'")
    note = f"Read {listing(labelled, 50)} by the file's value labels."
    return frame, [note] * bool(labelled)
