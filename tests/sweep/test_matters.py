"""Whether a swept setting matters beyond the seed."""

import numpy as np
import pytest

from fewfit.sweep.matters import Trial, whether_it_matters


def answer(effect, seeds, noise=0.01, luck=0.01, seed=0):
    rng = np.random.default_rng(seed)
    losses = (
        1
        + np.array([0, effect])
        + luck * rng.normal(size=(seeds, 1))
        + noise * rng.normal(size=(seeds, 2))
    )
    trials = [
        Trial("ab"[value], (), row, losses[row, value]) for row in range(seeds) for value in (0, 1)
    ]
    return whether_it_matters(trials, "loss")


@pytest.mark.parametrize(
    ("settings", "opening"),
    [
        ({"effect": 0.1, "seeds": 5}, "matters"),
        (
            {"effect": 0.005, "seeds": 20, "noise": 0, "luck": 0.02},
            "does not matter beyond the seed",
        ),
        (
            {"effect": 1e-5, "seeds": 5, "noise": 0, "luck": 0},
            "does not matter: it moves the loss by under",
        ),
        ({"effect": 0.1, "seeds": 1}, "may matter"),
    ],
)
def test_each_answer(settings, opening):
    assert answer(**settings).startswith(opening)


@pytest.mark.parametrize("seeds", [2, 3, 10])
def test_noise_seldom_matters(seeds):
    assert (
        np.mean([answer(0, seeds, seed=seed).startswith("matters") for seed in range(300)]) < 0.07
    )
