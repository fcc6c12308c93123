"""What `compare` returns."""

from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from fewfit.errors import FewfitError, suggestion
from fewfit.model.fitted import Model
from fewfit.report.publish import publish
from fewfit.report.text import closing_summary, number, outcome
from fewfit.study.records import Findings


@dataclass(frozen=True, eq=False)
class Comparison:
    """A finished study. `models` holds each method's model, with its cutoff."""

    findings: Findings
    models: dict[str, Model]

    @property
    def summary(self) -> dict[str, Any]:
        """What summary.json holds."""
        return self.findings.summary

    @property
    def recommended(self) -> str:
        return str(self.summary["recommended"])

    @property
    def model(self) -> Model:
        """The recommended model."""
        return self.models[self.recommended]

    def table(self, name: str = "comparison") -> pd.DataFrame:
        """Any table that a run writes as CSV, such as "stability" or "lasso/coefficients"."""
        if name not in self.findings.tables:
            raise FewfitError(
                f"There is no table '{name}'. {suggestion(name, self.findings.tables)}"
            )
        return pd.DataFrame(self.findings.tables[name])

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the report, tables and models, as `fewfit run` does."""
        publish(self.findings, self.models, Path(folder))

    def __repr__(self) -> str:
        return closing_summary(self.summary, self.findings.tables["comparison"])

    def _repr_html_(self) -> str:
        summary = self.summary
        lines = [
            f"Modelling {outcome(summary)}. {summary['recommendation']['text']}",
            *summary["warnings"],
        ]
        lines += [
            f"Skipped {name}: {own['reason']}"
            for name, own in summary["methods"].items()
            if "reason" in own
        ]
        paragraphs = "".join(f"<p>{escape(line)}</p>" for line in lines + summary["notes"][:20])
        return paragraphs + self.table().to_html(index=False, float_format=number)
