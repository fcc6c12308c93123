"""Charts that compare methods, show cutoffs and check a model."""

import numpy as np
from markupsafe import Markup

from fewfit.report.charts import (
    BLACK,
    BLUE,
    DOTS,
    GREY,
    GUIDE,
    ORANGE,
    RED,
    chart,
    figure,
    short,
    side_legend,
)
from fewfit.study.summary import Finished
from fewfit.tabular import Table, rows_where

BOXES_DRAWN = 20


def differences(comparison: Table, loss: str) -> Markup:
    count = len(comparison["method"])
    axes = chart(
        f"{loss} above the best method's", "", left=0.26, height=max(1.8, 0.8 + 0.19 * count)
    )
    places = np.arange(count)[::-1]
    colours = [
        RED if each == "recommended" else BLUE if each else GREY for each in comparison["verdict"]
    ]
    axes.hlines(places, comparison["minus_best_low"], comparison["minus_best_high"], colors=colours)
    axes.scatter(comparison["minus_best"], places, c=colours, s=16, zorder=3)
    axes.axvline(0, **GUIDE)
    axes.set_yticks(places, [short(name, 16) for name in comparison["method"]])
    return figure(
        axes,
        "Paired differences out of fold, with 95% intervals. Blue methods "
        "are about as good as the best: within its standard error, and within 2%.",
    )


def roc(curves: Table, recommended: str, rows: str) -> Markup:
    axes = chart("False positive rate", "True positive rate", right=0.72)
    for name in dict.fromkeys(curves["method"]):
        own = rows_where(curves, "method", name)
        axes.plot(
            own["fpr"],
            own["tpr"],
            label=short(name, 14),
            linewidth=2.4 if name == recommended else 0.9,
        )
    axes.plot([0, 1], [0, 1], **GUIDE)
    side_legend(axes)
    return figure(axes, f"ROC curves on the {rows} rows. The thick one is the recommended model's.")


def cutoffs(curves: Table, method: Finished) -> list[Markup]:
    merit, cost = chart("Cutoff", ""), chart("Cutoff", "Cost per row")
    merit.plot(curves["cutoff"], curves["accuracy"], label="Accuracy")
    merit.plot(curves["cutoff"], curves["youden"], label="Youden's index", linestyle="--")
    merit.legend(loc="lower center")
    cost.plot(curves["cutoff"], curves["cost"])
    spread = method.cutoff_spread
    for axes in (merit, cost):
        axes.axvline(method.cutoff or 0, color=BLACK, linewidth=1)
        if spread:
            axes.axvspan(spread["q1"], spread["q3"], color=GREY, alpha=0.2, linewidth=0)
    band = " The band holds the middle half of the resamples' own cutoffs." if spread else ""
    return [
        figure(merit, f"Accuracy and Youden's index. The line marks the chosen cutoff.{band}"),
        figure(cost, "Cost. Its left end accepts all rows; its right end refuses all."),
    ]


def calibration(bins: Table) -> Markup:
    axes = chart("Mean prediction", "Mean outcome")
    for rows, marker in zip(dict.fromkeys(bins["rows"]), "os", strict=False):
        own = rows_where(bins, "rows", rows)
        axes.plot(
            own["mean_predicted"], own["mean_observed"], marker=marker, markersize=4, label=rows
        )
    ends = [min(bins["mean_predicted"]), max(bins["mean_predicted"])]
    axes.plot(ends, ends, **GUIDE)
    axes.legend(loc="upper left")
    return figure(
        axes, "Calibration by decile of prediction. Well-calibrated points lie on the diagonal."
    )


def residuals(sample: Table, leverage_limit: float, logistic: bool) -> list[Markup]:
    standardised = np.array(sample["standardised"], float)
    views = [
        (
            "fitted",
            "Fitted",
            sample["deviance"],
            "Deviance residual" if logistic else "Residual",
            "Residuals against fitted values.",
        ),
        (
            "normal_quantile",
            "Normal quantile",
            standardised,
            "Standardised residual",
            "Normal Q-Q plot.",
        ),
        (
            "fitted",
            "Fitted",
            np.sqrt(np.abs(standardised)),
            "√|standardised residual|",
            "Scale and location.",
        ),
        (
            "hat",
            "Leverage",
            standardised,
            "Standardised residual",
            "Residuals against leverage, with 2k/n dashed. The largest Cook's distances are named.",
        ),
    ]
    drawn = []
    for key, x_label, values, y_label, caption in views[:: 3 if logistic else 1]:
        axes = chart(x_label, y_label)
        axes.plot(sample[key], values, **DOTS)
        if key == "normal_quantile":
            axes.axline((0, 0), slope=1, **GUIDE)
        elif key == "hat":
            axes.axvline(leverage_limit, **GUIDE)
            for row in np.argsort(-np.array(sample["cook"], float))[:3]:
                label = short(sample["name" if "name" in sample else "row"][row], 12)
                axes.text(
                    sample["hat"][row],
                    values[row],
                    label,
                    fontsize=8,
                    color=RED,
                    ha="center",
                    va="bottom",
                )
        elif np.nanmin(np.array(values, float)) < 0:
            axes.axhline(0, **GUIDE)
        drawn.append(figure(axes, caption))
    return drawn


def boxes(shapes: Table) -> Markup:
    shown = {key: np.array(values[:BOXES_DRAWN][::-1]) for key, values in shapes.items()}
    places = np.arange(len(shown["min"]))
    at = {
        key: (shown[key] - shown["min"]) / (shown["max"] - shown["min"])
        for key in ("low_whisker", "q1", "median", "q3", "high_whisker")
    }
    axes = chart(
        "Each variable's own range, from least to greatest",
        "",
        left=0.33,
        height=1 + 0.22 * len(places),
    )
    axes.hlines(places, 0, 1, colors=GREY, linestyles=":", linewidth=0.8)
    axes.hlines(places, at["low_whisker"], at["high_whisker"], colors=BLACK, linewidth=1)
    axes.barh(
        places,
        at["q3"] - at["q1"],
        0.6,
        at["q1"],
        color=np.where(shown["try_log"], ORANGE, BLUE),
        zorder=2,
    )
    axes.vlines(at["median"], places - 0.3, places + 0.3, colors=BLACK, zorder=3)
    labels = [
        short(name) + " *" * int(flag)
        for name, flag in zip(shown["variable"], shown["try_log"], strict=True)
    ]
    axes.set_yticks(places, labels)
    axes.set_xticks([])
    return figure(
        axes,
        "Box plots; dots lead on to the extremes. A star marks a skewed variable that may deserve a log.",
    )
