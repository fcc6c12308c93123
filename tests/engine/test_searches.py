"""Every search against its slow twin, on seeded tables where bounds are weakest."""

from functools import cache

import numpy as np
import pytest
from scipy import special, stats
from support import SEARCHES, SEEDS, SHAPES, moves_of, synthetic, twin_arguments
from twins import Refitter

import fewfit
from fewfit.design.matrix import make_design
from fewfit.engine import branch_bound, greedy
from fewfit.engine.families import LINEAR, LOGISTIC
from fewfit.engine.scorer import Scorer

tables = pytest.mark.parametrize(
    ("seed", "shape", "logistic"),
    [(seed, shape, logistic) for seed in SEEDS for shape in SHAPES for logistic in (True, False)],
)


@cache
def case(seed, shape, logistic):
    frame = synthetic(seed, shape, logistic)
    return frame, Refitter(frame, logistic)


@tables
def test_stepwise_takes_the_moves_of_refitting_every_candidate(seed, shape, logistic):
    frame, twin = case(seed, shape, logistic)
    for criterion in ["aic", "bic", 0.5] + ([] if logistic else ["cp", "adj_r2"]):
        rule = {"criterion": criterion} if isinstance(criterion, str) else {"penalty": criterion}
        force = ["x2"] if criterion == "bic" else []
        for search, options in SEARCHES.items():
            found = fewfit.select(frame, "y", force=force, **options, **rule)
            assert moves_of(found) == twin.step(*twin_arguments(search, twin), criterion, force)
            expected = twin.score(found.terms, criterion) * (-1 if criterion == "adj_r2" else 1)
            assert found.score == pytest.approx(expected, abs=1e-6)


@tables
def test_candidate_bounds_never_exceed_the_fitted_deviance(seed, shape, logistic):
    frame, twin = case(seed, shape, logistic)
    for search, options in SEARCHES.items():
        found = fewfit.select(frame, "y", **options)
        visited = [set(twin_arguments(search, twin)[0])]
        for term in found.table("steps")["term"][1:]:
            visited.append(visited[-1] ^ {term})
        for row in found.table("candidates").itertuples():
            exact, _ = twin.fit(visited[row.step - 1] ^ {row.term})
            if row.value == "fitted":
                assert row.deviance == pytest.approx(exact, rel=1e-9, abs=1e-7)
            assert row.deviance <= exact * (1 + 1e-9) + 1e-7


@tables
def test_p_value_search_matches_its_twin(seed, shape, logistic):
    frame, twin = case(seed, shape, logistic)
    for search, options in SEARCHES.items():
        found = fewfit.select(
            frame, "y", criterion="p_value", p_enter=0.05, p_remove=0.15, **options
        )
        assert moves_of(found) == twin.step_by_p_value(*twin_arguments(search, twin), 0.05, 0.15)


def check_best_subsets(frame, twin, logistic):
    for criterion in ["aic", "bic"] + ([] if logistic else ["cp", "adj_r2"]):
        force = ["x2"] if criterion == "bic" else []
        subsets = list(twin.every_subset(force))
        scores = sorted(twin.score(terms, criterion) for terms in subsets)
        found = fewfit.select(frame, "y", "exhaustive", criterion=criterion, force=force)
        assert found.details["proven"]
        assert twin.score(found.terms, criterion) == pytest.approx(scores[0], abs=1e-6)

        listed = fewfit.select(frame, "y", "exhaustive", criterion=criterion, force=force, top=10)
        top = [twin.score(terms, criterion) for terms in listed.tables["top"]["terms"]]
        assert top == pytest.approx(scores[:10], abs=1e-6)
        best_of_size = {}
        for deviance, rank in map(twin.fit, subsets):
            best_of_size[rank] = min(deviance, best_of_size.get(rank, np.inf))
        by_size = listed.table("by_size").set_index("parameters")["deviance"].to_dict()
        assert by_size == pytest.approx(best_of_size, rel=1e-9, abs=1e-6)


@tables
def test_branch_and_bound_matches_brute_force(seed, shape, logistic):
    check_best_subsets(*case(seed, shape, logistic), logistic)


@pytest.mark.parametrize("logistic", [True, False])
@pytest.mark.parametrize("seed", SEEDS)
def test_choices_of_overlapping_variables_are_pruned_safely(seed, logistic):
    rng = np.random.default_rng(seed)
    frame = synthetic(seed, logistic=logistic, rows=500, columns=3)
    eta, absent = 0.15 * frame["x1"] + rng.logistic(size=500), rng.random(500) < 0.2
    for index, effect in enumerate(rng.permutation([0, 0.3, 0.4, 1.5, -1.5])):
        frame[f"service {index}"] = np.where(absent, "none", rng.choice(["no", "yes"], 500))
        eta += effect * (frame[f"service {index}"] == "yes")
    frame["y"] = (eta > 0).astype(float) if logistic else eta
    check_best_subsets(frame, Refitter(frame, logistic), logistic)
    assert fewfit.select(frame, "y", "exhaustive").details["fits"] < 2**5


@pytest.mark.parametrize("logistic", [True, False])
@pytest.mark.parametrize("seed", SEEDS)
def test_branch_and_bound_on_deeper_trees(seed, logistic):
    frame = synthetic(seed, SHAPES[seed % len(SHAPES)], logistic, rows=400, columns=10)
    twin = Refitter(frame, logistic)
    best = min(twin.score(terms, "aic") for terms in twin.every_subset())
    assert fewfit.select(frame, "y", "exhaustive").score == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize("logistic", [True, False])
def test_an_exhausted_budget_gives_a_true_gap(logistic):
    frame = synthetic(1, logistic=logistic, rows=300, columns=30)
    proven = fewfit.select(frame, "y", "exhaustive")
    rushed = fewfit.select(frame, "y", "exhaustive", budget=0.001)
    assert proven.details["proven"]
    assert not rushed.details["proven"]
    assert "unproven" in rushed.warnings[-1]
    assert rushed.score - rushed.details["gap"] <= proven.score <= rushed.score + 1e-7


@pytest.mark.parametrize("scheme", ["rank", "tournament", "roulette"])
@pytest.mark.parametrize(
    ("fitness", "logistic"),
    [
        ("aic", True),
        ("bic", False),
        ("adj_r2", False),
        ("f1", True),
        ("auc", True),
        ("cv", False),
        ("cv", True),
    ],
)
def test_ga_finds_the_optimum_of_each_fitness_on_a_small_table(fitness, logistic, scheme):
    frame = synthetic(5, logistic=logistic, columns=5)
    twin, folds, y = Refitter(frame, logistic), np.arange(len(frame)) % 4, frame["y"].to_numpy()

    def value(terms):
        if fitness == "cv":
            loss = 0
            for fold in range(4):
                columns = [*terms, "y"]
                train, rest = frame.loc[folds != fold, columns], frame.loc[folds == fold, columns]
                p = (
                    fewfit.select(train, "y", "full").model.predict(rest)
                    if terms
                    else train["y"].mean()
                )
                loss += (
                    -2 * np.log(np.abs(1 - rest["y"] - p)) if logistic else (rest["y"] - p) ** 2
                ).sum()
            return loss / len(frame)
        eta = twin.predictor(terms)[0].round(12)
        if fitness == "f1":
            return -2 * y[eta >= 0].sum() / (y.sum() + (eta >= 0).sum())
        if fitness == "auc":
            return -np.mean(np.sign(eta[y == 1, None] - eta[y == 0]) + 1) / 2
        return twin.score(terms, fitness)

    found = fewfit.select(
        frame,
        "y",
        "ga",
        fitness=fitness,
        selection=scheme,
        mutation=0.1,
        fold_ids=folds,
        patience=30,
    )
    sign = -1 if fitness in ("f1", "auc", "adj_r2") else 1
    assert sign * found.score == pytest.approx(min(map(value, twin.every_subset())), abs=1e-6)
    history = found.table("generations")
    assert (np.diff(sign * history["best"]) <= 0).all()
    assert len(history) == found.details["best_generation"] + 30


@pytest.mark.parametrize("scheme", ["rank", "tournament", "roulette"])
@pytest.mark.parametrize("operator", [{"crossover": 0.0}, {"mutation": 0.0, "popsize": 200}, {}])
def test_breeding_finds_what_random_search_cannot(scheme, operator):
    """The GA tries a few thousand of 2^30 subsets. As many random ones fall far short."""
    frame, rng = synthetic(1, logistic=False, rows=400, columns=30), np.random.default_rng(0)
    best = fewfit.select(frame, "y", "exhaustive", criterion="bic").score
    found = fewfit.select(frame, "y", "ga", fitness="bic", selection=scheme, **operator)
    scorer = Scorer(make_design(found.train).problem, "bic")
    drawn = scorer.fitter.fit_many(list(rng.random((found.details["fits"], 30)) < 0.5))
    assert found.score - best <= (min(map(scorer.score, drawn)) - best) / 4


def test_log_p_values_survive_underflow():
    df = np.array([1, 2, 9])
    exact = stats.chi2.logsf(40.0, df)
    assert LOGISTIC.log_p_value(np.full(3, 50.0), 10.0, df, 100) == pytest.approx(exact)
    far = LOGISTIC.log_p_value(np.full(3, 5000.0), 0.0, df, 100)
    assert far[:2] == pytest.approx([np.log(2) + special.log_ndtr(-np.sqrt(5000)), -2500], rel=1e-8)
    # With two numerator degrees of freedom, p is the ratio of the sums of squares to the power df/2.
    assert LINEAR.log_p_value(np.array([4.0]), 1.0, np.array([2]), 5000) == pytest.approx(
        -2500 * np.log(4)
    )


@pytest.mark.parametrize("options", [{}, {"fitness": "bic", "max_variables": 4}])
def test_ga_on_many_terms_is_no_worse_than_forward(options):
    frame = synthetic(0, logistic=False, rows=500, columns=130)
    found, limit = fewfit.select(frame, "y", "ga", **options), options.get("max_variables")
    forward = fewfit.select(frame, "y", "forward", criterion=found.criterion, max_variables=limit)
    assert found.score <= forward.score + 1e-7
    assert len(found.terms) <= (limit or 130)
    assert found.details["stopped"] == "10 generations brought no gain"


def test_too_many_overlapping_variables_end_a_proof_at_once():
    rng = np.random.default_rng(0)
    frame, absent = synthetic(0, logistic=False, rows=600), rng.random(600) < 0.2
    for index in range(18):
        frame[f"service {index}"] = np.where(absent, "none", rng.choice(["no", "yes"], 600))
    found = fewfit.select(frame, "y", "exhaustive")
    assert not found.details["proven"]
    assert found.details["fits"] < 500
    assert found.score <= fewfit.select(frame, "y", "stepwise").score + 1e-7


def test_a_walk_that_would_take_too_long_is_refused(monkeypatch):
    frame = synthetic(0, rows=400, columns=120)
    monkeypatch.setattr(greedy, "MOST_WALK_WORK", 2e6)
    for method in ("forward", "backward", "stepwise", "exhaustive", "ga", "pca"):
        with pytest.raises(fewfit.FewfitError, match="on 400 rows would take too long"):
            fewfit.select(frame, "y", method)
    assert len(fewfit.select(frame, "y", "forward", max_variables=5).terms) == 5
    assert fewfit.select(frame, "y", "forward", criterion="bic").terms


def test_forced_terms_are_no_steps_of_a_walk(monkeypatch):
    frame = synthetic(0, logistic=False, rows=400, columns=120)
    monkeypatch.setattr(greedy, "MOST_WALK_WORK", 1e7)
    assert len(fewfit.select(frame, "y", "backward", force=list(frame)[:117]).terms) >= 117


def test_a_hopeless_proof_ends_early_with_a_true_gap(monkeypatch):
    frame = synthetic(21, logistic=False, rows=300, columns=40)
    proven = fewfit.select(frame, "y", "exhaustive", budget=1000)
    monkeypatch.setattr(branch_bound, "HOPELESS", {1e-9: 3})
    ended = fewfit.select(frame, "y", "exhaustive", budget=1000)
    assert (proven.details["proven"], ended.details["proven"]) == (True, False)
    assert ended.score - ended.details["gap"] <= proven.score < ended.score


@pytest.mark.parametrize("logistic", [True, False])
def test_the_search_near_a_poor_subset_reaches_the_best(logistic, monkeypatch):
    monkeypatch.setattr(branch_bound, "NEAR_TERMS", 10)
    best = fewfit.select(synthetic(1, logistic=logistic, rows=400, columns=14), "y", "exhaustive")
    scorer = Scorer(make_design(best.train).problem)
    leaders = branch_bound.Leaders(scorer, 1, by_size=False)
    leaders.offer(scorer.smallest_fit())
    branch_bound.search_near_the_best(scorer, leaders, 1e12)
    assert scorer.score(leaders.top[0]) == pytest.approx(best.score)
