"""What the terminal shows when a study ends: the result, and the few things that matter beside it."""

from fewfit.errors import listing
from fewfit.notices import Code
from fewfit.report import answers, worries
from fewfit.report.text import outcome, text_table
from fewfit.study.records import Findings
from fewfit.study.summary import Summary

WARNINGS_PRINTED = 5
NOTES_OF_A_KIND = 3
# Notes that change what was modelled are printed. Of many, one line names their variables.
KINDS_OF_NOTE = {
    Code.READING: "", Code.DROPPED_ROWS: "", Code.WEIGHTED: "", Code.FEWER_FOLDS: "",
    Code.LEFT_OUT: "Left out", Code.RETYPED: "Read as another type",
}  # fmt: skip


def brief_notes(summary: Summary) -> list[str]:
    lines, shown = [], 0
    for code, heading in KINDS_OF_NOTE.items():
        own = [each for each in summary.notices if each.code is code]
        if heading and len(own) > NOTES_OF_A_KIND:
            lines.append(f"{heading}: {listing(repr(each.variable) for each in own)}.")
        else:
            lines += [each.text for each in own[: 2 * NOTES_OF_A_KIND]]
            shown += len(own[: 2 * NOTES_OF_A_KIND])
    if filled := dict.fromkeys(
        each.variable for each in summary.notices if each.code is Code.FILLED
    ):
        lines.append(f"Filled the gaps of {listing(map(repr, filled), 5)}.")
    rest = len(summary.notes) - shown
    return [*lines, *[f"The report has {rest:,} more note(s) on the data."] * bool(rest)]


def closing_summary(findings: Findings) -> str:
    summary = findings.summary
    rows = summary.rows
    wanted = ("method", "variables", "verdict", "bic", summary.loss, summary.kind.merit)
    table = answers.distinct_rows(summary, findings.tables["comparison"])
    lines = [
        f"Modelling {outcome(summary)}, with {rows.train:,} training and {rows.test:,} test rows.",
        "",
        text_table({key: column for key, column in table.items() if key.endswith(wanted)}),
        *(
            f"Same model as {name}: {', '.join(others)}."
            for name, others in summary.distinct.items()
            if others
        ),
        *(f"Skipped {name}: {reason}" for name, reason in summary.skipped.items()),
        "",
        summary.recommendation.text,
        f"Variables: {listing(summary.chosen.terms, 20) or 'none'}",
    ]
    if summary.cutoff:
        lines.append(answers.at_the_cutoff(findings))
    if final := summary.final:
        kept = listing(final.terms, 40) or "no variable"
        lines.append(f"Refitted on all {final.rows:,} rows, as models/final.json: {kept}")
    warnings = [each.text for each in worries.ranked_warnings(summary)]
    doubts = [f"Doubt: {each}" for each in worries.doubts(findings)]
    after = [f"Warning: {each}" for each in warnings[:WARNINGS_PRINTED]]
    if len(warnings) > WARNINGS_PRINTED:
        after.append(f"The report has {len(warnings) - WARNINGS_PRINTED} more warning(s).")
    after += doubts + brief_notes(summary)
    return "\n".join([*lines, *[""] * bool(after), *after]) + "\n"
