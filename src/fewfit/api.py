"""The Python interface: one method with `select`, the whole study with `compare`."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fewfit.data.columns import with_text_names
from fewfit.data.intake import training_set
from fewfit.data.observations import Observations, observe
from fewfit.data.options import DataSettings
from fewfit.design.matrix import make_design
from fewfit.design.strays import wild_cell_warnings
from fewfit.methods import MethodOptions, options_for
from fewfit.methods._run import run_method
from fewfit.model.selection import Selection
from fewfit.settings import validated

if TYPE_CHECKING:
    from fewfit.report.comparison import Comparison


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
    options |= {
        "target": target,
        "positive": positive,
        "categorical": categorical,
        "exclude": exclude,
        "force": force,
    }
    data, method_options = settings_of(method, options)
    return select_from(observe(frame, data), data, method, method_options, seed)


def settings_of(method: str, options: dict[str, Any]) -> tuple[DataSettings, MethodOptions]:
    """Sort `options` into those about the data and the method's own, and validate both."""
    about_data = {key: options[key] for key in DataSettings.model_fields if key in options}
    about_method = {key: value for key, value in options.items() if key not in about_data}
    return validated(DataSettings, about_data), options_for(method, about_method)


def select_from(
    rows: Observations, data: DataSettings, method: str, options: MethodOptions, seed: int
) -> Selection:
    """`select`, for rows whose target is already read."""
    train, _, notes = training_set(rows, data)
    design = make_design(train)
    found = run_method(method, options, design, seed)
    wild = wild_cell_warnings([train], design.wild)
    notices = [*rows.notices, *notes, *design.notices, *found.notices, *wild]
    return replace(found, notices=notices, train=train)


def compare(
    frame: pd.DataFrame,
    target: str,
    *,
    positive: object = None,
    categorical: Sequence[str] = (),
    exclude: Sequence[str] = (),
    force: Sequence[str] = (),
    **settings: Any,
) -> "Comparison":
    """Run the whole study on `frame`. Nothing is written or logged until you call `save`.

    `settings` are the parts of `params.yaml`, such as `run=[...]` or `cutoff={"cost_fn": 5}`.

    >>> import fewfit
    >>> states = fewfit.read_table("data/us_states.csv")
    >>> study = fewfit.compare(states, "Life Exp", run=["full", "forward"], split={"kind": "none"})
    >>> study.recommended, study.model.terms
    ('forward', ['Population', 'Murder', 'HS Grad', 'Frost'])
    """
    from fewfit.report.comparison import Comparison  # `select` needs none of these
    from fewfit.study.config import study_config
    from fewfit.study.whole import run_study

    data = {
        "target": target,
        "positive": positive,
        "categorical": categorical,
        "exclude": exclude,
        "force": force,
    }
    config = study_config({"data": data}, settings)
    frame = with_text_names(frame)
    findings = run_study(
        config, lambda: (observe(frame, config.data), _digest(frame)), progress=True
    )
    return Comparison(findings)


def _digest(frame: pd.DataFrame) -> str:
    # Python's objects and Arrow's lists are hashed by their text.
    loose = [
        name
        for name, dtype in frame.dtypes.items()
        if dtype.kind == "O" and isinstance(dtype, np.dtype | pd.ArrowDtype)
    ]
    cells = pd.util.hash_pandas_object(frame.astype(dict.fromkeys(loose, "str")), index=False)
    names = repr(frame.columns.tolist()).encode()
    return hashlib.sha256(names + cells.to_numpy().tobytes()).hexdigest()
