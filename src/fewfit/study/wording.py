"""The study's conclusions in plain words."""

from typing import Any

from fewfit.assess.comparison import Verdict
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


def recommendation(verdict: Verdict, summary: dict[str, Any]) -> str:
    name, best = verdict.recommended, verdict.best
    count = len(summary["methods"][name]["terms"])
    size = f"{count} variable{'s' * (count != 1)}"
    loss = {"log_loss": "log loss", "rmse": "RMSE"}[summary["loss"]]
    measure = f"out-of-fold {loss}" if summary["resamples"] else "training BIC"
    others = [each for each in verdict.tied if each != name]
    if best not in verdict.beats_intercept:
        sentences = [
            f"Nothing was found: no method clearly beats the intercept alone in {measure}.",
            f"The saved model is {name} ({size}), but do not rely on it.",
        ]
    elif others:
        lead = "" if name == best else f" ({best} scores best)"
        sentences = [
            f"Use {name}, with {size}.",
            f"It is a tie with {listing(others, 12)} in {measure}{lead}, "
            "and none of them needs fewer variables.",
        ]
    else:
        alone = sum(method["status"] == "ok" for method in summary["methods"].values()) == 1
        why = (
            "It is the only method that ran."
            if alone
            else f"It has the best {measure}, and no method ties with it."
        )
        sentences = [f"Use {name}, with {size}.", why]
    if best in verdict.beats_intercept and name not in verdict.beats_intercept:
        sentences.append(
            f"The evidence is weak: unlike {best}, it does not clearly beat the intercept alone."
        )
    if not summary["resamples"]:
        sentences.append(
            "Nothing was resampled, so this choice is in sample and may be optimistic."
        )
    return " ".join(sentences)
