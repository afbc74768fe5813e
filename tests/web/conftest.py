"""A server within the test's process, and one browser for all tests."""

import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright
from werkzeug.serving import make_server

from fewlabels import Project
from fewlabels.web import office as offices
from fewlabels.web.app import create_app
from fewlabels.web.guard import Guard
from fewlabels.web.starting import Starter

PATIENCE = 120_000
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
expect.set_options(timeout=PATIENCE)


@pytest.fixture
def project(tmp_path, orders):
    """Rows to label as `small` or `large`."""
    options = {"id": "order", "classes": ["small", "large"], "strategy": "random"}
    with Project.create(tmp_path / "p.fl", orders[0], **options) as project:
        yield project


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Make the page's app, with a thread for the slow work, since a process is slow to start."""
    with ExitStack() as stack:
        thread = ThreadPoolExecutor(1)
        worker = SimpleNamespace(submit=thread.submit, progress=None, close=lambda **_: None)
        monkeypatch.setattr(offices, "Worker", lambda niceness: worker)
        # Most tests need the figures once at most.
        monkeypatch.setattr("fewlabels.web.supply._PAUSE_SECONDS", 600)

        def site(project=None, *, shared=False, images=None, who="ana", data=None):
            office = stack.enter_context(closing(offices.Office(images)))
            office.first = project and office.open(project.path)
            guard = Guard("http://localhost/" if shared else None)
            app = create_app(office, Starter(office, tmp_path, data), guard, who)
            return SimpleNamespace(app=app, desk=office.first, token=guard.token, thread=thread)

        yield site
        thread.shutdown()


@pytest.fixture
def serve(site):
    """Serve a site on the test's one port, in place of any before it."""
    sites = []
    server = make_server("127.0.0.1", 0, lambda *request: sites[-1].app(*request), threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()

    def serve(*arguments, **options):
        sites.append(made := site(*arguments, **options))
        made.address = f"http://127.0.0.1:{server.port}/"
        made.link = f"{made.address}?token={made.token}"
        made.shared_link = made.desk and f"{made.address}?token={made.desk.token}"
        return made

    yield serve
    server.shutdown()
    server.server_close()


@pytest.fixture
def command(tmp_path):
    """Start the real command, and give its process and the first link that it prints."""
    with ExitStack() as stack:

        def command(*words, within=()):
            line = [*within, sys.executable, "-m", "fewlabels", "label", "--no-browser", *words]
            server = subprocess.Popen(line, stdout=subprocess.PIPE, text=True, cwd=tmp_path)
            stack.enter_context(server)
            stack.callback(server.terminate)
            return server, server.stdout.readline().split()[-1]

        yield command


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("these tests need `chromium` on the PATH")
    with sync_playwright() as playwright:
        options = [*QUIET, "--disable-gpu"]
        with closing(playwright.chromium.launch(executable_path=chromium, args=options)) as browser:
            yield browser


class Tab:
    """A person at a page."""

    def __init__(self, page):
        self.page, self.keys = page, page.keyboard

    def __getitem__(self, selector):
        return self.page.locator(selector)

    @property
    def row(self):
        """The row on screen, once there is one."""
        expect(self["#row-id"]).to_contain_text("Row")
        return int(self["#card"].get_attribute("data-row"))

    def read(self):
        """Let the row have been in sight for long enough, by the page's clock, and give it."""
        row = self.row
        self.page.evaluate("window.ahead += 1000")
        return row

    def press(self, key):
        """Answer the row on screen, and give it once the page has moved on."""
        # A banner or a picture may arrive just before the key, which the page then ignores.
        for _ in range(100):
            row = self.read()
            self.keys.press(key)
            if "only just appeared" not in self["#hint"].text_content():
                break
        expect(self["#card"]).not_to_have_attribute("data-row", str(row))
        return row

    def type(self, text):
        self.read()
        self.keys.type(text)

    def correct(self, id, key):
        self.keys.press("Alt+h")
        self["#row-list button"].filter(has_text=f"Row {id}").click()
        expect(self["#note"]).to_be_visible()
        self.press(key)

    def says(self, words, where="#saved"):
        expect(self[where]).to_contain_text(words)

    def look_again(self):
        """Make the page ask the server now, as it does every two seconds."""
        self.page.evaluate("dispatchEvent(new Event('online'))")


@pytest.fixture
def visit(browser, serve):
    """Open a link. The page's clock stands still, so no test depends on the machine's speed."""
    contexts, errors = [], []

    def visit(link, name=None, **options):
        contexts.append(
            browser.new_context(**{"viewport": {"width": 1200, "height": 800}} | options)
        )
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE)
        page.add_init_script("window.ahead = 1; performance.now = () => window.ahead")
        page.on("pageerror", errors.append)
        page.on("request", lambda r: r.url.startswith(link.split("?")[0]) or errors.append(r.url))
        page.goto(link)
        if name:
            page.locator("#who").fill(name)
            page.keyboard.press("Enter")
            expect(page.locator("#person")).to_have_text(name)
        return Tab(page)

    yield visit
    for context in contexts:
        context.close()
    assert not errors
