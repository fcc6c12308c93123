"""The package's own shape."""

from collections import Counter

import pytest

from fewfit import fingerprint


def test_no_two_modules_share_a_name():
    names = Counter(
        path.stem for path in fingerprint.PACKAGE.rglob("*.py") if path.stem != "__init__"
    )
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize(
    ("edited", "changed"),
    [
        ("engine/kernels/descent.py", "all"),
        ("reading/labelled.py", "all"),
        ("design/terms/line.py", "all"),
        ("methods/_components.py", {"kind.pca", "kind.isomap"}),
        ("methods/genetic.py", {"kind.genetic"}),
        ("assess/roc.py", {"assess"}),
        ("report/templates/study.html", {"assess"}),
        ("tracking/runs.py", {"assess"}),
        ("cli.py", set()),
    ],
)
def test_an_edit_changes_the_digests_of_the_stages_that_run_it(edited, changed, monkeypatch):
    before, source = fingerprint.code_digests(), fingerprint._source
    monkeypatch.setattr(
        fingerprint,
        "_source",
        lambda path: source(path) + b"#" * (path == fingerprint.PACKAGE / edited),
    )
    after = fingerprint.code_digests.__wrapped__()
    assert {key for key in before if before[key] != after[key]} == (
        set(before) if changed == "all" else changed
    )
