"""The study's report and a sweep's page, each one HTML file that needs no network."""

import json
from functools import cache

from jinja2 import Environment

from fewfit.report import effect_plots, method_plots, study_plots, text
from fewfit.report.charts import chart, chart_style, figure, row_level, short, side_legend
from fewfit.report.templating import environment
from fewfit.study.summary import Summary
from fewfit.tabular import Table, rows_where


@cache
def _environment() -> Environment:
    found = environment()
    found.filters["row_level"] = row_level
    found.globals |= {
        "plots": study_plots,
        "evidence": method_plots.evidence,
        "effects": effect_plots.effects,
    }
    return found


def _abridged(text: str) -> str:
    return text if len(text) <= 600 else f"{text[:500]} ... (whole in summary.json)"


def study_page(summary: Summary, tables: dict[str, Table]) -> str:
    own: dict[str, dict[str, Table]] = {name: {} for name in summary.methods}
    for key, table in tables.items():
        name, _, part = key.partition("/")
        if part:
            own.setdefault(name, {})[part] = table
    config = "\n".join(
        f"{key}: {_abridged(json.dumps(value, ensure_ascii=False))}"
        for key, value in (summary.config | summary.config["methods"]).items()
        if key != "methods"
    )
    # Methods often agree. A model is printed once, under the first method that found it.
    firsts: dict[str, str] = {}
    same_as = {
        name: firsts.setdefault(str(text.cells(mine["coefficients"], precise=True)), name)
        for name, mine in own.items()
        if mine
    }
    with chart_style():
        template = _environment().get_template("study.html")
        return template.render(
            s=summary,
            t=tables,
            own=own,
            same_as=same_as,
            config=config,
            outcome=text.outcome(summary),
        )


def sweep_page(name: str, answer: str, swept: list[str], tables: dict[str, Table]) -> str:
    """One chart per metric: its mean and range over seeds at each setting, by method."""
    summary, charts = tables["metrics"], []
    with chart_style():
        for metric in dict.fromkeys(summary["metric"]):
            own = rows_where(summary, "metric", metric)
            settings = list(dict.fromkeys(own["setting"]))
            methods = list(dict.fromkeys(own["method"]))
            axes = chart(short(", ".join(swept), 40), text.title(metric), left=0.19, right=0.74)
            for index, method in enumerate(methods):
                line = rows_where(own, "method", method)
                at = [
                    settings.index(each) + 0.6 * ((index + 0.5) / len(methods) - 0.5)
                    for each in line["setting"]
                ]
                (drawn,) = axes.plot(
                    at, line["mean"], marker="o", markersize=4, label=short(method, 13)
                )
                axes.vlines(at, line["min"], line["max"], colors=drawn.get_color(), linewidth=1)
            axes.set_xticks(
                range(len(settings)),
                [short(each, max(4, 42 // len(settings))) for each in settings],
            )
            axes.set_xlim(-0.5, len(settings) - 0.5)
            side_legend(axes)
            charts.append(figure(axes, f"{text.title(metric)}: the mean and the range over seeds."))
    return (
        _environment()
        .get_template("sweep.html")
        .render(name=name, answer=answer, t=tables, charts=charts)
    )
