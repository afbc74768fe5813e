"""In Chromium: several people, and commands beside the page."""

import pandas as pd
from playwright.sync_api import expect

from fewlabels.project import answering


def test_a_changed_label_is_a_disagreement_until_it_is_settled(serve, visit, project):
    server = serve(project, shared=True)
    ana, ben = visit(server.link), visit(server.shared_link, "ben")
    assert ana.row != ben.row
    expect(ben["nav :visible"]).to_have_text(["Label", "History"])
    row = ana.press("1")
    [id] = project.ids([row])
    ben.correct(id, "2")
    ben.says("disagreement: “small” by ana, “large” by ben")
    assert project.disagreements() == {row: {"ana": "small", "ben": "large"}}

    project.rename_class("small", "little")
    ben.keys.press("Alt+u")
    ben.says("labelled “little” by ana")
    assert project.classes == ["large", "little"] and not project.disagreements()

    ben.correct(id, "2")
    ana["#tab-review"].click()
    ana.page.get_by_text("Settle as “large”").click()
    ana.says("Disagreements (0)", "#view-review")
    ben.keys.press("Alt+u")
    ben.says("is labelled “large” by ana")
    assert project.labels == {row: "large"}


def test_next_and_the_page_take_different_rows_and_the_page_moves_on(serve, visit, project, run):
    tab = visit(serve(project).link)
    row = tab.row
    run("next", project.path, "-n", 30, "-o", "batch.csv")
    in_file = project.positions(pd.read_csv("batch.csv", dtype=str)["row_id"]).tolist()
    assert len(in_file) == 30 and row not in in_file
    tab.press("1")
    assert tab.row not in in_file
    tab.says("Out in a batch file: 30 rows", "#news")

    project.tell([row := tab.row], ["large"], who="ben")
    tab.look_again()
    tab.says("answered elsewhere", "#hint")
    assert tab.row != row


def test_skipping_a_row_that_another_has_labelled_says_so(serve, visit, project):
    tab = visit(serve(project).link)
    tab.type("x")
    project.tell([row := tab.row], ["large"], who="ben")
    tab.press("Alt+s")
    tab.says("Not skipped")
    expect(tab["#undo"]).to_be_disabled()
    assert project.labels == {row: "large"}


def test_a_tab_that_was_away_gets_a_free_row(serve, visit, project, monkeypatch):
    link = serve(project).link
    with monkeypatch.context() as patch:
        patch.setattr(answering, "HOLD_SECONDS", -1)
        away = visit(link)
        row = away.row
        away.page.context.set_offline(True)
        away.look_again()
        away.says("does not answer", "#trouble")
    other = visit(link)
    assert other.row == row
    away.page.context.set_offline(False)
    away.says("has gone to someone else", "#hint")
    expect(away["#trouble"]).to_be_hidden()
    assert away.row != row


def test_a_tab_left_open_does_not_hold_up_the_end(serve, visit, project):
    project.tell(range(1, 200), ["small"] * 199)
    server = serve(project, shared=True)
    ben = visit(server.shared_link, "ben")
    assert ben.row == 0
    ana = visit(server.link)
    ana.page.get_by_text("Label them here instead").click()
    assert ana.row == 0
    ben.look_again()
    ben.says("has gone to someone else", "#hint")
    expect(ben["#notice button"]).to_have_count(0)
