import pandas as pd
import pytest

from fewlabels.errors import InputError
from fewlabels.labels.column import column_labels
from fewlabels.labels.spelling import as_class, read_labels


def read(text, known, **options):
    return read_labels([text], [known], closed=False, renamed={}, **options)[text]


@pytest.mark.parametrize(
    ("text", "known"),
    [
        (" SPAM\xa0", "spam"),
        ("not spam", "not_spam"),
        ("1", "01"),
        ("1,0", 1),
        ("WAHR", True),
        ("cafe\u0301", "café"),
        ("Skip", "skip"),
    ],
)
def test_spellings_of_one_class(text, known):
    assert read(text, known) is known


@pytest.mark.parametrize(
    ("text", "known"),
    [
        ("spma", "spam"),
        ("hma", "ham"),
        ("biling", "billing"),
        ("spam.", "spam"),
        ("cafe", "café"),
        ("notspam", "not spam"),
        ("card_arrivals", "card_arrival"),
        ("02-Jan", "1-2"),
        ("complianec", "compliance"),
    ],
)
def test_a_near_miss_is_a_question(text, known):
    with pytest.raises(InputError, match=f"slip for '{known}'.*--new-class"):
        read(text, known)
    assert read(text, known, new=[text]) == text


@pytest.mark.parametrize(
    "pair",
    [
        ("class_1", "class_2"),
        ("A", "B"),
        ("type a", "type b"),
        ("A+", "A"),
        ("+", "-"),
        ("-1", "1"),
        ("<=50K", ">50K"),
        ("cat", "car"),
        ("male", "female"),
        ("relevant", "irrelevant"),
        ("typical", "atypical"),
        ("stage ii", "stage iii"),
        ("increase", "decrease"),
        ("1.1", "1.10"),
        ("1-2", "2-1"),
        ("get_physical_card", "order_physical_card"),
    ],
)
def test_real_classes_go_through(pair):
    assert read(*pair) == pair[0] and read(*pair[::-1]) == pair[1]


def test_classes_that_differ_only_in_case_need_their_exact_spelling():
    assert as_class("Ab", ["ab", "Ab"]) == "Ab"
    with pytest.raises(InputError, match="could be any"):
        as_class("AB", ["ab", "Ab"])


def test_labels_that_come_with_a_table():
    texts = pd.Series(["Spam ", "", "spam", "?", "None", "spam"])
    assert column_labels(texts, []) == {0: "spam", 2: "spam", 4: "None", 5: "spam"}
    assert repr(column_labels(pd.Series([1, None, 0]), [])) == "{0: 1, 2: 0}"
    assert column_labels(pd.Series(["1", "0"]), [0, 1]) == {0: 1, 1: 0}
    assert column_labels(pd.Series([1, 0]), ["0", "1"]) == {0: "1", 1: "0"}


def test_a_rare_near_miss_in_a_table_is_a_question():
    cells = pd.Series(["bug"] * 12 + ["bug.", "other"])
    with pytest.raises(InputError, match="slip for 'bug'"):
        column_labels(cells, [])
    assert column_labels(cells, ["bug", "bug.", "other"], closed=True)[12] == "bug."
    assert len(set(column_labels(pd.Series(["form", "from"] * 6), []).values())) == 2
