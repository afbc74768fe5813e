"""What is no class is refused as one, wherever labels come in."""

import numpy as np
import pandas as pd
import pytest

from fewlabels import Learner
from fewlabels.errors import InputError
from fewlabels.labels.column import column_labels
from fewlabels.labels.spelling import read_labels

_rng = np.random.default_rng(0)
X = _rng.normal(size=(200, 2))
PRICES = _rng.uniform(5, 90, 60).round(2)


def through_tell(labels):
    Learner(X).tell(range(len(labels)), labels)


def through_a_column(labels):
    column_labels(pd.Series(labels), [])


def through_a_batch(labels):
    read_labels(map(str, labels), [], closed=False, renamed={})


doors = pytest.mark.parametrize("door", [through_tell, through_a_column, through_a_batch])


@doors
@pytest.mark.parametrize(
    "labels",
    [
        PRICES.tolist(),
        PRICES[:12].tolist(),
        [f"${price:.2f}" for price in PRICES],
        [str(price).replace(".", ",") for price in PRICES],
        (PRICES * 3_000).round(-2).astype(int).tolist(),
        _rng.normal(20, 2, 200).round(1).tolist(),
        [f"{price} kg" for price in PRICES],
    ],
)
def test_measurements_are_refused(door, labels):
    with pytest.raises(InputError, match=r"measurements.*--target number.*target="):
        door(labels)


@doors
@pytest.mark.parametrize(
    "labels",
    [
        [["late"], ["late", "dirty"]],
        ['["late", "dirty"]', '["late"]'],
        ["late", "dirty", "late; dirty"],
        ["late|dirty", "dirty|loud", "loud|late"],
        ["late", "dirty", "late/dirty"],
        ["late", "dirty", "late dirty", "dirty late"],
        ["['late' 'dirty']"],
        ["{'late', 'dirty'}"],
        ["{late}", "{dirty}", "{late,dirty}"],
    ],
)
def test_lists_of_tags_are_refused(door, labels):
    with pytest.raises(InputError, match=r"tags.*--target tags.*target="):
        door(labels)


@doors
@pytest.mark.parametrize(
    "labels",
    [
        [n / 2 for n in range(1, 11)],
        _rng.permutation(1_000)[:60].tolist(),
        [f"{a}.{b}" for a in range(1, 5) for b in range(1, 5)] * 5,
        [110_000 + 517 * n for n in range(25)] * 4,
        ["card|lost", "card|stolen", "loan|late", "card"],
        ["[0, 10)", "[10, 20)", "ham, cured", "ham"],
        ["north", "east", "north east", "Sci/Tech", "1/2", "1", "2"],
        [-1, 1],
        [-2, -1, 0, 1, 2],
        ["+", "-"],
    ],
)
def test_classes_that_resemble_them_pass(door, labels):
    door(labels)


def test_measurements_told_one_at_a_time_are_refused_unless_declared():
    learner = Learner(X)
    with pytest.raises(InputError, match="measurements"):
        for row, price in enumerate(PRICES):
            learner.tell(row, price)
    assert len(learner.labels) < 12
    declared = Learner(X, classes=PRICES)
    declared.tell(range(60), PRICES)
    assert len(declared.labels) == 60


def test_a_list_of_one_is_its_label_and_an_empty_one_is_none():
    for cells in ([["a"], [], ["b"]], ['["a"]', "[]", "['b']"]):
        assert column_labels(pd.Series(cells), []) == {0: "a", 2: "b"}
    with pytest.raises(InputError, match="skip"):
        Learner(X).tell([0], [[]])


@pytest.mark.parametrize(
    ("mark", "classes"),
    [
        (-1, [0, 1]),
        ("-1", ["no", "yes"]),
        (999, [1, 2]),
        ("-99", ["0", "1"]),
        ("Unlabelled", ["a"]),
        ("to be labelled", ["a"]),
        ("pending", ["a"]),
        ("–", ["a"]),
    ],
)
def test_a_mark_for_not_seen_is_a_question_that_the_classes_settle(mark, classes):
    column = pd.Series([mark, *classes])
    with pytest.raises(InputError, match="a class or a missing label"):
        column_labels(column, [])
    assert column_labels(column, classes, closed=True) == dict(enumerate(classes, 1))
    assert column_labels(column, [*classes, mark], closed=True)[0] == mark
    with pytest.raises(InputError, match="leave the cell blank"):
        through_a_batch(column)


def test_a_whole_column_tells_counts_from_class_numbers():
    rng = np.random.default_rng(1)
    for counts in (rng.poisson(10, 500), rng.integers(18, 80, 200)):
        with pytest.raises(InputError, match="measurements"):
            through_a_column(counts)
    by_size = np.repeat(range(20), range(60, 0, -3))
    uneven = rng.choice(77, 3_000, p=rng.dirichlet([2] * 77))
    for numbers in (by_size, uneven, rng.integers(101, 131, 200)):
        assert len(column_labels(pd.Series(numbers), [])) == len(numbers)


def test_labels_that_all_differ_are_refused_unless_the_column_is_just_begun():
    names = [f"intent {n}" for n in range(40)]
    with pytest.raises(InputError, match="nearly all differ"):
        through_a_column(names)
    assert len(column_labels(pd.Series([*names, *[""] * 100]), [])) == 40


def test_gaps_do_not_make_fractions_of_class_numbers():
    assert column_labels(pd.Series(["1.0", "", "0.0"]), []) == {0: "1", 2: "0"}
