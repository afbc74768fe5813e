"""What differs on the page between a class, tags and a number: one class for each."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

from fewlabels._arrays import Label
from fewlabels.errors import InputError
from fewlabels.estimates.estimate import Estimate
from fewlabels.evaluation.suspects import Suspect
from fewlabels.labels.spelling import as_class
from fewlabels.project import Project, class_list
from fewlabels.project.answering import Answer
from fewlabels.web.body import Body

_MOST_SHARES = 4

Figures = list[tuple[str, Estimate]]


class Suggestion(NamedTuple):
    """What a suspect label looks like instead, and whether that could take its place."""

    label: Label
    usable: bool


class PageTarget(ABC):
    """Turns labels into JSON and back, and picks the figures beside the row.

    Attributes
    ----------
    noun, nouns
        What the names in the project's list are called, if it has one.
    """

    noun = nouns = ""

    @abstractmethod
    def answer(self, project: Project, body: Body) -> Answer:
        """The answer in a request: its `label`, and what it says is `new`."""

    @abstractmethod
    def shown(self, label: Label) -> Any:
        """A label as the page's scripts get it, and send it back."""

    def words(self, label: Label) -> str:
        """A label as people read it."""
        return str(label)

    def suggestion(self, suspect: Suspect) -> Suggestion:
        return Suggestion(suspect.suggested, usable=True)

    @abstractmethod
    def figures(self, project: Project) -> Figures:
        """The estimates by name, the model's first."""


class _Class(PageTarget):
    noun, nouns = "class", "classes"

    def answer(self, project: Project, body: Body) -> Answer:
        label = as_class(body.text("label"), class_list.offered(project))
        return Answer(label, (label,) if body.get("new") else ())

    def shown(self, label: Label) -> str:
        return str(label)

    def figures(self, project: Project) -> Figures:
        return [("The model’s accuracy", project.accuracy()), *_commonest(project.prevalence())]


class _Tags(PageTarget):
    noun, nouns = "tag", "tags"

    def answer(self, project: Project, body: Body) -> Answer:
        if "label" not in body:
            raise InputError("The label must be a list of tags, which is empty if none applies.")
        known = class_list.offered(project)
        listed = {str(tag): tag for tag in known}
        tags = {n: listed[n] if n in listed else as_class(n, known) for n in body.texts("label")}
        new = tuple(tags[name] for name in body.texts("new") if name in tags)
        return Answer(list(tags.values()), new)

    def shown(self, label: Label) -> list[str]:
        return list(map(str, label))

    def words(self, label: Label) -> str:
        return "; ".join(self.shown(label)) or "no tag"

    def figures(self, project: Project) -> Figures:
        figures = project.assess()
        return [("The model’s micro-F1", figures.micro_f1), *_commonest(figures.prevalence)]


class _Number(PageTarget):
    def answer(self, project: Project, body: Body) -> Answer:
        """A text is what a person typed. A number is one that the page was given."""
        if isinstance(given := body.get("label"), int | float):
            return Answer(given)
        return Answer(body.text("label"), sure=bool(body.get("sure")))

    def shown(self, label: Label) -> float:
        return float(label)

    def words(self, label: Label) -> str:
        return f"{label:.15g}"

    def suggestion(self, suspect: Suspect) -> Suggestion:
        """The same digits with the point moved may mend a slip. A prediction is no measurement."""
        digits = {f"{value:.12e}".partition("e")[0] for value in (suspect.label, suspect.suggested)}
        moved = len(digits) == 1
        return Suggestion(float(f"{suspect.suggested:.{13 if moved else 3}g}"), usable=moved)

    def figures(self, project: Project) -> Figures:
        figures = project.assess()
        return [
            ("The model’s mean error", figures.error),
            ("The median’s error", figures.baseline),
            ("Mean of all rows", figures.mean),
        ]


_BY_NAME = {"class": _Class(), "tags": _Tags(), "number": _Number()}


def of(project: Project) -> PageTarget:
    return _BY_NAME[project.target]


def _commonest(shares: Mapping[Label, Estimate]) -> Figures:
    """The shares that are surely largest, which a late tag's vague one is not."""
    ranked = sorted(
        shares, key=lambda label: (shares[label].low, shares[label].value), reverse=True
    )
    return [(f"Share of {label}", shares[label]) for label in ranked[:_MOST_SHARES]]
