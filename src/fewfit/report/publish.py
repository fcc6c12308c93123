"""The results folder: summary, tables, models, DVC's metrics and plots, and the report."""

from pathlib import Path

from fewfit.files import write_json, write_text
from fewfit.report import answers
from fewfit.report.closing import closing_summary
from fewfit.report.ownership import publishing
from fewfit.study.records import Findings
from fewfit.tabular import rows_where, table_rows, write_csv

AT_CUTOFF = ("share_called", "tpr", "tnr", "precision", "accuracy")


def write_results(findings: Findings, folder: Path) -> None:
    summary, tables, models = findings.summary, findings.tables, findings.models
    recommended, comparison = summary.recommended, tables["comparison"]
    final = {"final": findings.final} if findings.final else {}
    for name, model in (models | {"recommended": models[recommended]} | final).items():
        model.save(folder / "models" / f"{name}.json")
    for name, table in tables.items():
        write_csv(folder / "tables" / f"{name}.csv", table)

    loss = f"{summary.judged_on}_{summary.loss}"
    rows = {row["method"]: row for row in table_rows(comparison)}
    headline = {
        key: value
        for key, value in rows[recommended].items()
        if not key.startswith(("minus", "verdict"))
    }
    if (chosen := summary.chosen).cutoff is not None:
        keys = [*AT_CUTOFF, *["cost"] * answers.has_costs(summary)]
        parts = {
            summary.judged_on: chosen.resampled_at_cutoff or chosen.train_at_cutoff,
            "test": chosen.at_cutoff,
        }
        headline["cutoff"] = chosen.cutoff
        headline["at_cutoff"] = {
            f"{part}_{key}": own[key] for part, own in parts.items() if own for key in keys
        }
    write_json(
        folder / "metrics.json",
        {"recommended": headline, loss: {name: rows[name][loss] for name in models}},
    )
    bins = tables[f"{recommended}/calibration"]
    plots = {
        "comparison": {"method": comparison["method"], "loss": comparison[loss]},
        "calibration": rows_where(bins, "rows", bins["rows"][0]),
        "roc": rows_where(tables["roc"], "method", recommended)
        if "roc" in tables
        else {"fpr": [], "tpr": []},
    }
    for name, table in plots.items():
        write_csv(folder / "plots" / f"{name}.csv", table, for_spreadsheets=False)
    write_text(folder / "summary.txt", closing_summary(findings))
    write_json(folder / "summary.json", summary.to_json())


def write_report(findings: Findings, folder: Path) -> None:
    from fewfit.report.pages import study_page  # imports matplotlib

    write_text(folder / "report.html", study_page(findings))


def publish(findings: Findings, folder: Path, under_dvc: bool = False) -> None:
    """A fault in drawing the report is raised only once the other results are in place."""
    fault = None
    with publishing(folder, alongside=under_dvc) as aside:
        write_results(findings, aside)
        try:
            write_report(findings, aside)
        except OSError:
            raise  # such as a full disk, where the earlier results stay
        except Exception as error:
            fault = error
    if fault is not None:
        fault.add_note(f"The report could not be drawn. The models and tables are in {folder}.")
        raise fault
