"""What should worry a reader: the study's warnings, and what its figures show."""

import math
from collections.abc import Iterator

from fewfit.errors import listing
from fewfit.figures import about, percent
from fewfit.notices import WARNINGS, Notice
from fewfit.report.answers import has_costs
from fewfit.study.records import Findings
from fewfit.study.summary import Summary

FEW_EVENTS_PER_COEFFICIENT = 10
SOUND_SLOPES = (0.75, 1.35)
# A variable is shaky if fewer of the resamples choose it.
STEADY = 0.5


def ranked_warnings(summary: Summary) -> list[Notice]:
    return sorted(
        (each for each in summary.notices if each.warns), key=lambda each: WARNINGS.index(each.code)
    )


def _about_evidence(summary: Summary) -> Iterator[str]:
    method = summary.chosen
    if not summary.recommendation.found_signal:
        yield "No method clearly beats chance, so the variables and effects below may be noise."
    if not summary.rows.test:
        yield "There are no test rows, so nothing has checked the final choice on rows that had no say in it."
    if not summary.resamples:
        yield "Nothing was resampled, so every choice rests on rows that flatter it."
    elif method.test and summary.rows.test:
        loss, (_, high) = method.test[summary.loss], method.intervals[summary.loss]
        # The test figure has its own noise, as a sample of its size would.
        margin = (high - method.judged[summary.loss]) * math.sqrt(
            1 + summary.rows.train / summary.rows.test
        )
        if loss > method.judged[summary.loss] + margin:
            yield (
                f"It does clearly worse on the test rows than expected: an error of {about(loss)} against "
                f"{about(method.judged[summary.loss])}. Those rows may differ from the training rows."
            )


def _about_the_model(findings: Findings) -> Iterator[str]:
    summary = findings.summary
    method, figures = summary.chosen, summary.chosen.diagnostics
    if (
        figures
        and figures.events_per_parameter
        and figures.events_per_parameter < FEW_EVENTS_PER_COEFFICIENT
    ):
        yield (
            f"The rarer class has only {figures.events_per_parameter:.1f} rows for each "
            f"coefficient, where 10 "
            "are usually advised. Single effects are uncertain."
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
    if summary.cutoff and has_costs(summary):
        ours, *others = findings.tables["costs"]["expected_cost"]
        if ours >= min(others):
            yield "At this cutoff the model costs no less than treating every row alike."


def doubts(findings: Findings) -> list[str]:
    return [*_about_evidence(findings.summary), *_about_the_model(findings)]
