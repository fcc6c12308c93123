"""The study's conclusions in plain words."""

from typing import Any

import numpy as np

from fewfit.assess.verdict import Verdict
from fewfit.errors import listing

# A word in a fit's warning, and how to say that some resamples had that warning.
_TOPICS = {
    "Firth": "the model was separated and refitted by Firth's method",
    "unproven": "the best subset is unproven",
    "work budget stopped": "the work budget stopped the search",
    "size cap": "the size cap for wide tables was reached",
}


def topics(warnings: list[str]) -> list[str]:
    return [
        topic for word, topic in _TOPICS.items() if any(word in warning for warning in warnings)
    ]


def _size(method: dict[str, Any]) -> str:
    count = len(method["terms"])
    return f"{count} variable{'s' * (count != 1)}"


def _loss(summary: dict[str, Any], name: str) -> float:
    return float(summary["methods"][name]["resampled"][summary["loss"]])


def recommendation(verdict: Verdict, summary: dict[str, Any], groups: np.ndarray | None) -> str:
    name, best, methods = verdict.recommended, verdict.best, summary["methods"]
    loss = {"log_loss": "log loss", "rmse": "RMSE"}[summary["loss"]]
    measure = f"out-of-fold {loss}" if summary["resamples"] else "training BIC"
    others = listing((each for each in verdict.tied if each != name), 12)
    sentences = [f"Use {name}, with {_size(methods[name])}."]
    if not verdict.with_signal:
        how = "predicts held-out rows clearly better than chance"
        how = how if summary["resamples"] else f"clearly beats the intercept alone in {measure}"
        sentences = [
            f"Nothing was found: no method {how}.",
            f"The saved model is {name} ({_size(methods[name])}), but do not rely on it.",
        ]
        if groups is not None and (count := groups.max() + 1) < 10:
            sentences.append(
                f"With only {count} training groups, even a strong effect can be missed."
            )
    elif not methods[name]["terms"]:
        return (
            "The resamples show signal, but no method keeps a variable on all the training rows. The "
            f"saved model is the intercept alone ({name}). Look for wild cells, or try other methods."
        )
    elif summary["resamples"] and (own := _loss(summary, name)) > (
        null := summary["intercept_alone"][summary["loss"]]
    ):
        sentences = [
            f"There is signal, but do not rely on the predicted values: {name}, with {_size(methods[name])}, "
            f"has a worse {measure} than the intercept alone ({own:.5g} against {null:.5g})."
        ]
    elif name != best:
        own, least = _loss(summary, name), _loss(summary, best)
        # Perfect fits tie whatever their ratio, since they differ by rounding alone.
        share = f"{own / least - 1:.1%}" if 1.0005 * least <= own <= 1.03 * least else "under 0.1%"
        sentences.append(
            f"It gives up {share} in {measure} beside {best}, which needs {_size(methods[best])} "
            f"({own:.5g} against {least:.5g})."
        )
    elif others:
        sentences.append(
            f"It has the best {measure}. Of those about as good ({others}), none needs fewer variables."
        )
    elif sum(method["status"] == "ok" for method in methods.values()) == 1:
        sentences.append("It is the only method that ran.")
    else:
        sentences.append(f"It has the best {measure}, and no method ties with it.")
    empty = [each for each, own in methods.items() if own.get("terms") == []]
    if verdict.with_signal and summary["resamples"] and empty:
        sentences.append(f"Methods that keep no variable ({listing(empty, 12)}) do not count.")
    if verdict.with_signal and name not in verdict.with_signal:
        sentences.append(
            f"The evidence is weak: unlike {listing(verdict.with_signal, 3)}, "
            "it does not clearly beat chance."
        )
    if not summary["resamples"]:
        sentences.append(
            "Nothing was resampled, so this choice is in sample and may be optimistic."
        )
    return " ".join(sentences)
