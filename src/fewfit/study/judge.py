"""Comparing a study's methods on the rows that its resamples held out."""

from dataclasses import replace
from typing import Any

import numpy as np

from fewfit.assess import verdict as comparison
from fewfit.files import Table, table_of
from fewfit.study.evidence import Evidence
from fewfit.study.records import Findings


def by_variable(names: list[str], values: dict[str, dict[str, Any]]) -> Table:
    """A variable-by-method table, with the most often chosen variables first."""
    ordered = sorted(names, key=lambda term: -sum(own.get(term, 0) for own in values.values()))
    return {"Variable": ordered} | {
        name: [own.get(term, 0) for term in ordered] for name, own in values.items()
    }


def compare_resampled(evidence: Evidence, findings: Findings) -> comparison.Verdict:
    summary, scored = findings.summary, evidence.scored
    methods, loss = summary["methods"], summary["loss"]
    folds = {name: evidence.fold_metrics(name) for name in evidence.selections}
    of_intercept = scored.estimates(evidence.out_of_fold(None))
    summary["intercept_alone"] = scored.means(evidence.fold_metrics(None), of_intercept)
    baseline = of_intercept[loss]
    errors, p_values, shares, joint_ranks = {}, {}, {}, np.zeros(1)
    for name, own in folds.items():
        method, predictions = methods[name], evidence.out_of_fold(name)
        estimates = scored.estimates(predictions)
        method["resampled"], method["intervals"] = scored.summarise(
            own, estimates, method["train"], method["fit"]["parameters"]
        )
        errors[name] = method["loss_error"] = estimates[loss].error
        # Ranks have more power on small tables, and the loss for an effect on few rows.
        ranks = scored.ranks(predictions, evidence.out_of_fold(None))
        p_values[name] = min(
            scored.rank_p_value(ranks), scored.loss_p_value(estimates[loss], baseline)
        )
        joint_ranks = joint_ranks + ranks
        picked = [fit.terms for fit in evidence.runs[name].resamples]
        shares[name], method["stability"] = comparison.stability(method["terms"], picked)
    verdict = comparison.judge_resampled(
        {name: methods[name]["resampled"][loss] for name in folds},
        errors,
        baseline.value,
        {name: len(selection.terms) for name, selection in evidence.selections.items()},
        comparison.methods_with_signal(scored.rank_p_value(joint_ranks), p_values),
    )
    findings.tables["resampled"] = _beside_the_best(evidence, summary, verdict.best)
    findings.tables["folds"] = table_of(
        [
            {"method": name, "resample": i + 1, **fold}
            for name, own in folds.items()
            for i, fold in enumerate(own)
        ]
    )
    findings.tables["selection_frequency"] = by_variable(summary["variables"], shares)
    return verdict


def _beside_the_best(evidence: Evidence, summary: dict[str, Any], best_name: str) -> Table:
    """Every metric with its paired difference. Estimates are as long as the table, so none was kept."""
    scored, methods, loss = evidence.scored, summary["methods"], summary["loss"]
    best, rows = scored.estimates(evidence.out_of_fold(best_name)), []
    for name in evidence.selections:
        method, estimates = methods[name], scored.estimates(evidence.out_of_fold(name))
        for metric, (low, high) in method["intervals"].items():
            mean = method["resampled"][metric]
            lead = mean - methods[best_name]["resampled"][metric]
            least, most = replace(estimates[metric] - best[metric], value=lead).interval()
            if metric == loss:
                method["difference"] = {"mean": lead, "low": least, "high": most}
            rows.append({
                "method": name, "metric": metric, "mean": mean, "low": low, "high": high,
                "minus_best": lead, "minus_best_low": least, "minus_best_high": most,
            })  # fmt: skip
    return table_of(rows)
