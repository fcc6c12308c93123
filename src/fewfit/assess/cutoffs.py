"""Choosing a decision cutoff, and what each cutoff would do. A row is positive when p >= cutoff."""

import math
from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from fewfit.engine.metrics import Metrics, Ranking, confusion, f1_score, rates_of_counts
from fewfit.settings import Settings
from fewfit.tabular import Table

GRID = (0.3, 0.4, 0.5, 0.6, 0.7)
# Above every probability, so that no row is positive. JSON has no infinity.
NOBODY = math.nextafter(1.0, 2.0)


class CutoffSettings(Settings):
    rule: Literal["auto", "youden", "accuracy", "f1", "cost", "fixed"] = "auto"
    """youden, accuracy, f1, cost or fixed. auto is cost if the costs differ, else youden."""
    value: float | None = Field(None, ge=0, le=1)
    """The cutoff, for the rule fixed."""
    cost_fp: float = Field(1, ge=0, le=1e15)
    """The cost of calling a negative row positive."""
    cost_fn: float = Field(1, ge=0, le=1e15)
    """The cost of calling a positive row negative."""

    @model_validator(mode="after")
    def _value_goes_with_fixed(self) -> Self:
        if (self.applied_rule == "fixed") != (self.value is not None):
            raise ValueError("rule: fixed needs a value, and a value needs rule: fixed.")
        return self

    @property
    def applied_rule(self) -> str:
        if self.rule != "auto":
            return self.rule
        if self.value is not None:
            return "fixed"
        return "youden" if self.cost_fp == self.cost_fn else "cost"


def _curves(ranking: Ranking, settings: CutoffSettings) -> dict[str, np.ndarray]:
    tp, fp = ranking.tp, ranking.fp
    events, rows = tp[-1], tp[-1] + fp[-1]
    fpr, tpr = ranking.rates()
    return {
        "accuracy": (tp + fp[-1] - fp) / rows,
        "youden": np.nan_to_num(tpr - fpr),
        "f1": f1_score(tp, tp + fp, events),
        "cost": (settings.cost_fp * fp + settings.cost_fn * (events - tp)) / rows,
    }


def choose_cutoff(ranking: Ranking, settings: CutoffSettings) -> float:
    """The best cutoff, and the highest among ties.

    As in ROCR it equals a prediction; Youden's lies midway to the next lower one, as in pROC.
    """
    if settings.value is not None:
        return settings.value
    rule = settings.applied_rule
    merit = _curves(ranking, settings)[rule] * (-1 if rule == "cost" else 1)
    best = int((merit >= merit.max() - 1e-12).argmax())
    if best == 0:
        return NOBODY
    if best == len(merit) - 1:
        return 0.0
    return float(ranking.cutoffs[best : best + 1 + (rule == "youden")].mean())


def rates_and_cost(settings: CutoffSettings, tn: int, fp: int, fn: int, tp: int) -> Metrics:
    cost = (settings.cost_fp * fp + settings.cost_fn * fn) / (tn + fp + fn + tp)
    return rates_of_counts(tn, fp, fn, tp) | {"cost": cost}


def at_cutoff(y: np.ndarray, p: np.ndarray, cutoff: float, settings: CutoffSettings) -> Metrics:
    return rates_and_cost(settings, *confusion(y, p >= cutoff))


def cross_fitted(
    y: np.ndarray,
    held_out: Sequence[np.ndarray],
    predictions: Sequence[np.ndarray],
    settings: CutoffSettings,
) -> list[float]:
    """For each resample, a cutoff chosen on the out-of-fold predictions of other rows only."""
    pooled = np.concatenate(predictions)
    order = pooled.argsort()[::-1]
    rows, pooled = np.concatenate(held_out)[order], pooled[order]
    outcomes, results = y[rows], []
    for own in held_out:
        outside = np.ones(len(y), bool)
        outside[own] = False
        others = outside[rows] | ~outside[rows].any()
        results.append(choose_cutoff(Ranking.of_sorted(outcomes[others], pooled[others]), settings))
    return results


def cutoff_curves(ranking: Ranking, settings: CutoffSettings) -> Table:
    cutoffs = np.linspace(0, 1, 201)
    places = (-ranking.cutoffs).searchsorted(-cutoffs, side="right") - 1
    return {"cutoff": cutoffs} | {
        name: curve[places] for name, curve in _curves(ranking, settings).items()
    }


def gains(ranking: Ranking) -> Table:
    """Deciles from the highest score down. Tied rows stay together, which can merge deciles."""
    called = ranking.tp + ranking.fp
    ends, first = np.unique(
        called.searchsorted(np.arange(1, 11) * called[-1] / 10), return_index=True
    )
    rows, events = np.diff(called[ends], prepend=0), np.diff(ranking.tp[ends], prepend=0)
    captured = ranking.tp[ends] / max(ranking.tp[-1], 1)
    return {
        "decile": first + 1,
        "lowest_probability": ranking.cutoffs[ends],
        "rows": rows.astype(int),
        "positives": events.astype(int),
        "positive_rate": events / rows,
        "cumulative_share": captured,
        "cumulative_lift": captured / (called[ends] / called[-1]),
    }
