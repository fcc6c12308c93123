"""A study's fitted methods and their predictions, as the steps that judge them need them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewfit.assess.held_out import HeldOut
from fewfit.engine.metrics import Metrics
from fewfit.model.selection import Selection
from fewfit.study.config import StudyConfig
from fewfit.study.records import MethodRun, Predictions, Split
from fewfit.study.resampling import resamples


@dataclass(frozen=True, eq=False)
class Evidence:
    config: StudyConfig
    split: Split
    runs: dict[str, MethodRun]

    @cached_property
    def selections(self) -> dict[str, Selection]:
        return {name: run.selection for name, run in self.runs.items() if run.selection}

    @cached_property
    def _layout(self) -> list[tuple[np.ndarray, int, float]]:
        pairs = resamples(self.split.train, self.config.resampling, self.config.seed)
        return [(rest, len(own), float(self.split.train.y[own].mean())) for own, rest in pairs]

    @property
    def held_out(self) -> list[np.ndarray]:
        return [rest for rest, _, _ in self._layout]

    @cached_property
    def scored(self) -> HeldOut:
        train = self.split.train
        overfit = np.mean([len(train) / count for _, count, _ in self._layout])
        bootstrap = self.config.resampling.kind == "bootstrap"
        return HeldOut(train, self.held_out, 2.0 if bootstrap else float(overfit))

    def out_of_fold(self, name: str | None) -> list[np.ndarray]:
        """Each resample's predictions by a method, or by the intercept alone."""
        if name is None:
            return [np.full(len(rest), mean) for rest, _, mean in self._layout]
        return [fit.held_out for fit in self.runs[name].resamples]

    def fold_metrics(self, name: str | None) -> list[Metrics]:
        train = self.split.train
        pairs = zip(self.held_out, self.out_of_fold(name), strict=True)
        return [train.family.measure(train.y[rest], own) for rest, own in pairs]

    def tuning_rows(self, name: str, predictions: Predictions) -> tuple[np.ndarray, np.ndarray]:
        """Outcomes and predictions on training rows: out of fold, unless there are no resamples."""
        if not self.held_out:
            return self.split.train.y, predictions.train[name]
        pooled = np.concatenate(self.out_of_fold(name))
        return self.split.train.y[np.concatenate(self.held_out)], pooled

    def unseen_rows(
        self, name: str, predictions: Predictions
    ) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """The `tuning_rows` and any test rows, by what tables call them."""
        rows = {"out of fold" if self.held_out else "training": self.tuning_rows(name, predictions)}
        return rows | (
            {"test": (self.split.test.y, predictions.test[name])} if len(self.split.test) else {}
        )
