"""In Chromium: from a file to the labelled file, with no terminal."""

import threading

import pandas as pd
from playwright.sync_api import expect

from fewlabels import Project
from fewlabels.web import jobs

ILLS = ["migraine", "colds", "gout"]


def test_from_a_workbook_to_a_workbook(serve, visit, tmp_path, orders, run, monkeypatch):
    frame, y = orders[0][:12], orders[1][:12]
    frame.assign(llm=y).to_excel(tmp_path / "orders.xlsx", index=False)
    (tmp_path / "scan.csv").write_bytes(b"%PDF-1.7")
    go_on, prepare = threading.Event(), jobs.prepare
    monkeypatch.setattr(jobs, "prepare", lambda *project: go_on.wait(120) and prepare(*project))
    monkeypatch.setattr("fewlabels.web.supply._PAUSE_SECONDS", 0)
    tab = visit(serve().link)

    tab["#file"].set_input_files(tmp_path / "scan.csv")
    refusal = run("init", "x.fl", "scan.csv", fails=True).removeprefix("Error: ").strip()
    expect(tab["#trouble"]).to_have_text(refusal)
    tab["#back"].click()
    tab["#file"].set_input_files(tmp_path / "orders.xlsx")
    tab.says("12 rows and 5 columns", "#first-rows")
    for column, use in {"order": "id", "days": "ignore", "llm": "guess"}.items():
        tab.page.get_by_label(column, exact=True).select_option(use)
    tab["#class-names"].fill("small\nlarge")
    tab["[aria-label='Percentage of right labels']"].fill("70")
    tab["#create"].click()

    tab.says("Meanwhile you can label", "#news")
    expect(tab["#card dt"]).to_have_text(["amount", "days", "region"])
    for _ in range(9):
        tab.press("1" if y[tab.row] == "small" else "2")
    go_on.set()
    tab.says("The job is done", "#notice")
    tab.page.get_by_text("Get the results").click()
    expect(tab["#format"]).to_have_value(".xlsx")
    with tab.page.expect_download() as download:
        tab["#export"].click()
    assert download.value.suggested_filename == "orders-labelled.xlsx"
    assert pd.read_excel(download.value.path(), engine="openpyxl")["label"].tolist() == list(y)
    tab["#make-report"].click()
    expect(tab.page.frame_locator("#report iframe").locator(".met")).to_contain_text("70%")

    tab.page.get_by_role("link", name="Projects").click()
    tab["#projects button"].click()
    tab.says("orders.fl", "#name")
    with Project(tmp_path / "orders.fl") as project:
        assert [use.kind for use in project.columns][::2] == ["id", "ignore", "guess"]


def test_managing_classes_and_searching_rows(serve, visit, project):
    project.tell([0, 1], ["small", "large"])
    tab = visit(serve(project).link)

    def change(name, action, text=None):
        line = tab[".class"].filter(has=tab.page.get_by_text(name, exact=True))
        line.get_by_role("button", name=action).click()
        if text:
            tab.keys.type(text)
            tab["#class-list .primary"].click()
            expect(tab["#class-list form"]).to_have_count(0)

    tab["#tab-classes"].click()
    for name in ("slip", "tiny"):
        tab["#new-class"].fill(name)
        tab.keys.press("Enter")
        tab.says(name, "#class-list")
    change("slip", "Remove")
    expect(tab[".class"]).to_have_count(3)
    change("small", "Merge", "tiny")
    change("large", "Describe", "Over 50")
    tab["#tab-label"].click()
    expect(tab["#classes button"]).to_have_text(["2largeOver 50", "4tiny"])
    assert project.labels == {0: "tiny", 1: "large"}

    tab["#tab-rows"].click()
    tab["#scope-all"].check()
    tab["#row-search"].fill(str(project.table([150])["amount"].item()))
    tab["#row-list button"].filter(has_text="Row 150").click()
    tab.says("without a label", "#note")
    tab.press("4")
    assert project.labels[150] == "tiny"


def test_the_page_stops_when_a_goal_set_on_it_is_met(serve, visit, project, orders, monkeypatch):
    monkeypatch.setattr("fewlabels.web.supply._PAUSE_SECONDS", 0)
    project.tell(range(150), orders[1][:150])
    tab = visit(serve(project).link)
    tab.read()
    tab.page.get_by_text("Set one").click()
    tab["[aria-label='Percentage of right labels']"].fill("70")
    tab.page.get_by_text("Set the goal").click()
    tab.says("The job is done", "#notice")
    tab.keys.press("1")
    assert project.goal.target == 0.7 and len(project.labels) == 150


def test_screening_two_exports(serve, visit, tmp_path, monkeypatch):
    monkeypatch.setattr("fewlabels.web.supply._PAUSE_SECONDS", 0)
    titles = [f"A trial of {drug} for {ill}" for drug in ("aspirin", "zinc") for ill in ILLS]
    records = [f"TY  - JOUR\nTI  - {t}\nDO  - 10.1000/{n}\nER  - \n" for n, t in enumerate(titles)]
    (tmp_path / "scopus.ris").write_text("\n".join(records[:4]))
    (tmp_path / "pubmed.ris").write_text("\n".join(records[3:]))
    tab = visit(serve(data=tmp_path / "scopus.ris").link)
    expect(tab["input[value=find]"]).to_be_checked()
    tab["#create"].click()
    expect(tab["#classes button"]).to_have_text(["1include", "2exclude"])
    expect(tab["#news"]).to_be_hidden()
    tab["#tab-rows"].click()
    tab["#file"].set_input_files(tmp_path / "pubmed.ris")
    tab.says("Added 3 rows. Merged 1", "#appending")
    tab.says("0 of 6 labelled", "#counts")
    tab["#tab-label"].click()
    for _ in titles:
        tab.read()
        tab.press("1" if "aspirin" in tab["#prose"].inner_text() else "2")
    tab.says("Found 3 rows of class 'include' in 6 read", "#notice")


def test_a_folder_of_pictures(serve, visit, tmp_path, monkeypatch):
    from PIL import Image

    # The page labels before the model is there, so none is fetched.
    go_on = threading.Event()
    monkeypatch.setattr(jobs, "prepare", lambda *_: go_on.wait() and None)
    monkeypatch.setattr("fewlabels.features.encoders.pictures.embed_pictures", list)
    monkeypatch.setattr("fewlabels.web.supply._PAUSE_SECONDS", 0)
    (tmp_path / "photos" / "May").mkdir(parents=True)
    widths = {"May/a & b.png": 30, "May/#2.jpg": 20, "café.png": 10}
    for name, width in widths.items():
        Image.new("RGB", (width, 20)).save(tmp_path / "photos" / name)
    try:
        tab = visit(serve().link)
        tab.page.get_by_text("photos/").click()
        tab.page.get_by_text("The pictures in this folder").click()
        tab["#class-names"].fill("wide, narrow")
        tab["#create"].click()
        for _ in widths:
            tab.read()
            width = widths[tab["#row-id"].inner_text().removeprefix("Row ")]
            expect(tab["#card img"]).to_have_js_property("naturalWidth", width)
            tab.press("1" if width > 20 else "2")
        tab.says("Every row is labelled", "#notice")
    finally:
        go_on.set()
    with Project(tmp_path / "photos.fl") as project:
        given = dict(zip(project.ids(list(project.labels)), project.labels.values(), strict=True))
    assert given == {name: "wide" if width > 20 else "narrow" for name, width in widths.items()}


def test_yesterdays_command_offers_yesterdays_project(serve, visit, project, tmp_path, orders):
    orders[0].assign(hidden=orders[1]).to_csv(tmp_path / "p.csv", index=False)
    tab = visit(serve(data=tmp_path / "p.csv").link)
    tab.page.get_by_label("hidden", exact=True).select_option("label")
    tab.says("200 labels will be trusted", "#trusted")
    tab["#earlier button"].click()
    tab.says("p.fl", "#name")


def test_setting_a_goal_again_changes_nothing(serve, visit, project):
    project.record_goal(find="large", recall=0.9, about="dear orders")
    tab = visit(serve(project).link)
    tab.page.get_by_role("button", name="Change", exact=True).click()
    tab.page.get_by_text("Set the goal").click()
    expect(tab["#goal-dialog"]).to_be_hidden()
    assert list(project.history()["kind"]).count("goal") == 1
