"""With the true variables known: what each method recovers, and how honest its estimate is."""

import numpy as np
import pandas as pd

import fewfit
from fewfit.engine.families import LOGISTIC
from fewfit.methods import DEFAULT_RUN

REPEATS = 20
FRESH_ROWS = 20_000
# Training rows, correlation of neighbours, and the effects of 16 variables.
SCENARIOS = {
    "Four clear effects among 16 variables, 600 rows": (600, 0.5, [0.8, 0, 0, 0] * 4),
    "Twelve weak, correlated effects among 16, 200 rows": (200, 0.8, [0.2, 0.2, 0.2, 0] * 4),
}
BY_BIC = {"forward_bic": {"kind": "stepwise", "direction": "forward", "criterion": "bic"}}


def draw(rng, rows, correlation, effects):
    places = np.arange(len(effects))
    X = rng.multivariate_normal(0 * places, correlation ** np.abs(places[:, None] - places), rows)
    frame = pd.DataFrame(X, columns=[f"x{j}" for j in places])
    return frame.assign(y=(X @ effects + rng.logistic(size=rows) > 0).astype(float))


def trial(seed, rows, correlation, effects):
    rng = np.random.default_rng(seed)
    train, fresh = (draw(rng, count, correlation, effects) for count in (rows, FRESH_ROWS))
    true = {f"x{j}" for j in np.flatnonzero(effects)}
    run = [*DEFAULT_RUN, *BY_BIC]
    study = fewfit.compare(train, "y", split={"kind": "none"}, run=run, methods=BY_BIC, seed=seed)
    for label, name in [*zip(run, run, strict=True), ("(the recommended one)", study.recommended)]:
        model, method = study.models[name], study.summary["methods"][name]
        actual = LOGISTIC.measure(fresh["y"].to_numpy(), model.predict(fresh))["log_loss"]
        low, high = method["intervals"]["log_loss"]
        yield {
            "Method": label,
            "True kept": len(true & set(model.terms)),
            "False kept": len(set(model.terms) - true),
            "Training log loss": method["train"]["log_loss"],
            "CV log loss": method["resampled"]["log_loss"],
            "Fresh log loss": actual,
            "Interval covers it": low <= actual <= high,
        }


def main():
    for title, scenario in SCENARIOS.items():
        results = pd.DataFrame(row for seed in range(REPEATS) for row in trial(seed, *scenario))
        means = results.groupby("Method", sort=False).mean()
        print(f"\n### {title}\n\n| Method |", " | ".join(means), "|\n" + "|---" * 7 + "|")
        for name, row in means.iterrows():
            print("| {} | {:.1f} | {:.1f} | {:.3f} | {:.3f} | {:.3f} | {:.0%} |".format(name, *row))


if __name__ == "__main__":
    main()
