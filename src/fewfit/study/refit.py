"""The final model: the recommended method on all rows, once the test rows have given their evidence."""

from dataclasses import replace

from fewfit.design.matrix import make_design
from fewfit.engine.threads import confined
from fewfit.errors import FewfitError
from fewfit.methods._run import run_method
from fewfit.model.fitted import Model
from fewfit.notices import Code, Notice
from fewfit.study.evidence import Evidence
from fewfit.study.summary import Final


def refit_on_all_rows(
    evidence: Evidence, recommended: Model
) -> tuple[Model | None, Final | None, list[Notice]]:
    """The model, its summary and its warnings. It keeps the recommended model's resampled metrics."""
    config, whole, name = evidence.config, evidence.split.whole, recommended.method
    if whole is None or recommended.profile is None:
        return None, None, []
    try:
        with confined(config.compute.workers):
            found = run_method(
                name, config.methods[name].for_final_fit(), make_design(whole), config.seed
            )
    except FewfitError as error:
        return (
            None,
            None,
            [Notice(Code.NO_REFIT, f"There is no models/final.json. On all rows: {error}")],
        )
    model, held_out = replace(found, train=whole).model, recommended.profile
    profile = model.profile and replace(
        model.profile, resampled=held_out.resampled, intervals=held_out.intervals
    )
    about = Final(rows=len(whole), terms=found.terms, cutoff=None, notices=found.notices)
    warnings = [replace(each, text=f"final: {each.text}") for each in found.notices if each.warns]
    return replace(model, profile=profile), about, warnings
