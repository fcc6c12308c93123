"""What should worry a reader: the study's warnings, and what its figures show."""

import math
from collections.abc import Iterator
from functools import partial

from fewfit.errors import listing
from fewfit.figures import about, percent, rounded
from fewfit.notices import WARNINGS, Notice
from fewfit.report.answers import chosen_cutoff, cost_beside_the_cheapest_policy, has_costs
from fewfit.study.records import Findings
from fewfit.study.summary import Summary
from fewfit.tabular import rows_where

FEW_EVENTS_PER_COEFFICIENT = 10
SOUND_SLOPES = (0.75, 1.35)
# A variable is shaky if fewer of the resamples choose it.
STEADY = 0.5


def ranked_warnings(summary: Summary) -> list[Notice]:
    return sorted(
        (each for each in summary.notices if each.warns), key=lambda each: WARNINGS.index(each.code)
    )


def _about_evidence(summary: Summary) -> Iterator[str]:
    if not summary.recommendation.found_signal:
        yield "No method clearly beats chance, so the variables and effects below may be noise."
    if not summary.rows.test:
        yield "There are no test rows, so nothing has checked the final choice on rows that had no say in it."
    if not summary.resamples:
        yield "Nothing was resampled, so every choice rests on rows that flatter it."


def _about_test_rows(findings: Findings) -> Iterator[str]:
    summary = findings.summary
    method, rows, positives = summary.chosen, summary.rows, summary.positives
    if not method.test:
        return
    # The test figures have their own noise, as a sample of their size would.
    growth, expected, loss = math.sqrt(1 + rows.train / rows.test), method.judged, summary.loss
    high = (
        method.intervals[loss][1]
        if summary.resamples
        else expected[loss] * (1 + 3 / math.sqrt(rows.train))
    )
    low = (
        method.intervals["auc"][0]
        if "auc" in method.intervals
        else expected.get("auc", 0) - 1 / math.sqrt(rows.train)
    )
    worse = (
        "It does clearly worse on the test rows than expected: {}. Those rows may differ from "
        "the training rows."
    )
    if positives and positives.test in (0, rows.test):
        yield "The test rows are all of one class, so they cannot show how well it ranks rows."
    elif positives and method.test["auc"] < expected["auc"] - max(
        1.5 * growth * (expected["auc"] - low), 0.02
    ):
        yield worse.format(f"an AUC of {method.test['auc']:.2f} against {expected['auc']:.2f}")
    elif method.test[loss] > expected[loss] + max(
        growth * (high - expected[loss]), 0.05 * expected[loss]
    ):
        yield worse.format(
            f"an error of {about(method.test[loss])} against {about(expected[loss])}"
        )

    bins = rows_where(findings.tables[f"{summary.recommended}/calibration"], "rows", "test")
    actual, predicted = (sum(bins[key]) / sum(bins["n"]) for key in ("observed", "expected"))
    spread = math.sqrt(predicted * (1 - predicted)) if positives else expected["rmse"]
    scale = min(predicted, 1 - predicted) if positives else spread
    if abs(actual - predicted) > max(3 * spread * growth / math.sqrt(rows.train), 0.1 * scale):
        shown = percent if positives else partial(rounded, digits=4)
        yield (
            f"On the test rows it is off on average: it predicts {shown(predicted)}, where the "
            f"outcomes give {shown(actual)}."
        )


def _about_the_model(findings: Findings) -> Iterator[str]:
    summary = findings.summary
    method, figures = summary.chosen, summary.chosen.diagnostics
    events = figures.events_per_parameter if figures else None
    if events and events < FEW_EVENTS_PER_COEFFICIENT:
        yield (
            f"The rarer class has only {events:.1f} rows for each coefficient, where "
            f"{FEW_EVENTS_PER_COEFFICIENT} are usually advised. Single effects are uncertain."
        )
    slopes = (
        list(figures.calibration_slope.values())
        if figures and summary.recommendation.found_signal
        else []
    )
    if slopes and (max(slopes) < SOUND_SLOPES[0] or min(slopes) > SOUND_SLOPES[1]):
        yield (
            f"Its predictions are too {'extreme' if slopes[0] < 1 else 'timid'}: the "
            f"calibration slope is {slopes[0]:.2f}, and should be 1."
        )
    if summary.resamples:
        chosen = findings.tables["selection_frequency"]
        shares = dict(zip(chosen["Variable"], chosen[summary.recommended], strict=True))
        if shaky := [name for name in method.terms if shares.get(name, 1) < STEADY]:
            yield (
                f"With slightly different rows, it would often not keep {listing(shaky, 5)}. The very same "
                f"variables came up in {percent(method.stability['same_as_final'])} of the resamples."
            )
    if summary.cutoff and chosen_cutoff(findings)["share_called"] in (0, 1):
        yield "At this cutoff every row gets the same decision."
    elif summary.cutoff and has_costs(summary):
        ours, other = cost_beside_the_cheapest_policy(findings)
        if ours >= other["expected_cost"]:
            yield "At this cutoff the model is expected to cost no less than treating every row alike."


def doubts(findings: Findings) -> list[str]:
    return [
        *_about_evidence(findings.summary),
        *_about_test_rows(findings),
        *_about_the_model(findings),
    ]
