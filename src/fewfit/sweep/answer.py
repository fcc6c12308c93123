"""A sweep's answer: each metric at each setting, over the seeds. Test metrics rank nothing."""

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from fewfit.files import write_text
from fewfit.report.text import number, text_table, title
from fewfit.study.summary import Summary
from fewfit.tabular import Table, table_of, write_csv


@dataclass(frozen=True)
class Job:
    overrides: dict[str, str]
    summary: Summary

    def figures(self, name: str) -> dict[str, float]:
        """One method's metrics. The first is the one that ranks."""
        summary, method = self.summary, self.summary.finished[name]
        found = {} if summary.resamples else {"train_bic": method.fit["bic"]}
        for label, metrics in ((summary.judged_on, method.judged), ("test", method.test)):
            found |= {
                f"{label}_{key}": metrics[key]
                for key in (summary.loss, summary.kind.merit)
                if metrics
            }
        found["variables"] = len(method.terms)
        found |= {} if method.cutoff is None else {"cutoff": method.cutoff}
        found[f"search_{method.criterion}"] = method.score
        return {key: value for key, value in found.items() if not math.isnan(value)}


@dataclass
class Group:
    """One method at one setting, with a job per seed."""

    setting: str
    method: str
    jobs: list[Job] = field(default_factory=list)

    @property
    def label(self) -> dict[str, str]:
        return {"setting": self.setting, "method": self.method}

    @property
    def ground(self) -> str:
        """Groups can be ranked against each other only if they are judged alike on the same rows."""
        summary = self.jobs[0].summary
        config = summary.config
        rows = [config["data"][key] for key in ("target", "drop_rows", "incomplete")]
        return str([summary.data_hash, rows, config["split"], config["resampling"]])

    @cached_property
    def spreads(self) -> dict[str, dict[str, Any]]:
        found = {}
        for metric, column in table_of([job.figures(self.method) for job in self.jobs]).items():
            values = [float(value) for value in column if value is not None]
            found[metric] = {
                "seeds": len(values),
                "mean": fmean(values),
                "sd": stdev(values) if len(values) > 1 else None,
                "min": min(values),
                "max": max(values),
            }
        return found

    @property
    def ranking_metric(self) -> str:
        return next(iter(self.spreads))

    @property
    def ranking(self) -> dict[str, Any]:
        return self.spreads[self.ranking_metric]

    def terms(self, job: Job) -> list[str]:
        return job.summary.finished[self.method].terms


def _groups(jobs: list[Job], swept: list[str]) -> list[Group]:
    groups: dict[tuple[str, str], Group] = {}
    for job in jobs:
        setting = ", ".join(job.overrides.get(key, "") for key in swept) or "all"
        for name in job.summary.finished:
            groups.setdefault((setting, name), Group(setting, name)).jobs.append(job)
    return list(groups.values())


def _tables(groups: list[Group], variables: list[str]) -> dict[str, Table]:
    metrics, runs = [], []
    chosen: Table = {"Variable": variables}
    for group in groups:
        metrics += [{**group.label, "metric": name, **each} for name, each in group.spreads.items()]
        for job in group.jobs:
            seed, figures = job.summary.config["seed"], job.figures(group.method)
            runs.append({**group.label, "seed": seed, **figures, "terms": group.terms(job)})
        picks = Counter(term for job in group.jobs for term in group.terms(job))
        chosen[f"{group.setting}: {group.method}"] = [
            picks[each] / len(group.jobs) for each in variables
        ]
    return {"metrics": table_of(metrics), "variables": chosen, "runs": table_of(runs)}


def _verdict(rivals: list[Group], swept: list[str]) -> str:
    best = min(rivals, key=lambda group: float(f"{group.ranking['mean']:.9g}"))
    mean, spread = best.ranking["mean"], best.ranking["sd"] or 0
    close = sum(group.ranking["mean"] <= mean + spread + 1e-9 * abs(mean) for group in rivals) - 1
    where = best.method + (f" at {', '.join(swept)} = {best.setting}" if swept else "")
    opening = "Lowest mean" if len(rivals) > 1 else "Mean"
    tie = f" {close} other(s) come within its standard deviation over the seeds." if close else ""
    return f"{opening} {title(best.ranking_metric)}: {where} ({number(mean)}).{tie}"


def summarise_sweep(name: str, jobs: list[Job], folder: Path) -> str:
    """Write the tables and the page; return the answer as text."""
    from fewfit.report.pages import sweep_page  # imports matplotlib

    keys = dict.fromkeys(key for job in jobs for key in job.overrides if key != "seed")
    swept = [key for key in keys if len({job.overrides.get(key) for job in jobs}) > 1]
    groups = _groups(jobs, swept)
    answer = "\n".join(
        _verdict([group for group in groups if group.ground == ground], swept)
        for ground in dict.fromkeys(group.ground for group in groups)
    )
    variables = dict.fromkeys(term for job in jobs for term in job.summary.variables)
    tables = _tables(groups, list(variables))
    for key, table in tables.items():
        write_csv(folder / f"{key}.csv", table)
    write_text(folder / "sweep.html", sweep_page(name, answer, swept, tables))
    brief = [
        {
            **group.label,
            "metric": title(group.ranking_metric),
            **group.ranking,
            "variables": group.spreads["variables"]["mean"],
        }
        for group in groups
    ]
    heading = f"Setting: {', '.join(swept) or 'only the seed varies'}"
    return "\n".join(["", heading, text_table(table_of(brief)), "", answer])
