"""The report: what it says, and that it fits a phone and a sheet of paper."""

import re
from datetime import date

import numpy as np
import pandas as pd
import pytest

from fewlabels import Project
from fewlabels.web.report import plots, write_report


def report(project):
    write_report(project, path := project.path.with_suffix(".html"), force=True)
    return path.read_text("utf-8")


def test_no_figure_stands_out_on_few_labels(project, orders):
    empty = report(project)
    assert str(date.today().year) in empty and "No label looks" not in empty
    rows = project.ask(1, audit_only=True)
    project.tell(rows, orders[1][rows])
    one = report(project)
    assert "<b>" not in one and "Too few rows to say" in one and "From 1 row." in one
    assert not re.search(r"\b1 (\w+ )?(rows|labels)", one)


def test_a_search_shows_no_figure_of_the_classifier(project, orders):
    project.set_goal(find="large")
    rows = project.ask(30)
    project.tell(rows, orders[1][rows])
    page = report(project)
    assert "Rows read" in page and not re.search("Accuracy|Recall|<b>", page)


def test_random_checks_are_not_called_chosen_nor_a_perfect_class_weak(tmp_path):
    y = np.tile(["a", "b"], 150)
    x = np.random.default_rng(0).random(300) + 9 * (y == "a")
    with Project.create(tmp_path / "p.fl", pd.DataFrame({"x": x})) as project:
        project.set_goal(right=0.9)
        while not project.goal.met:
            project.tell(rows := project.ask(20), y[rows])
        page, labeled = report(project), project.counts.labeled
    chosen, checks = (int(re.search(words, page)[1]) for words in (r"chose (\d+)", r"(\d+) random"))
    assert chosen + checks <= labeled and "weakest" not in page


@pytest.mark.parametrize("width", [340, 680])
def test_every_figure_is_in_sight_beside_long_names(browser, tmp_path, width):
    """680 pixels are the width of A4 within its margins."""
    x = np.random.default_rng(0).random(300)
    names = np.array([f"{letter}_very_long_name" * 5 for letter in "abcd"])
    y = names[(4 * x).astype(int)]
    y[::25] = names[0]
    with Project.create(tmp_path / "p.fl", pd.DataFrame({"x": x}), audit=0.5) as project:
        rows = project.ask(150)
        project.tell(rows, y[rows])
        text, suspects = report(project), project.suspects()
    assert "<b>" in text and "The weakest classes (estimated)" in text
    assert suspects and text.count("<small>Row ") == len(suspects)
    with browser.new_page(viewport={"width": width, "height": 800}) as page:
        page.emulate_media(media="print" if width == 680 else "screen")
        page.set_content(text)
        cut = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.textContent)"
        assert page.locator("html, td, th, .card").evaluate_all(cut) == []


@pytest.mark.parametrize("target", ["tags", "number"])
def test_tags_and_numbers_are_reported_from_the_first_label_on(tmp_path, target):
    rng, odd = np.random.default_rng(0), "<script>%s"
    x = rng.random((300, 2))
    y = [[odd] * int(a > 0.5) + ["b"] * int(b > 0.7) for a, b in x]
    y = y if target == "tags" else list(50 + 100 * x[:, 0] + rng.normal(size=300))
    with Project.create(tmp_path / "p.fl", x, target=target, audit=0.5) as project:
        for n in (0, 1, 120):
            rows = project.ask(n, audit_only=n == 1) if n else []
            project.tell(rows, [y[row] for row in rows])
            page = report(project)
            assert not re.search(r"\b(nan|inf|None)\b|<script", page) and ("<b>" in page) == (n > 1)
        figures = project.assess()
        assert all(estimate.interval in page for _, estimate in figures.headline)
        assert "Learning curve" in page
        if target == "number":
            assert page.count("<circle") == len(figures.true)
        else:
            assert "&lt;script&gt;%s" in page and figures.recall["b"].interval in page
            project.add_classes(["newcomer"])
            assert re.search(r"Late tags.*newcomer</th><td>121<", report(project), re.DOTALL)


def test_plots_stay_in_their_box_at_any_scale():
    rng = np.random.default_rng(0)
    for _ in range(200):
        values = rng.lognormal(0, rng.choice([1e-6, 0.5, 4]), (2, 9)) - rng.choice([0, 1])
        plot = plots.predicted_against_true(*values * 10.0 ** rng.integers(-12, 13))
        places = [*np.ravel(plot.dots), *(place for place, _ in plot.x_ticks)]
        assert 0 <= min(places) <= max(places) <= 100
        assert len({words for _, words in plot.x_ticks}) == len(plot.x_ticks) > 0
