"""A model as an equation in original units, with everything else that it takes to apply it."""

from collections.abc import Iterator

from fewfit.design.terms import Levels, Line
from fewfit.design.terms.spline import Spline
from fewfit.model.fitted import Model
from fewfit.report.text import predictor_unit
from fewfit.tabular import Table, table_rows

MOST_LINES = 200


def _rules(model: Model) -> Iterator[str]:
    for term in model.encoding.terms[:MOST_LINES]:
        line = term.line if isinstance(term, Spline) else term
        if isinstance(line, Line):
            name, gap = line.expressions()[0], f", and {line.name}[missing] is 1" * line.marks_gaps
            yield f"{name} is {line.fill:.8g} where it is missing{gap}."
            yield from [f"{name} is held between {line.low:.8g} and {line.high:.8g}."] * line.flat
        if isinstance(term, Spline):
            knots = ", ".join(f"{knot:.8g}" for knot in term.knots)
            yield (
                f"{term.name}' and {term.name}'' are Harrell's restricted cubic terms, with "
                f"knots at {knots}."
            )
        if isinstance(term, Levels):
            yield (
                f"{term.name} has the baseline “{term.levels[0] or 'missing'}”. An unseen level "
                f"gets the training average."
            )


def equation(model: Model, coefficients: Table) -> str:
    target = model.target
    intercept, *rows = table_rows(coefficients)
    left = predictor_unit(target)
    if target.positive is not None:
        left += f"({target.name} = {target.positive})"
    lines = [f"{left} = {intercept['estimate']:.8g}"]
    lines += [
        f"    {'−' if row['estimate'] < 0 else '+'} {abs(row['estimate']):.8g} × {row['name']}"
        for row in rows[:MOST_LINES]
    ]
    if len(rows) > MOST_LINES:
        lines.append(f"    ... and {len(rows) - MOST_LINES:,} more terms, in the model file")
    lines += ["", *[f"{target.name} is e to this sum, times {model.smearing:.8g}."] * target.log]
    return "\n".join([*lines, *_rules(model)]).strip()
