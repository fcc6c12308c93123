"""An additive model's terms: each variable's effect over its rows, and each pair as a map."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fewfit.report.charts import BLUE, GREY, GUIDE, Chart, chart, short
from fewfit.tabular import Table, rows_where, table_rows

TERMS_DRAWN = 24
TERMS_UP_FRONT = 8
LEVELS_DRAWN = 25
CELLS_DRAWN = 12
LEAST_SHARE = 0.005


def worth_drawing(tables: dict[str, Table]) -> list[dict[str, Any]]:
    """A variable that acts only through a pair keeps a term of its own, shrunk to nothing."""
    terms = table_rows(tables["terms"])
    paired = {name for key in ("first", "second") for name in tables.get("pairs", {}).get(key, ())}
    return [t for t in terms if t["term"] not in paired or t["share"] > LEAST_SHARE]


def effects(
    tables: dict[str, Table], unit: str, first: int = 0, stop: int = TERMS_DRAWN
) -> list[Chart]:
    """The most important terms first. `unit` names the scale of the linear predictor."""
    drawn, label = [], f"Effect on {short(unit, 24).strip()}"
    for term in worth_drawing(tables)[first:stop]:
        name = term["term"]
        if term["shape"] == "pair":
            axes = _pair(rows_where(tables["pairs"], "pair", name), label)
            note = "What the two add together, beyond their own effects."
        else:
            own, counts = (
                rows_where(tables[key], "variable", name) for key in ("effects", "distributions")
            )
            own, counts = _two_values_as_labels(own, counts)
            labelled = all(isinstance(value, str) for value in own["value"])
            axes = _levels(own, counts, label) if labelled else _curve(own, counts, name, label)
            note = "With a 95% band; grey bars count the training rows."
        drawn.append(Chart(axes, f"{name}. {note}"))
    return drawn


def _two_values_as_labels(own: Table, counts: Table) -> tuple[Table, Table]:
    """A line between the only two values that occur would suggest others."""
    numbers, used = (
        [v for v in own["value"] if not isinstance(v, str)],
        [n for n in counts["rows"] if n],
    )
    if len(numbers) != 2 or len(used) != len(own["value"]):
        return own, counts
    labels = [value if isinstance(value, str) else f"{value:.6g}" for value in own["value"]]
    return own | {"value": labels}, {"rows": used}


def _numeric(table: Table, key: str) -> tuple[dict[str, np.ndarray], dict[str, Any] | None]:
    """The rows that are numbers, as arrays, and the row for gaps."""
    rows = table_rows(table)
    gap = rows.pop() if isinstance(rows[-1][key], str) else None
    return {name: np.array([row[name] for row in rows]) for name in table}, gap


def _curve(own: Table, counts: Table, name: str, label: str) -> Axes:
    (points, gap), (bins, gaps) = _numeric(own, "value"), _numeric(counts, "from")
    # A long tail with a hundredth of the rows would squeeze the rest into a corner.
    edges = np.append(bins["from"], bins["to"][-1])
    widths = np.diff(edges)
    first, last = (int(widths[end] > 10 * widths[near]) for end, near in ((0, 1), (-1, -2)))
    edges, rows = edges[first : len(edges) - last], bins["rows"][first : len(widths) - last]
    low, high = edges[[0, -1]]
    at = np.unique(points["value"].clip(low, high))
    lower, effect, upper = (
        np.interp(at, points["value"], points[key]) for key in ("low", "effect", "high")
    )
    axes = chart(short(name, 40) + " (a long tail is cut off)" * (first or last), label)
    axes.fill_between(at, lower, upper, color=BLUE, alpha=0.2, linewidth=0)
    axes.plot(at, effect, color=BLUE)
    axes.axhline(0, **GUIDE)
    tallest = 6 * max(counts["rows"])
    floor: dict[str, Any] = {
        "color": GREY,
        "alpha": 0.4,
        "transform": axes.get_xaxis_transform(),
        "lw": 0,
    }
    axes.fill_between(edges, np.append(rows, 0) / tallest, step="post", **floor)
    if gap and gaps:
        at, half = high + 0.15 * (high - low), 0.025 * (high - low)
        axes.errorbar(
            at, gap["effect"], gap["high"] - gap["effect"], color=BLUE, marker="o", markersize=4
        )
        axes.fill_between([at - half, at + half], gaps["rows"] / tallest, **floor)
        ticks = [each for each in MaxNLocator(4).tick_values(low, high) if low <= each <= high]
        axes.set_xticks([*ticks, at], [*(f"{each:.6g}" for each in ticks), gap["value"]])
    return axes


def _levels(own: Table, counts: Table, label: str) -> Axes:
    commonest = np.argsort(-np.array(counts["rows"]), kind="stable")[:LEVELS_DRAWN]
    shown = sorted(commonest, key=lambda index: own["effect"][index])
    axes = chart(label, "", left=0.3, height=max(3.0, 0.8 + 0.17 * len(shown)))
    places, rows = np.arange(len(shown)), np.array(counts["rows"])[shown]
    low, effect, high = (np.array(own[key])[shown] for key in ("low", "effect", "high"))
    axes.hlines(places, low, high, color=BLUE, alpha=0.3, linewidth=5)
    axes.plot(effect, places, "o", color=BLUE, markersize=4)
    axes.axvline(0, **GUIDE)
    axes.hlines(
        places - 0.25,
        0,
        rows / rows.max() / 6,
        color=GREY,
        alpha=0.4,
        lw=4,
        transform=axes.get_yaxis_transform(),
    )
    axes.set_yticks(places, [short(own["value"][index], 18) for index in shown])
    axes.set_ylim(-0.6, len(shown) - 0.4)
    return axes


def _pair(cells: Table, label: str) -> Axes:
    """Cells stand at the knots, which are quantiles and thresholds, so each holds some of the rows."""
    sides = [list(dict.fromkeys(cells[key])) for key in ("first_value", "second_value")]
    grid = np.reshape(cells["effect"], [len(side) for side in sides])
    return heat_map(grid, sides, [cells["first"][0], cells["second"][0]], label)


def heat_map(grid: np.ndarray, sides: list[list[Any]], names: list[str], label: str) -> Axes:
    kept = [
        np.unique(np.linspace(0, len(side) - 1, CELLS_DRAWN).round().astype(int)) for side in sides
    ]
    grid, reach = grid[np.ix_(*kept)], max(np.abs(grid).max(), 1e-12)
    axes = chart(short(names[0], 40), short(names[1], 30), left=0.22, right=0.78)
    mesh = axes.pcolormesh(grid.T, cmap="PuOr_r", vmin=-reach, vmax=reach)
    for axis, side, own, most in zip(
        (axes.xaxis, axes.yaxis), sides, kept, (4, CELLS_DRAWN), strict=True
    ):
        ticks = np.arange(len(own))[:: -(-len(own) // most)]
        values = (side[own[tick]] for tick in ticks)
        axis.set_ticks(
            ticks + 0.5,
            [
                short(each, 9)
                if isinstance(each, str)
                else f"{each:,.6g}"
                if abs(each) >= 1000
                else f"{each:.3g}"
                for each in values
            ],
        )
    bar = axes.figure.colorbar(mesh, axes.figure.add_axes((0.8, 0.16, 0.025, 0.78)), label=label)
    bar.ax.locator_params(nbins=4)
    return axes
