"""Errors that a user can act on. Commands print them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class FewfitError(ValueError):
    """Bad input or configuration. The message names the fault and what to do next."""


class NotApplicableError(FewfitError):
    """One method cannot run on this table. A study skips it and finishes the others."""


class ConvergenceError(NotApplicableError):
    """A fit did not converge, even by the slow route, so the method has no answer."""

    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what} did not converge. Look for huge values that stand for missing ones "
            "(data.missing), and for variables that nearly repeat each other (data.exclude)."
        )


def listing(items: Iterable[object], most: int = 8) -> str:
    """Join the first few items for a message."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def shortened(text: str, most: int = 40) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def suggestion(word: object, choices: Iterable[object]) -> str:
    """Name the nearest valid choice, or list the choices when none is near."""
    by_lower = {text.lower(): text for choice in choices if (text := shortened(str(choice), 100))}
    near = get_close_matches(str(word).lower()[:100], by_lower, n=1)
    if near:
        return f"Did you mean '{by_lower[near[0]]}'?"
    return f"Choose from: {listing(by_lower.values(), 20)}."
