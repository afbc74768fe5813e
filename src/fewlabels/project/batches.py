"""Round trips by file: a batch goes out, and comes back with labels."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from fewlabels._arrays import Ints, Label
from fewlabels.errors import InputError, examples
from fewlabels.io import label_studio
from fewlabels.io.answers import EXPORT, Answer, Returned, read_answers, spelled
from fewlabels.io.layout import MARK
from fewlabels.io.writing import atomic_write, check_target, table_format, write_table
from fewlabels.labels.spelling import as_class, read_labels
from fewlabels.project.matching import match_rows
from fewlabels.project.saved_learner import SavedLearner
from fewlabels.state.history import Entry, History


@dataclass
class Added:
    """What a file held.

    `known` counts the answers that the project had already. `overruled` lists the rows among
    them that have been corrected since, and keep the correction. Answers for `withdrawn` rows
    are passed over.
    """

    labels: int = 0
    corrections: int = 0
    skips: int = 0
    known: int = 0
    overruled: list[int] = field(default_factory=list)
    withdrawn: list[int] = field(default_factory=list)
    disputed: list[int] = field(default_factory=list)
    new_classes: list[Label] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def config_path(path: Path) -> Path | None:
    """Where the labelling config goes, if `path` is for Label Studio's tasks."""
    return path.with_suffix(".xml") if path.suffix.lower() == ".json" else None


def check_batch_path(path: Path, *, force: bool = False) -> None:
    """Refuse a path that `write_batch` would refuse, before any row is drawn for it."""
    check_target(path, force=force)
    if config := config_path(path):
        check_target(config, force=force)
    else:
        table_format(path)


def _project_mark(project: SavedLearner) -> str:
    # The letter keeps a spreadsheet from taking it for a number.
    return f"p{project.pool.settings['project'][:8]}"


def relevant_class(project: SavedLearner) -> str | None:
    """The class that the goal is to find, which a reference file marks as relevant."""
    pursuit = project.state.history.pursuit
    return None if pursuit is None or pursuit.wanted is None else str(pursuit.wanted)


def write_batch(project: SavedLearner, rows: Ints, path: Path, *, force: bool = False) -> None:
    """Write `row_id`, an empty `label` and the rows' columns; to `.json`, Label Studio tasks."""
    history = project.state.history
    cells = project.pool.layout.for_writing(project.table(rows)).reset_index(drop=True)
    cells = cells.drop(columns=MARK, errors="ignore")
    ids, classes = project.ids(rows), [str(label) for label in project.classes]
    mark = f"{_project_mark(project)}-{len(history.entries)}"
    if (config := config_path(path)) is None:
        frame = pd.concat([pd.DataFrame({"row_id": ids, "label": ""}), cells], axis=1)
        frame, relevant = frame.assign(**{MARK: mark}), relevant_class(project)
        write_table(frame, path, force=force, choices=("label", classes), relevant=relevant)
        return
    # Every field is text: Label Studio refuses a null, and a browser rounds long numbers.
    names = ["row_id", *label_studio.field_names(cells), MARK]
    lines = zip(ids, *(spelled(cells[name]) for name in cells), [mark] * len(ids), strict=True)
    tasks = [{"data": dict(zip(names, line, strict=True))} for line in lines]
    view = label_studio.labelling_config(list(cells), classes, closed=bool(history.declared))
    with atomic_write(path, force=force) as draft, atomic_write(config, force=force) as beside:
        draft.write_text(json.dumps(tasks, indent=1) + "\n")
        beside.write_text(view, encoding="utf-8")


def add_batch(
    project: SavedLearner,
    path: Path,
    *,
    who: str | None = None,
    new_classes: Iterable[str] = (),
    **reading: Any,
) -> Added:
    """Take the labels of a filled batch or a Label Studio export, all or none."""
    returned = read_answers(path, project.pool.layout, **reading)
    try:
        _check_source(project, returned)
        rows = match_rows(project, returned.answers)
        history = project.state.history
        with history.writing() as entries:
            added = _record(project, entries, rows, returned.answers, who, list(new_classes))
    except InputError as error:
        raise InputError(f"Nothing was added from {path}. {error}") from error
    added.disputed = sorted(set(rows) & set(project.disagreements()))
    added.notes = returned.notes
    return added


def _check_source(project: SavedLearner, returned: Returned) -> None:
    marks = {mark.lower().partition("-")[0] for mark in returned.marks}
    if marks - {"", _project_mark(project)}:
        raise InputError(
            "It was written for another project. If that one had the same rows and classes, "
            f"remove {MARK} from the file to add it here."
        )
    if returned.strange and not any(marks):
        raise InputError(
            f"It has the columns {examples(returned.strange)} and none of this project's, so it "
            "seems to be from another project. If it is not, keep only row_id and label."
        )
    returned.check_label_column()
    if not returned.answers:
        raise InputError(" ".join(["It holds no labels. Was it saved?", *returned.notes]))


def _record(
    project: SavedLearner,
    entries: list[Entry],
    rows: list[int],
    answers: list[Answer],
    who: str | None,
    new_classes: list[str],
) -> Added:
    """Fill `entries` with what is news in the answers."""
    history = project.state.history
    classes = project.classes
    meaning = read_labels(
        (answer.label for answer in answers if answer.label is not None),
        classes,
        closed=bool(history.declared),
        renamed=history.renamed,
        new=new_classes,
    )
    by_row = defaultdict(list)
    added = Added(withdrawn=sorted(history.withdrawn.keys() & rows))
    for row, answer in zip(rows, answers, strict=True):
        if row in history.withdrawn:
            continue
        label = None if answer.label is None else meaning[answer.label]
        kind: Any = "skip" if label is None else "label"
        person = f"{who} ({answer.who})" if who and answer.who else who or answer.who
        by_row[row].append(Entry(kind, row, label, who=person, detail=answer.origin))
    earlier = defaultdict(list)
    for entry in history.entries:
        if entry.row in by_row and entry.kind in ("label", "skip"):
            earlier[entry.row].append(entry)
    for row, given in by_row.items():
        given = _reconciled(project, row, given, earlier[row])
        news = [entry for entry in given if _is_news(entry, earlier[row], history)]
        entries += news
        before = history.labels.get(row)
        if not news:
            added.known += 1
            if given[-1].label is not None and all(entry.label != before for entry in given):
                added.overruled.append(row)
        elif news[-1].label is None:
            added.skips += 1
        else:
            added.labels += 1
            added.corrections += before is not None and before != news[-1].label
    named = [as_class(name, classes) for name in new_classes] if history.declared else []
    fresh = {*named, *(entry.label for entry in entries)} - {None, *classes}
    added.new_classes = sorted(fresh)
    if fresh and history.declared:
        entries.insert(0, Entry("classes", detail={"classes": added.new_classes}))
    return added


def _detail(entry: Entry, name: str) -> Any:
    return (entry.detail or {}).get(name)


def _reconciled(
    project: SavedLearner, row: int, given: list[Entry], earlier: list[Entry]
) -> list[Entry]:
    """Reduce a file's answers on one row to one for each person and label, oldest first."""
    labelled = [entry for entry in given if entry.label is not None] or given[-1:]
    if _detail(given[0], "at") is None:
        if len(labels := dict.fromkeys(entry.label for entry in labelled)) > 1:
            raise InputError(
                f"Row {project.ids([row])[0]!r} is on several lines, labelled {examples(labels)}. "
                "Keep one; or add each person's file on its own, with --who."
            )
        return labelled[-1:]
    # Colleagues often share one account, so its different answers are a disagreement too.
    labelled.sort(key=lambda entry: _detail(entry, "at"))
    seen: dict[str | None, list[Label]] = defaultdict(list)
    keys, told = {_detail(e, "from") for e in given}, {e.label for e in given}
    for old in earlier:
        if _detail(old, "from") not in keys and old.label not in {None, *told, *seen[old.who]}:
            seen[old.who].append(old.label)
    kept = []
    for entry in labelled:
        if entry.label not in seen[entry.who]:
            seen[entry.who].append(entry.label)
            count = len(seen[entry.who])
            kept.append(entry._replace(who=f"{entry.who} ({count})") if count > 1 else entry)
    return kept


def answers_review(history: History, row: int, origin: dict[str, Any]) -> bool:
    """Whether an answer is from a batch that was written after its row was sent for review."""
    moment = origin.get("batch", "").partition("-")[2]
    return row in history.in_review and moment.isdigit() and int(moment) > history.answers(row)[-1]


def _is_news(entry: Entry, earlier: list[Entry], history: History) -> bool:
    """Tell a new answer from one that was added before, which must not undo a later correction."""
    assert entry.row is not None
    votes = history.votes.get(entry.row, {})

    def sharing(*names: str) -> list[Entry]:
        return [e for e in earlier if all(_detail(e, n) == _detail(entry, n) for n in names)]

    if answers_review(history, entry.row, entry.detail or {}) or (
        entry.row in history.in_review and not _detail(entry, "batch") and not sharing("from")
    ):
        return True  # Even the same label is news: it confirms the row.
    if _detail(entry, "batch") == EXPORT and entry.label is not None:
        # An export repeats the labels of its day, so one that the row once had is nothing new.
        return entry.label not in [history.renamed.get(old.label, old.label) for old in earlier]
    if (at := _detail(entry, "at")) is not None:
        if entry.label is None and votes:
            return False  # Skipping a task that came up twice takes no label back.
        if any(at <= _detail(old, "at") for old in sharing("from")):
            return False
    if entry.label is None:
        if entry.row in history.skipped or (votes and entry.who not in votes):
            return False
    elif entry.who in votes and votes[entry.who] == entry.label:
        return False
    if at is not None or (entry.row in history.pending and not _detail(entry, "batch")):
        return True
    # The file may have been filled further since, or be a copy under another name.
    same = sharing("from", "batch") or (sharing("digest") if _detail(entry, "digest") else [])
    same = [old for old in same if old.who == entry.who or entry.who is None]
    return not same or history.renamed.get(same[-1].label, same[-1].label) != entry.label
