"""A side is the plain term of one variable, which tells a larger term how to read that variable."""

from collections.abc import Iterable
from typing import Any

from fewfit.design.terms.levels import Levels
from fewfit.design.terms.line import Line
from fewfit.design.terms.term import Term

Side = Line | Levels


def sides_among(terms: Iterable[Term]) -> list[Side]:
    return [term.side for term in terms if isinstance(term.side, Side)]


def side_to_json(side: Side) -> dict[str, Any]:
    return {"kind": side.kind, **side.to_json()}


def side_from_json(saved: dict[str, Any]) -> Side:
    return (Line if saved["kind"] == Line.kind else Levels).from_json(saved)
