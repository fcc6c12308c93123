"""The files that DVC stages hand to each other. They hold arrays and JSON, never pickles."""

import json
from typing import TYPE_CHECKING, Any

import numpy as np

from fewfit.data.dataset import Dataset, Schema, Target
from fewfit.files import plain, replacing
from fewfit.model import storage
from fewfit.model.selection import Selection
from fewfit.notices import Code, Notice
from fewfit.pipeline.params import RESULTS
from fewfit.study.records import Assessment, MethodRun, Predictions, ResampleFit, Split

if TYPE_CHECKING:
    from fewfit.data.observations import Observations

WORK = RESULTS / "work"
# A table's column of so many numbers is quicker to store as an array. The JSON then holds its name.
LONG = 500


def _save(name: str, facts: Any, arrays: dict[str, Any]) -> None:
    text = np.frombuffer(json.dumps(plain(facts)).encode(), np.uint8)
    with replacing(WORK / f"{name}.npz") as partial, partial.open("wb") as stream:
        np.savez(stream, facts=text, **arrays)


def _load(name: str) -> tuple[Any, dict[str, Any]]:
    with np.load(WORK / f"{name}.npz") as archive:
        arrays = dict(archive)
    return json.loads(arrays.pop("facts").tobytes()), arrays


def _notices(saved: list[dict[str, Any]]) -> list[Notice]:
    return [Notice(**each | {"code": Code(each["code"])}) for each in saved]


def save_rows(rows: "Observations", data_hash: str) -> None:
    """Parquet wants one type to a column, so a workbook's mixed cells are each stored as JSON."""
    frame = rows.frame.copy(deep=False)
    mixed = [name for name, dtype in frame.dtypes.items() if dtype == "O"]
    for name in mixed:
        frame[name] = frame[name].map(lambda cell: json.dumps(cell, default=str), "ignore")
    with replacing(WORK / "table.parquet") as partial:
        frame.to_parquet(partial, index=False)
    facts = {"target": rows.target, "notices": rows.notices, "mixed": mixed, "data_hash": data_hash}
    arrays = {key: value for key, value in vars(rows).items() if isinstance(value, np.ndarray)}
    _save("rows", facts, arrays)


def load_rows() -> "Observations":
    import pandas as pd  # most stages never need it

    from fewfit.data.observations import Observations

    (facts, arrays), frame = _load("rows"), pd.read_parquet(WORK / "table.parquet")
    for name in facts["mixed"]:
        cells = [json.loads(cell) if isinstance(cell, str) else None for cell in frame[name]]
        frame[name] = pd.Series(cells, dtype=object)
    return Observations(
        frame, Target(**facts["target"]), notices=_notices(facts["notices"]), **arrays
    )


def load_data_hash() -> str:
    return str(_load("rows")[0]["data_hash"])


def save_split(split: Split) -> None:
    """Training and test rows go to separate files, so no selection stage can see a test row."""
    for name, dataset in (("train", split.train), ("test", split.test), ("whole", split.whole)):
        if dataset is None:
            _save(name, None, {})
        else:
            facts = [dataset.schema, dataset.target, dataset.levels, dataset.forced, dataset.shift]
            _save(name, facts, dataset.arrays())
    _save("split", [split.variables, split.notices], {"names": split.row_names})


def _dataset(facts: Any, arrays: dict[str, Any]) -> Dataset:
    schema, target, levels, forced, shift = facts
    return Dataset(
        Schema(**schema),
        levels=levels,
        target=Target(**target),
        forced=forced,
        shift=shift,
        **arrays,
    )


def load_dataset(name: str) -> Dataset:
    return _dataset(*_load(name))


def load_split() -> Split:
    ((variables, notices), arrays), whole = _load("split"), _load("whole")
    return Split(
        load_dataset("train"), load_dataset("test"), variables, arrays["names"], _notices(notices),
        whole[0] and _dataset(*whole),
    )  # fmt: skip


def save_runs(runs: dict[str, MethodRun]) -> None:
    for name, run in runs.items():
        selection = run.selection and {
            key: getattr(run.selection, key)
            for key in ("criterion", "score", "details", "tables", "notices")
        } | {"fitted": storage.to_json(run.selection.fitted)}
        arrays = {
            f"{key}_{i}": getattr(fit, key)
            for i, fit in enumerate(run.resamples)
            for key in ("held_out", "probes")
        }
        fits = [[fit.terms, fit.codes] for fit in run.resamples]
        _save(f"select/{name}", [selection, run.reason, fits], arrays)


def load_runs(names: list[str]) -> dict[str, MethodRun]:
    runs = {}
    for name in names:
        (saved, reason, fits), arrays = _load(f"select/{name}")
        if saved:
            saved |= {
                "fitted": storage.from_json(saved["fitted"]),
                "notices": _notices(saved["notices"]),
            }
        resamples = [
            ResampleFit(terms, [*map(Code, codes)], arrays[f"held_out_{i}"], arrays[f"probes_{i}"])
            for i, (terms, codes) in enumerate(fits)
        ]
        runs[name] = MethodRun(saved and Selection(**saved), resamples, reason)
    return runs


def save_predictions(predictions: Predictions) -> None:
    arrays = {rows: np.array(list(own.values())) for rows, own in vars(predictions).items()}
    _save("predictions", list(predictions.train), arrays)


def load_predictions() -> Predictions:
    names, arrays = _load("predictions")
    return Predictions(**{rows: dict(zip(names, own, strict=True)) for rows, own in arrays.items()})


def save_assessment(name: str, assessed: Assessment) -> None:
    models = {method: storage.to_json(model) for method, model in assessed.models.items()}
    final = assessed.final and storage.to_json(assessed.final)
    tables = {key: dict(table) for key, table in assessed.tables.items()}
    arrays: dict[str, np.ndarray] = {}
    for table in tables.values():
        for key, column in table.items():
            if isinstance(column, np.ndarray) and column.dtype == float and len(column) >= LONG:
                table[key] = f"column_{len(arrays)}"
                arrays[table[key]] = column
    _save(name, [assessed.summary.to_json(), tables, models, final], arrays)


def load_assessment(name: str) -> Assessment:
    from fewfit.study.summary import Evaluation  # the early stages never need it

    (summary, tables, models, final), arrays = _load(name)
    for table in tables.values():
        table |= {key: arrays[own] for key, own in table.items() if isinstance(own, str)}
    return Assessment(
        Evaluation(**summary),
        tables,
        {method: storage.from_json(own) for method, own in models.items()},
        final and storage.from_json(final),
    )
