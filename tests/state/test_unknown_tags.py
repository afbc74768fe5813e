"""A tag that nobody has judged on a row never turns into an absent one."""

import numpy as np
import pandas as pd

from fewlabels import Learner

X = np.random.default_rng(0).normal(size=(20, 3))


def test_a_tag_is_unknown_again_when_the_only_answer_on_it_is_taken_back():
    learner = Learner(X, target="tags", classes=["a", "b"])
    learner.tell([0], [["a"]], who="first")
    learner.add_classes(["c"])
    learner.tell([0], [["a", "c"]], who="second")
    assert not learner.unknown_tags
    learner.undo([0], who="second")
    assert learner.unknown_tags == {0: ["c"]}


def test_a_tag_left_open_stays_so_when_another_takes_its_old_name():
    learner = Learner(X, target="tags")
    learner.tell([0, 1], pd.DataFrame({"a": [1, 0], "b": [None, 1]}))
    learner.rename_class("b", "c")
    learner.rename_class("a", "b")
    assert learner.unknown_tags == {0: ["c"]}
