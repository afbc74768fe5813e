"""In Chromium: an answer goes to the row and the class that the person saw, and to no other."""

import pandas as pd
import pytest
from flask import Response, request
from playwright.sync_api import expect

from fewlabels import Project


@pytest.fixture
def open_list(tmp_path, orders):
    """A project with no classes yet."""
    with Project.create(tmp_path / "open.fl", orders[0], strategy="random") as project:
        yield project


def test_typing_fires_no_command_and_becomes_no_other_class(serve, visit, open_list):
    tab, given = visit(serve(open_list).link), {}
    for word in ("human", "number", "relevant", "Human", "sushi 2"):
        tab["#card"].click()
        tab.type(word)
        given[tab.press("Enter")] = word.lower()
    for word in ("irrelevant", "rel", "levant", "humanhuman"):
        tab.keys.press("Escape")
        tab.type(word)
        tab.keys.press("Enter")
        tab.says(f"No class is called “{word}”", "#question")
    assert open_list.labels == given and not open_list.counts.skipped
    tab.keys.press("Escape")
    tab.type("irrelevant")
    tab.keys.press("ArrowUp")
    row = tab.press("Enter")
    assert open_list.labels[row] == "irrelevant"
    tab.type("numb")
    tab.keys.press("Enter")
    row = tab.press("Enter")
    assert open_list.labels[row] == "number"


def test_a_slip_adds_no_class_to_a_declared_list(serve, visit, project):
    tab = visit(serve(project).link)
    for word in ("smal1", "enormous"):
        tab.keys.press("Escape")
        tab.type(word)
        tab.keys.press("Enter")
        tab.keys.press("Enter")
        tab.says("Which do you mean?", "#question")
    assert project.classes == ["large", "small"] and not project.labels
    tab.keys.press("ArrowDown")
    row = tab.press("Enter")
    assert project.labels == {row: "enormous"}


@pytest.mark.parametrize("how", ["click", "tap", "key"])
def test_a_second_press_does_not_reach_the_next_row(serve, visit, project, how):
    project.ask(5)
    tab = visit(serve(project).link, has_touch=how == "tap")
    press = getattr(tab["#option-0"], how) if how != "key" else lambda: tab.keys.press("1")
    row = tab.read()
    press()
    tab.says("Saved row")
    press()
    # Two quick taps are also a double click, and are ignored as that.
    tab.says("Ignored" if how == "tap" else "had only just appeared", "#hint")
    if how == "click":
        second = tab.read()
        tab["#option-1"].dblclick(delay=300)
        tab.says(": large")
        assert project.labels == {row: "small", second: "large"}
    else:
        assert project.labels == {row: "small"}


def test_a_class_keeps_its_key(serve, visit, open_list):
    tab = visit(serve(open_list).link)
    for word in ("pear", "apple", "fig"):
        tab.type(word)
        tab.press("Enter")
    [only_pear] = [row for row, label in open_list.labels.items() if label == "pear"]
    open_list.settle([only_pear], ["fig"])
    open_list.rename_class("apple", "quince")
    tab = visit(serve(open_list).link)
    expect(tab["#classes button"]).to_have_text(["2quince", "3fig"])
    tab.type("date")
    tab.press("Enter")
    expect(tab["#classes button"]).to_have_text(["2quince", "3fig", "4date"])


def test_a_digit_gives_the_class_of_that_name(serve, visit, tmp_path, orders):
    with Project.create(tmp_path / "n.fl", orders[0], classes=[0, 1, 2, 25]) as project:
        project.ask(5)
        tab = visit(serve(project).link)
        given = {tab.press(key): int(key) for key in "10"}
        tab.type("25")
        given[tab.press("Enter")] = 25
        assert project.labels == given


@pytest.mark.parametrize(
    ("keys", "pause", "rest"),
    [
        ("1", 0, "st class"),
        ("21", 200, " humans"),
        ("1", 0, "h"),
        ("12", 200, ""),
        ("1", 1000, "st"),
    ],
)
def test_a_name_that_begins_with_a_key_labels_no_row_by_it(
    serve, visit, open_list, keys, pause, rest
):
    open_list.tell([0, 1], ["human", "robot"])
    open_list.ask(5)
    tab = visit(serve(open_list).link)
    row = tab.read()
    for key in keys:
        shown = tab.row
        tab.keys.press(key)
        tab.says(f"Saved row {shown}:")
        tab.page.evaluate(f"window.ahead += {pause}")
    tab.keys.type(rest)
    tab.keys.press("Enter")
    if pause == 1000:
        tab.page.get_by_text("I meant “1st”").click()
    tab.says(f"Undid your answer. Row {row} is")
    expect(tab["#search"]).to_have_value(keys + rest)
    assert tab.read() == row and len(open_list.labels) == 2
    tab.keys.press("ArrowUp")
    tab.press("Enter")
    assert {str(open_list.labels[row]), len(open_list.labels)} == {keys + rest, 3}


def test_a_tab_never_answers_for_another_project(serve, visit, project, open_list):
    tab = visit(serve(project).link)
    tab.read()
    open_list.add_classes(["small", "large"])
    serve(open_list)
    tab.keys.press("1")
    tab.says("no longer has open", "#notice")
    assert not open_list.labels and not project.labels


def test_a_lost_reply_is_neither_denied_nor_saved_twice(serve, visit, project):
    server, losing = serve(project), {"/api/label"}
    server.app.after_request(lambda reply: Response("") if request.path in losing else reply)
    tab = visit(server.link)
    row = tab.read()
    tab.keys.press("1")
    tab.says("It is not known yet")
    tab.keys.type("lar")
    losing.clear()
    tab.says("Saved row")
    expect(tab["#search"]).to_have_value("lar")
    expect(tab["#trouble"]).to_be_hidden()
    assert project.labels == {row: "small"} and list(project.history()["kind"]).count("label") == 1


def test_a_hung_server_is_not_said_to_be_saving(serve, visit, project):
    server = serve(project)
    tab = visit(server.link)
    row = tab.read()
    with server.desk.lock:
        tab.keys.press("1")
        tab.says("It is not known yet")
        tab.keys.press("2")
        tab.says("still being saved", "#hint")
    tab.says("Saved row")
    assert project.labels == {row: "small"}


def test_the_history_gives_the_keyboard_back(serve, visit, project):
    tab = visit(serve(project).link)
    first = tab.press("1")
    skipped = tab.press("Alt+s")
    tab.keys.press("Alt+h")
    expect(tab["#row-list .verdict"]).to_have_text(["Skippedana", "smallana"])
    tab["#row-list button"].last.click()
    tab.says("labelled “small” by ana", "#note")
    tab.type("large")
    assert tab.press("Enter") == first and project.labels == {first: "large"}
    tab.keys.press("Alt+u")
    tab.says("is labelled “small” by ana")
    tab.press("Alt+u")
    assert tab.row == skipped and not project.counts.skipped and project.labels == {first: "small"}


def test_gaps_markup_and_long_rows_on_a_phone(serve, visit, tmp_path):
    markup = "<img src=x onerror=\"document.title='run'\">"
    cells = {markup: markup, "arabic": "مرحبا بالعالم " * 9, "long": "x" * 3000}
    cells |= {"gap": pd.array([None, None], "Int64"), "when": pd.to_datetime([None, None])}
    frame = pd.DataFrame(cells | {f"column {n}": [0.5 + n, 1.5] for n in range(60)})
    with Project.create(tmp_path / "p.fl", frame, strategy="random", embedding="tfidf") as project:
        tab = visit(serve(project).link)
        tab.says(markup, "#card")
        expect(tab["#fields dd:empty"]).to_have_count(2)
        expect(tab["#prose p"].first).to_have_css("direction", "rtl")
        for width, height in [(800, 900), (844, 390), (360, 700)]:
            tab.page.set_viewport_size({"width": width, "height": height})
            expect(tab["#card-panel"]).to_contain_class("more")
            assert tab.page.evaluate("document.documentElement.scrollWidth") <= width
        tab.type(markup)
        tab.press("Enter")
        tab.says(markup, "#classes")
        tab.press("1")
        tab.says("Every row is labelled", "#notice")
        assert list(project.labels.values()) == [markup] * 2 and tab.page.title() != "run"


def test_pictures_of_any_kind_and_shape(serve, visit, tmp_path):
    from PIL import Image

    Image.new("I;16", (20, 300)).save(tmp_path / "scan.tiff")
    Image.new("RGB", (20, 8)).save(tmp_path / "cafe\u0301.png")
    frame = pd.DataFrame({"file": ["scan.tiff", "caf\u00e9.png", "gone.png"], "x": [0.5, 1.5, 2.5]})
    options = {
        "id": "file",
        "kinds": {"file": "ignore"},
        "classes": ["a", "b"],
        "strategy": "random",
    }
    with Project.create(tmp_path / "p.fl", frame, **options) as project:
        tab = visit(serve(project, images=tmp_path).link)
        for _ in range(3):
            if tab.row == 2:
                tab.says("gone.png is not in the folder", "#card")
            else:
                expect(tab["#card img"]).to_have_js_property("naturalWidth", 20)
                expect(tab["#card img"]).to_have_css("object-fit", "contain")
            tab.press("1")
        tab.keys.press("Alt+h")
        expect(tab["#row-list img"]).to_have_count(2)
        expect(tab["#row-list img"].first).not_to_have_js_property("naturalWidth", 0)
