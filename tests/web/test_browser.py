"""The real command, driven by keyboard in Chromium."""

import shutil
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imsave
from playwright.sync_api import expect, sync_playwright

from fewlabels import Project

expect.set_options(timeout=120_000)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("these tests need `chromium` on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@contextmanager
def served(project, *options):
    command = [sys.executable, "-m", "fewlabels", "label", project.path, "--no-browser", *options]
    with project, subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1], server
        finally:
            server.kill()


def visit(browser, link, width=1200):
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.goto(link)
    return page


def shown(page):
    expect(page.locator("#row-id")).to_contain_text("Row")
    return int(page.locator("#card").get_attribute("data-row"))


def press(page, key):
    """Answer the row on screen with a key, and give that row once the page has moved on."""
    row = shown(page)
    page.keyboard.press(key)
    expect(page.locator("#card")).not_to_have_attribute("data-row", str(row))
    return row


def test_labelling_by_keyboard(browser, tmp_path, orders):
    frame, y = orders
    project = Project.create(tmp_path / "p.fl", frame, id="order", classes=["small", "large"])
    with served(project, "--who", "first") as (link, server):
        page = visit(browser, link)
        elsewhere = []
        page.on("request", lambda r: r.url.startswith(link) or elsewhere.append(r.url))
        given = [press(page, "1" if y[shown(page)] == "small" else "2") for _ in range(25)]
        assert project.labels == {row: y[row] for row in given}
        expect(page.locator("#counts")).to_have_text("25 of 200 labelled")
        expect(page.locator("#shares")).to_contain_text("large")

        skipped = press(page, "s")
        assert project.state.history.skipped == {skipped}
        press(page, "u")
        assert shown(page) == skipped and not project.state.history.skipped

        page.keyboard.type("/smlal")
        assert project.state.history.labels.get(skipped) is None
        press(page, "Enter")
        assert project.labels[skipped] == "small"
        page.keyboard.type("/huge")
        row = press(page, "Enter")
        assert project.labels[row] == "huge"
        expect(page.locator("#classes button")).to_have_text(["1small", "2large", "3huge"])

        page.keyboard.press("h")
        page.keyboard.type(project.ids(given[0])[0])
        expect(page.locator("#history-items button")).to_have_count(1)
        page.keyboard.press("ArrowDown")
        press(page, "Enter")
        assert press(page, "3") == given[0] and project.labels[given[0]] == "huge"
        page.keyboard.press("u")
        expect(page.locator("#saved")).to_contain_text("Undid")
        assert project.labels[given[0]] == y[given[0]]
        assert set(project.history()["who"].dropna()) == {"first"} and not elsewhere

        server.kill()
        server.wait()
        row = shown(page)
        page.keyboard.press("1")
        expect(page.locator("#saved")).to_have_text("Not saved.")
        assert shown(page) == row and page.locator("#trouble").is_visible()


def test_two_people_and_150_classes(browser, tmp_path, orders):
    classes = [f"topic_{number}" for number in range(150)]
    project = Project.create(tmp_path / "p.fl", orders[0], classes=classes, strategy="random")
    with served(project, "--share", "127.0.0.1") as (link, _):
        pages = {name: visit(browser, link) for name in ("first", "second")}
        for name, page in pages.items():
            page.locator("#who").fill(name)
            page.keyboard.press("Enter")
        rows = {name: shown(page) for name, page in pages.items()}
        assert rows["first"] != rows["second"]
        pages["first"].keyboard.type("topic 142")
        press(pages["first"], "Enter")
        assert project.state.history.votes == {rows["first"]: {"first": "topic_142"}}

        # Leaving is told to the server without a reply, so new tabs are opened until it is heard.
        pages["second"].goto("about:blank")
        assert any(shown(visit(browser, link)) == rows["second"] for _ in range(5))
        skipped = press(pages["first"], "Alt+s")
        assert project.state.history.skipped == {skipped}


def test_text_stays_text_and_fits_a_narrow_window(browser, tmp_path):
    imsave(tmp_path / "dot.png", np.eye(8))
    markup = "<img src=x onerror=\"document.title='run'\">"
    cells = {markup: markup, "arabic": "مرحبا بالعالم " * 9, "long": "x" * 3000, "file": "dot.png"}
    frame = pd.DataFrame(cells | {f"column {n}": [0.5 + n, 1.5] for n in range(60)})
    project = Project.create(tmp_path / "p.fl", frame, strategy="random", embedding="tfidf")
    with served(project, "--images", tmp_path) as (link, _):
        page = visit(browser, link, width=360)
        shown(page)
        expect(page.locator("#card")).to_contain_text(markup)
        expect(page.locator("#card img")).to_have_js_property("naturalWidth", 8)
        expect(page.locator("#prose p").first).to_have_css("direction", "rtl")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.keyboard.type(markup)
        press(page, "Enter")
        expect(page.locator("#classes")).to_contain_text(markup)
        press(page, "1")
        expect(page.locator("#notice")).to_contain_text("Every row is labelled")
        assert list(project.labels.values()) == [markup] * 2 and page.title() != "run"
