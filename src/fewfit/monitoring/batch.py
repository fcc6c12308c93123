"""Validating a model on one table."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fewfit.data.dataset import Dataset
from fewfit.data.weights import copies_of, read_weights
from fewfit.engine.metrics import Scored
from fewfit.engine.weighting import weights_at
from fewfit.errors import FewfitError
from fewfit.labels import find_columns, match_columns
from fewfit.model.feeds import feed_faults
from fewfit.model.fitted import Model
from fewfit.model.scoring import as_frame, read_rows
from fewfit.monitoring import alerts, inputs
from fewfit.monitoring.outcomes import assess_outcomes, read_outcomes, with_gini
from fewfit.monitoring.validation import FORMAT_VERSION, LEVELS, Alert, Validation
from fewfit.notices import notes_in

# The metrics of development that do not depend on a cutoff.
SHARED = ("auc", "ks", "log_loss", "brier", "rmse", "mae", "r2")
# With fewer rows, a shift that matters can hide in the noise.
FEW_ROWS = 200


def _column(frame: pd.DataFrame, given: str | None, usual: str | None, option: str) -> str | None:
    """The column that the user names or else, if the table has it, the one that training had."""
    if given:
        return find_columns([given], frame.columns, option)[0]
    return match_columns([usual], frame.columns).get(usual) if usual else None


def _as_population(
    batch: Dataset, frame: pd.DataFrame, counts: str | None, weights: str | None
) -> tuple[Dataset, list[str]]:
    copies, numbers, notes = np.ones(len(batch), np.intp), batch.row_numbers, []
    if name := _column(frame, counts, batch.schema.counts, "--counts"):
        copies = copies_of(
            read_weights(frame, name, "--counts", numbers, whole=True), len(batch.values) + 1
        )
        notes.append(f"Each row counts as often as '{name}' says.")
    if name := _column(frame, weights, batch.schema.weights, "--weights"):
        mass = read_weights(frame, name, "--weights", numbers)
        batch, copies = replace(batch, weights=mass / mass.max()), copies * (mass > 0)
        notes.append(f"The rows are weighted by '{name}'.")
    return batch.on_rows(np.arange(len(batch)).repeat(copies)) if notes else batch, notes


def validate(
    model: Model,
    frame: pd.DataFrame,
    *,
    target: str | None = None,
    counts: str | None = None,
    weights: str | None = None,
) -> Validation:
    """Compare a new table with the model's development rows and, if it has the target, with its outcomes.

    `target`, `counts` and `weights` name those columns, if training had others or none.
    """
    frame = as_frame(frame, model)
    batch, notices = read_rows(model, frame)
    name = _column(frame, target, model.target.name, "--target")
    y = np.full(len(batch), np.nan)
    if name:
        y = read_outcomes(model, frame, name, batch.row_numbers)
    batch, weighing = _as_population(replace(batch, y=y), frame, counts, weights)
    if not len(batch):
        raise FewfitError("The table has no rows.")
    notes = [
        *frame.attrs.get("notes", []),
        *weighing,
        *notes_in([*notices, *model.encoding.notices_on(batch)]),
    ]
    predictions, profile = model.predict_rows(batch), model.profile
    score = (
        inputs.of_numbers(predictions, profile.score, profile.effective_rows, batch)
        if profile
        else inputs.UNKNOWN
    )
    variables = {
        name: inputs.of_variable(model, side, batch) for name, side in model.encoding.sides.items()
    }
    found = [
        Alert(level="act", text=f"{fault} The feed looks broken.")
        for fault in feed_faults(model, batch)
    ]
    found += alerts.about_inputs(score, variables, len(batch), profile)

    known = (profile.resampled or profile.in_sample) if profile else {}
    before = with_gini(
        {key: value for key, value in known.items() if value is not None and key in SHARED}
    )
    y, outcomes = batch.y, None
    if len(ended := (~np.isnan(y)).nonzero()[0]):
        outcomes = assess_outcomes(
            model, Scored(y[ended], predictions[ended], weights_at(batch.population, ended)), before
        )
        found += alerts.about_outcomes(model, outcomes, before)

    verdict = max((each.level for each in found), key=LEVELS.index, default="stable")
    limits = _limits(model, len(batch), y[ended])
    if model.schema.prior and batch.weights is None and verdict != "stable":
        limits.append(
            f"The model expects a population with {model.schema.prior:.2%} positives. If "
            f"this table is oversampled, give --weights."
        )
    return Validation(
        format_version=FORMAT_VERSION, method=model.method, target=model.target, rows=len(batch),
        verdict=verdict, headline=" ".join([alerts.HEADLINES[verdict], *limits]),
        alerts=sorted(found, key=lambda each: -LEVELS.index(each.level)),
        score=score, variables=variables, outcomes=outcomes, development=before,
        development_basis=profile and ("out of fold" if profile.resampled else "in sample"), notes=notes,
    )  # fmt: skip


def _limits(model: Model, rows: int, y: np.ndarray) -> list[str]:
    """What the verdict could not take into account."""
    limits = []
    if not len(y):
        limits.append(
            f"The table has no outcomes ('{model.target.name}'), so only its inputs were checked."
        )
    elif len(y) < rows:
        limits.append(f"{rows - len(y):,} of the {rows:,} rows have no outcome yet.")
    if len(y) and model.family.has_classes and y.min() == y.max():
        limits.append("All its outcomes are of one class, so it has no AUC.")
    if rows < FEW_ROWS:
        limits.append(f"With only {rows:,} row(s), just a very large change would show.")
    elif 0 < len(y) < FEW_ROWS:
        limits.append(f"With only {len(y):,} outcome(s), just a very large error would show.")
    if model.profile is None:
        limits.append(
            "This model's file holds no figures from development, and no distribution of its score or "
            "its numbers. Rerun its study to compare those."
        )
    return limits
