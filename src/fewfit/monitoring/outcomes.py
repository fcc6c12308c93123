"""How a model's predictions for a new table compare with what happened."""

import math

import numpy as np
import pandas as pd

from fewfit.assess.calibration import calibration_slope
from fewfit.assess.roc import auc_error
from fewfit.assess.uncertainty import class_rows
from fewfit.data.columns import Cells, as_levels, as_numbers
from fewfit.data.dataset import Schema, codes_for, spread_rows
from fewfit.design.terms.steps import bin_of
from fewfit.engine.metrics import Metrics, Scored, classify
from fewfit.engine.weighting import effective_rows, mean_of, variance_of, weighted, weights_at
from fewfit.errors import FewfitError, listing, shortened
from fewfit.labels import match_labels, range_labels
from fewfit.model.fitted import Model
from fewfit.model.profile import FEWEST_IN_BIN, MOST_ROWS, Distribution
from fewfit.monitoring.validation import Band, Outcomes
from fewfit.reading.cells import MISSING_MARKS
from fewfit.tabular import table_rows

FEW_FOR_A_SLOPE = 200


def read_outcomes(
    model: Model, frame: pd.DataFrame, name: str, row_numbers: np.ndarray
) -> np.ndarray:
    """NaN where the outcome is not known yet."""
    target, codes = model.target, codes_for(model.schema.missing, model.target.name)
    if target.positive is None or target.negative is None:
        schema = Schema([name], missing=codes, decimal=model.schema.decimal)
        return as_numbers(frame, {name: name}, schema, row_numbers)[0][0]
    classes = [target.negative, target.positive]
    places, labels, _ = as_levels(
        Cells(frame[name]), [*codes, *set(MISSING_MARKS) - {each.lower() for each in classes}]
    )
    found = np.array(match_labels(labels, classes), float)
    if strange := [
        shortened(label) for label, place in zip(labels, found, strict=True) if label and place < 0
    ]:
        raise FewfitError(
            f"'{name}' holds {listing(map(repr, strange))}, but the model's classes are "
            f"'{target.positive}' and '{target.negative}'. Recode those cells, or empty them."
        )
    return np.where(found < 0, np.nan, found)[places]


def _bands(model: Model, rows: Scored, variances: np.ndarray) -> list[Band]:
    """Development's deciles of the score or, failing those, the table's own. Thin ones join a neighbour."""
    y, p, weights = rows
    edges = (model.profile.score if model.profile else Distribution.of_numbers(p)).edges
    counts = np.bincount(bin_of(p, edges), minlength=len(edges) + 1).cumsum()
    kept, held = list[float](), 0
    for edge, below in zip(edges, counts, strict=False):
        if min(below - held, len(p) - below) >= FEWEST_IN_BIN:
            kept, held = [*kept, edge], below
    bins, mass = bin_of(p, kept), weighted(np.ones(len(p)), weights)
    sizes, totals = np.bincount(bins), np.bincount(bins, mass)
    expected, actual = (np.bincount(bins, own * mass) / totals for own in (p, y))
    margins = 1.96 * np.sqrt(np.bincount(bins, variances * mass**2)) / totals
    least, most, digits = (0, 1, 2) if model.family.has_classes else (-np.inf, np.inf, 3)
    table = {
        "label": range_labels(kept, digits),
        "rows": sizes.tolist(),
        "expected": expected,
        "actual": actual,
        "low": np.maximum(expected - margins, least),
        "high": np.minimum(expected + margins, most),
    }
    return [Band(**row) for row in table_rows(table)]


def with_gini(metrics: Metrics) -> Metrics:
    return metrics | ({"gini": 2 * metrics["auc"] - 1} if "auc" in metrics else {})


def assess_outcomes(model: Model, rows: Scored, before: Metrics) -> Outcomes:
    y, p, weights = rows
    family, count = model.family, effective_rows(y, weights)
    metrics = with_gini(family.measure(*rows)) | {
        "expected": mean_of(p, weights),
        "actual": mean_of(y, weights),
    }
    # More rows would not move a slope's second decimal.
    some = spread_rows(len(y), 2 * MOST_ROWS)
    metrics["calibration_slope"] = calibration_slope(
        y[some], p[some], weights_at(weights, some), family
    )
    if family.has_classes:
        metrics |= classify(*rows, model.cutoff)
        metrics["share_called"] = mean_of(p >= model.cutoff, weights)
        variances = p * (1 - p)
        negatives, positives = class_rows(y, weights)
        errors = {"auc": math.inf}
        if min(negatives, positives) >= FEWEST_IN_BIN:
            errors["auc"] = auc_error(before.get("auc", 0.5), positives, negatives)
        expected, actual = mean_of(variances, weights), metrics["actual"] * (1 - metrics["actual"])
        # One event among a few rows is no surprise, however rare events are.
        spread = max(expected, actual, 1 / count)
        information = variance_of(family.link(p), weighted(variances, weights) + 1e-300) * expected
    else:
        # A few rows can make their own spread look far too small, and a few wild ones far too large.
        usual = max(before.get("rmse", metrics["rmse"]), 1e-150)
        spread = float(np.clip(metrics["rmse"], usual, 2 * usual)) ** 2
        own = math.sqrt(variance_of((y - p) ** 2, weights) / 2) / max(metrics["rmse"], usual)
        variances = np.full(len(y), usual**2)
        errors = {"rmse": float(np.clip(own, usual, 4 * usual)) / math.sqrt(2 * count)}
        information = variance_of(p, weights) / spread
    errors["actual"] = math.sqrt(spread / count)
    errors["calibration_slope"] = (
        1 / math.sqrt(max(information * count, 1e-300)) if count >= FEW_FOR_A_SLOPE else math.inf
    )
    bands = _bands(model, rows, variances)
    return Outcomes(rows=len(y), metrics=metrics, errors=errors, bands=bands)
