"""A fitted model: it predicts from a raw frame, and is saved as versioned JSON."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fewfit.data.dataset import Dataset, Schema, Target
from fewfit.design.encoding import Encoding, Variable
from fewfit.engine.logistic import sigmoid
from fewfit.errors import FewfitError
from fewfit.files import read_json, write_text
from fewfit.model.projections import PROJECTIONS, Projection, Rotation

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Model:
    """`coefficients` apply to the `features`: standardised columns, or a projection's components.

    `estimation` is "maximum likelihood", "Firth" or "penalised". A column that repeats others
    has the coefficient 0 and is listed in `aliased`.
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

    @property
    def terms(self) -> list[str]:
        """The variables that the model reads."""
        return self.encoding.names

    @property
    def size(self) -> int:
        """The number of coefficients, with the intercept."""
        if self.estimation == "penalised":
            return 1 + int(np.count_nonzero(self.coefficients))
        return 1 + len(self.features) - len(self.aliased)

    def predict(self, frame: "pd.DataFrame") -> np.ndarray:
        """The probability of the positive class, or the predicted value, for each row."""
        from fewfit.model.scoring import read_rows  # imports pandas

        return self.predict_rows(read_rows(self, frame)[0])

    def score(self, frame: "pd.DataFrame", keep: Sequence[str] = ()) -> "pd.DataFrame":
        """The identifiers or `row`, `keep`, `probability` and `decision` or `prediction`, any `flags`.

        `attrs["notes"]` of the result says how the frame was read.
        """
        from fewfit.model.scoring import score

        return score(self, frame, keep)

    def feature_block(self, columns: np.ndarray) -> np.ndarray:
        """The features of an encoded block of rows, after its intercept."""
        if self.projection is None:
            return columns
        passed = [0, *(place + 1 for place in self.projection.passed)]
        return np.vstack(
            [columns[passed], self.projection.components(np.delete(columns, passed, axis=0))]
        )

    @cached_property
    def column_weights(self) -> np.ndarray | None:
        """The model as weights on the standardised columns, unless it is not linear in them."""
        if self.projection is None:
            return self.coefficients
        if not isinstance(self.projection, Rotation):
            return None
        passed, width = self.projection.passed, len(self.encoding.scales)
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
        return eta

    def predict_rows(self, dataset: Dataset, rows: np.ndarray | None = None) -> np.ndarray:
        eta = self.linear_predictor(dataset, rows)
        return sigmoid(eta) if self.target.logistic else eta

    def to_dict(self) -> dict[str, Any]:
        projection = self.projection
        return {
            "format_version": FORMAT_VERSION,
            "method": self.method,
            "family": "logistic" if self.target.logistic else "linear",
            "target": asdict(self.target),
            "cutoff": self.cutoff if self.target.logistic else None,
            "estimation": self.estimation,
            "intercept": self.intercept,
            "features": self.features,
            "coefficients": self.coefficients.tolist(),
            "aliased": list(self.aliased),
            "schema": vars(self.schema),
            "encoding": [
                {key: value for key, value in vars(variable).items() if value not in (None, [])}
                for variable in self.encoding.variables
            ],
            "projection": projection
            and {
                "kind": projection.kind,
                **{each.name: getattr(projection, each.name) for each in fields(projection)},
            },
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Model":
        projection = dict(saved["projection"] or {})
        return cls(
            saved["method"],
            Target(**saved["target"]),
            Schema(**saved["schema"]),
            Encoding([Variable(**variable) for variable in saved["encoding"]]),
            saved["features"],
            float(saved["intercept"]),
            np.array(saved["coefficients"], float),
            saved["estimation"],
            tuple(saved["aliased"]),
            PROJECTIONS[projection.pop("kind")](**projection) if projection else None,
            0.5 if saved["cutoff"] is None else float(saved["cutoff"]),
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON, with one line per field and per encoded variable."""
        lines = []
        for key, value in self.to_dict().items():
            text = json.dumps(value, ensure_ascii=False)
            if key == "encoding" and value:
                each = ",\n    ".join(
                    json.dumps(variable, ensure_ascii=False) for variable in value
                )
                text = f"[\n    {each}\n  ]"
            lines.append(f'  "{key}": {text}')
        write_text(Path(path), "{\n" + ",\n".join(lines) + "\n}\n")

    def __repr__(self) -> str:
        return f"Model({self.method}: {self.target} from {', '.join(self.terms) or 'the intercept alone'})"


def load_model(path: str | PathLike[str]) -> Model:
    """Open a model file, such as `results/models/recommended.json`.

    >>> model = load_model("tests/fixtures/model_format_1.json")
    >>> model.target.positive
    'good'
    """
    try:
        saved = read_json(Path(path))
        if saved["format_version"] <= FORMAT_VERSION:
            return Model.from_dict(saved)
    except OSError as error:
        raise FewfitError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError):
        raise FewfitError(
            f"{path} is not a fewfit model. Use a file from results/models."
        ) from None
    raise FewfitError(
        f"{path} has model format {saved['format_version']}. Upgrade fewfit to read it."
    )
