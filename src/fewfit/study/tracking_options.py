"""The settings under `tracking`. They stand apart so that the `track` stage loads no method."""

from pydantic import Field

from fewfit.settings import Settings, Text


class TrackingSettings(Settings):
    enabled: bool = True
    """Whether to log to MLflow."""
    experiment: Text = Field("fewfit", min_length=1)
    """The MLflow experiment."""
    row_level: bool = False
    """Also log what describes single rows: influence, residuals and Isomap's points."""
