from sklearn.utils.estimator_checks import parametrize_with_checks

from fewlabels import FewLabelsClassifier


@parametrize_with_checks([FewLabelsClassifier()])
def test_estimator_checks(estimator, check):
    check(estimator)
