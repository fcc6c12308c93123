"""What a method returns: the chosen terms, their model and the evidence for the choice."""

from dataclasses import dataclass, field, replace
from html import escape
from typing import TYPE_CHECKING, Any

from fewfit.data.dataset import Dataset
from fewfit.errors import FewfitError, suggestion
from fewfit.lazy import cached_property
from fewfit.model.fitted import Model
from fewfit.model.inference import Inference
from fewfit.model.profile import Profile, distributions
from fewfit.notices import Notice, notes_in, warnings_in
from fewfit.tabular import Table

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Selection:
    """`score` is the value of `criterion`. AIC and BIC are on the scale of R's `extractAIC`.

    `details` holds single facts, such as why a search stopped; `tables` holds its history.
    """

    fitted: Model
    criterion: str
    score: float
    details: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)
    train: Dataset | None = None

    @cached_property
    def model(self) -> Model:
        """The fitted model, with the profile of its training rows if those are at hand."""
        if self.train is None:
            return self.fitted
        train, predictions = self.train, self.fitted.predict_rows(self.train)
        metrics = train.family.measure(train.y, predictions, train.population)
        variables = distributions(train, self.fitted.variables)
        return replace(self.fitted, profile=Profile.of(train, predictions, variables, metrics))

    @property
    def warnings(self) -> list[str]:
        return warnings_in(self.notices)

    @property
    def notes(self) -> list[str]:
        return notes_in(self.notices)

    @property
    def terms(self) -> list[str]:
        """The names of the selected variables, in the table's order."""
        return self.fitted.terms

    @property
    def coefficients(self) -> "pd.DataFrame":
        """Estimates, and Wald tests for unpenalised fits. P-values after selection are optimistic."""
        import pandas as pd

        table = (
            self.tables["coefficients"]
            if self.train is None
            else Inference(self.fitted, self.train).coefficients()
        )
        return pd.DataFrame(table).set_index("name")

    def plot(self) -> Any:
        return self.model.plot()

    def table(self, name: str) -> "pd.DataFrame":
        """One of `tables`, such as "steps", "candidates", "top", "generations" or "path"."""
        import pandas as pd

        if name not in self.tables:
            raise FewfitError(
                f"{self.fitted.method} has no table '{name}'. {suggestion(name, self.tables)}"
            )
        return pd.DataFrame(self.tables[name])

    def _headline(self) -> str:
        kept = ", ".join(self.terms) or "the intercept alone"
        score = f"{self.criterion} {self.score:.7g}"
        return f"{self.fitted.method} ({score}): {self.fitted.target}, from {kept}"

    def __repr__(self) -> str:
        return "\n".join([self._headline(), *self.warnings, *self.notes])

    def _repr_html_(self) -> str:
        lines = "".join(f"<p>{escape(line)}</p>" for line in repr(self).splitlines())
        return lines + self.coefficients.to_html(float_format="{:.4g}".format, max_rows=60)
