"""Run one method (method=NAME) on the training rows and on every resample of them."""

import hydra

from fewfit.pipeline.app import Values, launch, stage


@hydra.main(config_path="../conf", config_name="config", version_base="1.3")
@stage
def main(config: Values) -> None:
    from fewfit.pipeline import stages

    stages.select(config)


if __name__ == "__main__":
    launch(main)
