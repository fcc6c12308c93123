"""Charts that compare methods, show cutoffs and check a model."""

import numpy as np
from matplotlib.axes import Axes

from fewfit.report.charts import (
    BLACK,
    BLUE,
    DOTS,
    GREY,
    GUIDE,
    ORANGE,
    RED,
    Chart,
    chart,
    short,
    side_legend,
)
from fewfit.study.summary import Evaluation
from fewfit.tabular import Table, rows_where

BOXES_DRAWN = 20


def differences(comparison: Table, loss: str) -> Chart:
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
    axes.set_ylim(-0.6, count - 0.4)
    axes.set_yticks(places, [short(name, 16) for name in comparison["method"]])
    return Chart(
        axes,
        "How far each model's error is above the best one's on held-out rows, with 95% intervals. Red is "
        "the recommended one, and blue ones are about as good as the best.",
    )


def roc(curves: Table, summary: Evaluation) -> Chart:
    positive, negative = (
        short(each, 14).strip() for each in (summary.target.positive, summary.target.negative)
    )
    axes = chart(
        f"Share of “{negative}” rows called “{positive}”", f"Share of “{positive}” rows found"
    )
    for name in summary.distinct:
        own, chosen = rows_where(curves, "method", name), name == summary.recommended
        axes.plot(
            own["fpr"],
            own["tpr"],
            "-",
            color=BLUE if chosen else GREY,
            lw=2.2 if chosen else 0.6,
            zorder=2 + chosen,
        )
    axes.plot([0, 1], [0, 1], **GUIDE)
    others = " Grey lines are the other models." * (len(summary.distinct) > 1)
    return Chart(
        axes,
        f"The ROC (receiver operating characteristic) curve: what every cutoff would do on "
        f"the {summary.roc_rows} "
        f"rows. The nearer to the top left, the better.{others}",
    )


def cutoffs(curve: Table, summary: Evaluation, with_costs: bool) -> list[Chart]:
    at, label = curve["cutoff"], f"“{short(summary.target.positive, 14).strip()}”"
    shares, benefit = chart("Cutoff", "Share"), chart("Cutoff", "Net benefit")
    shares.plot(at, curve["tpr"], label=f"of {label} rows found")
    shares.plot(at, curve["share_called"], "--", label=f"of all rows called {label}")
    shares.set_ylim(0, 1.3)
    shares.set_yticks(np.linspace(0, 1, 5), ["0%", "25%", "50%", "75%", "100%"])
    benefit.plot(at, curve["net_benefit"], label="the model")
    benefit.plot(at, curve["net_benefit_of_all"], "--", label=f"call every row {label}")
    benefit.axhline(0, color=GREY, linestyle=":", label="call none")
    benefit.set_ylim(-0.15 * curve["net_benefit"][0], 1.35 * curve["net_benefit"][0])
    drawn = [
        Chart(
            shares,
            "A higher cutoff calls fewer rows, and finds fewer. The line marks the chosen one.",
        ),
        Chart(
            benefit,
            "The decision curve. Net benefit is the share of rows rightly called, less those wrongly called "
            "times the cutoff's odds. Where the model's curve is highest, it beats treating all rows alike.",
        ),
    ]
    for axes in (shares, benefit):
        axes.legend(
            loc="upper right", frameon=True, edgecolor="none", framealpha=1, borderaxespad=0
        ).set_zorder(5)
    if with_costs:
        drawn.append(Chart(chart("Cutoff", "Cost per row"), "What each cutoff would cost."))
        drawn[-1].axes.plot(at, curve["cost"])
    for each in drawn:
        each.axes.axvline(min(summary.chosen.cutoff or 0, at[-1]), color=BLACK, linewidth=1)
    return drawn


def histogram(counts: Table, summary: Evaluation) -> Chart:
    axes = chart("Fitted probability", "Share of the class")
    for key, colour, filled in (("negative", BLUE, True), ("positive", ORANGE, False)):
        axes.stairs(
            np.array(counts[key]) / sum(counts[key]), [*counts["from"], 1], color=colour, fill=filled,
            alpha=0.5 if filled else 1, linewidth=2 * (not filled), label=short(getattr(summary.target, key)),
        )  # fmt: skip
    axes.axvline(summary.chosen.cutoff or 0, color=BLACK, linewidth=1)
    axes.legend(loc="upper center")
    return Chart(axes, "Fitted probabilities of the training rows. The line marks the cutoff.")


def calibration(bins: Table) -> Chart:
    axes = chart("Predicted", "Actual")
    for rows, marker in zip(dict.fromkeys(bins["rows"]), "os", strict=False):
        own = rows_where(bins, "rows", rows)
        axes.plot(
            own["mean_predicted"],
            own["mean_observed"],
            marker=marker,
            markersize=4,
            label=f"{rows.replace('out of fold', 'held-out')} rows",
        )
    ends = [min(bins["mean_predicted"]), max(bins["mean_predicted"])]
    axes.plot(ends, ends, **GUIDE)
    axes.legend(loc="upper left")
    return Chart(
        axes,
        "Calibration: whether predictions come true. Each point is a tenth of the rows, and "
        "should lie near the diagonal.",
    )


def residuals(sample: Table, leverage_limit: float, logistic: bool) -> list[Chart]:
    """Residuals of two classes are not expected to be normal or even, so they get two charts of four."""
    standardised = np.array(sample["standardised"], float)
    fitted = chart("Fitted", "Deviance residual" if logistic else "Residual")
    fitted.plot(sample["fitted"], sample["deviance"], **DOTS)
    if np.nanmin(np.array(sample["deviance"], float)) < 0:
        fitted.axhline(0, **GUIDE)
    drawn = {"Residuals against fitted values.": fitted}
    if not logistic:
        drawn["Normal Q-Q plot."] = normal = chart("Normal quantile", "Standardised residual")
        normal.plot(sample["normal_quantile"], standardised, **DOTS)
        normal.axline((0, 0), slope=1, **GUIDE)
        drawn["Scale and location."] = scale = chart("Fitted", "√|standardised residual|")
        scale.plot(sample["fitted"], np.sqrt(np.abs(standardised)), **DOTS)
    leverage = chart("Leverage", "Standardised residual", right=0.74)
    leverage.plot(sample["hat"], standardised, **DOTS)
    leverage.axvline(leverage_limit, **GUIDE)
    _name_the_most_influential(leverage, sample, standardised)
    drawn["Residuals against leverage, with 2k/n dashed. Red rows move the model most."] = leverage
    return [Chart(axes, caption, private=True) for caption, axes in drawn.items()]


def _name_the_most_influential(axes: Axes, sample: Table, heights: np.ndarray) -> None:
    """The names stand in a list, since such rows often lie close together."""
    order = np.argsort(-np.array(sample["cook"], float), kind="stable")[:3]
    for row, marker in zip(order, "s^D", strict=False):
        name = short(sample["name"][row], 12) if "name" in sample else f" row {sample['row'][row]}"
        axes.plot(
            sample["hat"][row],
            heights[row],
            marker,
            color=RED,
            markersize=5,
            markerfacecolor="none",
            label=name,
        )
    side_legend(axes)


def boxes(shapes: Table) -> Chart:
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
    return Chart(
        axes,
        "Box plots; dots lead on to the extremes. A star marks a skewed variable that may deserve a log.",
    )
