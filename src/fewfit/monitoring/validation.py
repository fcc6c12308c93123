"""What a validation found, as validation.json holds it. A figure that cannot be had is null."""

from typing import Any, Literal

from fewfit.data.dataset import Target
from fewfit.model.profile import FEWEST_IN_BIN
from fewfit.study.summary import Figures, Part

FORMAT_VERSION = 1
# From best to worst.
LEVELS = ("stable", "watch", "act")
Level = Literal["stable", "watch", "act"]


class Bin(Part):
    label: str
    development: float
    now: float


class Stability(Part):
    """`p` is the chance of so large a `psi` without any shift."""

    psi: float | None
    p: float | None
    bins: list[Bin]


class Variable(Stability):
    gaps: float
    gaps_in_development: float | None
    unseen: float
    far_out: float
    unseen_levels: list[str]


class Band(Part):
    """`low` and `high` are where the actual mean would lie 95% of the time, if the model is right."""

    label: str
    rows: int
    expected: float
    actual: float
    low: float
    high: float


class Outcomes(Part):
    """`errors` are the standard errors of some `metrics`."""

    rows: int
    metrics: Figures
    errors: Figures
    bands: list[Band]


class Alert(Part):
    level: Level
    text: str


class Validation(Part):
    format_version: int
    method: str
    target: Target
    rows: int
    verdict: Level
    headline: str
    alerts: list[Alert]
    score: Stability
    variables: dict[str, Variable]
    outcomes: Outcomes | None
    development: Figures
    development_basis: Literal["out of fold", "in sample"] | None
    notes: list[str]

    @property
    def psi(self) -> dict[str, Any]:
        return {
            "score": self.score.psi,
            "variables": {name: own.psi for name, own in self.variables.items()},
        }

    @property
    def metrics(self) -> Figures:
        return self.outcomes.metrics if self.outcomes else {}

    @property
    def tells_of_single_rows(self) -> bool:
        return (self.outcomes.rows if self.outcomes else self.rows) < FEWEST_IN_BIN

    def to_json(self) -> dict[str, Any]:
        whole = super().to_json() | {"target": dict(vars(self.target)), "psi": self.psi}
        return whole | ({"metrics": whole["outcomes"].pop("metrics")} if self.outcomes else {})

    def __repr__(self) -> str:
        return "\n".join(
            [self.headline, *(f"{each.level.capitalize()}: {each.text}" for each in self.alerts)]
        )

    __str__ = __repr__
