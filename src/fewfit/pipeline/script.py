"""How every script in `stages/` starts. Import it first: it prepares the process for NumPy.

It loads no NumPy itself. `track`, which runs every time, needs no more than this; the others use `app`.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

from hydra.core.config_store import ConfigStore
from omegaconf import DictConfig, OmegaConf

from fewfit.pipeline.params import read_params
from fewfit.pipeline.template import project_of_script, require_current
from fewfit.settings import merged, validated
from fewfit.study.tracking_options import TrackingSettings
from fewfit.terminal import prepare_process, without_tracebacks

prepare_process()
with without_tracebacks():
    require_current(project_of_script())


def register_values(name: str, values: dict[str, Any]) -> None:
    ConfigStore.instance().store(name, values, group="study", package="_global_")


def plain_values(config: DictConfig) -> dict[str, Any]:
    """Users' text is never interpolated."""
    values: Any = OmegaConf.to_container(config)
    return dict(values)


def _tracking(values: dict[str, Any]) -> TrackingSettings:
    return validated(TrackingSettings, merged({}, values).get("tracking", {}), "tracking")


def tracking_stage(function: Callable[[TrackingSettings], None]) -> Callable[[DictConfig], None]:
    @wraps(function)
    def task(config: DictConfig) -> None:
        with without_tracebacks():
            function(_tracking(plain_values(config)))

    return task


def launch_tracking(main: Callable[[], None]) -> None:
    """Run a Hydra app with just the `tracking` of `params.yaml`."""
    with without_tracebacks():
        register_values("params", {"tracking": _tracking(read_params()).model_dump()})
        main()
