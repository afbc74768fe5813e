"""No edition is trained again; this name stays only until `training.py` stops importing it."""

from fewlabels.models.classifier import FewLabelsClassifier

FirstEdition = FewLabelsClassifier
