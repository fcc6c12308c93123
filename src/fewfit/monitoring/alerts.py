"""The verdict. A change counts only if it is both large enough to matter and beyond chance."""

import math
from collections.abc import Iterator

from fewfit.figures import percent
from fewfit.model.fitted import Model
from fewfit.model.profile import Profile
from fewfit.monitoring.validation import Alert, Bin, Level, Outcomes, Stability, Variable
from fewfit.study.summary import Figures

# The sizes from which to watch, and to act.
PSI = (0.1, 0.25)
AUC_FALL = (0.03, 0.07)
RELATIVE = (0.1, 0.25)
FAR_OUT = (0.02, 0.1)
SLOPE = (0.3, 0.6)
# Without a figure from development, the AUC has to reach this.
LEAST_AUC = 0.6
# A batch has dozens of checks, so each one is strict.
CHANCE = 0.001
STANDARD_ERRORS = 2.8

HEADLINES = {
    "stable": "Stable: nothing has changed by enough to matter, beyond chance.",
    "watch": "Watch: something has changed. The model can stay in use while you find out why.",
    "act": "Act: do not rely on this model for these rows until you have looked into the findings.",
}


def _alert(
    size: float, limits: tuple[float, float], beyond_chance: bool, text: str
) -> Iterator[Alert]:
    if beyond_chance and size >= limits[0]:
        level: Level = "act" if size >= limits[1] else "watch"
        yield Alert(level=level, text=text)


def _part_of_psi(own: Bin) -> float:
    return (own.now - own.development) * math.log((own.now + 1e-4) / (own.development + 1e-4))


def _shift(what: str, found: Stability) -> Iterator[Alert]:
    if found.psi is not None and found.p is not None:
        most = max(found.bins, key=_part_of_psi)
        text = (
            f"{what} has shifted (PSI {found.psi:.2f}). The bin '{most.label}' holds "
            f"{percent(most.now)} of the rows, against {percent(most.development)} in development."
        )
        yield from _alert(found.psi, PSI, found.p < CHANCE, text)


def about_inputs(
    score: Stability, variables: dict[str, Variable], rows: int, profile: Profile | None
) -> Iterator[Alert]:
    yield from _shift("The score", score)
    for name, own in variables.items():
        yield from _shift(f"'{name}'", own)
        text = (
            f"'{name}' is far out of range in {own.far_out:.0%} of the rows. Has its unit changed?"
        )
        enough = own.far_out * min(rows, profile.rows if profile else rows) >= 5
        yield from _alert(own.far_out, FAR_OUT, enough, text)


def about_outcomes(model: Model, found: Outcomes, before: Figures) -> Iterator[Alert]:
    """Development's figures are uncertain too, as a sample of its size would be."""
    now, profile = found.metrics, model.profile
    growth = math.sqrt(1 + found.rows / profile.effective_rows) if profile else 1

    def clear(change: float, key: str) -> bool:
        return bool(change > STANDARD_ERRORS * found.errors[key] * growth)

    actual, expected = now["actual"], now["expected"]
    if model.family.has_classes:
        gap = abs(actual - expected) / max(min(expected, 1 - expected), 1e-300)
        text = f"{percent(actual)} are '{model.target.positive}', against {percent(expected)} expected."
        fall = before.get("auc", LEAST_AUC) - now["auc"]
        against = f"against {before['auc']:.3f}" if "auc" in before else "where chance gives 0.5"
        ranks = f"Rows are ranked less well: the AUC is {now['auc']:.3f}, {against}."
        yield from _alert(fall, AUC_FALL, clear(fall, "auc"), ranks)
    else:
        gap = abs(actual - expected) / max(before.get("rmse", now["rmse"]), 1e-300)
        text = f"The outcomes average {actual:,.5g}, where the model expects {expected:,.5g}."
        rise = now["rmse"] - before.get("rmse", math.nan)
        errs = f"Errors have grown: the RMSE is {now['rmse']:,.4g}, against {before.get('rmse', 0):,.4g}."
        yield from _alert(
            rise / max(before.get("rmse", 1), 1e-300), RELATIVE, clear(rise, "rmse"), errs
        )
    yield from _alert(gap, RELATIVE, clear(abs(actual - expected), "actual"), text)
    slope = now["calibration_slope"]
    text = (
        f"Predictions are too {'extreme' if slope < 1 else 'timid'}: the calibration slope is "
        f"{slope:.2f}, not 1."
    )
    yield from _alert(abs(slope - 1), SLOPE, clear(abs(slope - 1), "calibration_slope"), text)
