"""A machine's lists of tags: reading them as they come, and learning from them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewlabels import Learner
from fewlabels.errors import InputError
from fewlabels.evaluation.frozen_model import newest_pipeline
from fewlabels.labels.tag_guesses import TagFinder, listed_guesses
from fewlabels.models.stored import from_bytes, to_bytes

from .tagged import LISTS, MARKS, TAGS, X, as_lists, micro_f1

NAMES = ["billing", "food, drink", "late_delivery", "R&D", "terms and conditions"]
_rng = np.random.default_rng(1)
FLIPPED = _rng.random(MARKS.shape) < np.where(MARKS, 0.1, 0.02)
GUESSES = as_lists(MARKS ^ FLIPPED)


def read(answer):
    found = TagFinder(NAMES, {}).find(*listed_guesses([answer]))
    return found and sorted(NAMES[at] for at, chance in found.items() if not chance < 0.5)


@pytest.mark.parametrize(
    "answer",
    [
        ["late_delivery", "billing"],
        {"billing", "late_delivery"},
        {"billing": True, "late_delivery": 1, "R&D": False},
        "billing;late_delivery",
        "Billing, Late delivery.",
        "billing and late-delivery",
        "billing | late_delivery | made-up tag",
        "billing/late_delivery",
        "#billing #late_delivery",
        "[billing, late_delivery]",
        "['billing' 'late_delivery']",
        '"billing", "late_delivery"',
        "**Tags:** billing, late delivery\n\nThe customer does not mention R&D.",
        "The tags are billing and late delivery.",
        "Here are the tags that apply:\n\n1. **Billing**: charged twice\n2. Late delivery - a week",
        "- billing (twice, in fact)\n- late_delivery\nNothing else applies.",
        "Reasoning: it is about money.\nTags: billing; late_delivery",
        "billing (0.9), late_delivery (80%), R&D (0.1)",
        "billing: yes\nlate_delivery: yes\nR&D: no",
        '<think>R&D?</think>```json\n{"reason": "R&D", "tags": ["billing", "late_delivery"]}\n```',
        '{"labels": "billing, late_delivery", "confidence": 0.9}',
        '[{"tag": "billing"}, {"tag": "late_delivery"}, {"tag": "R&D", "score": 0.2}]',
        "Sure! {'billing': 0.9, 'late_delivery': 0.6, 'R&D': 0.3}",
    ],
)
def test_a_list_is_read_however_it_is_written(answer):
    assert read(answer) == ["billing", "late_delivery"]


def test_a_name_is_never_cut():
    assert read("Terms and conditions, food, drink, and R&D") == ["R&D", *NAMES[1::3]]


@pytest.mark.parametrize(
    "answer",
    [
        [],
        "[]",
        "None",
        "(none)",
        "No tags apply.",
        "None of the above",
        '{"tags": []}',
        "Tags: none",
    ],
)
def test_no_tag_is_an_answer(answer):
    assert read(answer) == {}


@pytest.mark.parametrize(
    "answer", ["", "N/A", "I'm sorry, I can't classify billing data.", "weather", '{"error": "x"}']
)
def test_a_refusal_is_a_gap(answer):
    assert read(answer) is None


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*NAMES, *"[]{}'\",;:\n(.)1 -#%", "tags", "0.5"])).map("".join))
def test_any_text_is_read_or_is_a_gap(text):
    found = TagFinder(NAMES, {}).find(text)
    assert found is None or all(not chance > 1 for chance in found.values())


@pytest.mark.parametrize(
    "guesses",
    [
        GUESSES,
        [", ".join(tags) or "none" for tags in GUESSES],
        pd.DataFrame(MARKS ^ FLIPPED, columns=TAGS),
    ],
    ids=["lists", "texts", "columns"],
)
def test_guesses_serve_before_any_label(guesses):
    learner = Learner(X, target="tags", guesses=guesses)
    assert learner.classes_.tolist() == TAGS
    assert micro_f1(learner.machine_labels().labels) >= micro_f1(GUESSES) - 0.005
    assert learner.prevalence()["a"].value == pytest.approx(0.5, abs=0.08)
    assert micro_f1(learner.predict(X)) > 0.7
    assert len(learner.ask(10)) == 10


def told(count, **options):
    learner = Learner(X, target="tags", **options)
    learner.tell(range(count), LISTS[:count], random_sample=True)
    return learner


def score(learner):
    return micro_f1(learner.machine_labels().labels)


def test_labels_and_guesses_together_beat_either_and_are_stored():
    learner = told(40, guesses=GUESSES)
    assert score(learner) > max(score(told(40)), micro_f1(GUESSES))
    opened = from_bytes(to_bytes(newest_pipeline(learner.state)))
    assert list(opened.predict(X, guesses=GUESSES)) == list(learner.predict(X, guesses=GUESSES))


def test_useless_guesses_do_no_harm():
    assert score(told(60, guesses=GUESSES[::-1])) > score(told(60)) - 0.02


def test_a_low_confidence_is_heeded():
    sure = np.where(FLIPPED.any(axis=1), 0.55, 0.95)
    assert score(told(30, guesses=GUESSES, guess_confidence=sure)) > score(
        told(30, guesses=GUESSES)
    )


def test_the_guesses_accuracy_is_for_whole_rows():
    [found] = told(100, guesses=GUESSES).guess_accuracy().values()
    assert found.value == pytest.approx(1 - FLIPPED[:100].any(axis=1).mean())


def test_rows_need_nothing_but_guesses():
    learner = Learner(pd.DataFrame(index=range(len(X))), target="tags", guesses=GUESSES)
    rows = learner.ask(30)
    learner.tell(rows, [LISTS[row] for row in rows])
    assert score(learner) >= micro_f1(GUESSES) - 0.02
    assert len(learner.ask(5)) == 5


def test_guesses_that_name_no_tag_are_refused():
    with pytest.raises(InputError, match="name none of the tags"):
        Learner(X, target="tags", classes=["x", "y"], guesses=GUESSES)
