import os
import shutil
import sys
from pathlib import Path

import pytest

# Real tools run in these tests. None may phone home, or find the developer's own tracking server.
os.environ |= {
    "DVC_NO_ANALYTICS": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
    **{f"GIT_{who}_NAME": "fewfit tests" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "tests@example.invalid" for who in ("AUTHOR", "COMMITTER")},
}
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ.pop("DVC_ROOT", None)


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working directory whose path has a space, Hangul and a percent escape."""
    folder = tmp_path / "내 study %41"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    browser = os.environ.get("FEWFIT_BROWSER") or next(filter(None, map(shutil.which, names)), None)
    if browser is None and not os.environ.get("CI"):
        pytest.skip("needs Chromium on PATH, or its path in FEWFIT_BROWSER")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        chromium = playwright.chromium.launch(executable_path=browser, args=quiet)
        yield chromium.new_page(viewport={"width": 1280, "height": 800})
        chromium.close()
