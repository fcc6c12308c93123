"""The Python interface: one method with `select`, the whole study with `compare`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from fewfit.design import make_design
from fewfit.intake import build_dataset, learn_schema, notes_on_gaps, observe
from fewfit.methods import options_for
from fewfit.methods._run import run_method
from fewfit.selection import Selection
from fewfit.settings import DataSettings, validated


def select(
    frame: pd.DataFrame,
    target: str,
    method: str = "stepwise",
    *,
    positive: object = None,
    categorical: Sequence[str] = (),
    exclude: Sequence[str] = (),
    force: Sequence[str] = (),
    seed: int = 123,
    **options: Any,
) -> Selection:
    """Run one method on all the rows of `frame`.

    `options` are the method's own, such as `criterion="bic"`, or other `data` settings, such as
    `log=["income"]`. A two-valued target means logistic regression; other numbers, linear.

    >>> import fewfit
    >>> states = fewfit.read_table("data/us_states.csv")
    >>> chosen = fewfit.select(states, "Life Exp", "exhaustive", criterion="bic")
    >>> chosen.terms
    ['Population', 'Murder', 'HS Grad', 'Frost']
    >>> chosen.model.predict(states)[:2].round(1).tolist()
    [68.5, 69.9]
    """
    given = {key: options.pop(key) for key in DataSettings.model_fields if key in options}
    given |= {
        "target": target,
        "positive": positive,
        "categorical": categorical,
        "exclude": exclude,
        "force": force,
    }
    data, method_options = validated(DataSettings, given), options_for(method, options)
    rows = observe(frame, data)
    schema, notes = learn_schema(rows, data)
    train, _ = build_dataset(rows, schema, data)
    design = make_design(train)
    found = run_method(method, method_options, design, seed)
    notes = [
        *rows.notes,
        *notes,
        *notes_on_gaps(rows, train, "training"),
        *design.notes,
        *found.notes,
    ]
    return replace(found, notes=notes, train=train)
