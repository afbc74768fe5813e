"""Made-up rows with tags, which each follow from one column."""

import numpy as np

from fewlabels import Learner

TAGS = ["a", "b", "c", "rare"]
X = np.random.default_rng(0).normal(size=(600, 5))
MARKS = X[:, :4] > [0, 0.5, 1, 1.9]


def as_lists(marks):
    return [[tag for tag, mark in zip(TAGS, line, strict=True) if mark] for line in marks]


LISTS = as_lists(MARKS)


def answer(learner, rows):
    learner.tell(rows, [LISTS[row] for row in rows])


def labelled(count, batch=20, **options):
    learner = Learner(X, target="tags", **options)
    while len(learner.labels) < count:
        answer(learner, learner.ask(batch))
    return learner


def micro_f1(lists):
    given = np.array([[tag in tags for tag in TAGS] for tags in lists])
    return 2 * (given & MARKS).sum() / (given.sum() + MARKS.sum())
