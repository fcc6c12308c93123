"""Each method's own evidence. A chart is drawn for each table that the method left."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from fewfit.data.dataset import Target
from fewfit.report.charts import (
    BLACK,
    BLUE,
    DOTS,
    GREY,
    GUIDE,
    ORANGE,
    Chart,
    chart,
    short,
    side_legend,
)
from fewfit.report.text import title
from fewfit.study.summary import Finished
from fewfit.tabular import Table

PATHS_NAMED = 12
PATHS_DRAWN = 40

Tables = dict[str, Table]


def _steps(tables: Tables, method: Finished) -> Chart | None:
    steps = tables["steps"]
    if len(steps["step"]) < 2:
        return None
    axes = chart("Step", title(method.criterion))
    axes.plot(steps["step"], steps["criterion"], marker="o", markersize=3)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return Chart(axes, "The criterion along the search.")


def _by_size(tables: Tables, method: Finished) -> Chart:
    best = tables["by_size"]
    key = "cp" if "cp" in best else method.criterion
    axes = chart("Coefficients (k), with the intercept", title(key))
    axes.plot(best["parameters"], best[key], marker="o", markersize=3)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    if key != "cp":
        return Chart(axes, "The best subset of each size.")
    axes.plot(best["parameters"], best["parameters"], **GUIDE)
    axes.set_ylim(min(0, *best["cp"]), 3 * max(best["parameters"]))
    return Chart(
        axes,
        "Cp of the best subset of each size, with the line Cp = k. Poor subsets are off the top.",
    )


def _generations(tables: Tables, method: Finished) -> Chart:
    history = tables["generations"]
    axes = chart("Generation", title(method.criterion))
    axes.plot(history["generation"], history["best"], label="best so far")
    axes.plot(history["generation"], history["mean"], label="mean", linestyle="--")
    axes.legend(loc="center right")
    return Chart(axes, "Progress of the genetic algorithm.")


def _path_coefficients(tables: Tables, method: Finished) -> Chart | None:
    names, *steps = (column[1:] for column in tables["path_coefficients"].values())
    if not names:
        return None
    betas, at = np.array(steps), np.log10(tables["path"]["lambda"])
    axes = chart("log10 λ", "Standardised coefficient", right=0.69)
    order = np.argsort(-np.abs(betas).sum(axis=0))
    axes.plot(
        at, betas[:, order[PATHS_NAMED:PATHS_DRAWN]], color=GREY, linewidth=0.5, linestyle="-"
    )
    for column in order[:PATHS_NAMED]:
        axes.plot(at, betas[:, column], label=short(names[column], 15))
    axes.axvline(np.log10(method.details["lambda"]), color=BLACK, linewidth=1)
    side_legend(axes)
    some = f" The {PATHS_DRAWN} largest of {len(names):,} are drawn." * (len(names) > PATHS_DRAWN)
    return Chart(axes, f"Coefficient paths. The line marks the chosen penalty.{some}")


def _path(tables: Tables, method: Finished) -> Chart:
    path = tables["path"]
    at, loss, error = np.log10(path["lambda"]), np.array(path["cv_loss"]), np.array(path["cv_se"])
    axes = chart("log10 λ", "Cross-validated loss")
    axes.fill_between(at, loss - error, loss + error, color=BLUE, alpha=0.2, linewidth=0)
    axes.plot(at, loss)
    for key in ("lambda_min", "lambda_1se"):
        axes.axvline(np.log10(method.details[key]), **GUIDE)
    return Chart(
        axes,
        "The CV curve ± one standard error. Lines mark its minimum and the one-standard-error penalty.",
    )


def _scree(tables: Tables, method: Finished) -> Chart:
    scree = tables["scree"]
    axes = chart("Component", "Share of variance")
    axes.plot(scree["component"], scree["share"], label="each")
    axes.plot(scree["component"], scree["cumulative"], label="cumulative", linestyle="--")
    axes.axvline(method.details["components"], color=BLACK, linewidth=1)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.legend(loc="upper left")
    return Chart(axes, "Scree plot. The line marks the components offered to the search.")


def _embedding(tables: Tables, target: Target) -> Chart:
    points = {key: np.array(values) for key, values in tables["embedding"].items()}
    y = points["target"]
    first, second = points["Iso1"], points.get("Iso2", np.zeros(len(y)))
    classes = target.positive is not None
    high = y == 1 if classes else y > np.median(y)
    labels = (
        (short(target.negative, 10), short(target.positive, 10))
        if classes
        else ("lower half", "upper half")
    )
    triangles: dict[str, Any] = DOTS | {"marker": "^", "markersize": 4, "alpha": 1}
    axes = chart("Iso1", "Iso2", right=0.7)
    axes.plot(first[~high], second[~high], color=BLUE, label=labels[0], **DOTS)
    axes.plot(first[high], second[high], color=ORANGE, label=labels[1], **triangles)
    side_legend(axes)
    return Chart(axes, f"The embedding of {len(y):,} training rows, by their target.", private=True)


_CHARTS: dict[str, Callable[[Tables, Finished], Chart | None]] = {
    "scree": _scree,
    "steps": _steps,
    "by_size": _by_size,
    "generations": _generations,
    "path_coefficients": _path_coefficients,
    "path": _path,
}


def evidence(tables: Tables, method: Finished, target: Target) -> list[Chart]:
    drawn = (draw(tables, method) for key, draw in _CHARTS.items() if key in tables)
    return [*filter(None, drawn), *([_embedding(tables, target)] if "embedding" in tables else [])]
