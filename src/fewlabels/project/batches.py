"""Writing a batch of rows to a file, for someone to label."""

import base64
import json
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from fewlabels._arrays import Ints, Label
from fewlabels.errors import InputError, unknown_name
from fewlabels.features.columns.pictures import PictureError, as_jpeg, check_folder, picture_path
from fewlabels.io import label_studio
from fewlabels.io.layout import MARK
from fewlabels.io.records import cell_texts
from fewlabels.io.tag_answers import prefixed
from fewlabels.io.writing import Choices, atomic_write, check_target, table_format, write_table
from fewlabels.labels.tag_columns import PREFIX
from fewlabels.project.saved_learner import SavedLearner

_TASK_PICTURE_SIDE = 640


def config_path(path: Path) -> Path | None:
    """Where the labelling config goes, if `path` is for Label Studio's tasks."""
    return path.with_suffix(".xml") if path.suffix.lower() == ".json" else None


def check_batch_path(
    project: SavedLearner, path: Path, tag_columns: bool | None = None, *, force: bool = False
) -> None:
    """Refuse a path that `write_batch` would refuse, before any row is drawn for it."""
    check_target(path, force=force)
    check_format(project, path)
    column_tags(project, tag_columns)
    if config := config_path(path):
        check_target(config, force=force)
    else:
        table_format(path)


def project_mark(project: SavedLearner) -> str:
    """What ties a batch to its project. The letter keeps a spreadsheet from reading a number."""
    return f"p{project.pool.settings['project'][:8]}"


def relevant_class(project: SavedLearner) -> str | None:
    """The class that the goal is to find, which a reference file marks as relevant."""
    pursuit = project.state.history.pursuit
    return None if pursuit is None or pursuit.wanted is None else str(pursuit.wanted)


def check_format(project: SavedLearner, path: Path) -> None:
    """Refuse a format that cannot hold the project's labels."""
    target = project.state.target
    if path.suffix.lower() == ".ris" and not target.exclusive:
        raise InputError(
            f"RIS holds one class for each record, not {target.noun}. Write .csv or .xlsx."
        )


def column_tags(project: SavedLearner, wanted: bool | Iterable[Label] | None) -> list[Label]:
    """The tags that get a column each: by default all, if that is how the first labels came."""
    if wanted is None:
        wanted = project.pool.settings.get("tag_marks", False)
    elif wanted:
        project.state.target.require("column for each tag")
    if isinstance(wanted, bool):
        return project.classes if wanted else []
    if unknown := [tag for tag in wanted if tag not in project.classes]:
        raise unknown_name("tag", unknown[0], project.classes)
    return list(wanted)


def write_batch(
    project: SavedLearner, rows: Ints, path: Path, *, force: bool, tags: list[Label]
) -> None:
    """Write `row_id`, an empty `label` and the rows' columns; to `.json`, Label Studio tasks.

    Each of `tags` gets an empty column too. If they are not all the tags, only they are asked for.
    """
    check_format(project, path)
    history, several = project.state.history, project.state.target.several
    table = project.table(rows)
    stale = [header.lower() for header in prefixed(table)] if several else []
    cells = project.pool.layout.for_writing(table, stale).reset_index(drop=True)
    cells = cells.drop(columns=MARK, errors="ignore")
    ids, classes = project.ids(rows), [str(label) for label in project.classes]
    mark = f"{project_mark(project)}-{len(history.entries)}"
    if (config := config_path(path)) is None:
        # In JSON, an empty text or list might be taken for an answer.
        blank = None if several else ""
        asked = [f"{PREFIX}{tag}" for tag in tags]
        if 0 < len(tags) < len(classes):
            choices = Choices(asked[0], ["1", "0"], several)
        else:
            asked.insert(0, "label")
            choices = Choices("label", classes + [history.target.text(())] * several, several)
        ours = pd.DataFrame({"row_id": ids, **dict.fromkeys(asked, blank)})
        frame = pd.concat([ours, cells], axis=1).assign(**{MARK: mark})
        write_table(frame, path, force=force, choices=choices, relevant=relevant_class(project))
        return
    fields = dict(zip(cells, label_studio.field_names(cells), strict=True))
    # Every field is text: Label Studio refuses a null, and a browser rounds long numbers.
    data = {"row_id": ids} | {field: cell_texts(cells[name]) for name, field in fields.items()}
    pictured = {use.name for use in project.columns if use.kind == "picture"}
    headers = project.pool.layout.written(table, stale)
    pictures = [header for name, header in headers.items() if name in pictured]
    for field in (fields[header] for header in pictures):
        check_folder(folder := project.picture_folder or Path())
        paths = (picture_path(name, folder) for name in data[field])
        data[label_studio.picture_field(field)] = list(map(_data_url, paths))
    tasks = [{"data": task | {MARK: mark}} for task in pd.DataFrame(data).to_dict("records")]
    view = label_studio.labelling_config(
        list(cells), classes, history.target, closed=bool(history.declared), pictures=pictures
    )
    with atomic_write(path, force=force) as draft, atomic_write(config, force=force) as beside:
        draft.write_text(json.dumps(tasks, indent=1) + "\n")
        beside.write_text(view, encoding="utf-8")


def _data_url(path: Path) -> str:
    """A picture within a task, since Label Studio cannot see the files. A bad one is a gap."""
    try:
        jpeg = as_jpeg(path, _TASK_PICTURE_SIDE)
    except PictureError:
        return ""
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
