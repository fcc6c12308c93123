"""Choose each method's cutoff."""

import hydra

from fewfit.pipeline.app import StudyConfig, launch, stage, work
from fewfit.study.cutoff import choose_cutoffs
from fewfit.study.evidence import Evidence


@hydra.main(config_path="../conf", config_name="config", version_base="1.3")
@stage
def main(config: StudyConfig) -> None:
    evidence = Evidence(config, work.load_split(), work.load_runs(config.run))
    assessed, predictions = work.load_assessment("evaluation"), work.load_predictions()
    work.save_assessment("cutoffs", choose_cutoffs(evidence, assessed, predictions))


if __name__ == "__main__":
    launch(main)
