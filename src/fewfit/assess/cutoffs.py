"""Choosing a decision cutoff, and what each cutoff would do. A row is positive when p >= cutoff."""

import math
from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from fewfit.engine.families import LOGISTIC
from fewfit.engine.logistic import sigmoid
from fewfit.engine.metrics import Metrics, Ranking, Scored, confusion, f1_score, rates_of_counts
from fewfit.engine.weighting import Weights, weights_at
from fewfit.settings import Settings
from fewfit.tabular import Table

GRID = (0.3, 0.4, 0.5, 0.6, 0.7)
# Above every probability, so that no row is positive. JSON has no infinity.
NOBODY = math.nextafter(1.0, 2.0)


class CutoffSettings(Settings):
    rule: Literal["auto", "youden", "accuracy", "f1", "cost", "share", "fixed"] = "auto"
    """youden, accuracy, f1, cost, share or fixed. auto is cost if the costs differ, else youden."""
    value: float | None = Field(None, ge=0, le=1)
    """For the rule share, the share of rows to call positive. For fixed, the cutoff."""
    cost_fp: float = Field(1, ge=0, le=1e15)
    """The cost of calling a negative row positive."""
    cost_fn: float = Field(1, ge=0, le=1e15)
    """The cost of calling a positive row negative."""

    @model_validator(mode="after")
    def _value_goes_with_fixed(self) -> Self:
        if (self.applied_rule in ("fixed", "share")) != (self.value is not None):
            raise ValueError(
                "Each of rule: fixed and rule: share needs a value, and a value needs one of them."
            )
        return self

    @property
    def has_costs(self) -> bool:
        """Whether the user gave any."""
        return self.rule == "cost" or (self.cost_fp, self.cost_fn) != (1, 1)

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
        "share": (tp + fp) / rows,
        "f1": f1_score(tp, tp + fp, events),
        "cost": (settings.cost_fp * fp + settings.cost_fn * (events - tp)) / rows,
    }


def choose_cutoff(ranking: Ranking, settings: CutoffSettings) -> float:
    """The best cutoff, and the highest among ties.

    As in ROCR it equals a prediction; Youden's lies midway to the next lower one, as in pROC, and
    so does that of a share.
    """
    rule, value = settings.applied_rule, settings.value or 0.0
    if rule == "fixed":
        return value
    merit = _curves(ranking, settings)[rule]
    merit = -np.abs(merit - value) if rule in ("cost", "share") else merit
    best = int((merit >= merit.max() - 1e-12).argmax())
    if best == 0:
        return NOBODY
    if best == len(merit) - 1:
        return 0.0
    return float(ranking.cutoffs[best : best + 1 + (rule in ("youden", "share"))].mean())


def rates_and_cost(settings: CutoffSettings, tn: float, fp: float, fn: float, tp: float) -> Metrics:
    rows = tn + fp + fn + tp
    cost = (settings.cost_fp * fp + settings.cost_fn * fn) / rows
    return rates_of_counts(tn, fp, fn, tp) | {"cost": cost, "share_called": (tp + fp) / rows}


def at_cutoff(rows: Scored, cutoff: float, settings: CutoffSettings) -> Metrics:
    return rates_and_cost(settings, *confusion(rows.y, rows.p >= cutoff, rows.weights))


def cross_fitted(
    y: np.ndarray,
    weights: Weights,
    held_out: Sequence[np.ndarray],
    predictions: Sequence[np.ndarray],
    settings: CutoffSettings,
) -> list[float]:
    """For each resample, a cutoff chosen on the out-of-fold predictions of other rows only."""
    pooled = np.concatenate(predictions)
    order = pooled.argsort()[::-1]
    rows, pooled = np.concatenate(held_out)[order], pooled[order]
    outcomes, ordered, results = y[rows], weights_at(weights, rows), []
    for own in held_out:
        outside = np.ones(len(y), bool)
        outside[own] = False
        others = outside[rows] | ~outside[rows].any()
        ranking = Ranking.of_sorted(outcomes[others], pooled[others], weights_at(ordered, others))
        results.append(choose_cutoff(ranking, settings))
    return results


def cutoff_curves(ranking: Ranking, settings: CutoffSettings) -> Table:
    cutoffs = np.linspace(0, 1, 201)
    places = _places(ranking, cutoffs)
    return {"cutoff": cutoffs} | {
        name: curve[places] for name, curve in _curves(ranking, settings).items()
    }


def _places(ranking: Ranking, cutoffs: np.ndarray) -> np.ndarray:
    return (-ranking.cutoffs).searchsorted(-cutoffs, side="right") - 1


def consequences(ranking: Ranking, cutoffs: np.ndarray, settings: CutoffSettings) -> Table:
    """What each cutoff does. Net benefit is that of Vickers and Elkin's decision curve (2006)."""
    places = _places(ranking, cutoffs)
    events = ranking.tp[-1]
    rows = ranking.tp[-1] + ranking.fp[-1]
    tp, fp = ranking.tp[places], ranking.fp[places]
    with np.errstate(invalid="ignore", divide="ignore"):
        odds = cutoffs / (1 - cutoffs)
        return {
            "cutoff": cutoffs, "share_called": (tp + fp) / rows, "rate_if_called": tp / (tp + fp),
            "rate_if_not": (events - tp) / (rows - tp - fp), "tpr": tp / events,
            "cost": _curves(ranking, settings)["cost"][places],
            "net_benefit": (tp - fp * odds) / rows,
            "net_benefit_of_all": (events - ranking.fp[-1] * odds) / rows,
        }  # fmt: skip


def usual_range(ranking: Ranking, chosen: float) -> np.ndarray:
    """Cutoffs from 0 to past the chosen one, and past all but a hundredth of the predictions."""
    called = ranking.tp + ranking.fp
    top = ranking.cutoffs[max(called.searchsorted(called[-1] / 100), 1)]
    return np.linspace(0, min(max(top, 1.3 * chosen * (chosen <= 1)), 0.99), 100)


def around(ranking: Ranking, chosen: float) -> np.ndarray:
    """The chosen cutoff, and round ones at up to four times its odds, or a quarter of them."""
    middle = float(np.clip(chosen, ranking.cutoffs[-1], ranking.cutoffs[1]))
    others = sigmoid(LOGISTIC.link(middle) + np.log([1 / 4, 1 / 2, 1 / 1.4, 1.4, 2, 4]))
    rounded = [float(f"{p:.2g}") if p < 0.9 else 1 - float(f"{1 - p:.2g}") for p in others]
    return np.unique([chosen, *rounded])


def gains(ranking: Ranking) -> Table:
    """Deciles from the highest score down. Tied rows stay together, which can merge deciles."""
    called = ranking.tp + ranking.fp
    ends, first = np.unique(
        called.searchsorted(np.arange(1, 11) * called[-1] / 10 * (1 - 1e-12)), return_index=True
    )
    rows, events = np.diff(called[ends], prepend=0), np.diff(ranking.tp[ends], prepend=0)
    captured = ranking.tp[ends] / (ranking.tp[-1] or 1)
    return {
        "decile": first + 1,
        "lowest_probability": ranking.cutoffs[ends],
        "rows": rows.round().astype(int),
        "positives": events.round().astype(int),
        "positive_rate": events / rows,
        "cumulative_share": captured,
        "cumulative_lift": captured / (called[ends] / called[-1]),
    }
