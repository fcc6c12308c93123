"""A model as one SELECT: clean the inputs, find each term's effect, add those up, and decide."""

import csv
from collections.abc import Sequence

import numpy as np
from sqlglot import Dialects, ErrorLevel, UnsupportedError, exp

from fewfit.design.terms import Steps
from fewfit.errors import FewfitError, suggestion
from fewfit.model import sql_terms
from fewfit.model.fitted import Model
from fewfit.model.scoring import names_beside
from fewfit.model.sql_parts import (
    SOURCE,
    Inputs,
    Names,
    Sql,
    at_least,
    at_most,
    case,
    chained,
    double,
    number,
    text,
    total,
)

OTHER_NAMES = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql", "mariadb": "mysql"}
# sqlglot also writes these, which are not SQL or have no WITH.
NOT_SQL = ("", "dax", "prql", "solr", "tableau")
NEED_AN_ORDER = ("tsql", "fabric")
# The database adds in another order, so a row exactly at the cutoff may come out this far below it.
ROUNDING = 1e-12
# Beyond this, PostgreSQL's EXP is an error.
LARGEST_EXPONENT = 700


def _dialect(name: str) -> str:
    known = [each.value for each in Dialects if each.value not in NOT_SQL]
    if (dialect := OTHER_NAMES.get(name.lower(), name.lower())) not in known:
        raise FewfitError(f"There is no dialect '{name}'. {suggestion(name, known)}")
    return dialect


def _table(name: str) -> exp.Table:
    """A point parts the schema from the table, except within double quotes."""
    parts = next(csv.reader([" ".join(name.splitlines())], delimiter="."), [])
    if not 1 <= len(parts) <= 3 or not all(parts):
        raise FewfitError(f"'{name}' is not a table's name, such as loans or risk.loans.")
    table, *places = (exp.to_identifier(part, quoted=True) for part in parts[::-1])
    alias = exp.TableAlias(this=exp.to_identifier(SOURCE, quoted=True))
    return exp.Table(this=table, alias=alias, **dict(zip(("db", "catalog"), places, strict=False)))


def _effects(model: Model, inputs: Inputs) -> tuple[list[Sql], float]:
    """Each term's effect, and the constant. A scorecard's are in points."""
    encoding = model.encoding
    if model.card:
        base = int(
            model.card.points(model.intercept - model.card.slope * encoding.units.centers.sum())
        )
        return [
            sql_terms.points(term, inputs) for term in encoding.terms if isinstance(term, Steps)
        ], base
    if model.column_weights is None:
        raise FewfitError(
            "An Isomap model places each row among training rows, which SQL cannot do."
        )
    weights = np.split(model.column_weights / encoding.units.scales, encoding.starts[1:] - 1)
    parts = [
        sql_terms.effect(term, own, inputs)
        for term, own in zip(encoding.terms, weights, strict=False)
    ]
    return [part for part, _ in parts], model.intercept + sum(constant for _, constant in parts)


def _flags(model: Model, inputs: Inputs) -> Sql:
    reasons = [
        case([(condition, text(f"; {reason.text}"))], text(""))
        for term in model.encoding.terms
        for reason, condition in sql_terms.doubts(term, inputs)
    ]
    return exp.Substring(this=chained(exp.DPipe, reasons), start=number(3)) if reasons else text("")


def _outputs(model: Model, score: Sql) -> list[Sql]:
    """`model.outputs`, from the points or the linear predictor."""
    card = model.card
    eta = total([(card.log_odds(0), None), (card.slope, double(score.copy()))]) if card else score

    def exponential(sign: int) -> Sql:
        bounded = at_most(
            at_least(total([(sign, eta.copy())]), -LARGEST_EXPONENT), LARGEST_EXPONENT
        )
        return exp.Exp(this=bounded)

    if not model.family.has_classes:
        return [total([(model.smearing, exponential(1))]) if model.target.log else eta]
    probability = exp.Div(
        this=number(1), expression=exp.Paren(this=number(1) + exponential(-1)), typed=True
    )
    if card:
        threshold = number(card.threshold(model.cutoff))
        called = score >= threshold if card.favours_positive else score <= threshold
    else:
        called = probability >= number(model.cutoff * (1 - ROUNDING * (model.cutoff <= 1)))
    decision = case(
        [(called, text(model.target.positive or ""))], text(model.target.negative or "")
    )
    return [probability, decision, *[score] * bool(card)]


def to_sql(model: Model, table: str, dialect: str, keep: Sequence[str], identifiers: bool) -> str:
    dialect, source = _dialect(dialect), _table(table)
    inputs, names = Inputs(model.schema, dialect), Names()
    ids = model.schema.identifiers * identifiers
    copied = list(dict.fromkeys([*ids, *keep]))
    titles = names_beside(copied, [*model.outputs, "flags", *["row"] * (not ids)])
    passed = {title: inputs.source(name) for title, name in zip(titles, copied, strict=True)}
    order = (
        exp.Order(expressions=[exp.select(exp.Null()).subquery()])
        if dialect in NEED_AN_ORDER
        else None
    )
    passed = passed if ids else {"row": exp.Window(this=exp.RowNumber(), order=order), **passed}

    def step(values: list[tuple[str, Sql]]) -> tuple[list[Sql], list[Sql]]:
        """The values under new names, and references to those."""
        aliases = [names.new(wanted) for wanted, _ in values]
        named = [
            exp.alias_(value, alias, quoted=True)
            for (_, value), alias in zip(values, aliases, strict=True)
        ]
        return named, [exp.column(alias, quoted=True) for alias in aliases]

    through = [inputs.named(title, value) for title, value in passed.items()]
    for column in through:
        names.new(column.name)
    effects, constant = _effects(model, inputs)
    unit = "points" if model.card else "effect"
    each_term, columns = step(
        [
            (f"{term.name} {unit}", own)
            for term, own in zip(model.encoding.terms, effects, strict=True)
        ]
    )
    flagged, flags = step([("flags", _flags(model, inputs))])
    start = number(constant) if model.card else double(number(constant))
    summed, (score,) = step(
        [("points" if model.card else "linear predictor", chained(exp.Add, [start, *columns]))]
    )
    results = zip(
        [*passed, *model.outputs, "flags"], [*through, *_outputs(model, score), *flags], strict=True
    )

    steps = Names()
    steps.new(source.name)  # a step must not hide the table
    first, second, third = (
        exp.table_(steps.new(name), quoted=True) for name in ("inputs", f"{unit} by term", "sums")
    )
    query = exp.select(*(exp.alias_(value, title, quoted=True) for title, value in results)).from_(
        third
    )
    for name, selected, origin in (
        (first, inputs.columns, source),
        (second, [*through, *each_term, *flagged], first),
        (third, [*through, *summed, *flags], second),
    ):
        part = exp.Select(expressions=[each.copy() for each in selected]).from_(
            origin.copy(), copy=False
        )
        query = query.with_(exp.TableAlias(this=name.this.copy()), part, copy=False)
    try:
        return (
            query.sql(dialect, pretty=True, copy=False, unsupported_level=ErrorLevel.RAISE) + "\n"
        )
    except UnsupportedError as error:
        raise FewfitError(f"This model cannot be written for {dialect}: {error}") from None
