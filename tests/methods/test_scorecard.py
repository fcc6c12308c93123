"""The scorecard, and the search for its bins against trying every way to cut."""

import itertools

import numpy as np
import pandas as pd
import pytest
from real_tables import real_table
from support import SEEDS, synthetic

import fewfit
from fewfit.engine.additive.binning import TURN_PRICE, BinRules


def turns_in(values):
    steps = np.sign(np.diff(values))
    return np.count_nonzero(np.diff(steps[steps != 0]))


@pytest.mark.parametrize("seed", range(4 * len(SEEDS)))
@pytest.mark.parametrize(("turns", "sign"), [(0, 0), (1, 0), (2, 0), (1, 1), (1, -1)])
def test_the_best_cuts_are_the_best_of_all(seed, turns, sign):
    rng = np.random.default_rng(seed)
    parts = [rng.normal(0, 5, 9), rng.uniform(1, 5, 9), rng.integers(1, 9, 9)]

    def gain(cuts):
        score, weight, rows = (np.add.reduceat(each, [0, *cuts]) for each in parts)
        values = score / (weight + 0.5)
        if cuts and (
            rows.min() < 6 or turns_in(values) > turns or (sign * np.diff(values) < 0).any()
        ):
            return -np.inf
        return score @ values / 2 - 0.3 * len(cuts) - TURN_PRICE * turns_in(values)

    best = max(
        (cuts for count in (1, 2, 3, 4) for cuts in itertools.combinations(range(1, 9), count)),
        key=gain,
    )
    found, cuts = BinRules(5, 6, turns).cuts(parts, 0.5, 0.3, sign)
    assert found == pytest.approx(gain(best) - gain(()))
    assert cuts == (list(best) if found > -np.inf else [])


@pytest.mark.parametrize("table", ["credit_data", "wa_churn", "email", "lending_club"])
def test_the_printed_card_is_the_model(table):
    frame = real_table(table)[:3000]
    found = fewfit.select(frame, "y", "scorecard")
    card, total = found.table("card"), found.details["base_points"]
    for name, bins in card.groupby("variable"):
        column, points = frame[name], pd.Series(-1, frame.index)
        for line in bins.itertuples():
            if line.bin == "(missing)":
                rows = column.isna()
            elif column.dtype == float:
                edges = [
                    float(word.replace(",", "")) for word in line.bin.split() if word[-1].isdigit()
                ]
                assert all(len(f"{edge:e}".partition("e")[0].rstrip("0")) <= 5 for edge in edges)
                low, high = (
                    [-np.inf, *edges] if line.bin.startswith("under") else [*edges, np.inf][:2]
                )
                rows = column.between(low, high, "left")
            else:
                rows = column.isin(line.bin.split(", "))
            points[rows] = line.points
            assert line.rows == rows.sum()
            if 0 < frame["y"][rows].mean() < 1 and line.rows >= 5:
                shares = rows.groupby(frame["y"]).mean()
                assert [line.event_rate, line.woe] == pytest.approx(
                    [frame["y"][rows].mean(), np.log(shares[0] / shares[1])]
                )
        usual = bins[~bins["bin"].str.startswith("(")]
        assert len(usual) <= 6 and usual["rows"].min() >= 60 and turns_in(usual["points"]) <= 1
        assert points.min() >= 0
        total = total + points
    scores = found.model.score(frame)
    assert scores["points"].tolist() == total.tolist()
    assert 1 / scores["probability"].to_numpy() - 1 == pytest.approx(
        50 * 2 ** ((total.to_numpy() - 600) / 20)
    )
    assert scores.groupby("points")["probability"].nunique().max() == 1
    assert scores["probability"].mean() == pytest.approx(frame["y"].mean(), rel=0.02)


def test_information_values():
    frame = real_table("credit_data")
    found = fewfit.select(frame, "y", "scorecard")
    shares = pd.crosstab(frame["Records"], frame["y"], normalize="columns")
    value = (shares[0] - shares[1]) @ np.log(shares[0] / shares[1])
    assert found.table("information").set_index("variable")["information_value"][
        "Records"
    ] == pytest.approx(value)


def test_the_scale_and_the_favoured_class_change_only_the_points():
    frame = real_table("credit_data")
    usual = fewfit.select(frame, "y", "scorecard").model.score(frame)
    flipped = fewfit.select(frame, "y", "scorecard", positive=0).model.score(frame)
    assert flipped["points"].equals(usual["points"])
    other = fewfit.select(
        frame,
        "y",
        "scorecard",
        base_score=0,
        base_odds=1,
        points_to_double=1000,
        favours="positive",
    )
    scores = other.model.score(frame)
    assert 2 ** (scores["points"] / 1000).to_numpy() == pytest.approx(
        1 / (1 / scores["probability"].to_numpy() - 1)
    )
    assert scores["probability"].tolist() == pytest.approx(usual["probability"].tolist(), abs=0.03)


@pytest.mark.parametrize("seed", SEEDS)
def test_directions_turns_limits_and_forced_variables_hold(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        rng.uniform(-3, 3, (4000, 5)), columns=["wave", "bowl", "up", "down", "noise"]
    )
    eta = (
        1.5 * np.sin(3 * frame["wave"]) + 0.4 * frame["bowl"] ** 2 + frame["up"] - frame["down"] - 3
    )
    frame["y"] = (eta + rng.logistic(size=4000) > 0) * 1

    def risks(**options):
        terms = fewfit.select(frame, "y", "scorecard", **options).model.encoding.terms
        return {term.name: -np.array(term.points[:-1]) for term in terms}

    found = risks()
    assert {name: turns_in(own) for name, own in found.items()} == {
        "wave": 1,
        "bowl": 1,
        "up": 0,
        "down": 0,
    }
    assert turns_in(risks(max_turns=4)["wave"]) > 2
    assert not any(map(turns_in, risks(max_turns=0).values()))
    found = risks(monotone={"bowl": "up", "down": "up"}, force=["noise"], max_bins=3)
    assert "noise" in found and "down" not in found and (np.diff(found["bowl"]) > 0).all()
    assert max(map(len, found.values())) == 3
    assert set(risks(max_variables=2)) == {"up", "down"}


def test_noise_gets_an_empty_card_and_a_number_none():
    rng = np.random.default_rng(0)
    tables = [
        pd.DataFrame(rng.standard_normal((500, 8))).assign(
            code=rng.integers(40, size=500).astype(str) + "x", y=rng.integers(2, size=500)
        )
        for _ in range(20)
    ]
    assert np.mean([len(fewfit.select(own, "y", "scorecard").terms) for own in tables]) < 0.5
    with pytest.raises(fewfit.FewfitError, match="needs a target with two classes"):
        fewfit.select(synthetic(0, logistic=False), "y", "scorecard")
