"""Labels of classes and levels. Spellings that differ in case, padding or `1` and `1.0` are one."""

import re
import unicodedata
from collections.abc import Iterable

from fewfit.errors import FewfitError, suggestion

_NUMBER = re.compile(r"[+-]?(\d{1,15}([.,]0*)?|\d*\.\d+)")


def label_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return " ".join(unicodedata.normalize("NFC", str(value)).split())


def label_key(value: object) -> str:
    text = unicodedata.normalize("NFKC", label_text(value))
    return label_text(float(text.replace(",", "."))) if _NUMBER.fullmatch(text) else text.casefold()


def label_order(key: str) -> tuple[int, float, str]:
    """Numbers by value, then words, then the missing level."""
    return (0, float(key), "") if _NUMBER.fullmatch(key) else (1 if key else 2, 0.0, key)


def find_columns(wanted: Iterable[str], names: Iterable[str], setting: str) -> list[str]:
    """Match names as typed to the table's own, forgiving letter case and padding."""
    exact = dict.fromkeys(names)
    found = []
    for name in wanted:
        near = [name] if name in exact else [n for n in exact if label_key(n) == label_key(name)]
        if len(near) != 1:
            raise FewfitError(
                f"{setting}: the table has no column '{name}'. {suggestion(name, exact)}"
            )
        found.append(near[0])
    return found
