"""The base of every validated setting."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from fewfit.errors import FewfitError, suggestion
from fewfit.labels import label_text

# Settings whose keys are the names of columns.
BY_COLUMN = (".data.missing", ".data.monotone", ".data.reference")


def _text(value: Any) -> Any:
    """YAML turns a label or a name such as `1` or `true` into a number or a boolean."""
    return value if isinstance(value, str | list | dict | None) else label_text(value)


def _texts(value: Any) -> Any:
    if value is None:
        return []
    return [value] if isinstance(value, str | int | float) else value


Text = Annotated[str, BeforeValidator(_text)]
Texts = Annotated[list[Text], BeforeValidator(_texts)]


class Settings(BaseModel):
    """Attribute docstrings become the comments in `params.yaml`."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"'{key}' is not a setting. {suggestion(key, cls.model_fields)}")
        return values


def merged(base: Mapping[str, Any], changes: Mapping[str, Any], within: str = "") -> dict[str, Any]:
    """`base` with `changes`, whose keys may be dotted paths. A column's name may hold dots too."""
    if within in BY_COLUMN:
        return {**base, **changes}
    result = dict(base)
    for path, value in changes.items():
        key, _, rest = str(path).partition(".")
        change, inner = {rest: value} if rest else value, result.get(key)
        if isinstance(change, Mapping):
            change = merged(inner if isinstance(inner, Mapping) else {}, change, f"{within}.{key}")
        result[key] = change
    return result


AnySettings = TypeVar("AnySettings", bound=Settings)


def validated(kind: type[AnySettings], values: Any, where: str = "") -> AnySettings:
    """Build settings, or raise an error that names the key at fault."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
    keys = [str(key) for key in (where, *fault["loc"]) if key and "[" not in str(key)]
    message = fault["msg"].removeprefix("Value error, ")
    if isinstance(cause := fault.get("ctx", {}).get("error"), FewfitError):
        raise cause  # of settings within these, whose key it names already
    if fault["type"] == "literal_error":
        choices = fault["ctx"]["expected"].split("'")[1::2]
        message = f"'{fault['input']}' is not valid. {suggestion(fault['input'], choices)}"
    elif fault["type"] not in ("value_error", "missing"):
        message += f", not {fault['input']!r}."
    raise FewfitError(f"{'.'.join(keys)}: {message}" if keys else message)
