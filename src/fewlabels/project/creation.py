"""Filling a new project file: what each column is for, the rows, and their first labels."""

import re
import uuid
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from shlex import quote
from typing import Any

import pandas as pd
import pyarrow as pa

from fewlabels._arrays import Label
from fewlabels._parallel import spread
from fewlabels._progress import track
from fewlabels.errors import InputError, ProjectError, examples
from fewlabels.io import parts, references
from fewlabels.io.layout import ENDS, OURS
from fewlabels.io.names import column_named, columns_named, likely_answers, plain, tags_named
from fewlabels.io.tag_answers import prefixed
from fewlabels.labels.checking import checked_classes
from fewlabels.labels.context import Context
from fewlabels.labels.keys import class_key
from fewlabels.labels.tag_columns import holds_marks
from fewlabels.labels.target import Target, target_named
from fewlabels.project import intake
from fewlabels.project.formats import is_project, mark_target
from fewlabels.project.ledger import Ledger
from fewlabels.project.outside import OutsidePool
from fewlabels.project.sources import Source
from fewlabels.project.stored import StoredPool
from fewlabels.state.answers import answer_entries, preamble
from fewlabels.state.entries import first_entries
from fewlabels.state.history import Entry, History

_MANY_NUMBERS = 11
_MACHINE = re.compile(
    r"llm|gpt|claude|gemini|llama|mistral|bert\b|predict|guess|machine|zero.?shot|pseudo|suggest"
    r"|\b(?:ai|ml|auto|model|pred|weak)\b"
)


def check_free(path: Path) -> None:
    """Refuse a name that is taken, before any long work."""
    if path.exists():
        ours = path.is_file() and is_project(path)
        way = "Delete it or use another name" if ours else "Give the new project a name of its own"
        raise ProjectError(f"{path} exists, and is never overwritten. {way}.")


def open_pool(ledger: Ledger) -> StoredPool:
    """The project's pool, wherever its rows are."""
    return (OutsidePool if "folder" in ledger.settings() else StoredPool)(ledger)


def column_settings(
    source: Source,
    *,
    id: str | None,
    target: Target,
    labels: list[str],
    guesses: list[str],
    confidences: list[str],
    kinds: dict[str, str],
    classes: list[Label],
) -> dict[str, Any]:
    """Settle what each column is for. One that looks like the answers is not learned from."""
    frame, id = source.frame, id or source.id
    intake.check_shape(frame)
    columns = list(frame.columns)
    id, labels = id and column_named(id, columns), label_columns(labels, frame, target)
    guesses, confidences = ([column_named(n, columns) for n in ns] for ns in (guesses, confidences))
    special = [name for name in (id, *labels, *guesses, *set(confidences)) if name is not None]
    if twice := [name for name, count in Counter(special).items() if count > 1]:
        raise InputError(
            f"Column {twice[0]!r} can have one use only: ids, labels, guesses or their confidence."
        )
    if confidences and len(confidences) != len(guesses):
        raise InputError("Give one column of confidences for each column of guesses, or none.")
    inputs = [name for name in columns if name not in special]
    kinds = {column_named(name, columns): kind for name, kind in kinds.items()}
    kinds = dict.fromkeys(source.picture_columns, "picture") | kinds
    kinds = {n: kind for n, kind in kinds.items() if n in inputs or (n, kind) == (id, "picture")}
    details = [name for name in references.details(columns) if name in inputs and name not in kinds]
    kinds |= dict.fromkeys(details, "ignore")
    undecided = [name for name in inputs if name not in kinds]
    known = [*classes, *(tags_named(frame[labels]) if target.several else ())]
    answers = likely_answers(frame[undecided], known, target)
    ours = (*OURS, *ENDS, "proved", "fewlabels_proved", *prefixed(columns))
    ours = ours if intake.is_export(frame) else ()
    exported = [name for name in undecided if name in ours and name not in answers]
    kinds |= dict.fromkeys(answers + exported, "ignore")
    uses: dict[str, Any] = {"id": id, "guesses": guesses, "guess_confidence": confidences}
    uses |= label_uses(labels)
    if "tag_columns" in uses:
        uses["tag_marks"] = holds_marks(frame[uses["tag_columns"]])
    left_out = {"answers": answers, "details": details, "exported": exported}
    return {"columns": columns, **uses, "kinds": kinds, **left_out}


def label_columns(names: list[str], frame: pd.DataFrame, target: Target) -> list[str]:
    """The columns that the user names for the labels. Only tags may have several."""
    found = columns_named(names, list(frame))
    if len(found) > 1 and not target.several:
        raise InputError(
            f"Each row has {target.noun}, so the labels are in one column; got {examples(found)}. "
            'A column for each tag needs --target tags (in Python, target="tags").'
        )
    # Only its tags' own columns say which were unknown.
    if target.several and found == ["label"] and intake.is_export(frame):
        return found + prefixed(frame)
    return found


def label_uses(names: list[str]) -> dict[str, Any]:
    """The settings for those columns."""
    if len(names) < 2:
        return {"label": names[0] if names else None}
    ours = names[0] == "label" and prefixed(names) == names[1:]
    return {"label": "label" if ours else None, "tag_columns": names[ours:]}


def take_labels(history: History, pool: StoredPool, context: Context, *, sampled: bool) -> None:
    """Record the labels that came with the first rows, and declare the tags that have a column."""
    layout = pool.layout
    table = pool.table(slice(None), list(intake.read_columns(layout).intersection(layout.columns)))
    labels = intake.labels_in(table, layout.columns, layout, history.target, context)
    named = history.target.classes_among(labels.values()).union(context.named)
    checked_classes(named, context.classes)
    if context.closed and (new := named.difference(context.classes, context.named)):
        raise InputError(
            f"Not among the declared classes: {examples(sorted(new))}. They are "
            f"{examples(context.classes, most=30)}."
        )
    with history.writing() as entries:
        if context.named:
            entries.append(Entry("classes", detail={"classes": context.named}))
        entries += [Entry("draw", row, purpose="sample") for row in labels if sampled]
        entries += preamble(history, labels.values(), context)
        entries += answer_entries(labels, range(len(pool)), context, None)


def fill(
    path: Path, source: Source, settings: dict[str, Any], target: Target
) -> pd.DataFrame | None:
    """Make an empty file a project without labels. Gives the rows as stored, if they are."""
    table = intake.as_table(source.frame)
    with closing(Ledger(path, new=True)) as ledger, ledger.transaction():
        ledger.save_settings(settings | {"project": uuid.uuid4().hex})
        if source.picture_folder:
            ledger.save_settings({"pictures": parts.relative(source.picture_folder, path.parent)})
        if source.folder:
            _refer_to_folder(ledger, source.folder, source.parts)
        else:
            store_table(ledger, table)
        ledger.add_entries(first_entries(ledger.row_count(), target.name), 0)
        if target.name != "class":
            ledger.save_settings({"target": target.name})
            mark_target(ledger)
    return None if source.folder else table.to_pandas()


def store_table(ledger: Ledger, table: pa.Table, start: int = 0) -> None:
    """Copy rows into the project, after the `start` rows that it has."""
    if (name := ledger.settings()["id"]) is not None:
        ledger.add_ids(intake.checked_ids(table[name], name), start)
    for count, data in parts.packed(table):
        ledger.add_part(start, count, None, data)
        start += count


def _refer_to_folder(ledger: Ledger, folder: Path, found: Sequence[parts.Part]) -> None:
    """Record where the rows are, and what the files held."""
    files = parts.parquet_files(folder)
    stamps = track(spread(parts.stamp, map(Path.resolve, files)), "Hashing", total=len(files))
    names = [parts.relative(file, folder) for file in files]
    where = parts.relative(folder, ledger.path.parent)
    ledger.save_settings({"folder": where, "files": dict(zip(names, stamps, strict=True))})
    for part in found:
        assert part.file is not None
        source = {"file": parts.relative(part.file, folder), "groups": part.groups}
        source |= {"schema": part.schema} if part.schema else {}
        ledger.add_part(part.start, part.count, source, None)
    if (name := ledger.settings()["id"]) is not None:
        cells = pa.concat_tables(part.read([name]) for part in found)[name]
        ledger.add_ids(intake.checked_ids(cells, name), 0)


def notes(
    settings: dict[str, Any], classes: list[Label], target: str, *, all_labelled: bool
) -> list[str]:
    """What someone who has just made a project should know about its columns."""
    kind = "number" if target_named(target).numeric else "category"
    told = [
        f"Column {name!r} looks like the answers, so it is not used. To start from its labels, "
        f"pass --label {quote(name)}; to learn from it, --kind {quote(f'{name}={kind}')}."
        for name in settings["answers"]
    ]
    if (name := settings["label"]) and (all_labelled or _MACHINE.search(plain(name))):
        told.append(
            f"The labels in column {name!r} count as people's, and every figure trusts them. If a "
            f"machine gave them, make the project with --guess {quote(name)} in place of --label."
        )
    if name and sum(class_key(label).lstrip("-").isdigit() for label in classes) > _MANY_NUMBERS:
        told.append(
            f"Each whole number in column {name!r} is a class of its own, in no order. If they are "
            "counts or measurements, make the project with --target number."
        )
    return told
