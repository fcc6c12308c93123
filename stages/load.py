"""Read the table and its target."""

import hydra

from fewfit.pipeline.app import Values, launch, stage


@hydra.main(config_path="../conf", config_name="config", version_base="1.3")
@stage
def main(config: Values) -> None:
    from fewfit.pipeline import stages

    stages.load(config)


if __name__ == "__main__":
    launch(main)
