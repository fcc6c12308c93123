"""The final model: the recommended method on all rows, once the test rows have given their evidence."""

from dataclasses import dataclass, field, replace

from fewfit.assess.variables import possible_leaks
from fewfit.design.matrix import make_design
from fewfit.engine.threads import confined
from fewfit.errors import FewfitError
from fewfit.files import plain
from fewfit.methods._run import run_method
from fewfit.model.fitted import Model
from fewfit.model.inference import Inference
from fewfit.notices import Code, Notice
from fewfit.study.evidence import Evidence
from fewfit.study.explain import explain
from fewfit.study.summary import Final
from fewfit.tabular import Table


@dataclass(frozen=True, eq=False)
class Refitted:
    model: Model | None = None
    summary: Final | None = None
    tables: dict[str, Table] = field(default_factory=dict)
    warnings: list[Notice] = field(default_factory=list)


def refit_on_all_rows(evidence: Evidence, recommended: Model) -> Refitted:
    """The model keeps the recommended model's resampled metrics."""
    config, whole, name = evidence.config, evidence.split.whole, recommended.method
    if whole is None or recommended.profile is None:
        return Refitted()
    try:
        with confined(config.compute.workers):
            found = run_method(
                name, config.methods[name].for_final_fit(), make_design(whole), config.seed
            )
    except FewfitError as error:
        text = f"There is no models/final.json. On all rows: {error}"
        return Refitted(warnings=[Notice(Code.NO_REFIT, text)])
    model, held_out = replace(found, train=whole).model, recommended.profile
    profile = model.profile and replace(
        model.profile, resampled=held_out.resampled, intervals=held_out.intervals
    )
    about = Final(
        rows=len(whole),
        terms=found.terms,
        cutoff=None,
        details=plain(found.details),
        notices=found.notices,
    )
    doubts = [each for each in found.notices if each.warns] + [
        each
        for each in possible_leaks(whole)
        if each.variable in model.variables and each.variable not in recommended.variables
    ]
    warnings = [replace(each, text=f"final: {each.text}") for each in doubts]
    inference = Inference(model, whole)
    tables = {"coefficients": inference.coefficients(), **found.tables}
    tables |= explain(model, whole, inference.predictions, tables["coefficients"])
    return Refitted(
        replace(model, profile=profile),
        about,
        {f"final/{key}": own for key, own in tables.items()},
        warnings,
    )
