"""Size limits. They are checked before the memory that they protect is spent."""

from fewfit.errors import FewfitError

MOST_CELLS = 200_000_000
MOST_COLUMNS = 10_000
MOST_FILE_BYTES = 4_000_000_000
MOST_CELL_LENGTH = 1_000_000
MOST_LEVELS = 1_000
# Multiply-adds in one stepwise search: some minutes, and a study runs dozens.
MOST_WALK_WORK = 1e13
# Fits take squares and weights of values, which must stay far from overflow and underflow.
MOST_VALUE = 1e40
# Work on rows goes in blocks of this size, which stay in the cache.
CELLS_AT_ONCE = 250_000


def check_size(rows: int, columns: int, what: str) -> None:
    if columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise FewfitError(
            f"{what} has about {rows:,} rows and {columns:,} columns. The limits are "
            f"{MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells. Use a sample of the rows, or "
            "fewer variables."
        )
