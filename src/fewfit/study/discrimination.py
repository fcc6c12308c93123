"""How well each method tells two classes apart: histograms, ROC curves and DeLong's tests."""

from typing import Literal

import numpy as np

from fewfit.assess import roc
from fewfit.assess.uncertainty import units_of
from fewfit.engine.weighting import Weights, weights_at
from fewfit.study.evidence import Evidence
from fewfit.study.records import Predictions
from fewfit.tabular import Table, stacked, table_of


def discrimination(
    evidence: Evidence, predictions: Predictions, recommended: str
) -> tuple[Literal["test", "out-of-fold", "training"], dict[str, Table]]:
    """The rows that the curves are for, and the tables. Tests need two test rows of each class."""
    y, weights = evidence.split.test.y, evidence.split.test.weights
    tables = {
        f"{name}/histogram": _histogram(*evidence.training_rows(name, predictions))
        for name in predictions.train
    }
    tested = min(y.sum(), len(y) - y.sum()) >= 2
    tables["roc"] = stacked("method", {
        name: roc.roc_curve(*((y, p, weights) if tested else evidence.tuning_rows(name, predictions)))
        for name, p in predictions.test.items()
    })  # fmt: skip
    if not tested:
        return "out-of-fold" if evidence.held_out else "training", tables
    shares = {name: roc.placements(y, p, weights) for name, p in predictions.test.items()}
    units = roc.by_class(y, units_of(evidence.split.test, np.arange(len(y))), weights)
    tables["test_auc"] = table_of([
        {"method": name, **roc.auc_interval(own, *units), **roc.paired_test(own, shares[recommended], *units)}
        for name, own in shares.items()
    ])  # fmt: skip
    return "test", tables


def _histogram(y: np.ndarray, p: np.ndarray, weights: Weights) -> Table:
    edges = np.linspace(0, 1, 21)
    negative, positive = (
        np.histogram(p[y == outcome], edges, weights=weights_at(weights, y == outcome))[0]
        for outcome in (0, 1)
    )
    return {"from": edges[:-1], "to": edges[1:], "negative": negative, "positive": positive}
