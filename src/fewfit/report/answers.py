"""The reader's questions, answered in words."""

import math
from itertools import groupby
from typing import Any

import numpy as np

from fewfit.assess.cutoffs import CutoffSettings
from fewfit.design.terms import Term
from fewfit.errors import listing
from fewfit.figures import about, percent, rounded
from fewfit.model.fitted import Model
from fewfit.model.grids import effect_grid
from fewfit.study.records import Findings
from fewfit.study.summary import Evaluation, Summary
from fewfit.tabular import Table, table_of, table_rows

VARIABLES_DESCRIBED = 3
LEVELS_SHOWN = 4
METHODS = {
    "full": "an equation in every variable",
    "stepwise": "an equation whose variables were added or removed one at a time",
    "exhaustive": "the equation that scored best among all subsets of the variables",
    "genetic": "an equation whose variables were chosen by an evolutionary search",
    "penalized": "an equation whose weak effects were shrunk, or dropped, by a penalty",
    "additive": "a sum of effects, each a line, a curve or the joint effect of a pair of variables",
    "scorecard": "a card that gives whole points for each band of each variable",
    "pca": "an equation in weighted sums of all the variables (principal components)",
    "isomap": "an equation in a few coordinates that summarise all the variables",
}
RULES = {
    "youden": (
        "It best separates the two classes when they count equally (Youden's index), whatever a "
        "mistake costs"
    ),
    "accuracy": "It gets the most rows right",
    "f1": "It best balances finding these rows against false calls (the F1 score)",
    "cost": "It had the lowest cost on those rows",
    "share": "It comes nearest to the share of rows that was asked for",
    "fixed": "It was fixed in the settings",
}


def has_costs(summary: Summary) -> bool:
    return CutoffSettings(**summary.config["cutoff"]).has_costs


def kind_in_words(summary: Summary, name: str) -> str:
    return METHODS.get(summary.config["methods"][name]["kind"], "a method of your own")


def distinct_rows(summary: Evaluation, comparison: Table) -> Table:
    """The comparison, with each model once and the other methods that found it under `also`."""
    distinct = summary.distinct
    return table_of(
        [
            row | {"also": distinct[row["method"]]}
            for row in table_rows(comparison)
            if row["method"] in distinct
        ]
    )


def kept_variables(findings: Findings, most: int = 10) -> str:
    """The most important first."""
    summary = findings.summary
    names = findings.tables.get(f"{summary.recommended}/importance", {}).get(
        "variable", summary.chosen.terms
    )
    if 1 < len(names) <= most:
        return f"{', '.join(names[:-1])} and {names[-1]}"
    return listing(names, most) or "no variable"


def main_changes(model: Model, changes: Table) -> Table:
    """Of a long category, only the baseline and the commonest levels."""
    rows = []
    for name, own in groupby(table_rows(changes), key=lambda row: row["variable"]):
        lines, counts = list(own), getattr(model.encoding.sides.get(name), "counts", ())
        common = set(np.argsort(counts, kind="stable")[-LEVELS_SHOWN:])
        rows += [
            line
            for place, line in enumerate(lines)
            if len(counts) <= LEVELS_SHOWN + 2 or place in common or line["effect"] is None
        ]
    return table_of(rows)


def _direction(model: Model, term: Term) -> str:
    grid = effect_grid(model, term, 30, central=True)
    (values,), effects = grid.values, grid.effects
    joint = {
        other: effect_grid(model, own, 12, central=True).effects.std()
        for own in model.encoding.terms
        if term.name in own.variables
        for other in set(own.variables) - {term.name}
    }
    if joint and max(joint.values()) > effects.std():
        return f"depends on {' and '.join(sorted([term.name, max(joint, key=joint.__getitem__)]))} together"
    gaps = model.profile.variables[term.name].missing if model.profile else 0
    if abs(lift := grid.gap - effects.mean()) * math.sqrt(gaps * (1 - gaps)) > effects.std():
        return f"is {'higher' if lift > 0 else 'lower'} where {term.name} is missing"
    if values.dtype == object:
        # The rarest levels have the wildest effects.
        counts = np.array(getattr(term.side, "counts", ()))
        usual = (counts >= min(0.02 * counts.sum(), np.sort(counts)[-2])).nonzero()[0]
        high, low = (
            values[usual[pick(effects[usual])]] or "missing" for pick in (np.argmax, np.argmin)
        )
        return (
            f"is highest where {term.name} is “{high}” and lowest where it is “{low}”"
            + ", among its common levels" * (len(usual) < len(counts))
        )
    rise, fall = (float(np.max(own - np.minimum.accumulate(own))) for own in (effects, -effects))
    if not max(rise, fall) > 0:
        return f"depends on {term.name} at its extremes or its gaps"
    if min(rise, fall) < 0.25 * max(rise, fall):
        return f"{'rises' if rise > fall else 'falls'} with {term.name}"
    peaked = effects.max() - effects[[0, -1]].max() > effects[[0, -1]].min() - effects.min()
    return f"{'rises and then falls' if peaked else 'falls and then rises'} with {term.name}"


def what_it_says(findings: Findings) -> str:
    summary = findings.summary
    model, target = findings.models[summary.recommended], summary.target
    if not model.variables:
        return "Nothing: it gives every row the same prediction."
    if model.projection is not None:
        return "It blends all its variables into components, so it does not say which ones matter."
    terms = {term.name: term for term in model.encoding.terms}
    names = findings.tables[f"{summary.recommended}/importance"]["variable"][:VARIABLES_DESCRIBED]
    subject = (
        f"the prediction of {target.name}"
        if target.positive is None
        else f"the chance that {target.name} is “{target.positive}”"
    )
    first, *others = dict.fromkeys(_direction(model, terms[name]) for name in names)
    joint = [" and ".join(term.variables) for term in terms.values() if len(term.variables) > 1]
    return " ".join([
        f"With everything else held fixed, {subject} {first}.", *(f"It {each}." for each in others),
        *["Those variables matter most, in that order."] * (len(model.variables) > len(names)),
        *[f"Some effects depend on each other ({listing(joint, 2).replace(', ', '; ')})."] * bool(joint),
    ])  # fmt: skip


def auc_text(value: float) -> str:
    return f"{value:z.{2 + (0.975 < value < 1)}f}"


def how_good(summary: Summary) -> str:
    method, target = summary.chosen, summary.target
    where = (
        "On held-out rows" if summary.resamples else "On its own training rows, which flatter it"
    )
    found, test = method.judged, method.test or {}
    low, high = method.intervals.get("auc" if "auc" in found else "rmse", (math.nan, math.nan))
    if "auc" in found:
        interval = f" (95% interval {auc_text(low)} to {auc_text(high)})" * math.isfinite(low)
        text = (
            f"{where}, it ranks a “{target.positive}” row above a “{target.negative}” row "
            f"{percent(found['auc'])} of "
            f"the time, where chance would give 50%. That is an area under the curve (AUC) "
            f"of {auc_text(found['auc'])}"
            f"{interval}, or a Gini coefficient of {2 * found['auc'] - 1:.2f}."
        )
        tested = (
            f"the AUC is {auc_text(test['auc'])}"
            if math.isfinite(test.get("auc", math.nan))
            else ""
        )
    else:
        interval = f", 95% interval {about(low)} to {about(high)}" * math.isfinite(low)
        null = (
            f" Guessing the average would miss by {about(summary.intercept_alone.get('rmse'))}."
            * bool(summary.resamples)
        )
        text = (
            f"{where}, it misses {target.name} by about {about(found['rmse'])} (root mean "
            f"squared error, RMSE"
            f"{interval}), and explains {percent(max(found['r2'], 0))} of its variation (R²).{null}"
        )
        tested = f"it misses by {about(test['rmse'])}" if test else ""
    return (
        text
        + f" On the {summary.rows.test:,} test rows, which had no say in any choice, {tested}."
        * bool(tested)
    )


def chosen_cutoff(findings: Findings) -> dict[str, Any]:
    """Its row of the table around it."""
    rows = table_rows(findings.tables["around_cutoff"])
    return next(row for row in rows if row["cutoff"] == findings.summary.chosen.cutoff)


def cutoff_text(model: Model) -> str:
    points = f" ({model.card.cutoff_in_words(model.cutoff)})" if model.card else ""
    return f"a probability of {rounded(model.cutoff)} or more{points}"


def at_the_cutoff(findings: Findings) -> str:
    summary, row = findings.summary, chosen_cutoff(findings)
    label, model = f"“{summary.target.positive}”", findings.models[summary.recommended]
    assert summary.cutoff is not None
    if row["share_called"] in (0, 1):
        text = (
            f"{'Every' if row['share_called'] else 'No'} row is called {label}: the model "
            f"changes no decision."
        )
    else:
        text = (
            f"A row is called {label} at {cutoff_text(model)}, which is "
            f"{percent(row['share_called'])} of the "
            f"rows. Of those, {percent(row['rate_if_called'])} really are {label}, against "
            f"{percent(row['rate_if_not'])} of the rest. That finds {percent(row['tpr'])} "
            f"of all {label} rows."
        )
    text += f" {RULES[summary.cutoff.rule].replace('It', 'This cutoff', 1)}."
    if has_costs(summary):
        ours, other = cost_beside_the_cheapest_policy(findings)
        text += (
            f" On new rows, expect a cost of {about(ours)} a row; to {other['policy']} costs "
            f"{about(other['expected_cost'])}."
        )
    return text


def cost_beside_the_cheapest_policy(findings: Findings) -> tuple[float, dict[str, Any]]:
    ours, *others = table_rows(findings.tables["costs"])
    return ours["expected_cost"], min(others, key=lambda each: each["expected_cost"])


def population(summary: Summary) -> str:
    """Whom the shares and metrics are of, if not simply the table's rows."""
    data = summary.config["data"]
    parts = [f"counted by {data['counts']}"] if data.get("counts") else []
    parts += [f"weighted by {data['weights']}"] if data.get("weights") else []
    parts += (
        [f"reweighted to a population that is {percent(data['prior'])} “{summary.target.positive}”"]
        if data.get("prior")
        else []
    )
    return f"Shares and metrics are of the rows {', and '.join(parts)}." * bool(parts)
