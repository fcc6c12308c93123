"""The pieces of an exported query: arithmetic, and the table's columns as a model reads them.

Everything is a sqlglot tree. No name or level is ever pasted into SQL text.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce

import numpy as np
from sqlglot import exp

from fewfit.data.columns import code_value
from fewfit.data.dataset import Schema, codes_for
from fewfit.design.terms import Levels, Line
from fewfit.labels import folded, label_text, label_value, match_labels

Sql = exp.Expr
# PostgreSQL cuts names at 63 bytes, and SQLite refuses expressions more than 1,000 deep.
LONGEST_ALIAS = 50
LONGEST_CHAIN = 100
SOURCE = "t"
BOOLEANS = [("false", "true"), ("no", "yes"), ("n", "y"), ("f", "t"), ("0", "1")]


def number(value: float) -> Sql:
    return exp.Literal.number(
        int(value) if float(value).is_integer() and abs(value) < 1e9 else repr(float(value))
    )


def text(value: str) -> Sql:
    return exp.Literal.string(value)


def double(value: Sql) -> Sql:
    return exp.Cast(this=value, to=exp.DataType.build("double"))


def case(branches: Iterable[tuple[Sql, Sql]], otherwise: Sql) -> Sql:
    ifs = [exp.If(this=when, true=then) for when, then in branches]
    return exp.Case(ifs=ifs, default=otherwise) if ifs else otherwise


def minus(value: Sql, amount: float) -> Sql:
    return total([(1, value), (-amount, None)])


def product(first: Sql, second: Sql) -> Sql:
    return exp.Mul(this=_enclosed(first), expression=_enclosed(second))


def _enclosed(value: Sql) -> Sql:
    return exp.Paren(this=value) if isinstance(value, exp.Add | exp.Sub) else value


def chained(kind: type[exp.Binary], parts: list[Sql]) -> Sql:
    if len(parts) > LONGEST_CHAIN:
        starts = range(0, len(parts), LONGEST_CHAIN)
        parts = [
            exp.Paren(this=chained(kind, parts[start : start + LONGEST_CHAIN])) for start in starts
        ]
    return reduce(lambda left, right: kind(this=left, expression=right), parts)


def total(parts: Iterable[tuple[float, Sql | None]]) -> Sql:
    """A sum of multiples of expressions. None stands for 1."""
    found: Sql | None = None
    for factor, part in (each for each in parts if each[0]):
        size = factor if found is None else abs(factor)
        if part is None:
            piece = number(size)
        else:
            piece = _enclosed(part) if size == 1 else product(number(size), part)
        step = exp.Add if factor > 0 else exp.Sub
        found = piece if found is None else step(this=found, expression=piece)
    return number(0) if found is None else found.unnest()


def at_least(value: Sql, low: float) -> Sql:
    """Of a value that is not NULL."""
    return exp.Greatest(this=value, expressions=[number(low)], ignore_nulls=False)


def at_most(value: Sql, high: float) -> Sql:
    return exp.Least(this=value, expressions=[number(high)], ignore_nulls=False)


def is_null(value: Sql) -> Sql:
    return exp.Is(this=value, expression=exp.Null())


class Names:
    """Aliases that no database takes for one another."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def new(self, wanted: str) -> str:
        name = stem = wanted.encode()[:LONGEST_ALIAS].decode(errors="ignore")
        count = 1
        while folded(name) in self._taken:
            name = f"{stem} {(count := count + 1)}"
        self._taken.add(folded(name))
        return name


class Inputs:
    """The first step of the query. Each column is cleaned once, when first wanted."""

    def __init__(self, schema: Schema, dialect: str) -> None:
        self._schema, self._dialect = schema, dialect
        self._names, self._aliases = Names(), dict[Sql, str]()
        self._categories: dict[str, tuple[Sql, list[list[Sql]]]] = {}

    @property
    def columns(self) -> list[Sql]:
        return [exp.alias_(value, alias, quoted=True) for value, alias in self._aliases.items()]

    def named(self, wanted: str, value: Sql) -> Sql:
        if value not in self._aliases:
            self._aliases[value] = self._names.new(wanted)
        return exp.column(self._aliases[value], quoted=True)

    @staticmethod
    def source(name: str) -> Sql:
        # Unless it is qualified, SQLite takes the name of an absent column for a string.
        return exp.column(name, SOURCE, quoted=True)

    def _as_text(self, name: str) -> Sql:
        return exp.Cast(this=self.source(name), to=exp.DataType.build("text"))

    def _amount(self, line: Line) -> Sql:
        value = double(self.source(name := line.name))
        # PostgreSQL casts no boolean to a number.
        if self._dialect == "postgres" and (line.low, line.high) == (0, 1):
            truths = [
                (self._as_text(name).eq(text(word)), number(bit))
                for bit, word in enumerate(("false", "true"))
            ]
            value = case(truths, double(self._as_text(name)))
        # SQLite keeps '' or 'NA' in a column of numbers, and casts it to 0.
        if self._dialect == "sqlite":
            has_digit = exp.Glob(this=self.source(name), expression=text("*[0-9]*"))
            value = exp.Case(ifs=[exp.If(this=has_digit, true=value)])
        for code in map(code_value, codes_for(self._schema.missing, name)):
            value = value if np.isnan(code) else exp.Nullif(this=value, expression=number(code))
        return value

    def raw(self, line: Line) -> Sql:
        return self.named(line.name, self._amount(line))

    def value(self, line: Line) -> Sql:
        """As the line models it, and NULL for a gap."""
        if not line.log:
            return self.raw(line)
        logged = case(
            [(self._amount(line) <= number(0), number(line.low))],
            exp.Ln(this=self._amount(line)),
        )
        return self.named(f"log({line.name})", logged)

    def filled(self, line: Line) -> Sql:
        return exp.Coalesce(this=self.value(line), expressions=[number(line.fill)])

    def among(self, side: Levels, places: Sequence[int]) -> Sql:
        """Whether a category has one of its levels at these places."""
        if side.name not in self._categories:
            self._categories[side.name] = self._category(side)
        column, literals = self._categories[side.name]
        listed = dict.fromkeys(each for place in places for each in literals[place])
        return exp.In(this=column.copy(), expressions=[each.copy() for each in listed])

    def _category(self, side: Levels) -> tuple[Sql, list[list[Sql]]]:
        """The cleaned column, and each level's spellings in it. Cleaning never merges two levels."""
        spellings = [self._spellings(side, place) for place in range(len(side.levels))]

        def keeps_apart(clean: Callable[[str], str]) -> bool:
            cleaned = [{clean(each) for each in own} for own in spellings]
            return sum(map(len, cleaned)) == len(set().union(*cleaned))

        label = self._as_text(side.name)
        if any(label_value(each) is None for each in side.levels if each):
            label = exp.Replace(
                this=label, expression=text("\N{NO-BREAK SPACE}"), replacement=text(" ")
            )
        for _ in range(2 * any(" " in each for own in spellings for each in own)):
            label = exp.Replace(this=label, expression=text("  "), replacement=text(" "))
        label = exp.Trim(this=label)
        if any(label_value(each) is not None for each in side.levels) and keeps_apart(
            _without_zeros
        ):
            bare = label.copy()
            for end in "0.":
                bare = exp.Trim(this=bare, expression=text(end), position="TRAILING")
            label = case([(exp.Like(this=label.copy(), expression=text("%.%")), bare)], label)
            spellings = [[_without_zeros(each) for each in own] for own in spellings]
        caseless = keeps_apart(folded)
        label = exp.Coalesce(
            this=exp.Lower(this=label) if caseless else label, expressions=[text("")]
        )
        return self.named(side.name, label), [
            [*map(_lowered if caseless else text, own)] for own in spellings
        ]

    def _spellings(self, side: Levels, place: int) -> list[str]:
        """A level, and the other ways that a database may write it."""
        known = side.levels + side.pooled
        own = known[place : None if place == len(side.levels) - 1 else place + 1]
        labels = self._schema.value_labels.get(side.name, {})
        found = [*own, *(code for code in labels if labels[code] in own)]
        if "" in own:
            found += [*codes_for(self._schema.missing, side.name), "#N/A"]
        for label in filter(None, own):
            if (value := label_value(label)) is not None:
                found += [label_text(value)] * (
                    match_labels([label_text(value)], known) == [known.index(label)]
                )
            # Databases load such a pair as booleans.
            for pair in BOOLEANS:
                if {folded(each) for each in known if each} <= set(pair):
                    found.append(BOOLEANS[0][pair.index(folded(label))])
        return found


def _without_zeros(label: str) -> str:
    """A column of decimals writes 2 as 2.00."""
    return label.rstrip("0").rstrip(".") if "." in label else label


def _lowered(label: str) -> Sql:
    """Databases differ on the case of other alphabets, so each is asked for its own."""
    plain = all(each.isascii() or each.lower() == each.upper() for each in label)
    return text(label.lower()) if plain else exp.Lower(this=text(label))
