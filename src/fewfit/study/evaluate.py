"""The evaluate step: metrics out of fold and on test rows, stability, and the recommendation.

Test rows are only reported on. The verdict comes from the training rows alone.
"""

from dataclasses import replace

import numpy as np

from fewfit.assess import variables
from fewfit.errors import FewfitError
from fewfit.files import plain
from fewfit.model.fitted import Model
from fewfit.model.inference import Inference
from fewfit.model.profile import Profile, distributions
from fewfit.study import wording
from fewfit.study.diagnose import diagnose
from fewfit.study.discrimination import discrimination
from fewfit.study.evidence import Evidence
from fewfit.study.explain import explain
from fewfit.study.judge import by_variable, judge
from fewfit.study.records import Assessment, Predictions
from fewfit.study.refit import refit_on_all_rows
from fewfit.study.summary import Counts, Evaluation, Finished, Skipped
from fewfit.tabular import Table


def evaluate(evidence: Evidence) -> tuple[Assessment, Predictions]:
    split, selections = evidence.split, evidence.selections
    train, test = split.train, split.test
    if not selections:
        reasons = (f"{name}: {run.reason}" for name, run in evidence.runs.items())
        raise FewfitError("\n".join(["No method can run on this table.", *reasons]))
    inferences = {name: Inference(own.fitted, train) for name, own in selections.items()}
    predictions = Predictions(
        {name: own.predictions for name, own in inferences.items()},
        {name: own.fitted.predict_rows(test) for name, own in selections.items()},
    )
    judged = judge(
        evidence, {n: _describe(evidence, n, inferences[n], predictions) for n in selections}
    )
    methods, chosen = dict(judged.methods), judged.verdict.recommended

    tables: dict[str, Table] = dict(judged.tables)
    for name, selection in selections.items():
        own = {"coefficients": inferences[name].coefficients(), **selection.tables}
        tables |= {f"{name}/{key}": table for key, table in own.items()}
    kept = {name: dict.fromkeys(selection.terms, 1) for name, selection in selections.items()}
    tables["variables"] = by_variable(split.variables, kept)
    fulls = [name for name in selections if evidence.config.methods[name].kind == "full"]
    for name in dict.fromkeys([chosen, *fulls[:1]]):
        figures, own, doubts = diagnose(
            inferences[name], evidence.unseen_rows(name, predictions), split.row_names
        )
        methods[name] = methods[name].with_(diagnostics=figures)
        if name == chosen:
            coefficients = tables[f"{name}/coefficients"]
            own |= explain(selections[name].fitted, train, predictions.train[name], coefficients)
            influential = doubts
        tables |= {f"{name}/{key}": table for key, table in own.items()}
    for name, first in _same_models(judged.methods, predictions, chosen).items():
        methods[name] = methods[name].with_(same_as=first)

    roc_rows = positives = None
    if train.family.has_classes:
        positives = Counts(train=int(train.y.sum()), test=int(test.y.sum()))
        roc_rows, own = discrimination(evidence, predictions, chosen)
        tables |= own
    else:
        tables["shapes"] = variables.shapes(train)

    of_chosen = [replace(each, text=f"{chosen}: {each.text}") for each in methods[chosen].notices]
    models = _profiled(evidence, methods, predictions)
    final = refit_on_all_rows(evidence, models[chosen])
    summary = Evaluation(
        recommended=chosen,
        recommendation=wording.recommendation(
            judged, train, {name: own.fitted for name, own in selections.items()}
        ),
        target=train.target,
        rows=Counts(train=len(train), test=len(test)),
        positives=positives,
        variables=split.variables,
        resamples=len(evidence.held_out),
        methods={
            name: methods.get(name) or Skipped(status="skipped", reason=run.reason)
            for name, run in evidence.runs.items()
        },
        intercept_alone=judged.intercept_alone,
        roc_rows=roc_rows,
        notices=[
            *variables.possible_leaks(train),
            *split.notices,
            *(n for n in of_chosen if n.warns),
            *influential,
            *final.warnings,
        ],
        final=final.summary,
    )
    return Assessment(summary, tables | final.tables, models, final.model), predictions


def _same_models(
    methods: dict[str, Finished], predictions: Predictions, chosen: str
) -> dict[str, str]:
    """Each method whose model another has too: the recommended one, or else the first to run."""
    firsts: list[str] = []
    found = {}
    for name in dict.fromkeys([chosen, *methods]):
        own = predictions.train[name]
        margin = 1e-6 * own.std() + 1e-12 * np.abs(own).max()
        alike = (each for each in firsts if methods[each].terms == methods[name].terms)
        if first := next(
            (each for each in alike if np.abs(predictions.train[each] - own).max() <= margin), None
        ):
            found[name] = first
        else:
            firsts.append(name)
    return found


def _describe(
    evidence: Evidence, name: str, inference: Inference, predictions: Predictions
) -> Finished:
    selection, measure = evidence.selections[name], inference.family.measure
    test = evidence.test_rows(name, predictions)
    return Finished(
        status="ok",
        terms=selection.terms,
        criterion=selection.criterion,
        score=selection.score,
        estimation=selection.fitted.estimation,
        details=plain(selection.details),
        notices=[*selection.notices, *wording.in_resamples(evidence.runs[name].resamples)],
        fit=inference.statistics(),
        train=measure(*evidence.training_rows(name, predictions)),
        test=test and measure(*test),
        resampled=None,
        cutoff=None,
        at_cutoff=None,
    )


def _profiled(
    evidence: Evidence, methods: dict[str, Finished], predictions: Predictions
) -> dict[str, Model]:
    train = evidence.split.train
    known = distributions(
        train, {n for own in evidence.selections.values() for n in own.fitted.variables}
    )
    models = {}
    for name, selection in evidence.selections.items():
        method, used = methods[name], {each: known[each] for each in selection.fitted.variables}
        profile = replace(
            Profile.of(train, predictions.train[name], used, method.train),
            resampled=plain(method.resampled or {}),
            intervals=plain(method.intervals),
        )
        models[name] = replace(selection.fitted, profile=profile)
    return models
