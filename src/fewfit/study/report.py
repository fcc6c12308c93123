"""The report step: set the methods side by side, and record what the results came from."""

import platform
from functools import cache
from importlib.metadata import version
from typing import Any

from fewfit import __version__
from fewfit.files import plain
from fewfit.fingerprint import code_digests
from fewfit.study.config import StudyConfig
from fewfit.study.records import Assessment, Findings
from fewfit.study.summary import FORMAT_VERSION, Evaluation, Summary
from fewfit.tabular import Table, table_of


@cache
def _versions() -> dict[str, str]:
    libraries = {
        name: version(name) for name in ("numpy", "scipy", "numba", "pandas", "statsmodels")
    }
    return {"fewfit": __version__, "python": platform.python_version(), **libraries}


def summarise(assessed: Assessment, config: StudyConfig, data_hash: str) -> Findings:
    found = assessed.summary
    tables = assessed.tables | {"comparison": _comparison(assessed.summary)}
    for table, part in (
        ("stability", "stability"),
        ("train_metrics", "train"),
        ("test_metrics", "test"),
    ):
        if getattr(found.chosen, part):
            rows = [{"method": name, **getattr(own, part)} for name, own in found.finished.items()]
            tables[table] = table_of(rows)
    summary = Summary(
        **dict(found),
        format_version=FORMAT_VERSION,
        config=config.deciding_values(),
        data_hash=data_hash,
        code=code_digests(),
        versions=_versions(),
        tables=sorted(tables),
    )
    return Findings(summary, plain(tables), assessed.models, assessed.final)


def _comparison(summary: Evaluation) -> Table:
    """One row per finished method, best first."""
    loss, others, rows = summary.loss, summary.kind.compared, []
    verdicts = dict.fromkeys(summary.recommendation.tied, "tie") | {
        summary.recommended: "recommended"
    }
    for name, method in summary.finished.items():
        row: dict[str, Any] = {"method": name, "variables": len(method.terms)}
        row |= {} if summary.resamples else {"train_bic": method.fit["bic"]}
        row[f"{summary.judged_on}_{loss}"] = method.judged[loss]
        row |= {
            f"minus_best_{key}".removesuffix("_mean"): gap for key, gap in method.difference.items()
        }
        row |= {f"{summary.judged_on}_{key}": method.judged[key] for key in others}
        row |= {f"test_{key}": method.test[key] for key in (loss, *others)} if method.test else {}
        rows.append(row | {"verdict": verdicts.get(name, "")})
    key = f"cv_{loss}" if summary.resamples else "train_bic"
    return table_of(sorted(rows, key=lambda row: float(f"{row[key]:.9g}")))
