"""A real Chromium, a server that offers the page, and two other sites: one listed, one not."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.programs import require_program

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session", autouse=True)
def program():
    return require_program("chromium", "chromium-browser", "google-chrome")


# Not for the session: while Playwright is open, no other test can start an event loop.
@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def new_page(browser):
    """Opens a tab. An uncaught error in any of them fails the test."""
    pages, errors = [], []

    def new_page(**options):
        pages.append(browser.new_page(reduced_motion="reduce", **options))
        pages[-1].on("pageerror", lambda error: errors.append(error))
        return pages[-1]

    yield new_page
    for page in pages:
        page.close()
    assert errors == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """Warmer's pictures, and the files of the other sites."""
    return tmp_path_factory.mktemp("files")


@contextmanager
def serving(folder):
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


@pytest.fixture(scope="session")
def shop(folder):
    with serving(folder) as origin:
        yield origin


@pytest.fixture
def stranger(folder):
    with serving(folder) as origin:
        yield origin


@pytest.fixture(scope="session")
def url(start_server, folder, shop):
    flags = ["--http-port=0", "--page", f"--pictures={folder}", f"--cors-origin={shop}"]
    return start_server(*flags).url
