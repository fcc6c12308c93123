"""The evaluate step: metrics out of fold and on test rows, stability, and the recommendation.

Test rows are only reported on. The verdict comes from the training rows alone.
"""

from collections import Counter
from typing import Any

import numpy as np

from fewfit.assess import roc, variables
from fewfit.assess import verdict as comparison
from fewfit.assess.uncertainty import units_of
from fewfit.engine.metrics import measure
from fewfit.errors import FewfitError
from fewfit.files import Table, stacked, table_of
from fewfit.model.inference import Inference
from fewfit.study import wording
from fewfit.study.diagnose import diagnose
from fewfit.study.evidence import Evidence, Predictions
from fewfit.study.judge import by_variable, compare_resampled
from fewfit.study.records import Findings


def evaluate(evidence: Evidence) -> tuple[Findings, Predictions]:
    split, target = evidence.split, evidence.split.train.target
    if not evidence.selections:
        reasons = (f"{name}: {run.reason}" for name, run in evidence.runs.items())
        raise FewfitError("\n".join(["No method can run on this table.", *reasons]))
    methods: dict[str, Any] = {
        name: {"status": "skipped", "reason": run.reason} for name, run in evidence.runs.items()
    }
    tables: dict[str, Table] = {}
    predictions, inferences = Predictions({}, {}), {}
    for name, selection in evidence.selections.items():
        inferences[name] = inference = Inference(selection.model, split.train)
        predictions.train[name] = inference.fitted
        predictions.test[name] = selection.model.predict_rows(split.test)
        methods[name] = _describe(evidence, name, inference, predictions)
        tables[f"{name}/coefficients"] = inference.coefficients()
        tables |= {f"{name}/{key}": table for key, table in selection.tables.items()}
        if target.logistic:
            tables[f"{name}/histogram"] = _histogram(split.train.y, inference.fitted)

    summary: dict[str, Any] = {
        "family": "logistic" if target.logistic else "linear",
        "target": vars(target),
        "rows": {"train": len(split.train), "test": len(split.test)},
        "positives": {"train": int(split.train.y.sum()), "test": int(split.test.y.sum())}
        if target.logistic
        else None,
        "variables": split.encoding.names,
        "resamples": len(evidence.held_out),
        "loss": "log_loss" if target.logistic else "rmse",
        "notes": split.notes,
        "warnings": [*variables.possible_leaks(split.train), *split.warnings],
        "methods": methods,
    }
    findings = Findings(summary, tables)
    if evidence.held_out:
        verdict = compare_resampled(evidence, findings)
    else:
        sizes = {name: len(selection.terms) for name, selection in evidence.selections.items()}
        bics = {name: methods[name]["fit"]["bic"] for name in sizes}
        verdict = comparison.judge_in_sample(
            bics, methods[next(iter(sizes))]["fit"]["null_bic"], sizes, len(summary["variables"])
        )
    summary["recommended"] = verdict.recommended
    summary["recommendation"] = {
        "basis": "out of fold" if evidence.held_out else "training BIC",
        "best": verdict.best,
        "tied": verdict.tied,
        "found_signal": bool(verdict.with_signal),
        "text": wording.recommendation(verdict, summary, split.train.groups),
    }
    summary["warnings"] += [
        f"{verdict.recommended}: {each}" for each in methods[verdict.recommended]["warnings"]
    ]
    tables["variables"] = by_variable(summary["variables"], {
        name: dict.fromkeys(selection.terms, 1) for name, selection in evidence.selections.items()
    })  # fmt: skip
    if target.logistic:
        _add_roc(evidence, predictions, findings)
    else:
        tables["shapes"] = variables.shapes(split.train)
    fulls = [name for name in inferences if evidence.config.methods[name]["kind"] == "full"]
    for name in dict.fromkeys([verdict.recommended, *fulls[:1]]):
        scored = {
            "out of fold" if evidence.held_out else "training": evidence.tuning_rows(
                name, predictions
            )
        }
        scored |= {"test": (split.test.y, predictions.test[name])} if len(split.test) else {}
        methods[name]["diagnostics"], own = diagnose(inferences[name], scored, split.row_names)
        tables |= {f"{name}/{key}": table for key, table in own.items()}
    return findings, predictions


def _describe(
    evidence: Evidence, name: str, inference: Inference, predictions: Predictions
) -> dict[str, Any]:
    selection, split, logistic = evidence.selections[name], evidence.split, inference.logistic
    fits = evidence.runs[name].resamples
    seen = Counter(topic for fit in fits for topic in wording.topics(fit.warnings))
    return {
        "status": "ok",
        "terms": selection.terms,
        "criterion": selection.criterion,
        "score": selection.score,
        "estimation": selection.model.estimation,
        "details": selection.details,
        "warnings": selection.warnings
        + [f"In {n} of {len(fits)} resamples, {topic}." for topic, n in seen.items()],
        "notes": selection.notes,
        "fit": inference.statistics(),
        "train": measure(split.train.y, predictions.train[name], logistic),
        "test": measure(split.test.y, predictions.test[name], logistic)
        if len(split.test)
        else None,
        "resampled": None,
        "cutoff": None,
        "at_cutoff": None,
    }


def _histogram(y: np.ndarray, p: np.ndarray) -> Table:
    edges = np.linspace(0, 1, 21)
    negative, positive = (np.histogram(p[y == outcome], edges)[0] for outcome in (0, 1))
    return {"from": edges[:-1], "to": edges[1:], "negative": negative, "positive": positive}


def _add_roc(evidence: Evidence, predictions: Predictions, findings: Findings) -> None:
    """Curves and DeLong's tests on the test rows, or else curves on the training rows."""
    y, summary = evidence.split.test.y, findings.summary
    tested = min(y.sum(), len(y) - y.sum()) >= 2
    summary["roc_rows"] = "test" if tested else "out-of-fold" if evidence.held_out else "training"
    scored = {
        n: (y, p) if tested else evidence.tuning_rows(n, predictions)
        for n, p in predictions.test.items()
    }
    findings.tables["roc"] = stacked(
        "method", {name: roc.roc_curve(*pair) for name, pair in scored.items()}
    )
    if tested:
        shares = {name: roc.placements(*pair) for name, pair in scored.items()}
        against = shares[summary["recommended"]]
        clusters = units_of(evidence.split.test, np.arange(len(y)))
        units = None if clusters is None else (clusters[y == 1], clusters[y == 0])
        findings.tables["test_auc"] = table_of(
            [
                {
                    "method": name,
                    **roc.auc_interval(own, units),
                    **roc.paired_test(own, against, units),
                }
                for name, own in shares.items()
            ]
        )
