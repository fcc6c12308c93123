"""SPSS, Stata and SAS files, with their value labels and their declared missing codes."""

from typing import IO, Any

import pandas as pd
import pyreadstat

from fewfit.errors import FewfitError, listing
from fewfit.labels import label_text
from fewfit.limits import check_size

READERS: dict[str, Any] = {
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".dta": pyreadstat.read_dta,
    ".xpt": pyreadstat.read_xport,
    ".sas7bdat": pyreadstat.read_sas7bdat,
}


def read_labelled(
    stream: IO[bytes], suffix: str, encoding: str | None
) -> tuple[pd.DataFrame, list[str]]:
    """A column whose values mostly have labels gets those, and `attrs` says for which codes."""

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
    applied = {}
    for name, labels in about.variable_value_labels.items():
        codes = frame[name].dropna().unique().tolist() if name in frame else []
        # A scale may label its ends alone, and an age its top. Those are numbers.
        if 3 * sum(code in labels for code in codes) >= 2 * len(codes) > 0:
            applied[name] = {label_text(code): label_text(label) for code, label in labels.items()}
            spellings = {code: label_text(labels.get(code, code)) for code in codes}
            frame[name] = frame[name].map(spellings).astype("str")
    frame.attrs = {"value_labels": applied}
    note = f"Read {listing(map(repr, applied), 50)} by the file's value labels."
    return frame, [note] * bool(applied)
