"""Labels of classes and levels. Spellings that differ in case, padding or `1` and `1.0` are one."""

import re
import unicodedata
from collections.abc import Iterable

from fewfit.errors import FewfitError, listing, suggestion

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
    found, absent = [], []
    for name in wanted:
        near = [name] if name in exact else [n for n in exact if label_key(n) == label_key(name)]
        if len(near) == 1:
            found += near
        else:
            absent.append(name)
    if absent:
        hint = suggestion(absent[0], exact)
        names_shown = listing((f"'{name}'" for name in absent), 50)
        raise FewfitError(
            f"{setting}: the table has no column{'s' * (len(absent) > 1)} {names_shown}. {hint}"
        )
    return found
