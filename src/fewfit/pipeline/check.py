"""What must hold before DVC runs any other stage."""

from pathlib import Path

from fewfit.files import write_text
from fewfit.fingerprint import code_digests
from fewfit.pipeline.git import keep_out_of_git
from fewfit.pipeline.params import RESULTS
from fewfit.pipeline.work import WORK
from fewfit.report.ownership import check_dvc_outputs
from fewfit.study.config import StudyConfig


def guard_files(config: StudyConfig) -> None:
    """DVC must delete none of the user's files, nor git take their table."""
    check_dvc_outputs(RESULTS)
    if note := keep_out_of_git(Path(), Path(config.data.path)):
        print(note)


def write_code_digests(config: StudyConfig) -> None:
    digests = code_digests()
    for layer in ("core", "assess"):
        write_text(WORK / "code" / layer, digests[layer])
    for name, options in config.methods.items():
        write_text(WORK / "code" / f"method_{name}", digests[f"kind.{options.kind}"])
