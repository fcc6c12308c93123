"""The diagnostics of one fitted model, as figures and tables of bounded size."""

import numpy as np
from scipy import special

from fewfit.assess import calibration
from fewfit.assess.influence import Influence, inflation
from fewfit.assess.uncertainty import class_rows
from fewfit.data.dataset import spread_rows
from fewfit.engine.metrics import Scored
from fewfit.errors import listing
from fewfit.model.inference import Inference
from fewfit.notices import Code, Notice
from fewfit.study.summary import Diagnostics, Flagged
from fewfit.tabular import Table, stacked

ROWS_LISTED = 5000
ROWS_DRAWN = 600
CELLS_LISTED = 200_000
MOST_PARAMETERS = 1000
# A row is named if its Cook's distance is over this, or it moves a coefficient by so many standard errors.
LARGE_COOK, LARGE_MOVE = 0.5, 2.0


def diagnose(
    inference: Inference, scored: dict[str, Scored], row_names: np.ndarray
) -> tuple[Diagnostics, dict[str, Table], list[Notice]]:
    """`scored` holds outcomes and predictions by the kind of rows that they are for."""
    y, family, slopes = inference.train.y, inference.family, inference.model.size - 1
    slope = {rows: calibration.calibration_slope(*own, family) for rows, own in scored.items()}
    deciles = {rows: calibration.deciles(*own) for rows, own in scored.items()}
    figures, tables = (
        Diagnostics(calibration_slope=slope),
        {"calibration": stacked("rows", deciles)},
    )
    if family.has_classes:
        rarer = min(class_rows(y, inference.mass))
        tables["hosmer_lemeshow"] = calibration.deciles(y, inference.fitted, inference.mass)
        figures = figures.with_(
            hosmer_lemeshow=calibration.hosmer_lemeshow(y, inference.fitted, inference.mass),
            events_per_parameter=rarer / slopes if slopes else None,
        )
    warnings = []
    columns = len(inference.beta) - len(inference.model.aliased)
    if columns < min(len(y) - 1, MOST_PARAMETERS):
        influence = Influence(inference)
        figures = figures.with_(
            leverage=Flagged(limit=influence.hat_limit, flagged=int(influence.high_leverage.sum())),
            cook=Flagged(limit=influence.cook_limit, flagged=int(influence.high_cook.sum())),
        )
        tables |= _row_tables(inference, influence, row_names)
        warnings = _influential_rows(inference, tables["influence"])
        if len(inference.estimated) > 1:
            tables["vif"] = inflation(inference)
    return figures, tables, warnings


def _influential_rows(inference: Inference, rows: Table) -> list[Notice]:
    """A penalty holds back a coefficient that rests on a few rows, which these figures do not know."""
    outlying = np.abs(rows["deviance"]) > 4 * np.sqrt(inference.dispersion)
    shrunken = (inference.model.estimation == "penalised") & (rows["hat"] > 0.2) & ~outlying
    moves = np.array([own for key, own in rows.items() if key.startswith("dfbetas")])
    large = (rows["cook"] > LARGE_COOK) | (np.abs(moves) > LARGE_MOVE).any(axis=0)
    if not len(places := (large & ~shrunken).nonzero()[0]):
        return []
    names = dict.fromkeys(
        f"{rows['row'][i]}" + (f" ({rows['name'][i]})" if "name" in rows else "") for i in places
    )
    text = (
        f"{'Row' if len(names) == 1 else 'Each of the rows'} {listing(names, 5)} alone "
        f"moves the model a lot: Cook's distance is up to "
        f"{rows['cook'][places[0]]:.2g}. Check for mistakes, and see what changes without."
    )
    return [Notice(Code.INFLUENCE, text)]


def _row_tables(
    inference: Inference, influence: Influence, row_names: np.ndarray
) -> dict[str, Table]:
    """`influence` lists the rows by Cook's distance; `residuals` is a sample to draw."""
    count, numbers = len(inference.train), inference.train.row_numbers

    def on_rows(rows: np.ndarray) -> Table:
        names = {"name": row_names[rows]} if len(row_names) else {}
        return {
            "row": numbers[rows],
            **names,
            **{key: values[rows] for key, values in influence.columns.items()},
        }

    # Cook's distance is undefined for a row that fits itself exactly. Those come last.
    listed = np.argsort(-influence.columns["cook"], kind="stable")[
        : min(ROWS_LISTED, CELLS_LISTED // len(inference.estimated))
    ]
    drawn = np.union1d(spread_rows(count, ROWS_DRAWN), listed[:20])
    ranks = influence.columns["standardised"].argsort().argsort()[drawn]
    flags = {
        "high_leverage": influence.high_leverage[listed],
        "high_cook": influence.high_cook[listed],
    }
    return {
        "influence": on_rows(listed) | flags | influence.dfbetas(listed),
        "residuals": on_rows(drawn) | {"normal_quantile": special.ndtri((ranks + 0.5) / count)},
    }
