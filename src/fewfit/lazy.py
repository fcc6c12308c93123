"""`cached_property` without Python 3.11's lock, which makes all instances in all threads take turns."""

import functools
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            value = vars(instance)[self.attrname] = self.func(instance)
            return value


def is_cached(instance: object, name: str) -> bool:
    return name in vars(instance)


def set_cached(instance: object, name: str, value: object) -> None:
    """Give a property a value that is already at hand, even on a frozen dataclass."""
    vars(instance)[name] = value
