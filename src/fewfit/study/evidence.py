"""A study's fitted methods and their predictions, as the steps that judge them need them."""

from dataclasses import dataclass

import numpy as np

from fewfit.assess.held_out import HeldOut
from fewfit.engine.metrics import Metrics, Scored
from fewfit.engine.weighting import mean_of, weights_at
from fewfit.lazy import cached_property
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
        train = self.split.train
        pairs = resamples(train, self.config.resampling, self.config.seed)
        return [
            (rest, len(own), mean_of(train.y[own], weights_at(train.population, own)))
            for own, rest in pairs
        ]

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

    def _on_training_rows(self, rows: np.ndarray | slice, p: np.ndarray) -> Scored:
        return Scored(self.split.train.y[rows], p, weights_at(self.split.train.population, rows))

    def folds(self, name: str | None) -> list[Scored]:
        return list(map(self._on_training_rows, self.held_out, self.out_of_fold(name)))

    def fold_metrics(self, name: str | None) -> list[Metrics]:
        return [self.split.train.family.measure(*fold) for fold in self.folds(name)]

    def training_rows(self, name: str, predictions: Predictions) -> Scored:
        return self._on_training_rows(slice(None), predictions.train[name])

    def test_rows(self, name: str, predictions: Predictions) -> Scored | None:
        test = self.split.test
        return Scored(test.y, predictions.test[name], test.population) if len(test) else None

    def tuning_rows(self, name: str, predictions: Predictions) -> Scored:
        """Training rows: out of fold, unless there are no resamples."""
        if not self.held_out:
            return self.training_rows(name, predictions)
        return self._on_training_rows(
            np.concatenate(self.held_out), np.concatenate(self.out_of_fold(name))
        )

    def unseen_rows(self, name: str, predictions: Predictions) -> dict[str, Scored]:
        """The `tuning_rows` and any test rows, by what tables call them."""
        rows = {"out of fold" if self.held_out else "training": self.tuning_rows(name, predictions)}
        return rows | ({"test": test} if (test := self.test_rows(name, predictions)) else {})
