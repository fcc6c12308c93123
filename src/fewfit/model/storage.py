"""The model file: versioned JSON. docs/pipeline.md describes its keys."""

import json
from dataclasses import asdict, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from fewfit.data.dataset import Schema, Target
from fewfit.design.encoding import Encoding
from fewfit.design.terms import KINDS
from fewfit.errors import FewfitError
from fewfit.files import plain, read_json, write_text
from fewfit.model.card import Card
from fewfit.model.fitted import Model
from fewfit.model.migrations import MIGRATIONS
from fewfit.model.profile import Distribution, Profile
from fewfit.model.projections import PROJECTIONS

FORMAT_VERSION = 2
READING = (
    "missing",
    "identifiers",
    "decimal",
    "value_labels",
    "currencies",
    "counts",
    "weights",
    "prior",
)


def to_json(model: Model) -> dict[str, Any]:
    schema, projection, profile = model.schema, model.projection, model.profile
    return {
        "format_version": FORMAT_VERSION,
        "method": model.method,
        "family": model.family.name,
        "target": asdict(model.target),
        "cutoff": model.cutoff if model.family.has_classes else None,
        "estimation": model.estimation,
        "intercept": model.intercept,
        "features": model.features,
        "coefficients": model.coefficients.tolist(),
        "aliased": list(model.aliased),
        "degrees_of_freedom": model.degrees,
        "smearing": model.smearing,
        "card": model.card and asdict(model.card),
        "variables": {
            name: "category" if name in schema.categorical else "number" for name in schema.names
        },
        "reading": {key: getattr(schema, key) for key in READING},
        "terms": [{"kind": term.kind, **term.to_json()} for term in model.encoding.terms],
        "projection": projection
        and {"kind": projection.kind}
        | {each.name: plain(getattr(projection, each.name)) for each in fields(projection)},
        "training": profile and asdict(profile),
    }


def from_json(saved: dict[str, Any]) -> Model:
    while saved["format_version"] < FORMAT_VERSION:
        saved = MIGRATIONS[saved["format_version"]](saved)
    types = saved["variables"]
    projection = dict(saved["projection"] or {})
    training = saved["training"]
    categorical = [name for name in types if types[name] == "category"]
    model = Model(
        saved["method"],
        Target(**saved["target"]),
        Schema(list(types), categorical, **{key: saved["reading"][key] for key in READING}),
        Encoding([KINDS[term["kind"]].from_json(term) for term in saved["terms"]]),
        saved["features"],
        float(saved["intercept"]),
        np.array(saved["coefficients"], float),
        saved["estimation"],
        tuple(saved["aliased"]),
        PROJECTIONS[projection.pop("kind")](**projection) if projection else None,
        0.5 if saved["cutoff"] is None else float(saved["cutoff"]),
        training and _profile(training),
        saved["degrees_of_freedom"],
        saved["smearing"],
        saved["card"] and Card(**saved["card"]),
    )
    width = len(model.features) if model.projection else model.encoding.starts[-1] - 1
    lacking = {name for term in model.encoding.terms for name in term.requires} - set(
        model.encoding.names
    )
    if len(model.coefficients) != width or lacking or set(model.encoding.variables) - set(types):
        raise ValueError("its parts do not agree")
    return model


def _profile(saved: dict[str, Any]) -> Profile:
    variables = {name: Distribution(**own) for name, own in saved["variables"].items()}
    return replace(Profile(**saved), variables=variables, score=Distribution(**saved["score"]))


def save_model(model: Model, path: str | PathLike[str]) -> None:
    """One line per key, and per term."""
    lines = []
    for key, value in to_json(model).items():
        text = json.dumps(value, ensure_ascii=False)
        if key == "terms" and value:
            each = ",\n    ".join(json.dumps(term, ensure_ascii=False) for term in value)
            text = f"[\n    {each}\n  ]"
        lines.append(f'  "{key}": {text}')
    write_text(Path(path), "{\n" + ",\n".join(lines) + "\n}\n")


def load_model(path: str | PathLike[str]) -> Model:
    """Open a model file, such as `results/models/recommended.json`.

    >>> model = load_model("tests/fixtures/model_format_1.json")
    >>> model.target.positive
    'good'
    """
    try:
        saved = read_json(Path(path))
        if saved["format_version"] <= FORMAT_VERSION:
            return from_json(saved)
    except OSError as error:
        raise FewfitError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError):
        raise FewfitError(
            f"{path} is not a fewfit model. Use a file from results/models."
        ) from None
    raise FewfitError(
        f"{path} has model format {saved['format_version']}. Upgrade fewfit to read it."
    )
