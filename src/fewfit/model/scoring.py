"""Scoring a frame with a model: its rows, what identifies them, and reasons to doubt some."""

import itertools
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fewfit.data.columns import to_dataset, with_text_names
from fewfit.data.dataset import Dataset
from fewfit.design.encoding import INTERCEPT
from fewfit.design.terms.term import Doubt
from fewfit.errors import FewfitError, listing
from fewfit.labels import distinct_names, find_columns, match_columns
from fewfit.notices import Notice, notes_in
from fewfit.reading.cells import blank, holds_numbers
from fewfit.reading.headings import names_rows

if TYPE_CHECKING:
    from fewfit.model.fitted import Model


def read_rows(model: "Model", frame: pd.DataFrame) -> tuple[Dataset, list[Notice]]:
    """The rows, and notices on how they were read."""
    frame, schema = with_text_names(frame), model.schema
    if frame.attrs.get("notation", {}).get("shown"):  # by columns that the model may not read
        frame = frame.copy(deep=False)
        frame.attrs["notation"]["shown"] = None
    dataset, notes = to_dataset(frame, schema, np.arange(1, len(frame) + 1), training=False)
    found = match_columns(schema.categorical, frame.columns)
    typed = {name for name, own in found.items() if holds_numbers(frame[own].dtype)}
    for term in model.encoding.terms:
        term.check_spellings(dataset, typed)
    return dataset, notes


def score(model: "Model", frame: pd.DataFrame, keep: Sequence[str]) -> pd.DataFrame:
    frame = with_text_names(frame)
    dataset, notices = read_rows(model, frame)
    predictions = model.predict_rows(dataset)
    copied, numbered, about_ids = _copied_columns(model, frame, keep)
    own: dict[str, object] = {model.family.outputs[0]: predictions}
    if model.family.has_classes:
        classes = pd.array([model.target.negative, model.target.positive], "str")
        own["decision"] = classes.take((predictions >= model.cutoff).astype(int))
    flags = _flags(model.encoding.doubts(dataset), len(frame))
    own |= {} if flags is None else {"flags": flags}

    scores = frame[copied]
    for name in {*own, "flags", *["row"] * numbered}.intersection(copied):
        free = (f"{'input ' * count}{name}" for count in itertools.count(1))
        scores = scores.rename(columns={name: next(each for each in free if each not in scores)})
    scores = scores.assign(**own)
    if numbered:
        scores.insert(0, "row", dataset.row_numbers)
    notes = [*notes_in([*notices, *model.encoding.notices_on(dataset)]), *about_ids]
    scores.attrs = {"notes": [*frame.attrs.get("notes", []), *notes]}
    return scores


def contributions(model: "Model", frame: pd.DataFrame) -> pd.DataFrame:
    if model.projection is not None:
        raise FewfitError(
            f"{model.method} mixes its variables into components, so none has a share."
        )
    dataset, encoding = read_rows(model, frame)[0], model.encoding
    # Each column's coefficient, dealt out to the variables of its term.
    dealt = np.zeros((1 + len(model.variables), encoding.starts[-1]))
    dealt[0, 0] = model.intercept
    for term, start, stop in zip(
        encoding.terms, encoding.starts, encoding.starts[1:], strict=False
    ):
        rows = [1 + dataset.places[name] for name in term.variables]
        dealt[rows, start:stop] = model.coefficients[start - 1 : stop - 1] / len(rows)
    shares = np.hstack([dealt[:, :0], *(dealt @ block for _, block in encoding.blocks(dataset))])
    return pd.DataFrame(
        shares.T, frame.index, [*distinct_names([INTERCEPT], model.variables), *model.variables]
    )


def _copied_columns(
    model: "Model", frame: pd.DataFrame, keep: Sequence[str]
) -> tuple[list[str], bool, list[str]]:
    """The columns that go with the scores, whether rows need their numbers too, and notes."""
    found = match_columns(model.schema.identifiers, frame.columns)
    wanted, notes = {*found.values(), *find_columns(keep, frame.columns, "--keep")}, []
    numbered = all(blank(frame[name]).any() for name in found.values())
    if absent := [f"'{name}'" for name in model.schema.identifiers if name not in found]:
        wanted |= {name for name in frame if names_rows(name) and name not in model.variables}
        notes.append(
            f"The table lacks the identifier {listing(absent)}."
            + " Each score has the number of its row." * numbered
        )
    return [name for name in frame.columns if name in wanted], numbered, notes


def _flags(doubts: Iterable[Doubt], count: int) -> np.ndarray | None:
    flags = None
    for reason, rows in doubts:
        flags = np.full(count, "", object) if flags is None else flags
        flags[rows] = [
            f"{earlier}; {reason.text}" if earlier else reason.text for earlier in flags[rows]
        ]
    return flags
