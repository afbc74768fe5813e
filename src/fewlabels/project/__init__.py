"""A learner in a file."""

from fewlabels.project.project import Project

__all__ = ["Project"]
