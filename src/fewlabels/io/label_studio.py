"""Label Studio's files: tasks, a labelling config, and exports."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from fewlabels.errors import InputError, examples
from fewlabels.io.headers import unique_names

LISTED, TYPED = "label", "new_label"
"""The names of the config's two controls: the list of classes, and the box for another."""
FLAT_EXPORT_COLUMNS = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time", "id")
"""What the CSV and JSON-MIN exports add to a task's own fields."""


@dataclass(frozen=True)
class Annotation:
    """One answer to a task. `label` is `None` for a skip; `key` outlasts an edit."""

    label: str | None
    who: str
    key: str
    at: str


def is_task(record: dict[str, Any]) -> bool:
    """Tell a task, as imported or as in the full JSON export, from other objects."""
    answered = "annotations" in record or "predictions" in record
    return isinstance(record.get("data"), dict) and (answered or len(record) == 1)


def field_names(headers: Iterable[str]) -> list[str]:
    """Name the columns so that a config can refer to them, and an export does not overwrite them.

    >>> field_names(["unit price", "id"])
    ['unit_price', 'id_original']
    """
    names = [re.sub(r"\W+", "_", header, flags=re.ASCII).strip("_") for header in headers]
    names = [f"column_{name}" if name[:1].isdigit() else name for name in names]
    taken = (*FLAT_EXPORT_COLUMNS, LISTED, TYPED, "row_id")
    return unique_names(f"{name}_original" if name in taken else name for name in names)


def labelling_config(headers: Sequence[str], classes: Sequence[str], *, closed: bool) -> str:
    """Show every column and offer the classes; unless the list is `closed`, take a new one too."""

    def add(parent: ElementTree.Element, tag: str, **attributes: str) -> ElementTree.Element:
        return ElementTree.SubElement(parent, tag, attributes)

    def literal(text: str) -> str:
        # A dollar sign would name a field. The wide one is read back as the plain one.
        return re.sub(r"[\x00-\x1f]", " ", text).replace("$", "＄")

    view = ElementTree.Element("View")
    shown = list(zip(headers, field_names(headers), strict=True)) or [("row_id", "row_id")]
    for number, (header, field) in enumerate(shown):
        add(view, "Header", value=literal(header), size="5")
        add(view, "Text", name=f"shown_{number}", value=f"${field}")
    if classes:
        layout = "select" if len(classes) > 12 else "vertical"
        choices = add(
            view, "Choices", name=LISTED, toName="shown_0", choice="single", layout=layout
        )
        for name in classes:
            add(choices, "Choice", value=literal(name))
    if not closed:
        hint = "Or type a new class" if classes else "Type the class"
        add(view, "TextArea", name=TYPED, toName="shown_0", placeholder=hint, maxSubmissions="1")
    ElementTree.indent(view)
    return ElementTree.tostring(view, encoding="unicode") + "\n"


def person(user: Any) -> str:
    """Name an annotator, whom exports give as a number, an address or an object."""
    if isinstance(user, dict):
        user = user.get("email") or user.get("id")
    return str(user) if "@" in str(user) else f"Label Studio user {user}"


def annotation_key(number: Any, created: str) -> str:
    """Name an annotation. Its number alone would recur in a colleague's Label Studio."""
    return f"Label Studio {number} {created}".strip()


def annotations(task: dict[str, Any]) -> list[Annotation]:
    """List a task's answers and skips, oldest first. Empty answers and predictions are neither."""
    found = []
    try:
        for annotation in task.get("annotations") or []:
            # A skip may still hold what was selected before it.
            skipped = annotation.get("was_cancelled")
            label = None if skipped else _answer(annotation, task.get("id"))
            if skipped or label is not None:
                key = annotation_key(annotation.get("id"), annotation.get("created_at") or "")
                at = str(annotation.get("updated_at") or annotation.get("created_at") or "")
                who = person(annotation.get("completed_by"))
                found.append(Annotation(label, who, key, at))
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(f"Task {task.get('id')} is not as Label Studio exports it.") from error
    return sorted(found, key=lambda annotation: annotation.at)


def _answer(annotation: dict[str, Any], task: Any) -> str | None:
    given = []
    for result in annotation.get("result") or []:
        control, value = result.get("from_name", LISTED), result.get("value", {})
        labels = value.get("text" if control == TYPED else "choices", [])
        given += [(control, str(label)) for label in labels if str(label).strip()]
    ours = [pair for pair in given if pair[0] in (LISTED, TYPED)] or given
    if len(ours) > 1:
        raise InputError(
            f"Task {task} has several classes in one answer: "
            f"{examples(label for _, label in ours)}. A row takes one."
        )
    return ours[0][1] if ours else None


def task_rows(tasks: Iterable[dict[str, Any]], notes: list[str]) -> Iterator[dict[str, Any]]:
    """Give each task's fields and its latest answer.

    The answer's column gets a name by which a project knows not to learn from it.
    """
    columns = set()
    for task in tasks:
        if not is_task(task):
            raise InputError("Some of its objects are Label Studio tasks, and some are not.")
        row = dict(task["data"])
        if answers := [found.label for found in annotations(task) if found.label is not None]:
            column = "answer" if "label" in row else "label"
            row[unique_names([*row, column])[-1]] = answers[-1]
            columns.add(column)
        yield row
    if columns:
        notes.append(f"Label Studio tasks, with the latest answers in {examples(sorted(columns))}.")
