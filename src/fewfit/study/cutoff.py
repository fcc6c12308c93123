"""The cutoff step: choose each method's cutoff on training rows, then report it on test rows."""

import platform
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version
from typing import Any

import numpy as np

from fewfit import __version__
from fewfit.assess import cutoffs
from fewfit.engine.metrics import Ranking, classify
from fewfit.files import Table, plain, stacked, table_of
from fewfit.fingerprint import code_digests
from fewfit.model.fitted import Model
from fewfit.study.evidence import Evidence, Predictions
from fewfit.study.records import Findings
from fewfit.study.select import probe_rows

FORMAT_VERSION = 1


@cache
def _versions() -> dict[str, str]:
    libraries = {
        name: version(name) for name in ("numpy", "scipy", "numba", "pandas", "statsmodels")
    }
    return {"fewfit": __version__, "python": platform.python_version(), **libraries}


def decide(
    evidence: Evidence, findings: Findings, predictions: Predictions, data_hash: str
) -> tuple[Findings, dict[str, Model]]:
    """The finished findings, and each method's model with its cutoff."""
    summary, tables = plain(findings.summary), dict(findings.tables)
    models = {name: selection.model for name, selection in evidence.selections.items()}
    finished = {name: summary["methods"][name] for name in models}
    if evidence.split.train.target.logistic:
        rule = evidence.config.cutoff.applied_rule
        basis = "fixed" if rule == "fixed" else "out of fold" if evidence.held_out else "in sample"
        summary["cutoff"] = {"rule": rule, "basis": basis}
        for name, method in finished.items():
            _add_cutoff(evidence, name, predictions, method)
            models[name] = replace(models[name], cutoff=method["cutoff"])
        tables |= _cutoff_tables(evidence, predictions, summary)
    if evidence.held_out:
        tables["stability"] = table_of(
            [{"method": name, **own["stability"]} for name, own in finished.items()]
        )
    tables["comparison"] = _comparison(summary, finished)
    for kind in ("train", "test"):
        if summary["rows"][kind]:
            tables[f"{kind}_metrics"] = table_of(
                [{"method": name, **own[kind]} for name, own in finished.items()]
            )
    summary = {
        "format_version": FORMAT_VERSION,
        "recommended": summary["recommended"],
        **summary,
        "tables": sorted(tables),
        "config": evidence.config.deciding_values(),
        "data_hash": data_hash,
        "code": code_digests(),
        "versions": _versions(),
    }
    return Findings(plain(summary), plain(tables)), models


def _add_cutoff(
    evidence: Evidence, name: str, predictions: Predictions, method: dict[str, Any]
) -> None:
    settings, train, test = evidence.config.cutoff, evidence.split.train, evidence.split.test
    method["cutoff"] = cutoff = cutoffs.choose_cutoff(
        Ranking.of(*evidence.tuning_rows(name, predictions)), settings
    )
    method["train_at_cutoff"] = cutoffs.at_cutoff(
        train.y, predictions.train[name], cutoff, settings
    )
    if len(test):
        p = predictions.test[name]
        method["at_cutoff"] = cutoffs.at_cutoff(test.y, p, cutoff, settings)
        method["hindsight_cutoff"] = cutoffs.choose_cutoff(Ranking.of(test.y, p), settings)
    if not evidence.held_out:
        return
    fits = evidence.runs[name].resamples
    held_out = [fit.held_out for fit in fits]
    pairs = zip(evidence.held_out, held_out, strict=True)
    own = [cutoffs.choose_cutoff(Ranking.of(train.y[rows], p), settings) for rows, p in pairs]
    method["cutoff_spread"] = dict(
        zip(("min", "q1", "median", "q3", "max"), np.quantile(own, np.arange(5) / 4), strict=True)
    )
    unseen = cutoffs.cross_fitted(train.y, evidence.held_out, held_out, settings)
    judged = list(zip(evidence.held_out, held_out, unseen, strict=True))
    method["resampled_at_cutoff"], method["intervals_at_cutoff"] = evidence.scored.summarise(
        [cutoffs.at_cutoff(train.y[rows], p, own, settings) for rows, p, own in judged],
        evidence.scored.of_decisions(
            np.concatenate([p >= own for _, p, own in judged]),
            partial(cutoffs.rates_and_cost, settings),
        ),
        method["train_at_cutoff"],
        method["fit"]["parameters"],
    )
    decisions = predictions.train[name][probe_rows(train)] >= cutoff
    flips = np.array([(fit.probes >= cutoff) != decisions for fit in fits])
    method["stability"] |= {
        "decision_flips": flips.mean(),
        "rows_that_ever_flip": flips.any(axis=0).mean(),
    }


def _cutoff_tables(
    evidence: Evidence, predictions: Predictions, summary: dict[str, Any]
) -> dict[str, Table]:
    settings, test, name = evidence.config.cutoff, evidence.split.test, summary["recommended"]
    basis = "out of fold" if evidence.held_out else "training"
    chosen, grid = [], []
    for each in evidence.selections:
        method = summary["methods"][each]
        chosen.append({
            "method": each, "cutoff": method["cutoff"], **method.get("cutoff_spread", {}),
            **{f"test_{key}": value for key, value in (method["at_cutoff"] or {}).items()},
            **({"hindsight_cutoff": method["hindsight_cutoff"]} if len(test) else {}),
        })  # fmt: skip
        scored = {
            "training": (evidence.split.train.y, predictions.train[each]),
            basis: evidence.tuning_rows(each, predictions),
        }
        scored |= {"test": (test.y, predictions.test[each])} if len(test) else {}
        grid += [
            {"method": each, "rows": rows, "cutoff": cutoff, **classify(*pair, cutoff)}
            for rows, pair in scored.items()
            for cutoff in cutoffs.GRID
        ]
    rankings = {basis: Ranking.of(*evidence.tuning_rows(name, predictions))}
    rankings |= {"test": Ranking.of(test.y, predictions.test[name])} if len(test) else {}
    return {
        "cutoffs": table_of(chosen),
        "cutoff_grid": table_of(grid),
        "cutoff_curves": cutoffs.cutoff_curves(rankings[basis], settings),
        "gains": stacked(
            "on", {rows: cutoffs.gains(ranking) for rows, ranking in rankings.items()}
        ),
        "costs": _costs(evidence, summary["methods"][name], name),
    }


def _costs(evidence: Evidence, method: dict[str, Any], name: str) -> Table:
    """The recommended model's cost per row, beside deciding every row alike."""
    settings, train, test = evidence.config.cutoff, evidence.split.train, evidence.split.test
    expected = method.get("resampled_at_cutoff", method["train_at_cutoff"])["cost"]
    low, high = method.get("intervals_at_cutoff", {}).get("cost", (None, None))
    tested = (method["at_cutoff"] or {}).get("cost")
    rows = [
        {"policy": name, "expected_cost": expected, "low": low, "high": high, "test_cost": tested}
    ]
    for policy, cutoff in (
        ("accept all (all positive)", 0.0),
        ("refuse all (all negative)", cutoffs.NOBODY),
    ):
        on_train, on_test = (
            cutoffs.at_cutoff(y, np.zeros(len(y)), cutoff, settings)["cost"] if len(y) else None
            for y in (train.y, test.y)
        )
        rows.append({"policy": policy, "expected_cost": on_train, "test_cost": on_test})
    return table_of(rows)


def _comparison(summary: dict[str, Any], finished: dict[str, Any]) -> Table:
    """One row per finished method, best first."""
    loss, rows = summary["loss"], []
    others = (
        ("auc", "accuracy", "kappa", "f1") if summary["family"] == "logistic" else ("mae", "r2")
    )
    for name, method in finished.items():
        row = {"method": name, "variables": len(method["terms"])}
        if summary["resamples"]:
            row |= {f"cv_{loss}": method["resampled"][loss]}
            row |= {
                f"minus_best{'' if key == 'mean' else f'_{key}'}": gap
                for key, gap in method["difference"].items()
            }
            row |= {f"cv_{key}": method["resampled"][key] for key in others}
        else:
            row |= {"train_bic": method["fit"]["bic"]} | {
                f"train_{key}": method["train"][key] for key in (loss, *others)
            }
        if method["test"]:
            row |= {f"test_{key}": method["test"][key] for key in (loss, *others)}
        tied = name in summary["recommendation"]["tied"]
        rows.append(
            row
            | {
                "verdict": "recommended"
                if name == summary["recommended"]
                else "tie"
                if tied
                else ""
            }
        )
    key = f"cv_{loss}" if summary["resamples"] else "train_bic"
    return table_of(sorted(rows, key=lambda row: float(f"{row[key]:.9g}")))
