"""The results folder: summary, tables, models, DVC's metrics and plots, and the report."""

import shutil
import tempfile
from pathlib import Path

from fewfit.errors import FewfitError
from fewfit.files import read_json, rows_where, table_rows, write_csv, write_json, write_text
from fewfit.model import Model
from fewfit.report.text import closing_summary
from fewfit.study.records import Findings

# Lists the files that `publish` wrote, so that it never removes or replaces anybody else's.
MANIFEST = ".fewfit-files.json"
OWN_NAMES = (
    "summary.json",
    "summary.txt",
    "metrics.json",
    "report.html",
    "models",
    "tables",
    "plots",
)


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


def check_free(folder: Path) -> None:
    """Refuse a folder in which results would replace files that fewfit did not write."""
    taken = [name for name in OWN_NAMES if (folder / name).exists()]
    if taken and not (folder / MANIFEST).exists() and not (folder / "work" / "code").exists():
        raise FewfitError(
            f"{folder} already holds {', '.join(taken)}, which fewfit did not write. Choose another folder."
        )


def publish(
    findings: Findings, models: dict[str, Model], folder: Path, report: bool = True
) -> None:
    """Write everything aside, then move it in. summary.json is there only while all of it is."""
    check_free(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for abandoned in folder.glob(".fewfit-partial-*"):
        shutil.rmtree(abandoned)
    with tempfile.TemporaryDirectory(prefix=".fewfit-partial-", dir=folder) as name:
        aside = Path(name)
        write_results(findings, models, aside)
        if report:
            write_report(findings, aside)
        new = {path.relative_to(aside).as_posix() for path in aside.rglob("*.*")}
        old = set(read_json(folder / MANIFEST)) if (folder / MANIFEST).exists() else set()
        write_json(folder / MANIFEST, sorted(old | new))
        for each in ["summary.json", *old - new]:
            (folder / each).unlink(missing_ok=True)
        for each in sorted(new, key=lambda each: each == "summary.json"):
            (folder / each).parent.mkdir(parents=True, exist_ok=True)
            (aside / each).replace(folder / each)
    write_json(folder / MANIFEST, sorted(new))
