"""What only the person who started the server may do with an open project."""

from pathlib import Path
from typing import Any

from fewlabels._arrays import Label
from fewlabels.errors import InputError, unknown_name
from fewlabels.io.references import opposite
from fewlabels.io.writing import table_format
from fewlabels.labels.spelling import as_class
from fewlabels.project import Project, answering, browsing, class_list
from fewlabels.project.handouts import FILES
from fewlabels.web import jobs, targets, views
from fewlabels.web.body import Body
from fewlabels.web.desk import Desk, Reply, Visit
from fewlabels.web.errands import Errands
from fewlabels.web.uploads import LARGEST_UPLOAD

_LONGEST_DESCRIPTION = 1_000
_LONGEST_PATH = 4_096


class Manager:
    """One method for each action."""

    ACTIONS = (
        *("search", "append", "review", "decide", "seek_tag", "take_back", "set_goal"),
        *("options", "export", "report"),
        *("classes", "add_class", "rename_class", "describe_class", "remove_class"),
    )

    def __init__(self, desk: Desk, errands: Errands, link: str | None) -> None:
        self._desk, self._project, self._errands, self._link = desk, desk.project, errands, link
        self._noun = targets.of(desk.project).noun or "class"

    def search(self, visit: Visit) -> Reply:
        return self._desk.search(visit.body, answered=False)

    def append(self, visit: Visit) -> Reply:
        self._check_prepared()
        source = Path(visit.body.text("source", _LONGEST_PATH))
        return self._errands.start(jobs.append, self._project.path, self._desk.handle, source)

    def review(self, visit: Visit) -> Reply:
        """The first disagreements and suspect labels, and how many there are of each."""
        project, supply, most = self._project, self._desk.supply, visit.body.number("most")
        disputed, labels, target = project.disagreements(), project.labels, targets.of(project)
        looked_at = {*disputed, *browsing.in_review(project), *browsing.confirmed(project)}
        suspects = {
            suspect.row: target.suggestion(suspect)
            for suspect in supply.suspects or []
            if suspect.row in labels
            and suspect.row not in looked_at
            and target.shown(labels[suspect.row]) == target.shown(suspect.label)
        }
        first = views.listed(project, list(suspects)[:most], self._desk.images)
        return {
            "disagreements": views.listed(project, list(disputed)[:most], self._desk.images),
            "suspects": [
                item | {"suggested": target.shown(label), "usable": usable}
                for item, (label, usable) in zip(first, suspects.values(), strict=False)
            ],
            "counts": {"disagreements": len(disputed), "suspects": len(suspects)},
            "in_review": len(browsing.in_review(project)),
            "judged": supply.suspects is not None,
            "fresh": supply.fresh,
        }

    def decide(self, visit: Visit) -> Reply:
        """Settle a row's label or, with none, send the row back."""
        body, label = visit.body, None
        if body.get("label") is not None:
            label = targets.of(self._project).answer(self._project, body).label
        seen = body.number_if_any("seen")
        answering.decide(self._project, body.number("row"), label, who=visit.who, seen=seen)
        return {}

    def seek_tag(self, visit: Visit) -> Reply:
        """Put first in line the rows that likeliest have a tag which came after their labels."""
        self._check_prepared()
        address = self._project.path, self._desk.handle
        return self._errands.start(jobs.seek_tag, *address, self._class(visit.body, "name"))

    def take_back(self, visit: Visit) -> Reply:
        """Free the rows that are out in batch files or, for `everyone`, in tabs too."""
        handouts = self._project.handouts
        for holder in handouts.holds() if visit.body.get("everyone") else [FILES]:
            handouts.release(holder)
        return self._desk.next(visit)

    def set_goal(self, visit: Visit) -> Reply:
        set_goal(self._project, visit.body.part("goal"))
        self._desk.supply.forget_goal()
        return {}

    def classes(self, visit: Visit) -> Reply:
        counts = self._project.class_counts()
        listed = [
            {"name": str(label), "key": key, "description": description, "count": counts[label]}
            for label, key, description in class_list.choices(self._project)
        ]
        return {"classes": listed}

    def add_class(self, visit: Visit) -> Reply:
        classes = class_list.offered(self._project)
        if (label := as_class(visit.body.text("name"), classes)) in classes:
            raise InputError(f"There is a {self._noun} {label!r} already.")
        class_list.check_name(label)
        self._project.add_classes([*classes, label])
        return self.classes(visit)

    def rename_class(self, visit: Visit) -> Reply:
        """A merger cannot be undone, so it is refused unless it was asked for as one."""
        old = self._class(visit.body, "name")
        others = [label for label in class_list.offered(self._project) if label != old]
        new = as_class(visit.body.text("to"), others)
        if new in others and not visit.body.get("merge"):
            raise InputError(f"There is a {self._noun} {new!r} already. To join them, use Merge.")
        if new not in others:
            class_list.check_name(new)
        self._declare_if_guessed(old)
        self._project.rename_class(old, new)
        return self.classes(visit)

    def describe_class(self, visit: Visit) -> Reply:
        description = visit.body.text("description", _LONGEST_DESCRIPTION, empty=True)
        self._project.describe_class(self._class(visit.body, "name"), description)
        return self.classes(visit)

    def remove_class(self, visit: Visit) -> Reply:
        self._declare_if_guessed(label := self._class(visit.body, "name"))
        self._project.remove_class(label)
        return self.classes(visit)

    def options(self, visit: Visit) -> Reply:
        """The format that the rows came in, and the colleagues' link if there is one."""
        link = self._link and f"{self._link}?token={self._desk.token}"
        project = self._project
        return {
            "ending": project.ending,
            "link": link,
            "path": str(project.path),
            "largest_upload": LARGEST_UPLOAD,
        }

    def export(self, visit: Visit) -> Reply:
        ending = table_format(f"rows{visit.body.text('ending')}")
        tag_columns = bool(visit.body.get("tag_columns"))
        if not (people_only := bool(visit.body.get("people_only"))):
            self._check_prepared()
        return self._errand(f"labelled{ending}", jobs.export, people_only, tag_columns)

    def report(self, visit: Visit) -> Reply:
        self._check_prepared()
        return self._errand("report.html", jobs.report)

    def _check_prepared(self) -> None:
        if not self._desk.supply.prepared:
            raise InputError("The rows are still being read. Try again once that is done.")

    def _errand(self, name: str, job: Any, *arguments: Any) -> Reply:
        path, handle = self._project.path, self._desk.handle
        return self._errands.start(job, path, handle, *arguments, file=f"{path.stem}-{name}")

    def _declare_if_guessed(self, label: Label) -> None:
        """A class that only guesses or the goal name has to be declared to be changed."""
        if not self._project.declared_classes and not self._project.class_counts()[label]:
            self._project.add_classes(class_list.offered(self._project))

    def _class(self, body: Body, key: str) -> Label:
        classes = class_list.offered(self._project)
        if (label := as_class(body.text(key), classes)) not in classes:
            raise unknown_name(self._noun, label, classes)
        return label


def set_goal(project: Project, goal: Body) -> None:
    """Set the goal that the page's form describes, or clear it."""
    target: Any = goal.get("target")
    match goal.get("kind"):
        case "right":
            project.record_goal(right=target)
        case "find":
            if not goal.text("class", empty=True):
                raise InputError("Name what to find, such as include.")
            wanted = as_class(goal.text("class"), project.classes)
            about = goal.text("about", _LONGEST_DESCRIPTION, empty=True)
            project.record_goal(find=wanted, recall=target, about=about or None)
            # With one class to choose from, people would skip the other rows, as if unread.
            alone = project.target == "class" and class_list.offered(project) == [wanted]
            if alone and isinstance(wanted, str):
                project.add_classes([wanted, opposite(wanted)])
        case "width":
            project.record_goal(width=target)
        case _:
            project.clear_goal()
