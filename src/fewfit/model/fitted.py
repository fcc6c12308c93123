"""A fitted model. It predicts from a raw frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from fewfit.data.dataset import Dataset, Schema, Target
from fewfit.design.encoding import Encoding, Units
from fewfit.engine.families import Family
from fewfit.lazy import cached_property
from fewfit.model.card import Card
from fewfit.model.profile import Profile
from fewfit.model.projections import Projection, Rotation

if TYPE_CHECKING:
    import pandas as pd

    from fewfit.model.scoring import Rows


@dataclass(frozen=True, eq=False)
class Model:
    """`coefficients` apply to the `features`: standardised columns, or a projection's components.

    `estimation` is "maximum likelihood", "Firth" or "penalised". A column that repeats others
    has the coefficient 0 and is listed in `aliased`. Shrunken shapes have effective `degrees` of freedom.
    """

    method: str
    target: Target
    schema: Schema
    encoding: Encoding
    features: list[str]
    intercept: float
    coefficients: np.ndarray
    estimation: str
    aliased: tuple[int, ...] = ()
    projection: Projection | None = None
    cutoff: float = 0.5
    profile: Profile | None = None
    degrees: float | None = None
    # For a logged target, the mean of e to the training residuals (Duan, 1983).
    smearing: float = 1.0
    card: Card | None = None

    @property
    def family(self) -> Family:
        return self.target.family

    @property
    def variables(self) -> list[str]:
        """The columns that it reads."""
        return self.schema.names

    @property
    def terms(self) -> list[str]:
        """Its variables, and then any declared interactions."""
        return [term.name for term in self.encoding.terms if not (term.shaped and term.requires)]

    @property
    def outputs(self) -> list[str]:
        """The columns of every scored table."""
        return [*self.family.outputs, *["points"] * bool(self.card)]

    @property
    def is_shaped(self) -> bool:
        return any(term.shaped for term in self.encoding.terms)

    @property
    def is_plain(self) -> bool:
        """Whether it is an equation in the variables themselves."""
        return self.projection is None and not self.is_shaped

    @property
    def size(self) -> int:
        """The number of coefficients, with the intercept."""
        if self.degrees is not None:
            return max(1, round(self.degrees))
        if self.estimation == "penalised":
            return 1 + int(np.count_nonzero(self.coefficients))
        return 1 + len(self.features) - len(self.aliased)

    def predict(self, frame: "Rows") -> np.ndarray:
        """The probability of the positive class, or the predicted value, for each row.

        Here and below, one row may come as a dict.
        """
        from fewfit.model.scoring import read_rows  # imports pandas

        return self.predict_rows(read_rows(self, frame)[0])

    def score(
        self, frame: "Rows", keep: Sequence[str] = (), explain: bool = False
    ) -> "pd.DataFrame":
        """The identifiers or `row`, `keep`, `probability` and `decision` or `prediction`, any `flags`.

        A scorecard adds `points`, and `explain` three reasons with their effects. `attrs["notes"]` of
        the result says how the frame was read, and `attrs["faults"]` whether its feed looks broken.
        """
        from fewfit.model.scoring import score

        return score(self, frame, keep, explain)

    def contributions(self, frame: "Rows") -> "pd.DataFrame":
        """The intercept, and each variable's share of the linear predictor beside an average row's.

        Each row adds up to its log-odds, or its predicted value. A pair's two variables share its effect.
        """
        from fewfit.model.scoring import contributions

        return contributions(self, frame)

    def feature_block(self, columns: np.ndarray) -> np.ndarray:
        """The features of an encoded block of rows, after its intercept."""
        if self.projection is None:
            return columns
        passed = [0, *(place + 1 for place in self.projection.passed)]
        return np.vstack(
            [columns[passed], self.projection.components(np.delete(columns, passed, axis=0))]
        )

    @cached_property
    def feature_units(self) -> Units:
        """Components keep their own units."""
        units = self.encoding.units
        if self.projection is None:
            return units
        passed = self.projection.passed
        others = np.zeros(len(self.features) - len(passed))
        return Units(
            np.append(units.centers[passed], others), np.append(units.scales[passed], others + 1)
        )

    @cached_property
    def column_weights(self) -> np.ndarray | None:
        """The model as weights on the standardised columns, unless it is not linear in them."""
        if self.projection is None:
            return self.coefficients
        if not isinstance(self.projection, Rotation):
            return None
        passed, width = self.projection.passed, len(self.encoding.units.scales)
        weights = np.zeros(width)
        weights[passed] = self.coefficients[: len(passed)]
        if self.projection.loadings:
            weights[np.delete(np.arange(width), passed)] = (
                self.coefficients[len(passed) :] @ self.projection.matrix
            )
        return weights

    def linear_predictor(self, dataset: Dataset, rows: np.ndarray | None = None) -> np.ndarray:
        eta = np.full(len(dataset) if rows is None else len(rows), self.intercept)
        direct = self.column_weights is not None
        weights = self.column_weights if self.column_weights is not None else self.coefficients
        for part, block in self.encoding.blocks(dataset, rows):
            terms = (block if direct else self.feature_block(block))[1:]
            terms *= weights[:, None]
            # Adding in a fixed order makes a row's score the same alone as in any batch.
            total = eta[part]
            for term in terms:
                total += term
        # Rows with equal points must tie exactly, whichever bins gave them.
        return self.card.log_odds(self.card.points(eta)) if self.card else eta

    def predict_rows(self, dataset: Dataset, rows: np.ndarray | None = None) -> np.ndarray:
        return self.prediction_at(self.linear_predictor(dataset, rows))

    def prediction_at(self, eta: np.ndarray) -> np.ndarray:
        if self.target.log:
            return np.exp(eta.clip(max=700)) * self.smearing
        return self.family.mean(eta)

    def to_sql(
        self, table: str, dialect: str, keep: Sequence[str] = (), identifiers: bool = True
    ) -> str:
        """One SELECT over `table` that gives the columns of `score`."""
        from fewfit.model.export import to_sql  # imports sqlglot

        return to_sql(self, table, dialect, keep, identifiers)

    def plot(self) -> Any:
        """A matplotlib figure of its largest terms' effects."""
        # By name, since the report is a higher layer, on which no fit may depend.
        return import_module("fewfit.report.model_plots").plot_model(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON, which `load_model` opens."""
        from fewfit.model.storage import save_model

        save_model(self, path)

    def __repr__(self) -> str:
        return f"Model({self.method}: {self.target} from {', '.join(self.terms) or 'the intercept alone'})"
