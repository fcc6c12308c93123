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
    INFLUENCE = auto()
    HEAVY_ROWS = auto()
    SHARE_MISSED = auto()


# These put a result in doubt, the gravest first. The others are notes.
WARNINGS = [
    Code.LEAK, Code.REPEATS, Code.NO_REFIT, Code.SHARE_MISSED, Code.HEAVY_ROWS,
    Code.WILD_CELL, Code.INFLUENCE, Code.SEPARATION, Code.DIRECTION,
    Code.CERTAINTY, Code.ALIASED, Code.SIZE_CAP, Code.UNPROVEN, Code.BUDGET,
]  # fmt: skip
# These tell of single rows. A shared store gets this text instead.
ROW_LEVEL = {
    Code.WILD_CELL: "'{}' has values far from all its others. The local report names them.",
    Code.INFLUENCE: "Single rows move the model a lot. The local report names them.",
}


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
        return (
            replace(self, text=ROW_LEVEL[self.code].format(self.variable))
            if self.row_level
            else self
        )


def left_out(name: str, reason: str) -> Notice:
    return Notice(Code.LEFT_OUT, f"Left out '{name}': it {reason}", name)


def notes_in(notices: Iterable[Notice]) -> list[str]:
    return [notice.text for notice in notices if not notice.warns]


def warnings_in(notices: Iterable[Notice]) -> list[str]:
    return [notice.text for notice in notices if notice.warns]
