"""One HTML page on how good a learner's model is."""

from fewlabels.web.report.page import write_report

__all__ = ["write_report"]
