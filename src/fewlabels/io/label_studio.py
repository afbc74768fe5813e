"""Label Studio's files: tasks, a labelling config, and exports."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from fewlabels.errors import InputError, examples
from fewlabels.io.headers import unique_names
from fewlabels.labels.target import Target

LISTED, TYPED = "label", "new_label"
"""The names of the config's two controls: the list of classes, and the box for another."""
FLAT_EXPORT_COLUMNS = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time", "id")
"""What the CSV and JSON-MIN exports add to a task's own fields."""


@dataclass(frozen=True)
class Annotation:
    """One answer to a task: its choices, texts or number, or `None` for a skip.

    `key` outlasts an edit.
    """

    values: list[Any] | None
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


def picture_field(field: str) -> str:
    """Where a task holds the picture that a field names."""
    return f"fewlabels_picture_{field}"


def labelling_config(
    headers: Sequence[str],
    classes: Sequence[str],
    target: Target,
    *,
    closed: bool,
    pictures: Collection[str] = (),
) -> str:
    """Show every column and offer the classes; unless the list is `closed`, take a new one too.

    A column among `pictures` is shown from its `picture_field`.
    """

    def add(parent: ElementTree.Element, tag: str, **attributes: str) -> ElementTree.Element:
        return ElementTree.SubElement(parent, tag, attributes)

    def literal(text: str) -> str:
        # A dollar sign would name a field. The wide one is read back as the plain one.
        return re.sub(r"[\x00-\x1f]", " ", text).replace("$", "＄")

    view = ElementTree.Element("View")
    shown = list(zip(headers, field_names(headers), strict=True)) or [("row_id", "row_id")]
    for number, (header, field) in enumerate(shown):
        add(view, "Header", value=literal(header), size="5")
        tag, source = ("Image", picture_field(field)) if header in pictures else ("Text", field)
        add(view, tag, name=f"shown_{number}", value=f"${source}")
    if target.several:
        advice = "Choose every tag that applies. If none does, just submit."
        add(view, "Header", value=advice, size="5")
    if target.numeric:
        add(view, "Number", name=LISTED, toName="shown_0", required="true")
    elif classes:
        choice = "multiple" if target.several else "single"
        layout = "select" if len(classes) > 12 else "vertical"
        choices = add(view, "Choices", name=LISTED, toName="shown_0", choice=choice, layout=layout)
        for name in classes:
            add(choices, "Choice", value=literal(name))
    if not closed and not target.numeric:
        hint = f"Or type a new {target.singular}" if classes else f"Type the {target.singular}"
        most = {} if target.several else {"maxSubmissions": "1"}
        add(view, "TextArea", name=TYPED, toName="shown_0", placeholder=hint, **most)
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


def annotations(task: dict[str, Any], *, number: bool = False) -> list[Annotation]:
    """List a task's answers and skips, oldest first. Predictions are neither."""
    found = []
    try:
        for annotation in task.get("annotations") or []:
            # A skip may still hold what was selected before it.
            values = None if annotation.get("was_cancelled") else _values(annotation, number)
            key = annotation_key(annotation.get("id"), annotation.get("created_at") or "")
            at = str(annotation.get("updated_at") or annotation.get("created_at") or "")
            found.append(Annotation(values, person(annotation.get("completed_by")), key, at))
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(f"Task {task.get('id')} is not as Label Studio exports it.") from error
    return sorted(found, key=lambda annotation: annotation.at)


def _values(annotation: dict[str, Any], number: bool) -> list[Any]:
    """What was chosen or typed. Where a `number` is wanted, one or a rating goes first."""
    given, numbers = [], []
    for result in annotation.get("result") or []:
        control, value = result.get("from_name", LISTED), result.get("value", {})
        labels = value.get("text" if control == TYPED else "choices", [])
        labels = [*labels, *(path[-1] for path in value.get("taxonomy", []))]
        given += [(control, str(label)) for label in labels if str(label).strip()]
        numbers += [(control, value[n]) for n in ("number", "rating") if value.get(n) is not None]
    given = numbers if number and numbers else given
    ours = [pair for pair in given if pair[0] in (LISTED, TYPED)]
    return [value for _, value in ours or given]


def only_value(values: list[Any], task: Any) -> str:
    """The answer where a row takes one class, or one number."""
    if len(values) > 1:
        raise InputError(
            f"Task {task} has several classes or numbers in one answer: {examples(values)}. A row "
            'takes one, unless the project is made with --target tags (in Python, target="tags").'
        )
    return str(values[0])


def task_rows(tasks: Iterable[dict[str, Any]], notes: list[str]) -> Iterator[dict[str, Any]]:
    """Give each task's fields and its latest answer.

    The answer's column gets a name by which a project knows not to learn from it. It holds lists
    if any answer has several values.
    """
    columns, tasks = set(), list(tasks)
    if not all(map(is_task, tasks)):
        raise InputError("Some of its objects are Label Studio tasks, and some are not.")
    number = not any(a.values for task in tasks for a in annotations(task))
    found = (annotations(task, number=number) for task in tasks)
    given = [[a.values for a in answers if a.values is not None] for answers in found]
    several = any(len(answers[-1]) > 1 for answers in given if answers)
    for task, answers in zip(tasks, given, strict=True):
        row = dict(task["data"])
        if answers := answers if several else [values[0] for values in answers if values]:
            column = "answer" if "label" in row else "label"
            row[unique_names([*row, column])[-1]] = answers[-1]
            columns.add(column)
        yield row
    if columns:
        notes.append(f"Label Studio tasks, with the latest answers in {examples(sorted(columns))}.")
