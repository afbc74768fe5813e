"""In Chromium: rows with tags, and rows with a number."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from fewlabels import Project


@pytest.fixture
def make(tmp_path, orders):
    """Make a project whose rows come without a model."""
    made = []

    def make(target, **options):
        path = tmp_path / "p.fl"
        made.append(Project.create(path, orders[0], target=target, strategy="random", **options))
        return made[0]

    yield make
    made[0].close()


def test_keys_toggle_tags_and_no_enter_says_that_none_applies(serve, visit, make):
    project = make("tags", classes=["big", "late", *(f"kind {n}" for n in range(198))])
    project.ask(5)
    tab = visit(serve(project).link)
    tab.type("1232")
    tab.keys.press("Escape")
    tab.keys.type("kind 19")
    tab.keys.press("Enter")
    chosen = ["big", "kind 0", "kind 19"]
    expect(tab["#classes [aria-selected=true] .name"]).to_have_text(chosen)
    expect(tab["#no-tag"]).to_be_disabled()
    first = tab.press("Enter")
    tab.read()
    tab.keys.press("Enter")
    tab.says("Not saved: choose a tag", "#hint")
    assert project.labels == {first: chosen}
    none = tab.press("Alt+n")
    tab.press("Alt+s")
    assert project.labels == {first: chosen, none: []} and project.counts.skipped == 1
    for _ in range(3):
        tab.press("Alt+u")
    expect(tab["#chosen button"]).to_have_text(chosen)
    tab.read()
    tab.page.get_by_label("Take off big").click()
    assert tab.press("Enter") == first and project.labels == {first: chosen[1:]}


def test_a_new_tag_is_looked_for_on_earlier_rows(serve, visit, make, monkeypatch):
    monkeypatch.setattr("fewlabels.web.supply._PAUSE_SECONDS", 0)
    project, new = make("tags", classes=["big", "late"]), "<b>odd</b>"
    project.tell([0, 1], [["big"], ["big"]], who="ben")
    tab = visit(serve(project).link)
    tab.type(new)
    for key in ("Enter", "Enter", "ArrowUp", "Enter"):
        assert len(project.classes) == 2
        tab.keys.press(key)
    tab.press("Enter")
    assert project.unknown_tags == {0: [new], 1: [new]}
    tab.says(f"“{new}” is unknown on 2 rows", "#late-tag")
    tab.page.get_by_text("Review the likeliest").click()
    tab.says(f"before “{new}” was added", "#note")
    expect(tab["#late-tag"]).to_be_hidden()
    tab.read()
    tab["#option-0"].click()
    has = tab.press("Enter")
    tab.keys.press("Enter")
    tab.says("had only just appeared", "#hint")
    lacks = tab.press("Enter")
    assert (project.labels[has], project.labels[lacks]) == ([new, "big"], ["big"])
    assert not project.unknown_tags and not project.disagreements()


def test_settling_says_nothing_of_a_late_tag(serve, visit, make):
    project = make("tags", classes=["big", "late"])
    project.tell([0], [["big", "late"]], who="ben")
    project.tell([0], [[]], who="cy")
    project.add_classes(["odd"])
    tab = visit(serve(project).link)
    tab["#tab-review"].click()
    tab.says("“big; late” by ben, “no tag” by cy", "#view-review")
    tab.page.get_by_text("Settle as “no tag”").click()
    tab.says("Disagreements (0)", "#view-review")
    assert project.labels == {0: []} and project.unknown_tags == {0: ["odd"]}


def test_a_number_stays_in_its_field_until_it_is_read_and_meant(serve, visit, make):
    project = make("number")
    project.tell(range(6), [3, 4, 5, 4, 3, 6])
    tab = visit(serve(project).link)
    expect(tab["#tab-classes"]).to_be_hidden()
    tab.type("4,5 kg")
    tab.press("Enter")
    for text in ("3 to 4", "many", "4,5 g"):
        tab.read()
        tab["#search"].fill(text)
        tab.keys.press("Enter")
        tab.says(text, "#question")
        expect(tab["#search"]).to_have_value(text)
        expect(tab["#search"]).to_have_attribute("aria-invalid", "true")
    assert list(project.labels.values())[6:] == [4.5]
    tab["#search"].fill("450")
    tab.keys.press("Enter")
    tab.says("450 is far from the usual answers: 3 to 6", "#question")
    tab.keys.press("Enter")
    tab.says("Ignored", "#hint")
    assert len(project.labels) == 7
    row = tab.press("Enter")
    assert project.labels[row] == 450


@pytest.mark.parametrize(("target", "typed"), [("tags", "b;a;"), ("number", "0")])
def test_from_a_file_to_a_file(serve, visit, tmp_path, orders, target, typed):
    orders[0][:20].to_csv(tmp_path / "rows.csv", index=False)
    tab = visit(serve(data=tmp_path / "rows.csv").link)
    tab["#class-names"].fill("a\nb")
    tab[f"input[value={target}]"].check()
    expect(tab["input[value=find]"]).to_have_count(int(target == "tags"))
    tab["#create"].click()
    tab.read()
    expect(tab["#news"]).to_be_hidden()
    tab.type(typed)
    tab.press("Enter")
    tab["#tab-results"].click()
    tab["#people-only"].check()
    with tab.page.expect_download() as download:
        tab["#export"].click()
    written = pd.read_csv(download.value.path(), dtype=str)["label"].tolist()
    assert written == ["a;b"] if target == "tags" else float(*written) == 0
