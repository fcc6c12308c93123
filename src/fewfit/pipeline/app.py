"""What every Hydra script in `stages/` shares."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from hydra.core.config_store import ConfigStore
from omegaconf import DictConfig, OmegaConf

from fewfit.pipeline.params import read_params
from fewfit.terminal import prepare_process, without_tracebacks

Values = dict[str, Any]


def register_study(name: str, values: Values) -> None:
    ConfigStore.instance().store(name, values, group="study", package="_global_")


def stage(function: Callable[[Values], None]) -> Callable[[DictConfig], None]:
    """Hand the function Hydra's config as plain values. Users' text is never interpolated."""

    @wraps(function)
    def task(config: DictConfig) -> None:
        values: Any = OmegaConf.to_container(config)
        with without_tracebacks():
            function(values)

    return task


def launch(main: Callable[[], None]) -> None:
    """Run a Hydra app with `params.yaml` as its study. No stage sees a value that is not validated."""
    from fewfit.study.config import study_config  # loads NumPy, so not before `prepare_process`

    with without_tracebacks():
        register_study("params", study_config(read_params()).model_dump())
        main()


prepare_process()
