"""A study's settings, validated as a whole before any work starts."""

import re
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, SerializeAsAny, field_validator, model_validator

from fewfit.assess.cutoffs import CutoffSettings
from fewfit.data.options import DataSettings
from fewfit.errors import FewfitError, suggestion
from fewfit.methods import DEFAULT_METHODS, DEFAULT_RUN, MethodOptions, options_for
from fewfit.settings import Settings, Text, Texts, merged, validated
from fewfit.study.tracking_options import TrackingSettings

# A method's name becomes a file name, a DVC stage name and a word in a shell command.
_METHOD_NAME = re.compile(r"[a-z][a-z0-9_]*")
MOST_RESAMPLES = 10_000
MOST_WORKERS = 1024


class SplitSettings(Settings):
    kind: Literal["random", "head", "group", "time", "rows", "none"] = "random"
    """random (stratified), head, group, time, rows, or none to train on every row."""
    train: int | float = Field(0.7, gt=0)
    """The training rows, as a count or a share."""
    column: Text | None = None
    """For group and time: the column that holds them."""
    rows: list[int] | Text | None = None
    """For rows: the training rows, counted from 1, as a list or as '1-5,8'."""
    refit: bool = False
    """Also run the recommended method on all rows, as models/final.json."""

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if (self.kind in ("group", "time")) != (self.column is not None):
            raise ValueError(
                "kind: group and kind: time need a column, and a column needs one of them."
            )
        if self.kind == "rows" and not self.rows:
            raise ValueError("kind: rows needs rows.")
        if isinstance(self.rows, str) and not re.fullmatch(
            r"\d+(-\d+)?(, ?\d+(-\d+)?)*", self.rows
        ):
            raise ValueError("rows must look like '1-5,8'.")
        if self.train > 1 and self.train % 1:
            raise ValueError("train must be a whole number of rows, or a share up to 1.")
        return self


class ResamplingSettings(Settings):
    kind: Literal["cv", "bootstrap", "none"] = "cv"
    """cv, bootstrap or none. Every method is rerun whole in each resample."""
    folds: int = Field(10, ge=2)
    """Folds, for cv."""
    repeats: int = Field(1, ge=1)
    """Times to repeat those folds."""
    bootstraps: int = Field(25, ge=2)
    """Resamples, for bootstrap."""

    @model_validator(mode="after")
    def _can_finish(self) -> Self:
        count = {"cv": self.folds * self.repeats, "bootstrap": self.bootstraps}.get(self.kind, 0)
        if count > MOST_RESAMPLES:
            raise ValueError(f"{count:,} resamples are over the limit of {MOST_RESAMPLES:,}.")
        return self


class ComputeSettings(Settings):
    workers: int | None = Field(None, ge=1, le=MOST_WORKERS)
    """Threads or processes for the fits. Unset: one per core. Results do not depend on it."""
    scheduler: str | None = None
    """A Dask scheduler to run resamples on, such as tcp://127.0.0.1:8786."""


class StudyConfig(Settings):
    seed: int = Field(123, ge=0, lt=2**63)
    """Decides the split, the resamples and every random search."""
    data: DataSettings = Field(default_factory=DataSettings)
    split: SplitSettings = Field(default_factory=SplitSettings)
    resampling: ResamplingSettings = Field(default_factory=ResamplingSettings)
    cutoff: CutoffSettings = Field(default_factory=CutoffSettings)
    run: Texts = Field(DEFAULT_RUN, min_length=1)
    """The entries of methods to run."""
    methods: dict[str, SerializeAsAny[MethodOptions]] = Field({}, validate_default=True)
    """Add an entry, say forward_bic, and list it under run."""
    compute: ComputeSettings = Field(default_factory=ComputeSettings)
    tracking: TrackingSettings = Field(default_factory=TrackingSettings)

    @field_validator("methods", mode="before")
    @classmethod
    def _with_every_option(cls, given: Any) -> dict[str, MethodOptions]:
        if not isinstance(given, dict) or not all(isinstance(own, dict) for own in given.values()):
            raise ValueError("each entry must hold options, as in ga: {popsize: 20}.")
        for name in given:
            if not _METHOD_NAME.fullmatch(str(name)) or name == "recommended":
                raise ValueError(
                    f"'{name}' cannot name a method. Use lower-case letters, digits and _."
                )
        return {name: options_for(name, given.get(name, {})) for name in DEFAULT_METHODS | given}

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        for name in self.run:
            if name not in self.methods:
                raise ValueError(
                    f"run: '{name}' has no entry under methods. {suggestion(name, self.methods)}"
                )
            if self.run.count(name) > 1:
                raise ValueError(f"run: '{name}' is listed twice.")
        if self.split.refit and "final" in self.run:
            raise ValueError(
                "split.refit writes models/final.json, so no method may be named final."
            )
        shuffled = self.resampling.kind == "bootstrap" or self.resampling.repeats > 1
        if self.split.kind == "time" and shuffled:
            raise ValueError(
                "A time split keeps rows in order, so resampling must be cv with one repeat, or none."
            )
        return self

    def deciding_values(self) -> dict[str, Any]:
        """The settings that can change a result."""
        values = self.model_dump(exclude={"compute", "tracking"})
        return values | {"methods": {name: values["methods"][name] for name in self.run}}


def study_config(*layers: Mapping[str, Any]) -> StudyConfig:
    """The library's defaults, changed by each layer in turn."""
    values: dict[str, Any] = {}
    for layer in layers:
        values = merged(values, layer)
    config = validated(StudyConfig, values)
    if not config.data.target:
        raise FewfitError("data.target is not set. Name the column to predict.")
    return config
