"""Log the results to MLflow, unless it has them, and say what was found."""

import hydra

from fewfit.pipeline.app import Values, launch, stage


@hydra.main(config_path="../conf", config_name="config", version_base="1.3")
@stage
def main(config: Values) -> None:
    from fewfit.pipeline import stages

    stages.track(config)


if __name__ == "__main__":
    launch(main)
