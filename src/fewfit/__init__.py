"""Which few variables should a logistic or linear model keep, and how far can that be trusted?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fewfit.api import compare, select
    from fewfit.errors import FewfitError
    from fewfit.estimators import FewfitClassifier, FewfitRegressor, FewfitSelector
    from fewfit.model.fitted import Model
    from fewfit.model.selection import Selection
    from fewfit.model.storage import load_model
    from fewfit.monitoring.batch import validate
    from fewfit.reading.tables import read_table

__version__ = "0.2.0"
__all__ = [
    "FewfitClassifier",
    "FewfitError",
    "FewfitRegressor",
    "FewfitSelector",
    "Model",
    "Selection",
    "compare",
    "load_model",
    "read_table",
    "select",
    "validate",
]

# Names load on first use, so that `import fewfit` and `fewfit --help` stay quick.
_MODULE_OF = {
    "FewfitClassifier": "estimators",
    "FewfitError": "errors",
    "FewfitRegressor": "estimators",
    "FewfitSelector": "estimators",
    "Model": "model.fitted",
    "Selection": "model.selection",
    "compare": "api",
    "load_model": "model.storage",
    "read_table": "reading.tables",
    "select": "api",
    "validate": "monitoring.batch",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'fewfit' has no attribute '{name}'")
    return getattr(import_module(f"fewfit.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
