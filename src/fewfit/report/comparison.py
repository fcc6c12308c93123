"""What `compare` returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from fewfit.errors import FewfitError, suggestion
from fewfit.model.fitted import Model
from fewfit.model.selection import Selection
from fewfit.report.closing import closing_summary
from fewfit.report.publish import publish
from fewfit.report.text import number
from fewfit.study.records import Findings


class NoSuchMethodError(FewfitError, KeyError):
    __str__ = FewfitError.__str__


@dataclass(frozen=True, eq=False)
class Comparison:
    """A finished study."""

    findings: Findings

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What summary.json holds."""
        return self.findings.summary.to_json()

    @property
    def recommended(self) -> str:
        return self.findings.summary.recommended

    @property
    def models(self) -> dict[str, Model]:
        """Each method's model, with its cutoff."""
        return self.findings.models

    @property
    def model(self) -> Model:
        """The recommended model."""
        return self.models[self.recommended]

    @property
    def final(self) -> Model | None:
        """With `split.refit`, the recommended method's model of all rows."""
        return self.findings.final

    def __getitem__(self, method: str) -> Selection:
        """One method's result on the training rows, as `select` gives it, with its cutoff in its model."""
        summary = self.findings.summary
        name = self.recommended if method == "recommended" else method
        if name not in self.models:
            reason = summary.skipped.get(name) or suggestion(name, self.models)
            raise NoSuchMethodError(f"The study has no result for '{name}'. {reason}")
        own = summary.finished[name]
        return Selection(
            self.models[name],
            own.criterion,
            own.score,
            own.details,
            self.findings.tables_of(name),
            own.notices,
        )

    def __iter__(self) -> Iterator[str]:
        return iter(self.models)

    def plot(self) -> Any:
        """A matplotlib figure: the comparison, and the recommended model's calibration, ROC and cutoffs."""
        from fewfit.report.pages import plot_study  # imports matplotlib

        return plot_study(self.findings)

    def table(self, name: str = "comparison") -> pd.DataFrame:
        """Any table that a run writes as CSV, such as "stability" or "lasso/coefficients"."""
        if name not in self.findings.tables:
            raise FewfitError(
                f"There is no table '{name}'. {suggestion(name, self.findings.tables)}"
            )
        return pd.DataFrame(self.findings.tables[name])

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the report, tables and models, as `fewfit run` does."""
        publish(self.findings, Path(folder))

    def __repr__(self) -> str:
        return closing_summary(self.findings)

    def _repr_html_(self) -> str:
        opening, _, rest = repr(self).split("\n\n", 2)
        table = self.table().to_html(index=False, float_format=number)
        skipped = [
            f"Skipped {name}: {reason}" for name, reason in self.findings.summary.skipped.items()
        ]
        lines = filter(None, [opening, *skipped, *rest.splitlines()])
        return "".join(f"<p>{escape(line)}</p>" for line in lines) + table
