"""Scoring a frame with a model: its rows, what identifies them, and reasons to doubt some."""

import itertools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from fewfit.data.columns import to_dataset, with_text_names
from fewfit.data.dataset import Dataset
from fewfit.design.encoding import INTERCEPT
from fewfit.design.terms.term import Doubt
from fewfit.errors import FewfitError, listing
from fewfit.labels import distinct_names, find_columns, match_columns
from fewfit.model.feeds import feed_faults
from fewfit.model.reasons import main_reasons, shares_by_block
from fewfit.notices import Notice, notes_in
from fewfit.reading.cells import blank, holds_numbers
from fewfit.reading.headings import names_rows

if TYPE_CHECKING:
    from fewfit.model.fitted import Model


Rows: TypeAlias = pd.DataFrame | pd.Series | Mapping[str, Any] | list[Mapping[str, Any]]


def as_frame(rows: Rows, model: "Model") -> pd.DataFrame:
    """One row may be a dict or a Series, and several a list of dicts or a dict of lists."""
    if isinstance(rows, Mapping | pd.Series):
        cells = {str(name): cell for name, cell in rows.items()}
        read = (cells[name] for name in match_columns(model.variables, cells).values())
        rows = pd.DataFrame(cells if any(map(pd.api.types.is_list_like, read)) else [cells])
    elif isinstance(rows, list) and all(isinstance(row, Mapping) for row in rows):
        rows = pd.DataFrame(rows)
    return with_text_names(rows)


def read_rows(model: "Model", rows: Rows) -> tuple[Dataset, list[Notice]]:
    """The rows, and notices on how they were read."""
    frame, schema = as_frame(rows, model), model.schema
    if frame.attrs.get("notation", {}).get("shown"):  # by columns that the model may not read
        frame = frame.copy(deep=False)
        frame.attrs["notation"]["shown"] = None
    dataset, notes = to_dataset(frame, schema, np.arange(1, len(frame) + 1), training=False)
    found = match_columns(schema.categorical, frame.columns)
    typed = {name for name, own in found.items() if holds_numbers(frame[own].dtype)}
    for term in model.encoding.terms:
        term.check_spellings(dataset, typed)
    return dataset, notes


def score(model: "Model", rows: Rows, keep: Sequence[str], explain: bool) -> pd.DataFrame:
    frame = as_frame(rows, model)
    dataset, notices = read_rows(model, frame)
    eta = model.linear_predictor(dataset)
    predictions = model.prediction_at(eta)
    copied, numbered, about_ids = _copied_columns(model, frame, keep)
    own: dict[str, object] = {model.outputs[0]: predictions}
    called = None
    if model.family.has_classes:
        called = predictions >= model.cutoff
        own["decision"] = pd.array([model.target.negative, model.target.positive], "str").take(
            called.astype(int)
        )
    own |= {"points": model.card.points(eta)} if model.card else {}
    for rank, (variables, effects) in enumerate(
        main_reasons(model, dataset, called) if explain else (), 1
    ):
        own[f"reason_{rank}"] = pd.array([*model.variables, ""], "str").take(variables)
        own[f"effect_{rank}"] = effects
    doubts = list(model.encoding.doubts(dataset))
    own |= {"flags": _flags(doubts, len(frame))} if doubts else {}
    scores = frame[copied].set_axis(
        names_beside(copied, [*own, "flags", *["row"] * numbered]), axis=1
    )
    scores = scores.assign(**own)
    if numbered:
        scores.insert(0, "row", dataset.row_numbers)
    notes = [*notes_in([*notices, *model.encoding.notices_on(dataset)]), *about_ids]
    scores.attrs = {
        "notes": [*frame.attrs.get("notes", []), *notes],
        "faults": feed_faults(model, dataset),
    }
    return scores


def names_beside(copied: list[str], taken: list[str]) -> list[str]:
    """What to call the copied columns, so that none takes a score's name."""
    names = list(copied)
    for place, name in enumerate(copied):
        if name in taken:
            free = (f"{'input ' * count}{name}" for count in itertools.count(1))
            names[place] = next(each for each in free if each not in names)
    return names


def contributions(model: "Model", rows: Rows) -> pd.DataFrame:
    if model.projection is not None:
        raise FewfitError(
            f"{model.method} mixes its variables into components, so none has a share."
        )
    frame = as_frame(rows, model)
    blocks = [shares for _, shares in shares_by_block(model, read_rows(model, frame)[0])]
    shares = np.hstack([np.empty((len(model.variables), 0)), *blocks])
    table = pd.DataFrame(shares.T, frame.index, model.variables)
    table.insert(0, *distinct_names([INTERCEPT], model.variables), model.intercept)
    return table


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


def _flags(doubts: list[Doubt], count: int) -> pd.api.extensions.ExtensionArray:
    """Each combination of doubts is worded once."""
    codes, texts = np.zeros(count, np.intp), [""]
    for reason, rows in doubts:
        earlier, places = np.unique(codes[rows], return_inverse=True)
        codes[rows] = len(texts) + places
        texts += [f"{texts[code]}; {reason.text}".removeprefix("; ") for code in earlier.tolist()]
    return pd.array(texts, "str").take(codes)
