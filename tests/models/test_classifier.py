import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_wine, make_blobs, make_classification
from sklearn.utils.estimator_checks import parametrize_with_checks

from fewlabels import FewLabelsClassifier


@parametrize_with_checks([FewLabelsClassifier()])
def test_estimator_checks(estimator, check):
    check(estimator)
