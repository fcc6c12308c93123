"""The load step: read the table, and keep the rows that have a target."""

from pathlib import Path

from fewfit.data.observations import Observations, observe, read_data
from fewfit.files import file_digest
from fewfit.study.config import StudyConfig


def load_rows(config: StudyConfig) -> tuple[Observations, str]:
    """The rows, and the digest of their file."""
    return observe(read_data(config.data), config.data), file_digest(Path(config.data.path))
