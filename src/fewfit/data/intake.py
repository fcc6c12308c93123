"""From observations to datasets: which columns are variables, and what becomes of their gaps."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fewfit.data.columns import Cells, to_dataset
from fewfit.data.dataset import FEWEST_GAPS, Dataset, Schema, codes_for
from fewfit.data.observations import Observations
from fewfit.data.options import DataSettings
from fewfit.data.roles import CATEGORIES, NUMBERS, Role, plainly_numbers, role_of
from fewfit.data.value_labels import missing_codes, value_labels
from fewfit.data.weights import prior_shift
from fewfit.errors import FewfitError, listing, suggestion
from fewfit.labels import find_columns, match_columns, match_labels
from fewfit.limits import MOST_LEVELS
from fewfit.notices import Code, Notice, left_out, notes_in
from fewfit.reading.cells import cells_at, holds_numbers


def _learn_schema(
    train: Observations, data: DataSettings, split_column: str | None
) -> tuple[Schema, dict[str, Cells], list[Notice]]:
    """Decide which columns are variables and of which type.

    Also give the categories' cells, and say what was left out, and why.
    """
    frame, columns = train.frame, train.frame.columns.tolist()
    keys = ("categorical", "numeric", "exclude", "force", "log", "monotone", "splines", "reference")
    named = {key: find_columns(getattr(data, key), columns, f"data.{key}") for key in keys}
    named["log"] = [
        name for name in named["log"] if not (train.target.log and name == train.target.name)
    ]
    pairs = [find_columns(pair, columns, "data.interactions") for pair in data.interactions]
    missing = missing_codes(frame, data.missing)
    identifiers = find_columns([data.id] if data.id else [], columns, "data.id")
    weighing = find_columns(filter(None, [data.counts, data.weights]), columns, "data.weights")
    set_aside = {train.target.name, *named["exclude"], *identifiers, *weighing, split_column}
    for key in ("force", "log"):
        if clash := set_aside.intersection(named[key]):
            raise FewfitError(f"data.{key}: {listing(clash)} is the target, or is left out.")
    numbers = plainly_numbers(frame) | {*named["numeric"], *named["log"]}

    names, categories, notes = [], {}, []
    for name in columns:
        if name in (train.target.name, *weighing) or name in identifiers:
            continue
        if name in numbers and name not in named["categorical"]:
            if name not in set_aside:
                names.append(name)
            continue
        cells, role = Cells(frame[name]), Role.CATEGORY
        if name not in named["categorical"]:
            role = _guessed_role(cells, train.row_numbers, codes_for(missing, name), named)
        if role is Role.IDENTIFIER:
            identifiers.append(name)
        if name in set_aside:
            continue
        if role in NUMBERS + CATEGORIES:
            names.append(name)
            if role in CATEGORIES:
                categories[name] = cells
            if role not in (Role.NUMBER, Role.CATEGORY):
                kind = "a category" if role in CATEGORIES else "numbers"
                notes.append(
                    Notice(Code.RETYPED, f"Read '{name}' as {kind}: it {role.value}", name)
                )
        elif name in named["force"]:
            raise FewfitError(f"data.force: '{name}' {role.value}")
        else:
            notes.append(left_out(name, role.value))
    categorical = list(categories)
    _check_declared(
        named | {"interactions": [name for pair in pairs for name in pair]}, names, categorical
    )
    if not names:
        raise FewfitError(" ".join(["No column is left to select from.", *notes_in(notes)]))
    notation = frame.attrs.get("notation", {})
    decimal = data.decimal or notation.get("declared") or notation.get("shown")
    labels = {name: own for name, own in value_labels(frame).items() if name in categorical}
    signs = [1 if way == "up" else -1 for way in data.monotone.values()]
    monotone = dict(zip(named["monotone"], signs, strict=True))
    if any(first == second for first, second in pairs):
        raise FewfitError(
            "data.interactions: a pair needs two variables. For a curve, use data.splines."
        )
    pairs = list({frozenset(pair): pair for pair in pairs}.values())
    joined = [":".join(pair) for pair in pairs]
    if clash := {name for name in joined if name in names or joined.count(name) > 1}:
        raise FewfitError(
            f"data.interactions: two terms would be named {listing(clash)}. Rename a column."
        )
    schema = Schema(
        names, categorical, named["log"], missing, identifiers, decimal, labels, monotone,
        named["splines"], pairs,
        named["reference"], data.min_level or 0, {}, data.counts, data.weights, data.prior,
    )  # fmt: skip
    return schema, categories, notes


def _check_declared(named: dict[str, list[str]], names: list[str], categorical: list[str]) -> None:
    for key in ("monotone", "splines", "interactions", "reference"):
        if absent := set(named[key]) - set(names):
            raise FewfitError(f"data.{key}: {listing(absent)} is the target, or is left out.")
    for key, lacking in (("log", "logarithm"), ("monotone", "direction"), ("splines", "curve")):
        if clash := set(categorical).intersection(named[key]):
            raise FewfitError(f"data.{key}: {listing(clash)} is categorical, and has no {lacking}.")
    if clash := set(named["reference"]) - set(categorical):
        raise FewfitError(
            f"data.reference: {listing(clash)} holds numbers. List it under data.categorical."
        )


def _put_first(dataset: Dataset, name: str, level: str) -> None:
    levels = dataset.levels[name]
    if (place := match_labels([level], levels)[0]) < 0:
        raise FewfitError(
            f"data.reference: no training row of '{name}' is '{level}'. {suggestion(level, levels)}"
        )
    codes = dataset[name]
    codes[:] = np.where(codes == place, 0, codes + (codes < place))
    levels.insert(0, levels.pop(place))


def _guessed_role(
    cells: Cells, row_numbers: np.ndarray, missing: list[str], named: dict[str, list[str]]
) -> Role:
    name = cells.column.name
    try:
        role = role_of(cells, row_numbers, missing)
    except FewfitError:
        if name in named["exclude"]:
            return Role.FREE_TEXT
        raise
    forced_numbers = name in named["force"] and holds_numbers(cells.column.dtype)
    return Role.NUMBER if forced_numbers and role is not Role.CODES else role


def build_dataset(
    rows: Observations,
    schema: Schema,
    data: DataSettings,
    part: str = "training",
    known: Mapping[str, Cells] = {},
) -> tuple[Dataset, np.ndarray, list[Notice]]:
    """The training or test rows as a dataset, their positions in `rows`, and notes.

    Incomplete rows may have been dropped. `known` is as for `to_dataset`.
    """
    training = part == "training"
    dataset, notes = to_dataset(rows.frame, schema, rows.row_numbers, training, known)
    faults = [
        f"'{name}' has {len(levels):,} levels; the limit is {MOST_LEVELS:,}. Merge levels, or exclude it."
        for name, levels in dataset.levels.items()
        if len(levels) > MOST_LEVELS
    ] + [
        f"data.log: '{name}' has no logarithm in {cells_at(rows.frame[name], faulty, rows.row_numbers)}."
        for name in schema.logged
        if (faulty := dataset[name] <= 0).any()
    ]
    if faults:
        raise FewfitError("\n".join(faults))
    if training:
        for name, level in zip(schema.referenced, data.reference.values(), strict=True):
            _put_first(dataset, name, level)
    forced = find_columns(data.force, schema.names, "data.force")
    dataset = replace(dataset, target=rows.target, y=rows.y, forced=forced, weights=rows.weights)
    absent = _missing_cells(dataset)
    gaps = absent.sum(axis=1).tolist() if absent.any() else [0] * len(absent)
    if training and data.incomplete == "fill" and (flags := _blank_flags(dataset, gaps, data)):
        marked = replace(schema, categorical=[*schema.categorical, *flags])
        dataset, kept, notes = build_dataset(rows, marked, data, known=known)
        text = "as a category: it holds one value, or nothing."
        retyped = [Notice(Code.RETYPED, f"Read '{name}' {text}", name) for name in flags]
        return dataset, kept, retyped + notes
    if data.incomplete == "drop" and (gone := absent.any(axis=0)).any():
        numbers = listing(rows.row_numbers[gone], 20)
        notes.append(
            Notice(
                Code.DROPPED_ROWS, f"Dropped {gone.sum():,} incomplete {part} row(s): {numbers}."
            )
        )
        return dataset.on_rows(kept := np.flatnonzero(~gone)), kept, notes
    notes += [
        Notice(
            Code.FILLED,
            f"Filled {count:,} missing {part} value(s) of '{name}' with "
            + ("a level of their own." if name in dataset.levels else "the training median."),
            name,
        )
        for name, count in zip(schema.names, gaps, strict=True)
        if 0 < count < len(dataset) or (count and not training)
    ]
    return dataset, np.arange(len(dataset)), notes


def training_set(
    rows: Observations, data: DataSettings, split_column: str | None = None
) -> tuple[Dataset, np.ndarray, list[Notice]]:
    """`build_dataset`, with everything that training rows decide."""
    schema, categories, notes = _learn_schema(rows, data, split_column)
    train, kept, about_cells = build_dataset(rows, schema, data, known=categories)
    if shift := prior_shift(train, data.prior):
        text = (
            f"Probabilities and metrics are those of a population with {data.prior:.2%} positives. "
            f"That moves the intercept by {shift:+.4g}."
        )
        about_cells.append(Notice(Code.WEIGHTED, text))
    return replace(train, shift=shift), kept, notes + about_cells


def _blank_flags(dataset: Dataset, gaps: list[int], data: DataSettings) -> list[str]:
    """Numbers such as "1 or blank", whose gaps are all that varies."""
    schema, rows = dataset.schema, len(dataset)
    numeric = match_columns(data.numeric, schema.names).values()
    declared = {
        *schema.logged,
        *schema.monotone,
        *schema.splines,
        *numeric,
        *schema.categorical,
    }
    return [
        name
        for name, count in zip(schema.names, gaps, strict=True)
        if FEWEST_GAPS <= count <= rows - FEWEST_GAPS
        and name not in declared
        and np.nanmin(dataset[name]) == np.nanmax(dataset[name])
    ]


def _missing_cells(dataset: Dataset) -> np.ndarray:
    absent = np.isnan(dataset.values)
    for index, name in enumerate(dataset.schema.names):
        if "" in dataset.levels.get(name, ()):
            absent[index] = dataset.values[index] == dataset.levels[name].index("")
    return absent
