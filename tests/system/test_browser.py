"""The report and the MLflow UI in headless Chromium."""

import subprocess
from urllib.parse import quote

from processes import fewfit as command
from processes import free_port, listening, run, started, wait_until
from support import synthetic

import fewfit
from fewfit.tracking.store import Store

HOSTILE = "<script>alert(1)</script><img src=x onerror=alert(2)>"


def test_the_report_stands_alone_and_keeps_names_as_text(page, tmp_path):
    names = {"x0": "연소득", "x1": HOSTILE, "x2": "$a$ {{ 1 }}", "y": "<b>부도</b>"}
    frame = synthetic(0, "categorical", rows=300).rename(columns=names)
    result = fewfit.compare(frame, names["y"], force=["연소득"], resampling={"folds": 3})
    result.save(tmp_path)
    requests, faults = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("dialog", faults.append)
    page.on("console", faults.append)
    page.goto((tmp_path / "report.html").as_uri())

    assert requests == [(tmp_path / "report.html").as_uri()]
    assert not faults
    assert page.locator("script, img, h1 b").count() == 1  # the page's own script
    assert HOSTILE in page.inner_text("body")
    answer = page.locator("#answer")
    assert result.summary["recommendation"]["text"] in answer.inner_text()
    assert answer.bounding_box()["y"] < 200
    assert page.locator("h2").all_inner_texts() == [
        "What the model says", "How good it is", "What happens at the cutoff", "Why this model", "Appendix",
    ]  # fmt: skip
    assert page.evaluate("document.documentElement.scrollHeight") < 7 * 800
    assert not page.locator("#methods table").first.is_visible()
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 1000})  # A4 inside its margins
    assert page.locator("#methods table").first.is_visible()
    assert page.locator("svg text", has_text="연소득").first.bounding_box()["width"] > 10
    assert page.evaluate("document.documentElement.scrollWidth") <= 688

    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    table = page.locator("#choice ~ .table").first
    table.evaluate("own => own.scrollLeft = 1000")
    first = table.locator("td").first.bounding_box()
    assert first["x"] >= 0 and first["width"] > 60


def test_a_wide_report_stays_small(tmp_path):
    frame = synthetic(0, logistic=False, rows=80, columns=2000)
    fewfit.compare(frame, "y", run=["forward", "ridge", "pca"], resampling={"folds": 2}).save(
        tmp_path
    )
    assert (tmp_path / "report.html").stat().st_size < 2_000_000


def test_a_sweep_can_be_filtered_and_compared_in_the_mlflow_ui(page, here):
    command("init", ".", "--study", "personal_loan", "run=[forward]", "resampling.kind=none")
    printed = run(
        "python", "stages/sweep.py", "-m", "run=[ga]", "seed=1,2", "methods.ga.popsize=10,30"
    )
    command("run", "data/personal_loan.csv", "--target", "Personal Loan", "run=[forward]")
    page.goto((here / printed.partition("This sweep's page: ")[2].splitlines()[0]).as_uri())
    assert "Lowest mean train BIC" in page.inner_text("#answer")

    port = free_port()
    with started("fewfit", "ui", "--port", port, stdout=subprocess.PIPE, text=True) as ui:
        link = ui.stdout.readline().split()[1]
        wait_until(lambda: listening(port))
        page.route(
            lambda url: not url.startswith(f"http://127.0.0.1:{port}/"), lambda route: route.abort()
        )
        page.route(
            "**/mlflow/assistant/**", lambda route: route.abort()
        )  # it looks for other servers
        page.goto(link)
        page.get_by_text("5 matching runs").wait_for()
        page.goto("about:blank")
        with Store().opened() as client:
            (own,) = client.search_runs(["1"], "params.method = 'forward'")
        page.goto(f"{link}/{own.info.run_id}/artifacts/report.html")
        report = page.frame_locator("iframe")
        report.get_by_role("link", name="What happens at the cutoff?").click()
        wait_until(
            lambda: (
                abs(report.locator("#cutoff").evaluate("own => own.getBoundingClientRect().top"))
                < 5
            ),
            10,
        )
        page.goto("about:blank")
        page.goto(f"{link}?searchFilter=" + quote(printed.partition("sweep's runs: ")[2].strip()))
        page.get_by_text("4 matching runs").wait_for()
        page.locator(".ag-header-select-all input:visible").first.click()
        page.get_by_role("button", name="Compare", exact=True).click()
        page.get_by_text("Comparing 4 Runs").wait_for()
        page.locator(".parcoords .axis-title", has_text="popsize").first.wait_for()
