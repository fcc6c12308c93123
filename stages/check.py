"""Validate the settings, and fingerprint the code that each later stage runs."""

import hydra

from fewfit.pipeline.app import Values, launch, stage


@hydra.main(config_path="../conf", config_name="config", version_base="1.3")
@stage
def main(config: Values) -> None:
    from fewfit.pipeline import stages

    stages.check(config)


if __name__ == "__main__":
    launch(main)
