"""Comparing a study's methods on the rows that its resamples held out, or else in sample."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from fewfit.assess.verdict import (
    Verdict,
    judge_in_sample,
    judge_resampled,
    methods_with_signal,
    stability,
)
from fewfit.engine.metrics import Metrics
from fewfit.study.evidence import Evidence
from fewfit.study.summary import Finished
from fewfit.tabular import Table, table_of


@dataclass(frozen=True, eq=False)
class Judgement:
    """Without resamples, there are no `tables` and no metrics of the intercept alone."""

    verdict: Verdict
    methods: dict[str, Finished]
    intercept_alone: Metrics = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)


def by_variable(names: list[str], values: Mapping[str, Mapping[str, float]]) -> Table:
    """A variable-by-method table, with the most often chosen variables first."""
    ordered = sorted(names, key=lambda term: -sum(own.get(term, 0) for own in values.values()))
    return {"Variable": ordered} | {
        name: [own.get(term, 0) for term in ordered] for name, own in values.items()
    }


def judge(evidence: Evidence, described: dict[str, Finished]) -> Judgement:
    sizes, candidates = (
        {name: len(own.terms) for name, own in described.items()},
        evidence.split.variables,
    )
    if not evidence.held_out:
        bics = {name: own.fit["bic"] for name, own in described.items()}
        null = next(iter(described.values())).fit["null_bic"]
        return Judgement(judge_in_sample(bics, null, sizes, len(candidates)), described)

    scored, loss = evidence.scored, evidence.split.train.family.loss
    of_intercept = scored.estimates(baseline := evidence.out_of_fold(None))
    methods, folds, errors, p_values, shares, joint_ranks = {}, [], {}, {}, {}, np.zeros(1)
    for name, method in described.items():
        predictions, own = evidence.out_of_fold(name), evidence.fold_metrics(name)
        estimates = scored.estimates(predictions)
        means, intervals = scored.summarise(
            own, estimates, method.train, int(method.fit["parameters"])
        )
        # Ranks have more power on small tables, and the tails and the loss for an effect on few rows.
        ranks = scored.ranks(predictions, baseline)
        p_values[name] = min(
            scored.rank_p_value(ranks),
            scored.tail_p_value(predictions, baseline),
            scored.loss_p_value(estimates[loss], of_intercept[loss]),
        )
        joint_ranks, errors[name] = joint_ranks + ranks, estimates[loss].error
        shares[name], steadiness = stability(
            method.terms, [fit.terms for fit in evidence.runs[name].resamples]
        )
        methods[name] = method.with_(
            resampled=means, intervals=intervals, loss_error=errors[name], stability=steadiness
        )
        folds += [{"method": name, "resample": i + 1, **fold} for i, fold in enumerate(own)]
    verdict = judge_resampled(
        {name: own.judged[loss] for name, own in methods.items()},
        errors,
        of_intercept[loss].value,
        sizes,
        methods_with_signal(scored.rank_p_value(joint_ranks), p_values),
    )
    methods, differences = _beside_the_best(evidence, methods, verdict.best)
    tables = {
        "resampled": differences,
        "folds": table_of(folds),
        "selection_frequency": by_variable(candidates, shares),
    }
    return Judgement(
        verdict, methods, scored.means(evidence.fold_metrics(None), of_intercept), tables
    )


def _beside_the_best(
    evidence: Evidence, methods: dict[str, Finished], best_name: str
) -> tuple[dict[str, Finished], Table]:
    """Every metric with its paired difference. Estimates are as long as the table, so none was kept."""
    scored, compared = evidence.scored, {}
    best, rows = scored.estimates(evidence.out_of_fold(best_name)), []
    for name, method in methods.items():
        estimates = scored.estimates(evidence.out_of_fold(name))
        for metric, (low, high) in method.intervals.items():
            lead = method.judged[metric] - methods[best_name].judged[metric]
            least, most = replace(estimates[metric] - best[metric], value=lead).interval()
            if metric == evidence.split.train.family.loss:
                compared[name] = method.with_(difference={"mean": lead, "low": least, "high": most})
            rows.append({
                "method": name, "metric": metric, "mean": method.judged[metric], "low": low, "high": high,
                "minus_best": lead, "minus_best_low": least, "minus_best_high": most,
            })  # fmt: skip
    return compared, table_of(rows)
