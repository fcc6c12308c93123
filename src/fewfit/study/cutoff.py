"""The cutoff step: choose each method's cutoff on training rows, then report it on test rows."""

from dataclasses import replace
from functools import partial

import numpy as np

from fewfit.assess import cutoffs
from fewfit.engine.metrics import Ranking
from fewfit.engine.weighting import mean_of, weights_at
from fewfit.figures import percent
from fewfit.notices import Code, Notice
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
    methods, models, rule = dict(summary.methods), dict(assessed.models), settings.applied_rule
    # A share needs no outcomes, so the final model's own predictions cannot flatter it.
    rows_of = evidence.training_rows if rule == "share" else evidence.tuning_rows
    for name, method in summary.finished.items():
        cutoff = cutoffs.choose_cutoff(Ranking.of(*rows_of(name, predictions)), settings)
        method = _at_cutoff(evidence, name, predictions, method, cutoff)
        methods[name] = (
            _resampled(evidence, name, predictions, method, cutoff) if evidence.held_out else method
        )
        models[name] = replace(models[name], cutoff=cutoff)

    resampled = evidence.held_out and rule != "share"
    basis = "fixed" if rule == "fixed" else "out of fold" if resampled else "in sample"
    summary = summary.with_(methods=methods, cutoff={"rule": rule, "basis": basis})
    if rule == "share":
        summary = summary.with_(
            notices=[*summary.notices, *_missed_share(summary.chosen, settings.value or 0)]
        )
    if (final := assessed.final) and summary.final and (whole := evidence.split.whole):
        cutoff = models[summary.recommended].cutoff
        if rule == "share":
            ranking = Ranking.of(whole.y, final.predict_rows(whole), whole.population)
            cutoff = cutoffs.choose_cutoff(ranking, settings)
        final = replace(final, cutoff=cutoff)
        summary = summary.with_(final=summary.final.with_(cutoff=cutoff))
    return Assessment(
        summary, assessed.tables | cutoff_tables(evidence, predictions, summary), models, final
    )


def _missed_share(method: Finished, wanted: float) -> list[Notice]:
    called = method.train_at_cutoff["share_called"]
    text = (
        f"The cutoff calls {percent(called)} of the rows, not {percent(wanted)}: rows with "
        f"equal scores stay together."
    )
    return [Notice(Code.SHARE_MISSED, text)] * (
        abs(called - wanted) > max(0.005, 0.15 * min(wanted, 1 - wanted))
    )


def _at_cutoff(
    evidence: Evidence, name: str, predictions: Predictions, method: Finished, cutoff: float
) -> Finished:
    settings, test = evidence.config.cutoff, evidence.test_rows(name, predictions)
    return method.with_(
        cutoff=cutoff,
        train_at_cutoff=cutoffs.at_cutoff(
            evidence.training_rows(name, predictions), cutoff, settings
        ),
        at_cutoff=test and cutoffs.at_cutoff(test, cutoff, settings),
        hindsight_cutoff=test and cutoffs.choose_cutoff(Ranking.of(*test), settings),
    )


def _resampled(
    evidence: Evidence, name: str, predictions: Predictions, method: Finished, cutoff: float
) -> Finished:
    """Each resample is judged at a cutoff that was chosen on other rows."""
    settings = evidence.config.cutoff
    train = evidence.split.train
    held_out = evidence.out_of_fold(name)
    unseen = cutoffs.cross_fitted(train.y, train.population, evidence.held_out, held_out, settings)
    judged = list(zip(evidence.folds(name), unseen, strict=True))
    means, intervals = evidence.scored.summarise(
        [cutoffs.at_cutoff(*each, settings) for each in judged],
        evidence.scored.of_decisions(
            np.concatenate([fold.p >= own for fold, own in judged]),
            partial(cutoffs.rates_and_cost, settings),
        ),
        method.train_at_cutoff,
        int(method.fit["parameters"]),
    )
    own = [cutoffs.choose_cutoff(Ranking.of(*fold), settings) for fold, _ in judged]
    weights = weights_at(train.population, probe_rows(train))
    decisions = predictions.train[name][probe_rows(train)] >= cutoff
    flips = np.array([(fit.probes >= cutoff) != decisions for fit in evidence.runs[name].resamples])
    return method.with_(
        resampled_at_cutoff=means,
        intervals_at_cutoff=intervals,
        cutoff_spread=dict(zip(QUARTILES, np.quantile(own, np.arange(5) / 4), strict=True)),
        stability=method.stability
        | {
            "decision_flips": mean_of(flips.mean(axis=0), weights),
            "rows_that_ever_flip": mean_of(flips.max(axis=0), weights),
        },
    )
