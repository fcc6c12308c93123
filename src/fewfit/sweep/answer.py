"""A sweep's answer: each metric at each setting, over the seeds. Test metrics rank nothing."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from fewfit.errors import listing
from fewfit.figures import rounded
from fewfit.files import write_text
from fewfit.report.templating import environment
from fewfit.report.text import outcome, text_table, title
from fewfit.study.summary import Summary
from fewfit.sweep.matters import Trial, whether_it_matters
from fewfit.sweep_keys import reaches, run_name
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
    # The swept values that reach this method. Groups that differ only in others are the same runs.
    values: dict[str, str]
    jobs: list[Job] = field(default_factory=list)

    @property
    def label(self) -> dict[str, str]:
        return {"setting": self.setting, "method": self.method}

    @property
    def ground(self) -> str:
        """Groups can be ranked against each other only if they are judged alike on the same rows."""
        summary = self.jobs[0].summary
        config = summary.config
        rows = [
            config["data"][key]
            for key in ("target", "drop_rows", "incomplete", "counts", "weights", "prior")
        ]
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
            values = {key: job.overrides.get(key, "") for key in swept if reaches(key, name)}
            groups.setdefault((setting, name), Group(setting, name, values)).jobs.append(job)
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


def _without_cutoffs(rivals: list[Group]) -> list[Group]:
    """A cutoff changes no loss, so runs that differ only in it count once."""
    distinct = {}
    for each in rivals:
        values = {key: value for key, value in each.values.items() if not key.startswith("cutoff.")}
        distinct[each.method, *values.items()] = replace(each, values=values)
    return list(distinct.values())


def _verdict(rivals: list[Group]) -> str:
    best = min(rivals, key=lambda group: float(f"{group.ranking['mean']:.9g}"))
    mean, spread = best.ranking["mean"], best.ranking["sd"] or 0
    close = sum(group.ranking["mean"] <= mean + spread + 1e-9 * abs(mean) for group in rivals) - 1
    where = ", ".join(f"{key} = {value}" for key, value in best.values.items())
    opening = "Lowest mean" if len(rivals) > 1 else "Mean"
    tie = f" {close} other(s) come within its standard deviation over the seeds." if close else ""
    return (
        f"{opening} {title(best.ranking_metric)}: {best.method}{' at ' * bool(where)}{where} "
        f"({rounded(mean, 4)}).{tie}"
    )


def _about_key(key: str, rivals: list[Group]) -> Iterator[str]:
    """For each method that the key reaches. Those with the same answer share a sentence."""
    answers: dict[str, list[str]] = {}
    for method in dict.fromkeys(group.method for group in rivals if key in group.values):
        own = [group for group in rivals if group.method == method]
        trials = [
            Trial(
                group.values[key], tuple(value for other, value in group.values.items() if other != key),
                job.summary.config["seed"], job.figures(method)[group.ranking_metric],
            )
            for group in own
            for job in group.jobs
        ]  # fmt: skip
        if answer := whether_it_matters(trials, title(own[0].ranking_metric)):
            answers.setdefault(answer, []).append(method)
    return (f"For {listing(methods, 14)}, {key} {answer}" for answer, methods in answers.items())


def _answer(groups: list[Group], swept: list[str]) -> list[str]:
    lines, grounds = [], dict.fromkeys(group.ground for group in groups)
    for ground in grounds:
        rivals = [group for group in groups if group.ground == ground]
        summary = rivals[0].jobs[0].summary
        lines.append(
            f"{Path(summary.config['data']['path']).name}: {outcome(summary)}, with "
            f"{summary.rows.train:,} training rows."
        )
        for key in swept:
            if key.startswith("cutoff."):
                lines.append(
                    f"{key} moves only the cutoff, which is in the tables, and not the {title(summary.loss)}."
                )
            else:
                lines += _about_key(key, rivals)
        lines.append(_verdict(_without_cutoffs(rivals)))
    lines += [
        f"No method in the run uses {key}."
        for key in swept
        if key != "run" and not any(key in each.values for each in groups)
    ]
    return lines + [
        "These were judged on different rows, weights or resamples, so none is ranked against another."
    ] * (len(grounds) > 1)


def summarise_sweep(name: str, jobs: list[Job], folder: Path) -> str:
    """Write the tables and the page; return the answer as text."""
    keys = dict.fromkeys(key for job in jobs for key in job.overrides if key != "seed")
    swept = [key for key in keys if len({job.overrides.get(key) for job in jobs}) > 1]
    groups = _groups(jobs, swept)
    distinct = list({(group.method, *group.values.items()): group for group in groups}.values())
    distinct.sort(key=lambda group: [each.method for each in groups].index(group.method))
    answer = _answer(distinct, swept)
    variables = dict.fromkeys(term for job in jobs for term in job.summary.variables)
    tables = _tables(groups, list(variables))
    for key, table in tables.items():
        write_csv(folder / f"{key}.csv", table)
    used = [key for key in swept if any(key in group.values for group in distinct)]
    chosen = {"Variable": list(variables)} | {
        run_name(group.method, group.values): tables["variables"][
            f"{group.setting}: {group.method}"
        ]
        for group in distinct
    }
    page = (
        environment()
        .get_template("sweep.html")
        .render(name=name, answer=answer, keys=used, groups=distinct, chosen=chosen)
    )
    write_text(folder / "sweep.html", page)
    brief = [
        {
            "method": group.method, **{key: group.values.get(key, "") for key in used},
            "metric": title(group.ranking_metric), **group.ranking,
            "variables": group.spreads["variables"]["mean"],
        }
        for group in distinct
    ]  # fmt: skip
    return "\n".join(["", text_table(table_of(brief)), "", *answer])
