import numpy as np
import pytest

from fewlabels import FewLabelsError, Learner

X = np.random.default_rng(0).normal(size=(200, 3))


def tagged(classes=None):
    learner = Learner(X, target="tags", classes=classes)
    learner.tell(range(4), [["a"], "B; a", [], "b"])
    return learner


def test_no_tag_is_an_answer_and_a_blank_is_none():
    learner = tagged(["a", "b"])
    learner.tell([4], ["?"])
    assert learner.labels == {0: ["a"], 1: ["a", "b"], 2: [], 3: ["b"]}
    assert learner.to_frame()["status"][4] == "skipped"
    for blank in ("", None, np.nan):
        with pytest.raises(FewLabelsError, match="no tag applies"):
            learner.tell([5], [blank])


def test_a_tag_declared_late_is_unknown_until_a_row_is_told_again():
    learner = tagged(["a", "b"])
    learner.add_classes(["a", "c"])
    learner.tell([1, 4], [["a", "b"], ["c"]])
    assert learner.unknown_tags == {0: ["c"], 2: ["c"], 3: ["c"]}
    assert np.isnan(learner.state.training.y[:, 2]).tolist() == [True, False, True, True, False]


def test_a_late_tag_stays_late_when_renamed_but_not_when_merged_with_an_old_one():
    learner = tagged(["a", "b"])
    learner.add_classes(["c"])
    learner.rename_class("c", "d")
    assert learner.unknown_tags[0] == ["d"]
    learner.rename_class("a", "d")
    assert not learner.unknown_tags
    assert learner.labels[1] == ["b", "d"]


def test_an_undeclared_tag_is_late_only_if_its_absence_was_no_chance():
    learner = Learner(X, target="tags")
    learner.tell(range(50), [["a"]] * 50)
    learner.tell(range(50, 100), [["rare"]] + [["a"]] * 24 + [["usual"]] * 25)
    assert learner.unknown_tags == {row: ["usual"] for row in range(50)}


def test_a_file_sorted_by_tag_has_no_late_tag():
    learner = Learner(X, target="tags")
    learner.tell(range(100), [["a"]] * 70 + [["b"]] * 30)
    assert not learner.unknown_tags


@pytest.mark.parametrize("guessed", [False, True])
@pytest.mark.parametrize("classes", [["a"], ["a", "z"]])
def test_a_tag_that_no_row_has_is_not_given_to_most_rows(classes, guessed):
    tags = [["a"] * int(x > 0) for x in X[:, 0]]
    learner = Learner(X, target="tags", classes=classes, guesses=tags if guessed else None)
    learner.tell(range(12), tags[:12])
    learner.add_classes(["z"])
    assert {tag for row in learner.machine_labels().labels for tag in row} == {"a"}


def test_a_late_tag_promises_no_more_than_is_left_to_gain():
    tags = [[tag for tag, x in zip("abc", row, strict=True) if x > 0] for row in X]
    learner = Learner(X, target="tags", classes=["a", "b"])
    learner.tell(range(70), [sorted(set(row) - {"c"}) for row in tags[:70]])
    learner.add_classes(["c"])
    learner.tell(range(70, 130), tags[70:130])
    assert learner.advice().gain_from_doubling < 0.05


@pytest.mark.parametrize("name", ["(none)", "(None)", "?"])
def test_an_answer_with_its_own_meaning_cannot_become_a_tag(name):
    learner = tagged()
    with pytest.raises(FewLabelsError, match="cannot be a tag"):
        learner.add_classes(["c", name])
    with pytest.raises(FewLabelsError, match="cannot be a tag"):
        learner.rename_class("a", name)
    with pytest.raises(FewLabelsError, match="Unknown tag 'c'"):
        learner.rename_class("c", "d")


@pytest.mark.parametrize("marks", [np.eye(2), np.eye(2, dtype=bool), np.array([[1], [0]])])
def test_an_array_of_marks_is_not_taken_for_the_tags_0_and_1(marks):
    with pytest.raises(FewLabelsError, match="as a data frame"):
        Learner(X, target="tags").tell([0, 1], marks)


def test_one_rows_tags_may_be_a_set_or_an_array():
    learner = Learner(X, target="tags")
    learner.tell(0, {"a"})
    learner.tell(1, np.array(["b", "a"]))
    assert learner.labels == {0: ["a"], 1: ["a", "b"]}
