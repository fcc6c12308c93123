"""Labels of classes, levels and columns. A label is text, and keeps its spelling."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from fewfit.errors import FewfitError, listing, suggestion

# As spreadsheets write them in English, German, French and Spanish.
TRUTHS = {
    **dict.fromkeys(("true", "wahr", "vrai", "verdadero"), 1.0),
    **dict.fromkeys(("false", "falsch", "faux", "falso"), 0.0),
}
_NUMBER = re.compile(r"[+-]?(\d{1,15}(\.\d*|,\d+)?|\.\d+)")
_GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3}){1,4}")
_ONE_LETTER_WORDS = set("ynmft")
_ALLELES = re.compile(r"(([a-z])\2)+")


def label_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return " ".join(unicodedata.normalize("NFC", str(value)).replace("\0", "").split())


def folded(value: object) -> str:
    """The label without its letter case, padding and character widths."""
    return unicodedata.normalize("NFKC", label_text(value)).casefold()


def label_value(label: str) -> float | None:
    """The number that a label spells, if any. True is 1."""
    text = folded(label)
    if _GROUPED.fullmatch(text):
        return float(text.replace(",", ""))
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else TRUTHS.get(text)


def label_order(label: str) -> tuple[int, float, str, str]:
    """Numbers by value, then words, then the missing level."""
    value = label_value(label)
    return (0 if value is not None else 1 if label else 2, value or 0.0, folded(label), label)


def _is_bare(label: str, value: float) -> bool:
    """Whether a program that held only the number would write it so: `42` or `42.0`, not `042`."""
    text = folded(label).replace(",", ".")
    return text in TRUTHS or text in (label_text(value), repr(value))


def _word(label: str) -> str:
    """A label as text, without the full stop that some people type after it."""
    text = unicodedata.normalize("NFKC", label)
    return text.removesuffix(".") if text[-2:-1].isalpha() else text


def _case_is_style(spellings: Sequence[str]) -> bool:
    """Whether labels that differ in case alone are one word. AA, Aa and aa are three genotypes."""
    word = folded(_word(spellings[0]))
    if _ALLELES.fullmatch(word) or len(set(filter(str.isalpha, word))) == 1:
        return word in _ONE_LETTER_WORDS
    usual = (word, word.upper(), word.capitalize(), word.title())
    return sum(_word(each) not in usual for each in spellings) <= (len(word) > 2)


def _by_resemblance(labels: Iterable[str]) -> dict[float | str, list[int]]:
    groups = defaultdict(list)
    for place, label in enumerate(labels):
        value = label_value(label)
        groups[folded(_word(label)) if value is None else value].append(place)
    return groups


def same_labels(labels: Sequence[str]) -> list[list[int]]:
    """Group the positions of different spellings where they are plainly one label.

    Those are a word in several cases, and `1` beside `1.0` among whole numbers.
    """
    groups, found = _by_resemblance(labels), []
    whole = all(key.is_integer() for key in groups if isinstance(key, float))
    for key, places in groups.items():
        if len(places) == 1:
            alike = places
        elif isinstance(key, float):
            alike = [place for place in places if whole and _is_bare(labels[place], key)]
        else:
            alike = places if _case_is_style([labels[place] for place in places]) else []
        found += [alike] if alike else []
        found += [[place] for place in places if place not in alike]
    return found


def match_labels(labels: Iterable[str], known: Sequence[str]) -> list[int]:
    """Each label's position among the known ones, or -1. No label's match depends on another's.

    A new spelling stands for the only known label that it resembles, since other programs change
    the case of words and strip zeros from numbers.
    """
    exact, groups = {label: place for place, label in enumerate(known)}, _by_resemblance(known)
    cased = any(len(own) > 1 for key, own in groups.items() if isinstance(key, str))

    def respelled(label: str) -> int:
        value, word = label_value(label), folded(_word(label))
        near = groups.get(word if value is None else value, [])
        if len(near) != 1:
            return -1
        if value is None:
            return -1 if cased and not _case_is_style([label, known[near[0]]]) else near[0]
        return near[0] if _is_bare(label, value) or _is_bare(known[near[0]], value) else -1

    return [exact[label] if label in exact else respelled(label) for label in labels]


def lookalikes(labels: Sequence[str]) -> dict[float, list[str]]:
    """The numbers that several of these labels spell, such as 250.1 and 250.10."""
    return {
        key: [labels[place] for place in places]
        for key, places in _by_resemblance(labels).items()
        if isinstance(key, float) and len(places) > 1
    }


def spells_codes(cells: Sequence[str]) -> bool:
    """Whether only zeros after the point tell some of these cells apart."""
    return bool(lookalikes([cell for cell in cells if "." in cell]))


def is_code(label: str, codes: Sequence[str]) -> bool:
    """Whether a label is plainly one of the codes. `009` is not 9, nor `Aa` `aa`."""
    return any(label == code or len(same_labels([label, code])) == 1 for code in codes)


def match_columns(wanted: Iterable[str], names: Iterable[str]) -> dict[str, str]:
    """The table's own name for each wanted one that it has, forgiving letter case and padding."""
    exact = dict.fromkeys(names)
    found = {name: name if name in exact else None for name in wanted}
    if None in found.values():
        near = defaultdict(list)
        for name in exact.keys() - found.values():
            near[folded(name)].append(name)
        for name in found.keys() - exact.keys():
            found[name] = near[folded(name)][0] if len(near[folded(name)]) == 1 else None
    return {name: own for name, own in found.items() if own is not None}


def find_columns(wanted: Iterable[str], names: Iterable[str], setting: str) -> list[str]:
    """As `match_columns`, but every name must be there."""
    if not (wanted := list(wanted)):
        return []
    names = list(names)
    found = match_columns(wanted, names)
    if absent := [name for name in wanted if name not in found]:
        shown = listing((f"'{name}'" for name in absent), 50)
        raise FewfitError(
            f"{setting}: the table has no column{'s' * (len(absent) > 1)} {shown}. "
            + suggestion(absent[0], names)
        )
    return [found[name] for name in wanted]


def number_label(value: float) -> str:
    """Four digits may be a year, and get no separator."""
    return f"{value:{',' * (abs(value) >= 10_000)}.15g}"


def range_labels(edges: Sequence[float], digits: int = 15) -> list[str]:
    """For the bins around some edges, each of which holds its lower one. Edges that differ look different."""
    while digits < 17 and len({f"{edge:.{digits}g}" for edge in edges}) < len(edges):
        digits += 1
    texts = [number_label(float(f"{edge:.{digits}g}")) for edge in edges]
    between = [f"{low} to under {high}" for low, high in pairwise(texts)]
    return [f"under {texts[0]}", *between, f"{texts[-1]} or more"] if texts else ["any value"]


def distinct_names(names: Sequence[str], first: Iterable[str] = ()) -> list[str]:
    """Number the later bearers of a name. Those in `first` are taken already."""
    taken, found = set(first), []
    for name in names:
        free, count = name, 1
        while free in taken or (count > 1 and free in names):
            count += 1
            free = f"{name} ({count})"
        taken.add(free)
        found.append(free)
    return found
