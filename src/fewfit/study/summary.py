"""What a study found, as summary.json holds it. An undefined figure is NaN here, and null there."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, computed_field

from fewfit.data.dataset import Target
from fewfit.engine.families import Family
from fewfit.files import plain, read_json
from fewfit.notices import Notice, notes_in, warnings_in

FORMAT_VERSION = 1


def _figure(value: Any) -> Any:
    return math.nan if value is None else value.item() if isinstance(value, np.generic) else value


Figure = Annotated[int | float, BeforeValidator(_figure)]
Figures = dict[str, Figure]
Intervals = dict[str, list[Figure]]


class Part(BaseModel):
    """A field that has a default is left out of the JSON until it has another value."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    def to_json(self) -> dict[str, Any]:
        return dict(plain(self.model_dump(exclude_defaults=True)))

    def with_(self, **changes: Any) -> Self:
        return type(self)(**dict(self) | changes)


class Noticed(Part):
    notices: list[Notice] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def warnings(self) -> list[str]:
        return warnings_in(self.notices)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def notes(self) -> list[str]:
        return notes_in(self.notices)


class Flagged(Part):
    limit: Figure
    flagged: int


class Diagnostics(Part):
    calibration_slope: Figures
    hosmer_lemeshow: Figures = {}
    events_per_parameter: float | None = None
    leverage: Flagged | None = None
    cook: Flagged | None = None


class Skipped(Part):
    status: Literal["skipped"]
    reason: str


class Finished(Noticed):
    """`train`, `test` and `resampled` decide at 0.5. `at_cutoff` is on the test rows."""

    status: Literal["ok"]
    terms: list[str]
    criterion: str
    score: Figure
    estimation: str
    details: dict[str, Any]
    fit: Figures
    train: Figures
    test: Figures | None
    resampled: Figures | None
    cutoff: float | None
    at_cutoff: Figures | None
    intervals: Intervals = {}
    loss_error: Figure | None = None
    # Its resampled loss less the best method's: mean, low and high.
    difference: Figures = {}
    stability: Figures = {}
    diagnostics: Diagnostics | None = None
    train_at_cutoff: Figures = {}
    resampled_at_cutoff: Figures = {}
    intervals_at_cutoff: Intervals = {}
    cutoff_spread: Figures = {}
    hindsight_cutoff: float | None = None
    # Another method that found the very same model on the training rows.
    same_as: str | None = None

    @property
    def judged(self) -> Figures:
        """Out of fold, or else on the training rows."""
        return self.resampled or self.train


class Counts(Part):
    train: int
    test: int


class Recommendation(Part):
    basis: Literal["out of fold", "training BIC"]
    best: str
    tied: list[str]
    found_signal: bool
    text: str


class CutoffRule(Part):
    rule: str
    basis: Literal["fixed", "out of fold", "in sample"]


class Final(Noticed):
    """The recommended method, run again on all rows."""

    rows: int
    terms: list[str]
    cutoff: float | None
    details: dict[str, Any]


class Evaluation(Noticed):
    recommended: str
    recommendation: Recommendation
    target: Target
    rows: Counts
    positives: Counts | None
    variables: list[str]
    resamples: int
    methods: dict[str, Finished | Skipped]
    intercept_alone: Figures = {}
    roc_rows: Literal["test", "out-of-fold", "training"] | None = None
    cutoff: CutoffRule | None = None
    final: Final | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def family(self) -> str:
        return self.kind.name

    @computed_field  # type: ignore[prop-decorator]
    @property
    def loss(self) -> str:
        return self.kind.loss

    @property
    def kind(self) -> Family:
        return self.target.family

    @property
    def finished(self) -> dict[str, Finished]:
        return {name: own for name, own in self.methods.items() if isinstance(own, Finished)}

    @property
    def distinct(self) -> dict[str, list[str]]:
        """One method for each different model, with the others that found it."""
        methods = self.finished
        return {
            name: [other for other in methods if methods[other].same_as == name]
            for name in methods
            if not methods[name].same_as
        }

    @property
    def skipped(self) -> dict[str, str]:
        return {name: own.reason for name, own in self.methods.items() if isinstance(own, Skipped)}

    @property
    def chosen(self) -> Finished:
        return self.finished[self.recommended]

    @property
    def judged_on(self) -> str:
        """How tables name the rows that `Finished.judged` is for."""
        return "cv" if self.resamples else "train"

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"target": dict(vars(self.target))}


class Summary(Evaluation):
    """`config` records the settings as they were, whatever settings there are now."""

    format_version: int
    config: dict[str, Any]
    data_hash: str
    code: dict[str, str]
    versions: dict[str, str]
    tables: list[str] = []

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(**read_json(folder / "summary.json"))
