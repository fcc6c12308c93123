"""The split step: hold out test rows, then decide from the training rows what each column is."""

from dataclasses import replace

import numpy as np

from fewfit.data import splits
from fewfit.data.columns import Cells, as_levels
from fewfit.data.dataset import Dataset
from fewfit.data.dates import as_time_ranks
from fewfit.data.intake import build_dataset, training_set
from fewfit.data.observations import Observations
from fewfit.data.weights import prior_shift
from fewfit.design.matrix import Design, make_design
from fewfit.design.strays import wild_cell_warnings
from fewfit.errors import FewfitError
from fewfit.labels import find_columns, label_text
from fewfit.notices import Code, Notice
from fewfit.reading.cells import cells_at
from fewfit.study.config import SplitSettings, StudyConfig
from fewfit.study.records import Split
from fewfit.study.repeats import repeat_warnings
from fewfit.study.resampling import resamples


def _listed_rows(listed: list[int] | str, row_numbers: np.ndarray) -> np.ndarray:
    ranges = [
        str(part).split("-") for part in (listed.split(",") if isinstance(listed, str) else listed)
    ]
    marked = np.zeros(row_numbers[-1] + 1, bool)
    for ends in ranges:
        if not ends[0] or not 1 <= int(ends[0]) <= int(ends[-1]) <= row_numbers[-1]:
            raise FewfitError(
                f"split.rows: '{'-'.join(ends)}' is not within rows 1 to {row_numbers[-1]:,}."
            )
        marked[int(ends[0]) : int(ends[-1]) + 1] = True
    return marked[row_numbers]


def _training_rows(
    rows: Observations, split: SplitSettings, ranks: np.ndarray | None, seed: int
) -> np.ndarray:
    total = len(rows.y)
    if split.kind == "none":
        return np.ones(total, bool)
    if split.kind == "rows":
        return _listed_rows(split.rows or [], rows.row_numbers)
    count = max(1, round(split.train * total) if split.train <= 1 else int(split.train))
    if count > total:
        raise FewfitError(f"split.train asks for {count:,} rows, but the table has {total:,}.")
    if split.kind == "head":
        return np.arange(total) < count
    if split.kind == "time" and ranks is not None:
        return splits.time_holdout(ranks, count)
    return splits.random_holdout(
        rows.y, rows.target.family, count, ranks, np.random.default_rng([seed, 0])
    )


def _ranks(rows: Observations, split: SplitSettings, column: str) -> np.ndarray:
    if split.kind == "time":
        return as_time_ranks(rows.frame[column])
    codes, groups, _ = as_levels(Cells(rows.frame[column]))
    if "" in groups:
        empty = cells_at(rows.frame[column], codes == groups.index(""), rows.row_numbers)
        raise FewfitError(f"split.column: '{column}' is empty in {empty}. Give every row a group.")
    return codes


def _with_ranks(dataset: Dataset, ranks: np.ndarray, split: SplitSettings) -> Dataset:
    own = np.unique(ranks, return_inverse=True)[1]
    return replace(dataset, times=own) if split.kind == "time" else replace(dataset, groups=own)


def _all_rows(
    rows: Observations, assessed: Design, ranks: np.ndarray | None, config: StudyConfig
) -> Dataset:
    """With the training rows' types. A variable that they left out was never judged: it is made constant."""
    whole, kept, _ = build_dataset(rows, assessed.dataset.schema, config.data)
    for name in set(whole.schema.names) - set(assessed.encoding.variables):
        whole[name][:] = whole[name][0]
    whole = replace(whole, shift=prior_shift(whole, config.data.prior))
    return whole if ranks is None else _with_ranks(whole, ranks[kept], config.split)


def split_rows(rows: Observations, config: StudyConfig) -> Split:
    column = ranks = None
    if config.split.column is not None:
        (column,) = find_columns([config.split.column], rows.frame.columns, "split.column")
        ranks = _ranks(rows, config.split, column)
    trains = _training_rows(rows, config.split, ranks, config.seed)
    train_rows, test_rows = rows.on_rows(trains.nonzero()[0]), rows.on_rows((~trains).nonzero()[0])
    train, kept, notes = training_set(train_rows, config.data, column)
    test, kept_test, about_test = build_dataset(
        test_rows, schema := train.schema, config.data, "test"
    )
    test = replace(test, shift=train.shift)
    if ranks is not None:
        train = _with_ranks(train, ranks[trains][kept], config.split)
        test = _with_ranks(test, ranks[~trains][kept_test], config.split)

    design = make_design(train)
    notes = [*rows.notices, *notes, *design.notices]
    notes += [each for each in about_test if each not in notes] + design.encoding.notices_on(test)
    notes += [
        replace(doubt, text=f"{flagged.sum():,} test row(s) with {doubt.text}.")
        for doubt, flagged in design.encoding.doubts(test)
        if doubt.code is Code.UNSEEN_LEVEL
    ]
    count = sum(1 for _ in resamples(train, config.resampling, config.seed))
    settings = config.resampling
    if settings.kind == "cv" and count < settings.folds * settings.repeats:
        text = (
            f"Used {count // settings.repeats} folds, not {settings.folds}: there are too few events, "
            "groups or times for more."
        )
        notes.append(Notice(Code.FEWER_FOLDS, text))
    names = (
        train_rows.frame[schema.identifiers[0]].iloc[kept].tolist() if schema.identifiers else []
    )
    row_names = np.array([label_text(name)[:40] for name in names], str)
    numbers = [name for name in schema.names if name not in train.levels]
    notes += wild_cell_warnings([train, test], numbers)
    notes += [Notice(Code.REPEATS, text) for text in repeat_warnings(rows, trains, schema, config)]
    whole = _all_rows(rows, design, ranks, config) if config.split.refit else None
    return Split(train, test, design.terms, row_names, notes, whole)
