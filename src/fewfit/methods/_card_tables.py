"""A scorecard as tables: each bin's rows, event rate, weight of evidence and points."""

from typing import Any

import numpy as np

from fewfit.design.matrix import Design
from fewfit.design.terms import Levels, Steps
from fewfit.design.terms.steps import bin_of
from fewfit.engine.weighting import weighted, weights_at
from fewfit.labels import range_labels
from fewfit.model.card import Card
from fewfit.model.profile import FEWEST_IN_BIN
from fewfit.tabular import Table, table_of

GAP, UNSEEN = "(missing)", "(any other)"


def _bins(term: Steps) -> list[tuple[str, list[int]]]:
    """Each bin's label, and its places among the term's points."""
    if isinstance(source := term.source, Levels):
        groups: dict[int, list[int]] = {}
        for place, level in enumerate(source.levels):
            groups.setdefault(term.points[place] if level else -1, []).append(place)
        names = [*source.levels[:-1], ", ".join(source.pooled) or source.levels[-1]]
        ordered = [
            groups[points] for points in sorted(groups, key=lambda points: (points < 0, points))
        ]
        named = [(", ".join(names[place] or GAP for place in own), own) for own in ordered]
        return [*named, (UNSEEN, [len(names)])]
    labels = range_labels(term.edges or ())
    return [(label, [place]) for place, label in enumerate([*labels, GAP])]


def card_tables(terms: list[Steps], design: Design, card: Card) -> dict[str, Table]:
    """Weight of evidence is the log of a bin's share of the favoured class over its share of the other.

    A bin of a few rows shows no rates, which would give those rows' outcomes away.
    """
    dataset, y = design.dataset, design.problem.y
    weights = weights_at(dataset.population, design.rows)
    classes = [weighted(own, weights) for own in (1 - y, y)]
    # A bin without one class counts half a row of it.
    halves = np.array([[own.sum() / np.count_nonzero(own) / 2] for own in classes])
    lines: dict[str, list[dict[str, Any]]] = {}
    variables: list[dict[str, Any]] = []
    for term in terms:
        places = bin_of(term.source.reader(dataset)(dataset.values)[design.rows], term.edges)
        counts, bins = (
            np.array([np.bincount(places, own, len(term.points)) for own in (None, *classes)]),
            _bins(term),
        )
        sums = np.column_stack([counts[:, own].sum(axis=1) for _, own in bins])
        rows, totals = sums[0], sums[1:].sum(axis=0)
        shares = np.where(sums[1:] > 0, sums[1:], halves) / sums[1:].sum(axis=1, keepdims=True)
        other, favoured = shares if card.favours_positive else shares[::-1]
        evidence = np.log(favoured / other)
        lines[term.name] = [
            {
                "variable": term.name, "bin": label, "rows": int(rows[i]), "share": totals[i] / totals.sum(),
                "event_rate": sums[2, i] / totals[i] if rows[i] >= FEWEST_IN_BIN else None,
                "woe": evidence[i] if rows[i] >= FEWEST_IN_BIN else None, "points": term.points[own[0]],
            }
            for i, (label, own) in enumerate(bins)
        ]  # fmt: skip
        variables.append({
            "variable": term.name, "information_value": float((favoured - other) @ (evidence * (rows > 0))),
            "bins": int(np.count_nonzero(rows)), "most_points": max(term.points),
        })  # fmt: skip
    variables.sort(key=lambda own: -own["information_value"])
    bins_in_order = [line for own in variables for line in lines[own["variable"]]]
    return {"card": table_of(bins_in_order), "information": table_of(variables)} if terms else {}
