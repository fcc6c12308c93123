"""SPSS and Stata store codes with labels. A code and its label are one value, in any format."""

import pandas as pd

from fewfit.data.dataset import EVERY_COLUMN, MissingCodes, codes_for
from fewfit.labels import find_columns, is_code, label_text

# Each column's labels, by their codes.
ValueLabels = dict[str, dict[str, str]]


def value_labels(frame: pd.DataFrame) -> ValueLabels:
    """Those that the reader has put in place of codes."""
    return {name: own for name, own in frame.attrs.get("value_labels", {}).items() if name in frame}


def missing_codes(frame: pd.DataFrame, missing: MissingCodes) -> MissingCodes:
    """`data.missing` under the frame's own column names, with the labels of its codes."""
    if isinstance(missing, dict):
        names = find_columns(missing, [*frame.columns, EVERY_COLUMN], "data.missing")
        missing = dict(zip(names, missing.values(), strict=True))
    for name, labels in value_labels(frame).items():
        if more := [labels[code] for code in labels if is_code(code, codes_for(missing, name))]:
            missing = {EVERY_COLUMN: missing} if isinstance(missing, list) else missing
            missing[name] = [*missing.get(name, []), *more]
    return missing


def respelled(frame: pd.DataFrame, wanted: ValueLabels) -> pd.DataFrame:
    """Give some columns the `wanted` labels in place of codes or, where there are none, their codes."""
    found = value_labels(frame)
    changed = {name: labels for name, labels in wanted.items() if labels != found.get(name, {})}
    frame = frame.copy(deep=False) if changed else frame
    for name, labels in changed.items():
        codes = {label: code for code, label in found.get(name, {}).items()}
        kept, spellings = set(labels.values()), {}
        for cell in frame[name].dropna().unique().tolist():
            code = codes.get(text := label_text(cell), text)
            spellings[cell] = text if text in kept else labels.get(code, code)
        frame[name] = frame[name].map(spellings).astype("str")
    return frame
