"""A sweep's answer: each metric at each setting, over the seeds. Test metrics rank nothing."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from fewfit.files import Table, table_of, write_csv, write_text
from fewfit.report.text import number, text_table, title


@dataclass(frozen=True)
class Job:
    overrides: dict[str, str]
    summary: dict[str, Any]

    @property
    def ranking_metric(self) -> str:
        return f"cv_{self.summary['loss']}" if self.summary["resamples"] else "train_bic"

    @property
    def ground(self) -> str:
        """Jobs can be ranked against each other only if they judge alike on the same rows."""
        config = self.summary["config"]
        rows = [config["data"][key] for key in ("target", "drop_rows", "incomplete")]
        return str([self.summary["data_hash"], rows, config["split"], config["resampling"]])

    def figures(self, method: dict[str, Any]) -> dict[str, float]:
        second = "auc" if self.summary["family"] == "logistic" else "r2"
        found = {} if self.summary["resamples"] else {"train_bic": method["fit"]["bic"]}
        judged = (
            ("cv", method["resampled"]) if self.summary["resamples"] else ("train", method["train"])
        )
        for label, metrics in (judged, ("test", method["test"])):
            found |= {
                f"{label}_{key}": metrics[key] for key in (self.summary["loss"], second) if metrics
            }
        found |= {
            "variables": len(method["terms"]),
            f"search_{method['criterion']}": method["score"],
            "cutoff": method["cutoff"],
        }
        return {key: value for key, value in found.items() if value is not None}


def summarise_sweep(name: str, jobs: list[Job], folder: Path) -> str:
    """Write the tables and the page; return the answer as text."""
    from fewfit.report.pages import sweep_page  # imports matplotlib

    keys = dict.fromkeys(key for job in jobs for key in job.overrides if key != "seed")
    swept = [key for key in keys if len({job.overrides.get(key) for job in jobs}) > 1]
    groups: dict[tuple[str, str], list[tuple[Job, dict[str, Any]]]] = {}
    for job in jobs:
        setting = ", ".join(job.overrides.get(key, "") for key in swept) or "all"
        for method, found in job.summary["methods"].items():
            if found["status"] == "ok":
                groups.setdefault((setting, method), []).append((job, found))

    metrics, runs, brief = [], [], []
    variables: Table = {
        "Variable": list(dict.fromkeys(term for job in jobs for term in job.summary["variables"]))
    }
    leaders: dict[str, list[tuple[float, float, str, str]]] = {}
    for (setting, method), members in groups.items():
        label, first = {"setting": setting, "method": method}, members[0][0]
        figures = [job.figures(found) for job, found in members]
        runs += [
            label | {"seed": job.summary["config"]["seed"], **own, "terms": found["terms"]}
            for (job, found), own in zip(members, figures, strict=True)
        ]
        spreads = {}
        for metric, column in table_of(figures).items():
            values = [float(value) for value in column if value is not None]
            spreads[metric] = {
                "mean": fmean(values),
                "sd": stdev(values) if len(values) > 1 else None,
                "min": min(values),
                "max": max(values),
            }
            metrics.append(label | {"metric": metric, "seeds": len(values), **spreads[metric]})
        ranking = spreads[first.ranking_metric]
        brief.append(
            label
            | {
                "seeds": len(members),
                "metric": title(first.ranking_metric),
                **ranking,
                "variables": spreads["variables"]["mean"],
            }
        )
        where = method + (f" at {', '.join(swept)} = {setting}" if swept else "")
        leaders.setdefault(first.ground, []).append(
            (ranking["mean"], ranking["sd"] or 0.0, where, title(first.ranking_metric))
        )
        picks = Counter(term for _, found in members for term in found["terms"])
        variables[f"{setting}: {method}"] = [
            picks[term] / len(members) for term in variables["Variable"]
        ]

    answer = "\n".join(_verdict(rivals) for rivals in leaders.values())
    tables = {"metrics": table_of(metrics), "variables": variables, "runs": table_of(runs)}
    for key, table in tables.items():
        write_csv(folder / f"{key}.csv", table)
    write_text(folder / "sweep.html", sweep_page(name, answer, swept, tables))
    return "\n".join(
        [
            "",
            f"Setting: {', '.join(swept) or 'nothing but the seed varies'}",
            text_table(table_of(brief)),
            "",
            answer,
        ]
    )


def _verdict(rivals: list[tuple[float, float, str, str]]) -> str:
    mean, spread, where, metric = min(rivals, key=lambda rival: rival[0])
    close = sum(rival[0] <= mean + spread + 1e-9 * abs(mean) for rival in rivals) - 1
    words = f"{'Lowest mean' if len(rivals) > 1 else 'Mean'} {metric}: {where} ({number(mean)})."
    return words + f" {close} other(s) lie within one standard deviation of it over the seeds." * (
        close > 0
    )
