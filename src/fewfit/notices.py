"""What a study tells its user besides results. Code acts on a notice's `code`, never on its words."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum, auto


class Code(StrEnum):
    READING = auto()
    DROPPED_ROWS = auto()
    LEFT_OUT = auto()
    RETYPED = auto()
    FILLED = auto()
    RARE_LEVEL = auto()
    UNSEEN_LEVEL = auto()
    OUT_OF_RANGE = auto()
    FEWER_FOLDS = auto()
    PARTIAL_SEARCH = auto()
    WEIGHTED = auto()
    LEAK = auto()
    WILD_CELL = auto()
    REPEATS = auto()
    SEPARATION = auto()
    CERTAINTY = auto()
    ALIASED = auto()
    UNPROVEN = auto()
    BUDGET = auto()
    SIZE_CAP = auto()
    DIRECTION = auto()
    NO_REFIT = auto()


# These put a result in doubt. The others are notes.
WARNINGS = {
    Code.LEAK, Code.WILD_CELL, Code.REPEATS, Code.SEPARATION, Code.CERTAINTY, Code.ALIASED,
    Code.UNPROVEN, Code.BUDGET, Code.SIZE_CAP, Code.DIRECTION, Code.NO_REFIT,
}  # fmt: skip
# These quote a single row's value.
ROW_LEVEL = {Code.WILD_CELL}


@dataclass(frozen=True)
class Notice:
    code: Code
    text: str
    variable: str | None = None

    @property
    def warns(self) -> bool:
        return self.code in WARNINGS

    @property
    def row_level(self) -> bool:
        return self.code in ROW_LEVEL

    def redacted(self) -> "Notice":
        """Fit for a shared store."""
        text = f"'{self.variable}' has values far from all its others. The local report names them."
        return replace(self, text=text) if self.row_level else self


def left_out(name: str, reason: str) -> Notice:
    return Notice(Code.LEFT_OUT, f"Left out '{name}': it {reason}", name)


def notes_in(notices: Iterable[Notice]) -> list[str]:
    return [notice.text for notice in notices if not notice.warns]


def warnings_in(notices: Iterable[Notice]) -> list[str]:
    return [notice.text for notice in notices if notice.warns]
