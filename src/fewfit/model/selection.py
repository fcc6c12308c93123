"""What a method returns: the chosen terms, their model and the evidence for the choice."""

from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any

from fewfit.data.dataset import Dataset
from fewfit.errors import FewfitError, suggestion
from fewfit.files import Table
from fewfit.model.fitted import Model
from fewfit.model.inference import Inference

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Selection:
    """`score` is the value of `criterion`. AIC and BIC are on the scale of R's `extractAIC`.

    `details` holds single facts, such as why a search stopped; `tables` holds its history.
    """

    model: Model
    criterion: str
    score: float
    details: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    train: Dataset | None = None

    @property
    def terms(self) -> list[str]:
        """The names of the selected variables, in the table's order."""
        return self.model.terms

    @property
    def coefficients(self) -> "pd.DataFrame":
        """Estimates, and Wald tests for unpenalised fits. P-values after selection are optimistic."""
        import pandas as pd

        assert self.train is not None
        return pd.DataFrame(Inference(self.model, self.train).coefficients()).set_index("name")

    def table(self, name: str) -> "pd.DataFrame":
        """One of `tables`, such as "steps", "candidates", "top", "generations" or "path"."""
        import pandas as pd

        if name not in self.tables:
            raise FewfitError(
                f"{self.model.method} has no table '{name}'. {suggestion(name, self.tables)}"
            )
        return pd.DataFrame(self.tables[name])

    def _headline(self) -> str:
        kept = ", ".join(self.terms) or "the intercept alone"
        score = f"{self.criterion} {self.score:.7g}"
        return f"{self.model.method} ({score}): {self.model.target}, from {kept}"

    def __repr__(self) -> str:
        return "\n".join([self._headline(), *self.warnings, *self.notes])

    def _repr_html_(self) -> str:
        lines = "".join(f"<p>{escape(line)}</p>" for line in repr(self).splitlines())
        return lines + self.coefficients.to_html(float_format="{:.4g}".format, max_rows=60)
