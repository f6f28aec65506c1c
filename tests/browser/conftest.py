import pytest
from playwright.sync_api import expect

import esn_core
from tests.support import chromium, dashboard

expect.set_options(timeout=60_000)  # a first start compiles


@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="package")
def server(browser):
    with dashboard("--workers", 1) as process:
        yield process


@pytest.fixture
def page(browser, server):
    """Any console error, and any request that leaves the dashboard, fails the test."""
    context = browser.new_context(base_url=server.url, viewport={"width": 1400, "height": 1000})
    opened, faults = context.new_page(), []
    opened.set_default_timeout(60_000)
    own = (server.url, "data:", "blob:", "file:")
    opened.on("console", lambda message: message.type == "error" and faults.append(message.text))
    opened.on("pageerror", lambda error: faults.append(error))
    opened.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    yield opened
    context.close()
    for run in esn_core.runs():
        run.stop()
    assert faults == []


@pytest.fixture(scope="package")
def evolved():
    return esn_core.run("continual", {"search.population": 60, "search.generations": 20}, progress=False)
