"""Compare the methods, recommend one and diagnose it."""

import hydra

from fewfit.pipeline.app import StudyConfig, launch, stage, work
from fewfit.study.evaluate import evaluate
from fewfit.study.evidence import Evidence


@hydra.main(config_path="../conf", config_name="config", version_base="1.3")
@stage
def main(config: StudyConfig) -> None:
    evidence = Evidence(config, work.load_split(), work.load_runs(config.run))
    assessed, predictions = evaluate(evidence)
    work.save_assessment("evaluation", assessed)
    work.save_predictions(predictions)


if __name__ == "__main__":
    launch(main)
