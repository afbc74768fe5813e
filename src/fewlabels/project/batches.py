"""Round trips by file: a batch goes out, and comes back with labels."""

from pathlib import Path

import pandas as pd

from fewlabels.arrays import Ints
from fewlabels.errors import InputError
from fewlabels.project.project import Project
from fewlabels.project.spelling import brought_labels
from fewlabels.tables.reading import read_table
from fewlabels.tables.writing import write_table


def write_batch(project: Project, rows: Ints, path: Path, *, force: bool = False) -> None:
    """Write `row_id`, an empty `label`, and the rows' columns."""
    cells = project.pool.layout.for_writing(project.table(rows)).reset_index(drop=True)
    ours = pd.DataFrame({"row_id": project.ids(rows), "label": ""})
    write_table(pd.concat([ours, cells], axis=1), path, force=force)


def add_batch(project: Project, path: Path, *, who: str | None = None) -> int:
    """Take the labels of a filled batch, all or none. Gives how many there were."""
    frame = read_table(path).frame
    if not {"row_id", "label"} <= set(frame):
        raise InputError(f"{path} needs the columns row_id and label.")
    labels = brought_labels(frame["label"], project.state.history.classes)
    rows = project.positions(frame["row_id"][list(labels)])
    project.tell(rows, list(labels.values()), who=who)
    return len(rows)
