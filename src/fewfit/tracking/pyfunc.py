"""A model file as an MLflow pyfunc model. Saved models name this module, so it must not move."""

import io
import tempfile
import warnings
import zipfile
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fewfit.fingerprint import PACKAGE
from fewfit.model.storage import load_model

LOADER = Path(__file__).with_name("fewfit_loader.py")


class RawRowScorer:
    def __init__(self, path: str) -> None:
        self.model = load_model(path)

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> Any:
        return self.model.score(model_input)[self.model.outputs]


def _load_pyfunc(path: str) -> RawRowScorer:
    """Models that 0.1.0 logged are loaded through this."""
    return RawRowScorer(path)


@cache
def _source_archive() -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path in sorted(PACKAGE.rglob("*.py")):
            archive.writestr(path.relative_to(PACKAGE.parent).as_posix(), path.read_bytes())
    return content.getvalue()


def save_pyfunc(model_file: Path, folder: Path) -> None:
    import mlflow.pyfunc
    from mlflow.models import ModelSignature
    from mlflow.types.schema import AnyType, ColSpec, Schema

    model = load_model(model_file)
    # MLflow refuses int64 for a double, and raw rows hold either, or text. The model checks them.
    inputs = (
        Schema([ColSpec(AnyType(), name) for name in model.variables]) if model.variables else None
    )
    outputs: list[Any] = [
        ColSpec({"decision": "string", "points": "long"}.get(name, "double"), name)
        for name in model.outputs
    ]
    libraries = ["numpy", "pandas", "pyarrow"]
    libraries += ["numba", "platformdirs"] * (model.column_weights is None)
    with warnings.catch_warnings(), tempfile.TemporaryDirectory() as aside:
        archive = Path(aside, "fewfit.zip")
        archive.write_bytes(_source_archive())
        # An example would copy a customer's or patient's row into the store.
        warnings.filterwarnings("ignore", ".*An input example was not provided")
        mlflow.pyfunc.save_model(
            folder,
            loader_module=LOADER.stem,
            data_path=str(model_file),
            signature=ModelSignature(inputs, Schema(outputs)),
            code_paths=[str(LOADER), str(archive)],
            pip_requirements=[f"{name}=={version(name)}" for name in libraries],
        )
