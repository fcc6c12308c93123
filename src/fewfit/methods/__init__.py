"""Selection methods. Each public module here is a `kind`: its `Options` and its `select`."""

import pkgutil
from collections.abc import Mapping
from importlib import import_module
from types import ModuleType
from typing import Any

from fewfit.errors import FewfitError, suggestion
from fewfit.methods._options import MethodOptions
from fewfit.settings import validated

KINDS = [module.name for module in pkgutil.iter_modules(__path__) if module.name[0] != "_"]

DEFAULT_METHODS: dict[str, dict[str, Any]] = {
    "full": {"kind": "full"},
    "forward": {"kind": "stepwise", "direction": "forward"},
    "backward": {"kind": "stepwise", "direction": "backward"},
    "stepwise": {"kind": "stepwise", "direction": "both"},
    "exhaustive": {"kind": "exhaustive"},
    "ga": {"kind": "genetic"},
    "ridge": {"kind": "penalized", "alpha": 0.0},
    "lasso": {"kind": "penalized", "alpha": 1.0},
    "elastic_net": {"kind": "penalized", "alpha": 0.5},
    "relaxed_lasso": {"kind": "penalized", "alpha": 1.0, "relax": True},
    "additive": {"kind": "additive"},
    "pca": {"kind": "pca"},
    "isomap": {"kind": "isomap"},
    "scorecard": {"kind": "scorecard"},
}
DEFAULT_RUN = [name for name in DEFAULT_METHODS if name != "scorecard"]


def module_of(kind: str) -> ModuleType:
    return import_module(f"{__name__}.{kind}")


def options_for(name: str, given: Mapping[str, Any]) -> MethodOptions:
    """Validate one method's options. A built-in name supplies its own kind and defaults."""
    defaults = DEFAULT_METHODS.get(name, {"kind": name} if name in KINDS else {})
    kind = given.get("kind", defaults.get("kind"))
    if kind is None:
        raise FewfitError(
            f"There is no method '{name}'. {suggestion(name, DEFAULT_METHODS)} A new one needs a kind."
        )
    if kind not in KINDS:
        raise FewfitError(f"methods.{name}.kind: '{kind}' is not valid. {suggestion(kind, KINDS)}")
    values = {**(defaults if kind == defaults.get("kind") else {}), **given}
    return validated(module_of(kind).Options, values, f"methods.{name}")
