"""From a raw frame to datasets: the target, the rows that count and what each column is."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fewfit import columns
from fewfit.dataset import Dataset, Schema, Target
from fewfit.errors import FewfitError, listing, suggestion
from fewfit.labels import find_columns, label_key
from fewfit.limits import MOST_LEVELS, check_size
from fewfit.settings import DataSettings

OBVIOUS_CLASSES = [("0", "1"), ("false", "true"), ("no", "yes"), ("n", "y")]
ABSENT_TARGETS = ("NA", "N/A", "#N/A", "?", ".", "NaN", "null")
_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])id$|^unnamed: \d+$|^rownames$)|[a-z]I[dD]$|번호$")
MOST_UNDECLARED_LEVELS = 200


@dataclass(frozen=True, eq=False)
class Observations:
    """The rows that have a target. `row_numbers` count the table's rows from 1."""

    frame: pd.DataFrame
    target: Target
    y: np.ndarray
    row_numbers: np.ndarray
    notes: list[str]

    def on_rows(self, rows: np.ndarray) -> "Observations":
        if len(rows) == len(self.y):
            return self
        frame = self.frame.take(rows)
        return replace(self, frame=frame, y=self.y[rows], row_numbers=self.row_numbers[rows])


def observe(frame: pd.DataFrame, data: DataSettings) -> Observations:
    """Read the target, and drop the rows that lack it or that the settings name."""
    frame = columns.with_text_names(frame)
    check_size(len(frame), len(frame.columns), "The table")
    row_numbers, notes = np.arange(1, len(frame) + 1), list(frame.attrs.get("notes", []))
    if data.drop_rows:
        kept = ~_named_rows(frame, data)
        frame, row_numbers = frame[kept], row_numbers[kept]
        notes.append(f"Dropped the rows named in data.drop_rows: {', '.join(data.drop_rows)}.")
    (name,) = find_columns([data.target], frame.columns.tolist(), "data.target")
    target, y = _read_target(frame[name], data, row_numbers)
    absent = np.isnan(y)
    if absent.any():
        notes.append(
            f"Dropped {absent.sum():,} row(s) without '{name}': {listing(row_numbers[absent])}."
        )
    return Observations(frame, target, y, row_numbers, notes).on_rows((~absent).nonzero()[0])


def _named_rows(frame: pd.DataFrame, data: DataSettings) -> np.ndarray:
    if data.id is None:
        raise FewfitError("data.drop_rows needs data.id, the column that names each row.")
    codes, names = columns.as_levels(frame[find_columns([data.id], frame.columns, "data.id")[0]])
    position = {label_key(name): index for index, name in enumerate(names)}
    for name in data.drop_rows:
        if label_key(name) not in position:
            raise FewfitError(
                f"data.drop_rows: no row is named '{name}'. {suggestion(name, names)}"
            )
    return np.isin(codes, [position[label_key(name)] for name in data.drop_rows])


def _read_target(
    series: pd.Series, data: DataSettings, rows: np.ndarray
) -> tuple[Target, np.ndarray]:
    name = str(series.name)
    if columns.holds_numbers(series.dtype) or _mostly_numbers(series, data.missing):
        y = columns.as_numbers(series, rows, data.missing, series.attrs)
        if data.missing:
            y = np.where(np.isin(y, columns.missing_numbers(data.missing)), np.nan, y)
        columns.refuse_huge(series, y, rows)
        present = y[~np.isnan(y)]
        if len(present) and ((present > present.min()) & (present < present.max())).any():
            if data.positive is not None:
                raise FewfitError(
                    f"data.positive is set, but '{name}' has {len(np.unique(present)):,} values, "
                    "not two. Unset it for linear regression, or recode the target."
                )
            return Target(name), y
    codes, labels = columns.as_levels(series, data.missing)
    if len([label for label in labels if label]) > 2:
        codes, labels = columns.as_levels(series, [*data.missing, *ABSENT_TARGETS])
    classes = [label for label in labels if label]
    if len(classes) != 2:
        counts = [
            f"{label} ({(codes == index).sum():,})" for index, label in enumerate(classes[:8])
        ]
        raise FewfitError(
            f"The target '{name}' must hold numbers or exactly two classes, but it has "
            f"{len(classes):,}: {', '.join(counts) or 'every cell is empty'}."
        )
    keys = tuple(label_key(label) for label in classes)
    if data.positive is None and keys not in OBVIOUS_CLASSES:
        raise FewfitError(
            f"Which class of '{name}' is the positive one, '{classes[0]}' or '{classes[1]}'? "
            "Name it with --positive, or data.positive."
        )
    wanted = keys[1] if data.positive is None else label_key(data.positive)
    if wanted not in keys:
        raise FewfitError(
            f"data.positive: '{name}' has no class '{data.positive}'. {suggestion(data.positive, classes)}"
        )
    positive = keys.index(wanted)
    y = np.where(codes < 2, codes == positive, np.nan)
    return Target(name, classes[positive], classes[1 - positive]), y


def _mostly_numbers(series: pd.Series, missing: list[str]) -> bool:
    """Codes such as 0, 1, 2, 3+ are categories. Many numbers with a few words are a faulty column."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        return False
    text = columns.as_text(series, missing)
    if text.distinct_numbers > 20:
        return text.number_share >= 0.5
    return text.number_share >= 0.95 and not text.words_recur


def _mixes_numbers(series: pd.Series, missing: list[str]) -> bool:
    text = not columns.holds_numbers(series.dtype)
    return text and 0.5 <= columns.as_text(series.iloc[:2000], missing).number_share < 1


def is_headed_id(name: object) -> bool:
    return bool(_IDENTIFIER_NAME.search(str(name)))


def _counts_rows(series: pd.Series, values: np.ndarray, row_numbers: np.ndarray) -> bool:
    """Whether whole numbers name the rows: by their header, or by rising in step with the rows."""
    if len(values) < 10 or (values != np.rint(values)).any():
        return False
    if is_headed_id(series.name):
        return len(np.unique(values)) > min(len(values) / 2, 100)
    span = row_numbers[-1] - row_numbers[0]
    return bool((np.diff(values) > 0).all() and values[-1] - values[0] <= 1.05 * span)


def learn_schema(
    train: Observations, data: DataSettings, split_column: str | None = None
) -> tuple[Schema, list[str]]:
    """Decide which columns are variables and of which type; also say what was left out, and why."""
    frame = train.frame
    dtypes = dict(zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True))
    named = {
        key: find_columns(getattr(data, key), dtypes, f"data.{key}")
        for key in ("categorical", "numeric", "exclude", "force", "log")
    }
    identifiers = find_columns([data.id] if data.id else [], dtypes, "data.id")
    set_aside = {train.target.name, *named["exclude"], *identifiers, split_column}
    for key in ("force", "log"):
        if clash := set_aside.intersection(named[key]):
            raise FewfitError(f"data.{key}: {listing(clash)} is the target, or is left out.")
    wanted_numbers = {*named["numeric"], *named["force"], *named["log"]}
    plain = [i for i, dtype in enumerate(dtypes.values()) if columns.holds_numbers(dtype)]
    head = frame.iloc[:8].take(plain, axis=1).to_numpy(float, na_value=np.nan)
    with np.errstate(invalid="ignore"):
        rising = set(np.array(plain, int)[(np.diff(head, axis=0) > 0).all(axis=0)].tolist())

    names, categorical, notes = [], [], []
    for index, (name, dtype) in enumerate(dtypes.items()):
        if name == train.target.name:
            continue
        if name in named["categorical"]:
            kind = "category"
        elif not columns.holds_numbers(dtype):
            kind = (
                "number" if name in named["numeric"] else _kind_of_text(frame[name], data.missing)
            )
        elif name not in wanted_numbers and (index in rising or is_headed_id(name)):
            values = frame[name].to_numpy(float, na_value=np.nan)
            kind = (
                "identifier" if _counts_rows(frame[name], values, train.row_numbers) else "number"
            )
        else:
            kind = "number"
        if kind == "identifier" and name not in identifiers:
            identifiers.append(name)
        if name in set_aside:
            continue
        if kind in ("number", "category"):
            names.append(name)
            categorical += [name] * (kind == "category")
            if kind == "number" and not columns.holds_numbers(dtype):
                notes.append(f"Read the text in '{name}' as numbers.")
            elif name not in named["categorical"] and _mixes_numbers(frame[name], data.missing):
                notes.append(f"Read '{name}' as a category: it holds a few numbers, and words.")
        elif name in named["force"]:
            raise FewfitError(f"data.force: '{name}' {_LEFT_OUT[kind]}")
        else:
            notes.append(f"Left out '{name}': it {_LEFT_OUT[kind]}")
    if clash := set(categorical).intersection(named["log"]):
        raise FewfitError(f"data.log: {listing(clash)} is categorical, and has no logarithm.")
    if not names:
        raise FewfitError(" ".join(["No column is left to select from.", *notes]))
    decimal = data.decimal or frame.attrs.get("decimal")
    return Schema(names, categorical, named["log"], data.missing, identifiers, decimal), notes


_LEFT_OUT = {
    "identifier": "looks like an identifier or a row counter. To use it, declare its type.",
    "date": "holds dates. To use them, derive a number such as an age.",
    "free text": "has too many different values. To use it, declare it categorical.",
}


def _kind_of_text(series: pd.Series, missing: list[str]) -> str:
    if isinstance(series.dtype, pd.CategoricalDtype):
        return "category"
    if columns.holds_dates(series):
        return "date"
    distinct, present = series.nunique(), series.count()
    if _mostly_numbers(series, missing):
        codes = is_headed_id(series.name) or columns.as_text(series).holds_codes
        return "identifier" if codes and distinct > max(0.9 * present, 5) else "number"
    if distinct > max(present / 2, 5):
        return "identifier"
    return "free text" if distinct > MOST_UNDECLARED_LEVELS else "category"


def build_dataset(
    rows: Observations, schema: Schema, data: DataSettings
) -> tuple[Dataset, np.ndarray]:
    """The rows as a dataset, and their positions in `rows`: incomplete ones may have been dropped."""
    dataset = columns.to_dataset(rows.frame, schema, rows.row_numbers)
    for name, levels in dataset.levels.items():
        if len(levels) > MOST_LEVELS:
            raise FewfitError(
                f"'{name}' has {len(levels):,} levels; the limit is {MOST_LEVELS:,}. "
                "Merge levels, or exclude it."
            )
    forced = find_columns(data.force, schema.names, "data.force")
    dataset = replace(dataset, target=rows.target, y=rows.y, forced=forced)
    if data.incomplete == "fill":
        return dataset, np.arange(len(dataset))
    complete = np.flatnonzero(~missing_cells(dataset).any(axis=0))
    return dataset.on_rows(complete), complete


def missing_cells(dataset: Dataset) -> np.ndarray:
    absent = np.isnan(dataset.values)
    for index, name in enumerate(dataset.schema.names):
        if "" in dataset.levels.get(name, ()):
            absent[index] = dataset.values[index] == dataset.levels[name].index("")
    return absent


def notes_on_gaps(before: Observations, dataset: Dataset, part: str) -> list[str]:
    """Say which rows were dropped as incomplete, or which variables get filled."""
    if len(dataset) < len(before.y):
        gone = np.setdiff1d(before.row_numbers, dataset.row_numbers)
        return [f"Dropped {len(gone):,} incomplete {part} row(s): {listing(gone)}."]
    counts = missing_cells(dataset).sum(axis=1)
    return [
        f"Filled {count:,} missing {part} value(s) of '{name}' with "
        + ("a level of their own." if name in dataset.levels else "the training median.")
        for name, count in zip(dataset.schema.names, counts.tolist(), strict=True)
        if 0 < count < len(dataset) or (count and part == "test")
    ]
