"""What the chosen cutoffs do, and what others would."""

import numpy as np

from fewfit.assess import cutoffs
from fewfit.data.dataset import Dataset
from fewfit.engine.metrics import Ranking, Scored, classify
from fewfit.study.evidence import Evidence
from fewfit.study.records import Predictions
from fewfit.study.summary import Evaluation
from fewfit.tabular import Table, stacked, table_of


def cutoff_tables(
    evidence: Evidence, predictions: Predictions, summary: Evaluation
) -> dict[str, Table]:
    chosen, grid = [], []
    for name, method in summary.finished.items():
        chosen.append({
            "method": name, "cutoff": method.cutoff, **method.cutoff_spread,
            **{f"test_{key}": value for key, value in (method.at_cutoff or {}).items()},
            **({"hindsight_cutoff": method.hindsight_cutoff} if method.at_cutoff else {}),
        })  # fmt: skip
        training = {"training": evidence.training_rows(name, predictions)}
        grid += [
            {"method": name, "rows": rows, "cutoff": cutoff, **classify(*pair, cutoff)}
            for rows, pair in (training | evidence.unseen_rows(name, predictions)).items()
            for cutoff in cutoffs.GRID
        ]
    scored = evidence.unseen_rows(summary.recommended, predictions)
    rankings = {rows: Ranking.of(*pair) for rows, pair in scored.items()}
    ranking = next(iter(rankings.values()))
    settings = evidence.config.cutoff
    cutoff = summary.chosen.cutoff or 0
    return {
        "cutoffs": table_of(chosen),
        "cutoff_grid": table_of(grid),
        "cutoff_curves": cutoffs.cutoff_curves(ranking, settings),
        "around_cutoff": cutoffs.consequences(ranking, cutoffs.around(ranking, cutoff), settings),
        "decision_curve": cutoffs.consequences(
            ranking, cutoffs.usual_range(ranking, cutoff), settings
        ),
        "gains": stacked(
            "on", {rows: cutoffs.gains(ranking) for rows, ranking in rankings.items()}
        ),
        "costs": _costs(evidence, summary),
    }


def _costs(evidence: Evidence, summary: Evaluation) -> Table:
    """The recommended model's cost per row, beside deciding every row alike."""
    method, settings, split = summary.chosen, evidence.config.cutoff, evidence.split
    low, high = method.intervals_at_cutoff.get("cost", (None, None))
    rows = [{
        "policy": summary.recommended,
        "expected_cost": (method.resampled_at_cutoff or method.train_at_cutoff)["cost"],
        "low": low, "high": high, "test_cost": (method.at_cutoff or {}).get("cost"),
    }]  # fmt: skip

    def cost(own: Dataset, cutoff: float) -> float | None:
        alike = Scored(own.y, np.zeros(len(own)), own.population)
        return cutoffs.at_cutoff(alike, cutoff, settings)["cost"] if len(own) else None

    for label, cutoff in (
        (summary.target.positive, 0.0),
        (summary.target.negative, cutoffs.NOBODY),
    ):
        costs = {"expected_cost": cost(split.train, cutoff), "test_cost": cost(split.test, cutoff)}
        rows.append({"policy": f"call every row {label}", **costs})
    return table_of(rows)
