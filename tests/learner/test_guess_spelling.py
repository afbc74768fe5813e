import numpy as np
import pandas as pd
import pytest

from fewlabels import Learner
from fewlabels.errors import InputError
from fewlabels.labels.guess_spelling import ClassFinder, with_guessed
from fewlabels.labels.guesses import read_guesses

CLASSES = ["C", "C++", "U.S.", "card_arrival", "not spam", "spam", "très bien", "-1", "1", "A+"]
WRAPPINGS = [
    "{}",
    " {}\n",
    "{}.",
    '"{}"',
    "'{}'.",
    "“{}”",
    "**{}**",
    "`{}`",
    "```\n{}\n```",
    "[{}]",
    "['{}']",
    "({})",
    "{} (0.93)",
    "{}, confidence: 90%",
    "- {}",
    "### {}",
    "Label: {}",
    "**Answer:** {}",
    "Final answer: **{}**.",
    "The answer is {}.",
    '{{"label": "{}", "confidence": 0.9}}',
    '```json\n{{\n  "category": "{}"\n}}\n```',
    '{{"reason": "it is, as I see it, clear", "predicted_label": "{}"}}',
    '{{"stance": "{}"}}',
    "<label>{}</label>",
    "<think>Could it be spam?\nNo.</think>\n{}",
    "{}\n\nExplanation: it is not like the others.",
    "{} - the text says so",
    "{} (fairly sure)",
]


def classes_of(answers, known=()):
    return with_guessed(list(known), {}, read_guesses(answers, None, len(answers)).tally())


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_a_wrapped_name_is_its_class(wrapping):
    finder = ClassFinder(CLASSES, {})
    for case in (str, str.upper, str.title):
        found = [finder.find(wrapping.format(case(name))) for name in CLASSES]
        assert found == list(range(len(CLASSES)))


@pytest.mark.parametrize("seed", range(5))
def test_wrappings_make_no_classes(seed):
    rng, names = np.random.default_rng(seed), ["bug", "not a bug", "praise"]
    answers = [rng.choice(WRAPPINGS).format(rng.choice(names)) for _ in range(500)]
    assert classes_of(answers) == names


@pytest.mark.parametrize(
    "answer",
    ["not positive", "This is not positive at all", "either positive or negative", "very negative"],
)
def test_an_unclear_answer_is_no_guess(answer):
    assert ClassFinder(["negative", "positive"], {}).find(answer) == -1


def test_refusals_and_strays_are_no_classes_but_rare_ones_are():
    refusals = ["I cannot classify this.", "N/A", "Unknown", "", "null", "I'm sorry, but no"] * 5
    answers = ["ham", "spam"] * 500 + refusals + ["hamm"] + ["phishing"] * 3
    assert classes_of(answers) == ["ham", "phishing", "spam"]
    assert "unknown" in classes_of(answers, ["unknown"])


def test_names_that_resemble_wrappings_or_refusals_are_classes():
    names = ["> 50K", "I want a refund", "cannot log in", "unable to verify identity"]
    assert classes_of(names * 5) == names


def test_a_class_may_extend_anothers_name():
    names = ["billing", "billing - refund", "billing, other", "cat", "cat (wild)"]
    assert classes_of(names * 20) == sorted(names)
    assert classes_of(names * 20, ["billing", "cat"]) == sorted(names)


@pytest.mark.parametrize(
    ("answers", "known", "classes"),
    [
        (np.array([0, 1, np.nan]), [], [0, 1]),
        (pd.array([0, 1, None], dtype="Int64"), [], [0, 1]),
        (["0", "1.", "Label: 2", "oops"], [0], [0, 1, 2]),
        ([0, 1], ["1"], ["0", "1"]),
        ([True, False, None], [], [False, True]),
        (["TRUE", "false."], [True], [False, True]),
        (["Yes", "No."], [True], [False, True]),
        (pd.Categorical(["a", "b"], ["a", "b", "c"]), [], ["a", "b"]),
    ],
)
def test_classes_keep_one_type(answers, known, classes):
    assert repr(classes_of(answers, known)) == repr(classes)


def test_answers_that_each_have_their_own_explanation():
    answers = [f"{name}. Row {row} says so" for row in range(50) for name in ("Ham", "Spam")]
    assert classes_of(answers) == ["Ham", "Spam"]


def test_free_text_is_refused():
    with pytest.raises(InputError, match="limit is 1,000"):
        classes_of([f"ticket {number}" for number in range(1500)])


def test_measurements_are_refused():
    with pytest.raises(InputError, match="probabilities"):
        classes_of(np.linspace(0.01, 0.99, 50))


def test_confidences_as_machines_write_them():
    read = read_guesses(["a"] * 7, ["85%", "85 %", "0,85", " .85", "", "N/A", None], 7)
    assert np.allclose(read.confidence.ravel(), [0.85] * 4 + [np.nan] * 3, equal_nan=True)


def test_a_confidence_that_recurs_is_no_part_of_a_class():
    assert with_guessed([], {}, {"ham (0.9)": 20, "ham (0.8)": 20}) == ["ham"]


def test_measurements_are_no_guesses():
    X = np.random.default_rng(0).normal(50, 10, (60, 2))
    with pytest.raises(InputError, match="nearly all differ"):
        Learner(X, guesses=X[:, 0].round(2).astype(str))
