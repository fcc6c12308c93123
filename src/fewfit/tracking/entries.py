"""What a results folder contributes to MLflow: one record per finished method."""

import csv
import json
import re
import shutil
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fewfit.files import ROWS_BEGIN, ROWS_END, digest, write_json, write_text
from fewfit.study.summary import Finished, Summary
from fewfit.tracking.store import Study

COEFFICIENTS_AS_METRICS = 100
LONGEST_VALUE = 5000
ROW_TABLES = ("/influence", "/residuals", "/embedding")
# Each history table, and its columns that become stepped metrics.
HISTORIES = {
    "steps": ("criterion", "deviance"),
    "generations": ("best", "mean"),
    "path": ("cv_loss", "lambda"),
}


def loggable_copy(study: Study, folder: Path) -> Study:
    """Copy just what may be logged: fewfit's own files and, unless asked, nothing about single rows."""
    summary = Summary.read(study.folder)
    # Results of format 1 that wait in an outbox do not list their tables.
    tables = summary.tables or [
        path.relative_to(study.folder / "tables").with_suffix("").as_posix()
        for path in study.folder.glob("tables/**/*.csv")
    ]
    names = ["summary.json", "report.html"]
    names += [
        f"tables/{name}.csv" for name in tables if study.row_level or not name.endswith(ROW_TABLES)
    ]
    methods = summary.config["methods"]
    final = {"final": methods[summary.recommended]} if summary.final else {}
    names += [
        f"models/{name}.json"
        for name, options in (methods | final).items()
        if study.row_level or options["kind"] != "isomap"
    ]
    for name in names:
        if (study.folder / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(study.folder / name, folder / name)
    if not study.row_level and (report := folder / "report.html").exists():
        page = report.read_text(encoding="utf-8")
        if summary.tables:
            write_text(
                report, re.sub(f"(?s){ROWS_BEGIN}.*?{ROWS_END.format('(.*?)')}", r"\1", page)
            )
        else:  # nor does their report mark its rows
            report.unlink()
    if not study.row_level and any(notice.row_level for notice in summary.notices):
        redacted = summary.with_(notices=[notice.redacted() for notice in summary.notices])
        write_json(folder / "summary.json", redacted.to_json())
    return replace(study, folder=folder)


@dataclass(frozen=True)
class Record:
    """`key` identifies the run: the data, the settings that reach this method, and its code."""

    name: str
    key: str
    params: dict[str, str]
    tags: dict[str, str]
    metrics: list[tuple[str, float, int]]
    refitted: bool


def _text(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text[:LONGEST_VALUE]


def metric_key(prefix: str, name: str, taken: Container[str]) -> str:
    """Keys allow few characters. The true names are in the run's artifacts."""
    key = f"{prefix}_" + re.sub(r"\W+", "_", name).strip("_")[:200]
    while key in taken:
        key += "_"
    return key


def _read_rows(path: Path) -> list[dict[str, str]]:
    if not path.exists():
        return []
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def _metrics(method: Finished, loss_name: str, tables: Path) -> list[tuple[str, float, int]]:
    groups = {
        "cv": "resampled", "cv_at_cutoff": "resampled_at_cutoff", "train": "train", "test": "test",
        "test_at_cutoff": "at_cutoff", "fit": "fit", "stability": "stability",
    }  # fmt: skip
    # The UI's comparison plots open on the first metric.
    loss = {f"cv_{loss_name}": method.resampled[loss_name]} if method.resampled else {}
    values = loss | {
        "variables": len(method.terms),
        "score": method.score,
        "cutoff": method.cutoff,
    }
    values |= {
        f"{label}_{key}": value
        for label, part in groups.items()
        for key, value in (getattr(method, part) or {}).items()
    }
    coefficients = sorted(
        _read_rows(tables / "coefficients.csv"), key=lambda row: -abs(float(row["standardised"]))
    )
    for row in coefficients[:COEFFICIENTS_AS_METRICS]:
        values[metric_key("coef", row["name"], values)] = float(row["estimate"])
    metrics = [
        (key, float(value), 0)
        for key, value in values.items()
        if value is not None and value == value
    ]
    for table, columns in HISTORIES.items():
        for step, row in enumerate(_read_rows(tables / f"{table}.csv")):
            metrics += [
                (f"search_{column}", float(row[column]), step) for column in columns if row[column]
            ]
    return metrics


def records(study: Study) -> Iterator[Record]:
    summary = Summary.read(study.folder)
    config, code = summary.config, summary.code
    shared = {
        f"{part}.{key}": value
        for part in ("data", "split", "resampling", "cutoff")
        for key, value in config[part].items()
    }
    shared |= {"seed": config["seed"], "data_hash": summary.data_hash}
    preset = {"study": study.preset} if study.preset else {}
    for name, method in summary.finished.items():
        options = config["methods"][name]
        params = {
            "method": name,
            **shared,
            **options,
            **{f"methods.{name}.{key}": value for key, value in options.items()},
        }
        tags = {
            "terms": ", ".join(method.terms),
            "target": summary.target.name,
            "positive_class": summary.target.positive,
            "recommended": name == summary.recommended and ("in its job" if study.sweep else True),
        }
        yield Record(
            name,
            digest(params, code["assess"], code[f"kind.{options['kind']}"], study.row_level),
            {key: _text(value) for key, value in (params | preset).items()},
            {key: _text(value) for key, value in tags.items()},
            _metrics(method, summary.loss, study.folder / "tables" / name),
            summary.final is not None,
        )
