"""The study's conclusions in plain words."""

from collections import Counter

from fewfit.assess.verdict import judge_resampled
from fewfit.data.dataset import Dataset
from fewfit.errors import listing
from fewfit.figures import about
from fewfit.model.fitted import Model
from fewfit.notices import Code, Notice
from fewfit.study.judge import Judgement
from fewfit.study.records import ResampleFit
from fewfit.study.summary import Finished, Recommendation

# How to say that some resamples had a warning.
_TOPICS = {
    Code.SEPARATION: "the model was separated and refitted by Firth's method",
    Code.UNPROVEN: "the best subset is unproven",
    Code.BUDGET: "the work budget stopped the search",
    Code.SIZE_CAP: "the size cap for wide tables was reached",
}
_LOSSES = {"log_loss": "log loss", "rmse": "RMSE"}


def in_resamples(fits: list[ResampleFit]) -> list[Notice]:
    seen = Counter(code for fit in fits for code in _TOPICS if code in fit.codes)
    return [
        Notice(code, f"In {n} of {len(fits)} resamples, {_TOPICS[code]}.")
        for code, n in seen.items()
    ]


def recommendation(judged: Judgement, train: Dataset, models: dict[str, Model]) -> Recommendation:
    verdict = judged.verdict
    return Recommendation(
        basis="out of fold" if judged.intercept_alone else "training BIC",
        best=verdict.best,
        tied=verdict.tied,
        found_signal=bool(verdict.with_signal),
        text=" ".join([*_sentences(judged, train), *_plain_alternative(judged, train, models)]),
    )


def _plain_alternative(judged: Judgement, train: Dataset, models: dict[str, Model]) -> list[str]:
    """Beside curves, the leanest equation that is about as good as the best equation."""
    chosen, loss = judged.verdict.recommended, train.family.loss
    plain = {
        name: own for name, own in judged.methods.items() if models[name].is_plain and own.terms
    }
    if (
        not (plain and judged.verdict.with_signal and judged.intercept_alone)
        or not models[chosen].is_shaped
    ):
        return []
    name = judge_resampled(
        {name: own.judged[loss] for name, own in plain.items()},
        {name: own.loss_error or 0 for name, own in plain.items()},
        judged.intercept_alone[loss],
        {name: len(own.terms) for name, own in plain.items()},
        list(plain),
    ).recommended
    own, theirs = judged.methods[chosen].judged[loss], plain[name].judged[loss]
    return [
        f"The best plain equation is {name}, with {_size(plain[name])}; its {_LOSSES[loss]} is "
        f"{_share(abs(theirs / own - 1))} {'higher' if theirs >= own else 'lower'} ({_against(theirs, own)})."
    ]


def _share(share: float) -> str:
    return "under 0.1%" if share < 0.0005 else f"{share:.{int(share < 0.1)}%}"


def _against(first: float, second: float) -> str:
    digits = 3 if about(first) != about(second) else 4
    return f"{about(first, digits)} against {about(second, digits)}"


def _size(method: Finished) -> str:
    return f"{len(method.terms)} variable{'s' * (len(method.terms) != 1)}"


def _sentences(judged: Judgement, train: Dataset) -> list[str]:
    verdict, methods, loss = judged.verdict, judged.methods, train.family.loss
    name, best, resampled = verdict.recommended, verdict.best, bool(judged.intercept_alone)
    own, least = methods[name].judged[loss], methods[best].judged[loss]
    measure = f"out-of-fold {_LOSSES[loss]}" if resampled else "training BIC"
    others = len(verdict.tied) - 1
    sentences = [f"Use {name}, with {_size(methods[name])}."]
    if not verdict.with_signal:
        how = "predicts held-out rows clearly better than chance"
        how = how if resampled else f"clearly beats the intercept alone in {measure}"
        sentences = [
            f"Nothing was found: no method {how}.",
            f"The saved model is {name} ({_size(methods[name])}), but do not rely on it.",
        ]
        if train.groups is not None and (count := train.groups.max() + 1) < 10:
            sentences.append(
                f"With only {count} training groups, even a strong effect can be missed."
            )
    elif not methods[name].terms:
        return [
            "The resamples show signal, but no method keeps a variable on all the training rows.",
            f"The saved model is the intercept alone ({name}). Look for wild cells, or try other methods.",
        ]
    elif resampled and own > (null := judged.intercept_alone[loss]):
        sentences = [
            f"There is signal, but do not rely on the predicted values: {name}, with {_size(methods[name])}, "
            f"has a worse {measure} than the intercept alone ({_against(own, null)})."
        ]
    elif name != best:
        # Perfect fits tie whatever their ratio, since they differ by rounding alone.
        share = _share(own / least - 1 if 0 < own <= 1.03 * least else 0)
        sentences.append(
            f"It gives up {share} in {measure} beside {best}, which needs {_size(methods[best])} "
            f"({_against(own, least)})."
        )
    elif others:
        rivals = f"{others} other methods are" if others > 1 else "Another method is"
        sentences.append(
            f"It has the best {measure}. {rivals} about as good, with no fewer variables."
        )
    elif len(methods) == 1:
        sentences.append("It is the only method that ran.")
    else:
        sentences.append(f"It has the best {measure}, and no method ties with it.")
    empty = [each for each, method in methods.items() if not method.terms]
    if verdict.with_signal and resampled and empty:
        sentences.append(f"Methods that keep no variable ({listing(empty, 12)}) do not count.")
    if verdict.with_signal and name not in verdict.with_signal:
        sentences.append(
            f"The evidence is weak: unlike {listing(verdict.with_signal, 3)}, "
            "it does not clearly beat chance."
        )
    if not resampled:
        sentences.append(
            "Nothing was resampled, so this choice is in sample and may be optimistic."
        )
    return sentences
