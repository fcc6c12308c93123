"""The results folder: summary, tables, models, DVC's metrics and plots, and the report."""

from pathlib import Path

from fewfit.files import rows_where, table_rows, write_csv, write_json, write_text
from fewfit.model.fitted import Model
from fewfit.report.ownership import publishing
from fewfit.report.text import closing_summary
from fewfit.study.records import Findings


def write_results(findings: Findings, models: dict[str, Model], folder: Path) -> None:
    summary, tables = findings.summary, findings.tables
    recommended, comparison = summary["recommended"], tables["comparison"]
    for name, model in (models | {"recommended": models[recommended]}).items():
        model.save(folder / "models" / f"{name}.json")
    for name, table in tables.items():
        write_csv(folder / "tables" / f"{name}.csv", table)

    loss = f"{'cv' if summary['resamples'] else 'train'}_{summary['loss']}"
    rows = {row["method"]: row for row in table_rows(comparison)}
    headline = {
        key: value
        for key, value in rows[recommended].items()
        if not key.startswith(("minus", "verdict"))
    }
    write_json(
        folder / "metrics.json",
        {"recommended": headline, loss: {name: rows[name][loss] for name in models}},
    )
    plots = {
        "comparison": {"method": comparison["method"], "loss": comparison[loss]},
        "calibration": rows_where(
            tables[f"{recommended}/calibration"],
            "rows",
            tables[f"{recommended}/calibration"]["rows"][0],
        ),
        "roc": rows_where(tables["roc"], "method", recommended)
        if "roc" in tables
        else {"fpr": [], "tpr": []},
    }
    for name, table in plots.items():
        write_csv(folder / "plots" / f"{name}.csv", table, for_spreadsheets=False)
    write_text(folder / "summary.txt", closing_summary(summary, comparison))
    write_json(folder / "summary.json", summary)


def write_report(findings: Findings, folder: Path) -> None:
    from fewfit.report.pages import study_page  # imports matplotlib

    write_text(folder / "report.html", study_page(findings.summary, findings.tables))


def publish(findings: Findings, models: dict[str, Model], folder: Path) -> None:
    with publishing(folder) as aside:
        write_results(findings, models, aside)
        write_report(findings, aside)
