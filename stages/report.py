"""Write the results: the summary, tables, models and report.html."""

import hydra

from fewfit.pipeline.app import StudyConfig, launch, stage, work
from fewfit.pipeline.params import RESULTS
from fewfit.report.publish import publish
from fewfit.study.report import summarise


@hydra.main(config_path="../conf", config_name="config", version_base="1.3")
@stage
def main(config: StudyConfig) -> None:
    findings = summarise(work.load_assessment("cutoffs"), config, work.load_data_hash())
    publish(findings, RESULTS, under_dvc=True)


if __name__ == "__main__":
    launch(main)
