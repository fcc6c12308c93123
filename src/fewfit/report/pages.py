"""The study's report: one HTML file that needs no network. And its main charts, for a notebook."""

import json

from fewfit.report import answers, effect_plots, method_plots, study_plots, text, worries
from fewfit.report.charts import Sheet, chart_style, sheet_of
from fewfit.report.equation import equation
from fewfit.report.model_plots import spline_charts
from fewfit.report.templating import environment
from fewfit.study.records import Findings


def _abridged(text: str) -> str:
    return text if len(text) <= 600 else f"{text[:500]} ... (whole in summary.json)"


def study_page(findings: Findings) -> str:
    summary = findings.summary
    config = "\n".join(
        f"{key}: {_abridged(json.dumps(value, ensure_ascii=False))}"
        for key, value in (summary.config | summary.config["methods"]).items()
        if key != "methods"
    )
    with chart_style():
        return environment().get_template("study.html").render(
            f=findings, s=summary, t=findings.tables, config=config, outcome=text.outcome(summary),
            own={name: findings.tables_of(name) for name in [*summary.methods, "final"]},
            models=answers.distinct_rows(summary, findings.tables["comparison"]),
            warnings=worries.ranked_warnings(summary), doubts=worries.doubts(findings),
            logistic=summary.cutoff is not None, unit=text.predictor_unit(summary.target),
            costs=answers.has_costs(summary), answers=answers, equation=equation, plots=study_plots,
            evidence=method_plots.evidence, effect_plots=effect_plots, splines=spline_charts,
        )  # fmt: skip


def plot_study(findings: Findings) -> Sheet:
    summary, tables = findings.summary, findings.tables
    with sheet_of(1 + bool(summary.resamples) + 3 * bool(summary.cutoff)) as sheet:
        if summary.resamples:
            study_plots.differences(
                answers.distinct_rows(summary, tables["comparison"]), text.title(summary.loss)
            )
        study_plots.calibration(tables[f"{summary.recommended}/calibration"])
        if summary.cutoff:
            study_plots.roc(tables["roc"], summary)
            study_plots.cutoffs(tables["decision_curve"], summary, with_costs=False)
    return sheet
