"""Fixtures that open the page in a real browser, in either of its homes."""

import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        assert not os.environ.get("DOCEVAL_REQUIRE_BROWSER"), "Chromium is not installed"
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    page, problems = browser.new_page(viewport={"width": 1366, "height": 768}), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: problems.append(dialog))
    own = ("file:", "data:", "http://127.0.0.1:")
    page.on("request", lambda request: request.url.startswith(own) or problems.append(request))
    yield page
    page.close()
    assert not problems


@pytest.fixture
def serve(folder):
    """Starts `doceval view`, and returns the address that it printed."""

    def start(arguments=""):
        process = stack.enter_context(folder.start(f"doceval view {arguments}"))
        stack.callback(process.kill)
        line = process.stdout.readline()
        assert "http:" in line, process.stderr.read()
        return line.split()[1]

    with ExitStack() as stack:
        yield start


@pytest.fixture(params=["served", "offline"])
def show(request, folder, page, serve):
    """Opens some runs' predictions, from the server and then from a file."""

    def open_runs(*runs, flags="--labels labels.jsonl"):
        if request.param == "served":
            page.goto(serve(f"{' '.join(runs)} {flags}"))
        else:
            command = "compare" if len(runs) > 1 else "score --predictions"
            folder.start(f"doceval {command} {' '.join(runs)} {flags} --html-out r.html --with-sources").communicate()
            page.goto((folder / "r.html").as_uri())
        return page

    return open_runs


def follow(page, text, within="main"):
    """Clicks a link, and waits until its view is drawn."""
    page.locator(f"{within} a", has_text=text).first.click()
    settle(page)


def settle(page):
    page.evaluate("new Promise((done) => setTimeout(done, 30))")
    page.wait_for_selector("main:not([aria-busy]) h1")


def listed(page):
    return page.locator("tbody tr")
