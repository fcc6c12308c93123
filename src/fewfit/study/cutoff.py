"""The cutoff step: choose each method's cutoff on training rows, then report it on test rows."""

from dataclasses import replace
from functools import partial

import numpy as np

from fewfit.assess import cutoffs
from fewfit.engine.metrics import Ranking
from fewfit.study.cutoff_tables import cutoff_tables
from fewfit.study.evidence import Evidence
from fewfit.study.records import Assessment, Predictions
from fewfit.study.select import probe_rows
from fewfit.study.summary import Finished

QUARTILES = ("min", "q1", "median", "q3", "max")


def choose_cutoffs(
    evidence: Evidence, assessed: Assessment, predictions: Predictions
) -> Assessment:
    """A numeric target has none."""
    summary, settings = assessed.summary, evidence.config.cutoff
    if not summary.kind.has_classes:
        return assessed
    methods, models = dict(summary.methods), dict(assessed.models)
    for name, method in summary.finished.items():
        cutoff = cutoffs.choose_cutoff(
            Ranking.of(*evidence.tuning_rows(name, predictions)), settings
        )
        method = _at_cutoff(evidence, name, predictions, method, cutoff)
        methods[name] = (
            _resampled(evidence, name, predictions, method, cutoff) if evidence.held_out else method
        )
        models[name] = replace(models[name], cutoff=cutoff)
    rule = settings.applied_rule
    basis = "fixed" if rule == "fixed" else "out of fold" if evidence.held_out else "in sample"
    summary = summary.with_(methods=methods, cutoff={"rule": rule, "basis": basis})
    return Assessment(
        summary, assessed.tables | cutoff_tables(evidence, predictions, summary), models
    )


def _at_cutoff(
    evidence: Evidence, name: str, predictions: Predictions, method: Finished, cutoff: float
) -> Finished:
    settings, y, p = evidence.config.cutoff, evidence.split.test.y, predictions.test[name]
    return method.with_(
        cutoff=cutoff,
        train_at_cutoff=cutoffs.at_cutoff(
            evidence.split.train.y, predictions.train[name], cutoff, settings
        ),
        at_cutoff=cutoffs.at_cutoff(y, p, cutoff, settings) if len(y) else None,
        hindsight_cutoff=cutoffs.choose_cutoff(Ranking.of(y, p), settings) if len(y) else None,
    )


def _resampled(
    evidence: Evidence, name: str, predictions: Predictions, method: Finished, cutoff: float
) -> Finished:
    """Each resample is judged at a cutoff that was chosen on other rows."""
    settings, train, held_out = (
        evidence.config.cutoff,
        evidence.split.train,
        evidence.out_of_fold(name),
    )
    unseen = cutoffs.cross_fitted(train.y, evidence.held_out, held_out, settings)
    judged = list(zip((train.y[rows] for rows in evidence.held_out), held_out, unseen, strict=True))
    means, intervals = evidence.scored.summarise(
        [cutoffs.at_cutoff(*each, settings) for each in judged],
        evidence.scored.of_decisions(
            np.concatenate([p >= own for _, p, own in judged]),
            partial(cutoffs.rates_and_cost, settings),
        ),
        method.train_at_cutoff,
        int(method.fit["parameters"]),
    )
    own = [cutoffs.choose_cutoff(Ranking.of(y, p), settings) for y, p, _ in judged]
    decisions = predictions.train[name][probe_rows(train)] >= cutoff
    flips = np.array([(fit.probes >= cutoff) != decisions for fit in evidence.runs[name].resamples])
    return method.with_(
        resampled_at_cutoff=means,
        intervals_at_cutoff=intervals,
        cutoff_spread=dict(zip(QUARTILES, np.quantile(own, np.arange(5) / 4), strict=True)),
        stability=method.stability
        | {"decision_flips": flips.mean(), "rows_that_ever_flip": flips.any(axis=0).mean()},
    )
