"""Fits under separation and wild cells: exact, or refused with a message."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from real_tables import real_table
from scipy import optimize, special
from support import SEEDS, filled, moves_of, reference, synthetic
from twins import Refitter

import fewfit
from fewfit.design.matrix import make_design
from fewfit.engine import careful, firth, fitting, kernels, lanes
from fewfit.engine.fitting import Fitter
from fewfit.errors import ConvergenceError


def problem_of(frame):
    return make_design(fewfit.select(frame, "y", "ridge").train).problem


def separated(kind, seed=0):
    """A table, the variables that separate it, and the rows that they settle."""
    frame = synthetic(seed, columns=4)
    rng, events = np.random.default_rng(seed), frame["y"] == 1
    rows = events & (rng.random(len(frame)) < 0.2)
    if kind == "amount":
        return frame.assign(a=rows * rng.lognormal(4, 2, len(frame))), "a", rows
    if kind in ("level", "baseline"):
        levels = rng.choice(["m", "n"], len(frame))
        return frame.assign(a=np.where(rows, "z" if kind == "level" else "b", levels)), "a", rows
    a = rng.standard_normal(len(frame))
    if kind == "difference":  # neither separates alone
        return frame.assign(a=a, b=a + rows * rng.uniform(0.1, 2, len(frame))), "a, b", rows
    if kind == "cascade":  # the level has one class only once the amount has settled its events
        others = ~events & (rng.random(len(frame)) < 0.1)
        return frame.assign(a=rows * np.exp(a), b=(rows | others) * 1.0), "a, b", rows | others
    # Only a mix of the two pushes every row forward.
    a = rows * a
    return frame.assign(a=a, b=rows * rng.uniform(0.1, 0.5, len(frame)) - a), "a, b", rows


KINDS = ["amount", "level", "baseline", "difference", "cascade", "mix"]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
def test_the_infimum_is_the_optimum_on_the_unsettled_rows(kind, seed):
    frame, culprits, settled = separated(kind, seed)
    problem = problem_of(frame)
    fitter = Fitter(problem)
    fit = fitter.fit(np.ones(problem.term_count, bool))
    assert (fitter.rows_used(fit.separators) == ~settled).all()
    twin = Refitter(frame[~settled], True)
    assert fit.deviance == pytest.approx(twin.fit(twin.names)[0], abs=1e-7)
    assert (fitter.predictor(fit, problem.table)[settled] * problem.signs[settled]).min() > 30
    found = fewfit.select(frame, "y", "full")
    assert found.warnings[0].startswith(f"Quasi-complete separation by {culprits}:")
    saved = Refitter(frame, True).deviance(special.logit(found.model.predict(frame)))
    assert (
        f"Its deviance is {saved:.2f}; criteria use the limit of {fit.deviance:.2f}"
        in found.warnings[0]
    )


@pytest.mark.parametrize("kind", KINDS)
def test_bounds_from_a_separated_fit_hold(kind):
    frame, _, _ = separated(kind)
    twin = Refitter(frame, True)
    listed = fewfit.select(frame, "y", "exhaustive", top=12)
    scores = sorted(twin.score(terms, "aic") for terms in twin.every_subset())
    assert listed.tables["top"]["aic"] == pytest.approx(scores[:12], abs=1e-6)
    first_moves = fewfit.select(frame, "y", "backward").table("candidates").query("step == 1")
    for row in first_moves.itertuples():
        assert row.deviance <= twin.fit(set(twin.names) - {row.term})[0] + 1e-7


@pytest.mark.parametrize("huge", [1e5, 999_999_999, 1e15, 3.4e38])
@pytest.mark.parametrize("outcome", [0, 1])
def test_a_huge_value_is_not_separation(huge, outcome):
    frame = synthetic(0, rows=400, columns=3)
    frame["y"] = (frame["x0"] + np.random.default_rng(0).logistic(size=400) > 0).astype(int)
    frame.loc[0, ["x0", "y"]] = huge, outcome
    found = fewfit.select(frame, "y", "full")
    assert found.model.estimation == "maximum likelihood"
    assert found.warnings[-1].startswith(f"'x0' holds {huge:.12g} in row(s) 1,")
    # A row that agrees with the slope costs nothing. One that disagrees holds the slope at zero.
    kept = ["x0", "x1", "x2"][1 - outcome :]
    plain = sm.Logit(frame["y"][1:], sm.add_constant(frame[kept][1:])).fit(disp=0, tol=1e-12)
    margin = 1e-6 + (1 - outcome) * 3000 / huge
    assert found.score - 8 == pytest.approx(-2 * plain.llf, abs=10 * margin)
    table = found.coefficients.loc[kept]
    assert table["estimate"].tolist() == pytest.approx(plain.params[1:].tolist(), abs=margin)
    if outcome:
        assert table["se"].tolist() == pytest.approx(plain.bse[1:].tolist(), rel=1e-6)
    saved = Refitter(frame, True).deviance(found.model.linear_predictor(found.train))
    assert saved + 8 == pytest.approx(found.score, abs=1e-6)


@pytest.mark.parametrize("logistic", [True, False])
def test_a_row_of_codes_does_not_make_variables_repeat_each_other(logistic):
    frame = synthetic(0, logistic=logistic, columns=5)
    frame.loc[7, ["x0", "x2", "x3"]] = 999_999_999
    twin = Refitter(frame, logistic)
    assert fewfit.select(frame, "y", "full").terms == twin.names == list(frame)[:-1]
    best = min(twin.score(terms, "aic") for terms in twin.every_subset())
    assert fewfit.select(frame, "y", "exhaustive").score == pytest.approx(best, abs=1e-5)


@pytest.mark.parametrize(
    ("values", "wild"),
    [
        ([*range(20, 70), -999], "-999"),
        ([*range(20, 70), -999, 9999], "-999, 9999"),
        ([0, 1] * 25 + [999], "999"),
        ([0] * 40 + [1, 2, 5, 9, 30, 80, 200, 900, 2500], None),
        ([0, 1] * 25 + [9], None),
        ([0] * 40 + [*range(500, 510)], None),
    ],
)
def test_only_values_far_from_all_others_are_called_wild(values, wild):
    frame = pd.DataFrame({"x": np.array(values, float), "y": np.arange(len(values)) % 7})
    warnings = fewfit.select(frame, "y", "full", numeric=["x"]).warnings
    assert [each.split(" in row")[0] for each in warnings] == [f"'x' holds {wild}"] * bool(wild)


def jeffreys_loss(beta, X, y):
    eta = X @ beta
    root = np.linalg.qr(X * np.sqrt(special.expit(eta) * special.expit(-eta))[:, None], mode="r")
    return np.logaddexp(0, (1 - 2 * y) * eta).sum() - np.log(np.abs(root.diagonal())).sum()


@pytest.mark.parametrize("kind", ["amount", "difference", "cascade"])
def test_firth_is_a_maximum_and_no_lower_than_a_general_optimisers(kind):
    frame, _, _ = separated(kind)
    variables, y = frame.drop(columns="y"), frame["y"].to_numpy()
    X = sm.add_constant((variables - variables.mean()) / variables.std()).to_numpy()
    model = fewfit.select(frame, "y", "full").model
    found = np.append(model.intercept, model.coefficients)
    for start in (found, 0 * found):
        plain = optimize.minimize(jeffreys_loss, start, (X, y), tol=1e-10)
        assert jeffreys_loss(found, X, y) <= plain.fun + 1e-9


def test_firth_does_not_let_a_wild_cell_flatten_a_slope():
    frame, _, _ = separated("level")
    frame["x0"] += 2 * frame["y"]
    tame = fewfit.select(frame, "y", "full").coefficients["estimate"]["x0"]
    frame.loc[len(frame)] = {**frame.iloc[0], "x0": 1e9, "y": 1}
    assert fewfit.select(frame, "y", "full").coefficients["estimate"]["x0"] == pytest.approx(tame)


def test_firth_on_a_level_with_one_row():
    sample = real_table("credit_data").sample(frac=0.7, random_state=2)
    row = fewfit.select(filled(sample), "y", "full").coefficients.loc["Job[missing]"]
    assert [row["estimate"], row["se"]] == pytest.approx([0.865, 2.316], abs=1e-3)


@pytest.mark.parametrize("name", ["credit_data", "email", "wa_churn", "OJ", "WestRoxbury"])
def test_whole_real_tables_take_the_moves_of_r(name):
    for search, expected in reference("real_steps")[name].items():
        found = fewfit.select(filled(real_table(name)), "y", search)
        assert moves_of(found) == expected["moves"]
        assert found.score == pytest.approx(expected["aic"], abs=1e-4)


@pytest.fixture
def failing_kernel(monkeypatch):
    """The kernel stops where it starts, and certifies nothing."""
    monkeypatch.setattr(kernels, "maximise_likelihood", lambda *arguments: 0.0)


@pytest.mark.parametrize("logistic", [True, False])
def test_the_careful_route_alone_gives_the_same_answers(logistic, request):
    frame = separated("difference")[0] if logistic else synthetic(0, logistic=False)
    quick = fewfit.select(frame, "y", "stepwise")
    request.getfixturevalue("failing_kernel")
    slow = fewfit.select(frame, "y", "stepwise")
    assert slow.score == pytest.approx(quick.score, abs=1e-7)
    assert slow.model.predict(frame) == pytest.approx(quick.model.predict(frame))


def test_ordinary_and_simply_separated_fits_need_no_careful_route(monkeypatch):
    monkeypatch.setattr(fitting, "careful_fit", lambda *_: pytest.fail("it was needed"))
    for kind in ("amount", "level", "baseline"):
        assert fewfit.select(separated(kind)[0], "y", "exhaustive").details["proven"]


def test_a_method_fails_with_a_message_when_no_route_converges(failing_kernel, monkeypatch):
    monkeypatch.setattr(careful, "MOST_STEPS", 2)
    with pytest.raises(fewfit.FewfitError, match="coefficients did not converge"):
        fewfit.select(synthetic(0), "y", "forward")
    summary = fewfit.compare(synthetic(0), "y", run=["forward", "ridge"]).summary
    assert "did not converge" in summary["methods"]["forward"]["reason"]
    assert summary["recommended"] == "ridge"


def test_firth_stops_in_bounded_work(monkeypatch):
    monkeypatch.setattr(firth, "MOST_EVALUATIONS", 2)
    with pytest.raises(ConvergenceError, match="Firth's refit"):
        fewfit.select(separated("amount")[0], "y", "full")


def test_a_path_that_does_not_settle_is_followed_carefully_or_refused(monkeypatch):
    frame = synthetic(0)
    quick = fewfit.select(frame, "y", "lasso").table("path")
    monkeypatch.setattr(lanes, "QUICK_PASSES", 1)
    slow = fewfit.select(frame, "y", "lasso").table("path")
    assert slow["cv_loss"].tolist() == pytest.approx(quick["cv_loss"].tolist(), rel=1e-4)
    monkeypatch.setattr(lanes, "CAREFUL_PASSES", 1)
    with pytest.raises(ConvergenceError, match="at the penalty"):
        fewfit.select(frame, "y", "lasso")


@pytest.mark.parametrize("method", ["ridge", "lasso"])
def test_a_forced_variable_that_separates_gets_a_finite_estimate(method):
    frame, _, settled = separated("level")
    found = fewfit.select(frame, "y", method, force=["a"])
    assert found.warnings[0].startswith("Quasi-complete separation by a:")
    # Firth's estimate for a level adds half an event and half a non-event to it.
    assert (1 - found.model.predict(frame[settled])).sum() == pytest.approx(0.5, abs=0.05)


def test_classes_that_only_just_part_are_found_separated(monkeypatch):
    rng = np.random.default_rng(0)
    X = np.vstack([np.ones(60), rng.standard_normal((9, 60))])
    monkeypatch.setattr(careful, "MOST_STEPS", 0)  # as when rounding stops Newton's method
    signed = X * np.sign(rng.standard_normal(10) @ X)
    found = careful.careful_fit(signed, np.zeros(10))
    assert found.deviance == 0 and (found.beta @ signed).min() > 10
    with pytest.raises(fewfit.FewfitError, match="did not converge"):
        careful.careful_fit(X * rng.choice([-1, 1], 60), np.zeros(10))
