import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from fewlabels import Learner
from fewlabels.errors import InputError, NoLabelsError


def rows(count, seed):
    rng = np.random.default_rng(seed)
    codes = rng.choice(3, count, p=[0.15, 0.45, 0.4])
    X = rng.normal(size=(count, 2)) + np.array([[2, 2], [0, 1], [1, -1]])[codes]
    return X, np.array(["fraud", "good", "late"])[codes]


def trained(labels, seed=0):
    X, y = rows(2_000, seed)
    learner = Learner(X, LogisticRegression(), seed=seed)
    learner.tell(range(labels), y[:labels], random_sample=True)
    return learner


@pytest.mark.parametrize(("measure", "target"), [("precision", 0.75), ("recall", 0.9)])
def test_new_rows_get_the_wanted_figure_within_the_intervals(measure, target):
    X, y = rows(20_000, 99)
    runs, short, outside = 8, 0, 0
    for seed in range(runs):
        learner = trained(500, seed)
        cut = learner.threshold("fraud", **{measure: target})
        labels = learner.predict(X, threshold=cut)
        given, members = labels == "fraud", y == "fraud"
        true = {"precision": members[given].mean(), "recall": given[members].mean()}
        assert set(labels) == set(y) and true[measure] < 0.99
        short += true[measure] < target
        outside += not getattr(cut, measure).low <= true[measure] <= getattr(cut, measure).high
    assert max(short, outside) <= 0.05 * runs + 3 * np.sqrt(0.05 * 0.95 * runs)


def test_what_the_labels_cannot_support_is_refused():
    with pytest.raises(NoLabelsError, match="takes 10 labels of 'fraud'"):
        trained(30).threshold("fraud", precision=0.9)
    learner = trained(200)
    with pytest.raises(NoLabelsError, match="at most for 'fraud'"):
        learner.threshold("fraud", precision=0.999)
    with pytest.raises(InputError, match="either"):
        learner.threshold("fraud", precision=0.9, recall=0.9)
    with pytest.raises(InputError, match="fruad"):
        learner.threshold("fruad", precision=0.9)


def test_the_pool_is_labelled_at_the_same_threshold():
    learner = trained(300)
    cut = learner.threshold("fraud", recall=0.95)
    labels = learner.machine_labels(threshold=cut).labels
    assert labels.tolist() == learner.predict(rows(2_000, 0)[0], threshold=cut).tolist()
    assert (labels == "fraud").sum() > (learner.machine_labels().labels == "fraud").sum()
