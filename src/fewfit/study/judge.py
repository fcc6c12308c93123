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
    sizes = {name: len(own.terms) for name, own in described.items()}
    candidates = evidence.split.variables
    if not evidence.held_out:
        bics = {name: own.fit["bic"] for name, own in described.items()}
        null = next(iter(described.values())).fit["null_bic"]
        return Judgement(judge_in_sample(bics, null, sizes, len(candidates)), described)

    scored, loss = evidence.scored, evidence.split.train.family.loss
    of_intercept = scored.estimates(baseline := evidence.out_of_fold(None))
    folds = {name: evidence.fold_metrics(name) for name in described}
    methods, losses, errors, p_values, shares, joint_ranks = {}, {}, {}, {}, {}, np.zeros(1)
    for name, method in described.items():
        predictions = evidence.out_of_fold(name)
        own, ranks = scored.loss(predictions), scored.ranks(predictions, baseline)
        losses[name], errors[name] = scored.means(folds[name], {loss: own})[loss], own.error
        # Ranks have more power on small tables, and the tails and the loss for an effect on few rows.
        p_values[name] = min(
            scored.rank_p_value(ranks),
            scored.tail_p_value(predictions, baseline),
            scored.loss_p_value(own, of_intercept[loss]),
        )
        joint_ranks = joint_ranks + ranks
        picks = [fit.terms for fit in evidence.runs[name].resamples]
        shares[name], steadiness = stability(method.terms, picks)
        methods[name] = method.with_(loss_error=errors[name], stability=steadiness)
    with_signal = methods_with_signal(scored.rank_p_value(joint_ranks), p_values)
    verdict = judge_resampled(losses, errors, of_intercept[loss].value, sizes, with_signal)
    methods, differences = _beside_the_best(evidence, methods, folds, verdict.best)
    tables = {
        "resampled": differences,
        "folds": table_of([
            {"method": name, "resample": count, **fold}
            for name, own in folds.items() for count, fold in enumerate(own, 1)
        ]),
        "selection_frequency": by_variable(candidates, shares),
    }  # fmt: skip
    intercept_alone = scored.means(evidence.fold_metrics(None), of_intercept)
    return Judgement(verdict, methods, intercept_alone, tables)


def _beside_the_best(
    evidence: Evidence, methods: dict[str, Finished], folds: dict[str, list[Metrics]], best: str
) -> tuple[dict[str, Finished], Table]:
    """Every metric with its interval and its paired difference.

    Estimates are as long as the table, so only the best method's are kept.
    """
    scored, loss = evidence.scored, evidence.split.train.family.loss
    of_best = scored.estimates(evidence.out_of_fold(best))
    best_means, compared, rows = scored.means(folds[best], of_best), {}, []
    for name, method in methods.items():
        estimates = of_best if name == best else scored.estimates(evidence.out_of_fold(name))
        size = int(method.fit["parameters"])
        means, intervals = scored.summarise(folds[name], estimates, method.train, size)
        for metric, (low, high) in intervals.items():
            lead = means[metric] - best_means[metric]
            least, most = replace(estimates[metric] - of_best[metric], value=lead).interval()
            if metric == loss:
                gap = {"mean": lead, "low": least, "high": most}
                compared[name] = method.with_(resampled=means, intervals=intervals, difference=gap)
            rows.append({
                "method": name, "metric": metric, "mean": means[metric], "low": low, "high": high,
                "minus_best": lead, "minus_best_low": least, "minus_best_high": most,
            })  # fmt: skip
    return compared, table_of(rows)
