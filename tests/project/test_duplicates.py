import pandas as pd
import pytest

from fewlabels import Project
from fewlabels.project.duplicates import Merge, merge, merges

LONG = "Aspirin for migraine: a randomised trial"
RECORDS = [
    (LONG, "", 2020, "Müller, A", "10.1000/ABC"),
    ("[Translated]", "It works.", 2021, "Muller A.", "https://doi.org/10.1000/abc."),
    ("ASPIRIN for <i>migraine</i> - a randomised trial.", "", 2020, "", ""),
    (LONG, "Another year.", 2019, "Müller, A", ""),
    (LONG, "Another DOI.", 2020, "Müller, A", "10.1000/other"),
    ("Editorial", "On pain.", 2020, "Smith, B", ""),
    ("Editorial", "On sleep.", 2020, "Jones, B", ""),
    ("Gout in the elderly", "Poster one.", 2018, "Smith, B", "10.1000/supplement"),
    ("Sleep after surgery", "Poster two.", 2018, "Jones, B", "10.1000/supplement"),
    ("", "", 2018, "", ""),
    ("", "", 2018, "", ""),
]


@pytest.fixture
def project(tmp_path):
    frame = pd.DataFrame(
        RECORDS, columns=["Title", "Abstract", "Publication Year", "Authors", "DOI"]
    )
    with Project.create(tmp_path / "p.fl", frame, embedding="tfidf") as project:
        yield project


def test_only_records_of_one_paper_are_merged_into_the_one_with_an_abstract(project):
    found = merge(project.state.history, project.pool)
    assert [each.row for each in found] == [0, 2] and found[0] == Merge(0, 1, "DOI")
    assert merges(project.state.history) == found
    assert not {0, 2} & set(project.ask(11))


def test_a_merge_is_undone_for_good(project):
    history = project.state.history
    merge(history, project.pool)
    project.restore([0])
    assert merge(history, project.pool) == [] and [each.row for each in merges(history)] == [2]


def test_a_labelled_record_is_kept_and_no_differing_label_is_hidden(project):
    project.tell([0, 2], ["in", "out"])
    assert merge(project.state.history, project.pool) == [Merge(1, 0, "DOI")]
    assert project.labels == {0: "in", 2: "out"}
