"""The files that DVC stages hand to each other. They hold arrays and JSON, never pickles."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fewfit.data.dataset import Dataset, Schema, Target
from fewfit.design.encoding import Encoding, Variable
from fewfit.files import plain, replacing
from fewfit.model.fitted import Model
from fewfit.model.selection import Selection
from fewfit.study.records import MethodRun, ResampleFit, Split

if TYPE_CHECKING:
    import pandas as pd

RESULTS = Path("results")
WORK = RESULTS / "work"


def save(name: str, facts: Any, arrays: dict[str, Any]) -> None:
    text = np.frombuffer(json.dumps(plain(facts)).encode(), np.uint8)
    with replacing(WORK / f"{name}.npz") as partial, partial.open("wb") as stream:
        np.savez(stream, facts=text, **arrays)


def load(name: str) -> tuple[Any, dict[str, Any]]:
    with np.load(WORK / f"{name}.npz") as archive:
        arrays = dict(archive)
    return json.loads(arrays.pop("facts").tobytes()), arrays


def save_frame(frame: "pd.DataFrame") -> None:
    """Parquet wants one type to a column, so a workbook's mixed cells are each stored as JSON."""
    mixed = [name for name, dtype in frame.dtypes.items() if dtype == "O"]
    frame = frame.copy(deep=False)
    for name in mixed:
        frame[name] = frame[name].map(lambda cell: json.dumps(cell, default=str), "ignore")
    frame.attrs["mixed"] = mixed
    with replacing(WORK / "table.parquet") as partial:
        frame.to_parquet(partial, index=False)


def load_frame() -> "pd.DataFrame":
    import pandas as pd

    frame = pd.read_parquet(WORK / "table.parquet")
    for name in frame.attrs.pop("mixed"):
        cells = [json.loads(cell) if isinstance(cell, str) else None for cell in frame[name]]
        frame[name] = pd.Series(cells, dtype=object)
    return frame


def save_split(split: Split) -> None:
    """Training and test rows go to separate files, so no selection stage can see a test row."""
    for name, dataset in (("train", split.train), ("test", split.test)):
        facts = [vars(dataset.schema), vars(dataset.target), dataset.levels, dataset.forced]
        save(name, facts, dataset.arrays())
    save(
        "scaling",
        [[vars(each) for each in split.encoding.variables], split.notes, split.warnings],
        {"names": split.row_names},
    )


def load_dataset(name: str) -> Dataset:
    (schema, target, levels, forced), arrays = load(name)
    return Dataset(
        Schema(**schema), levels=levels, target=Target(**target), forced=forced, **arrays
    )


def load_split() -> Split:
    (variables, notes, warnings), arrays = load("scaling")
    encoding = Encoding([Variable(**each) for each in variables])
    return Split(
        load_dataset("train"), load_dataset("test"), encoding, arrays["names"], notes, warnings
    )


def save_run(name: str, run: MethodRun) -> None:
    selection = run.selection and vars(run.selection) | {"model": run.selection.model.to_dict()}
    arrays = {
        f"{key}_{i}": getattr(fit, key)
        for i, fit in enumerate(run.resamples)
        for key in ("held_out", "probes")
    }
    save(
        f"select/{name}",
        [selection, run.reason, [[fit.terms, fit.warnings] for fit in run.resamples]],
        arrays,
    )


def load_run(name: str) -> MethodRun:
    (selection, reason, fits), arrays = load(f"select/{name}")
    return MethodRun(
        selection and Selection(**selection | {"model": Model.from_dict(selection["model"])}),
        [
            ResampleFit(terms, warnings, arrays[f"held_out_{i}"], arrays[f"probes_{i}"])
            for i, (terms, warnings) in enumerate(fits)
        ],
        reason,
    )
