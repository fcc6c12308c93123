"""A model file as an MLflow pyfunc model. Saved models name this module, so it must not move."""

import warnings
from pathlib import Path
from typing import Any

from fewfit import __version__
from fewfit.model import load_model


class RawRowScorer:
    def __init__(self, path: str) -> None:
        self.model = load_model(path)

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        return self.model.score(model_input)[_outputs(self.model.target.logistic)]


def _outputs(logistic: bool) -> list[str]:
    return ["probability", "decision"] if logistic else ["prediction"]


def _load_pyfunc(path: str) -> RawRowScorer:
    return RawRowScorer(path)


def save_pyfunc(model_file: Path, folder: Path) -> None:
    import mlflow.pyfunc
    from mlflow.models import ModelSignature
    from mlflow.types.schema import AnyType, ColSpec, Schema

    model = load_model(model_file)
    # MLflow refuses int64 for a double, and raw rows hold either, or text. The model checks them.
    inputs = Schema([ColSpec(AnyType(), name) for name in model.terms]) if model.terms else None
    outputs: list[Any] = [
        ColSpec("string" if name == "decision" else "double", name)
        for name in _outputs(model.target.logistic)
    ]
    with warnings.catch_warnings():
        # An example would copy a customer's or patient's row into the store.
        warnings.filterwarnings("ignore", ".*An input example was not provided")
        mlflow.pyfunc.save_model(
            folder,
            loader_module=__name__,
            data_path=str(model_file),
            signature=ModelSignature(inputs, Schema(outputs)),
            pip_requirements=[f"fewfit=={__version__}"],
        )
