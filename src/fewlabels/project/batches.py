"""Round trips by file: a batch goes out, and comes back with labels."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from fewlabels._arrays import Ints, Label
from fewlabels.errors import InputError, examples, unknown_name
from fewlabels.io import label_studio
from fewlabels.io.answers import EXPORT, Answer, Returned, read_answers, spelled
from fewlabels.io.layout import MARK
from fewlabels.io.tag_answers import prefixed
from fewlabels.io.writing import Choices, atomic_write, check_target, table_format, write_table
from fewlabels.labels.context import Context
from fewlabels.labels.tag_columns import PREFIX
from fewlabels.project.matching import match_rows
from fewlabels.project.reading import batch_moment, fills_in, labels_of
from fewlabels.project.saved_learner import SavedLearner
from fewlabels.state.answers import confirmed, file_context, left_open, preamble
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


def _project_mark(project: SavedLearner) -> str:
    # The letter keeps a spreadsheet from taking it for a number.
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
    mark = f"{_project_mark(project)}-{len(history.entries)}"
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
    # Every field is text: Label Studio refuses a null, and a browser rounds long numbers.
    names = ["row_id", *label_studio.field_names(cells), MARK]
    lines = zip(ids, *(spelled(cells[name]) for name in cells), [mark] * len(ids), strict=True)
    tasks = [{"data": dict(zip(names, line, strict=True))} for line in lines]
    closed = bool(history.declared)
    view = label_studio.labelling_config(list(cells), classes, history.target, closed=closed)
    with atomic_write(path, force=force) as draft, atomic_write(config, force=force) as beside:
        draft.write_text(json.dumps(tasks, indent=1) + "\n")
        beside.write_text(view, encoding="utf-8")


def returned_by(project: SavedLearner, path: Path, **reading: Any) -> Returned:
    """The answers in a file, as the project's target has them."""
    target = project.state.target
    tags = project.classes if target.several else None
    return read_answers(path, project.pool.layout, tags=tags, number=target.numeric, **reading)


def context_for(project: SavedLearner, returned: Returned, **said: Any) -> Context:
    """The context of a file's answers."""
    context = file_context(project.state.history, project.classes, **said)
    context.separator = returned.separator
    context.decimal = "point" if returned.are_typed else context.decimal
    return context


def add_batch(
    project: SavedLearner, path: Path, *, who: str | None, said: dict[str, Any], **reading: Any
) -> Added:
    """Take the labels of a filled batch or a labelling tool's export, all or none.

    `said` is what the user says of the labels, as their `Context` takes it.
    """
    returned = returned_by(project, path, empty=said["empty"], **reading)
    try:
        _check_source(project, returned)
        rows = match_rows(project, returned.answers)
        with project.state.history.writing() as entries:
            context = context_for(project, returned, **said)
            added = _record(project, entries, rows, returned.answers, who, context)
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
    if project.state.target.several and not returned.answers and returned.beside:
        raise InputError(
            f"Its column label is empty. If {returned.beside[0]!r} holds tags, move them there; if "
            f"it marks one new tag, call it {PREFIX + returned.beside[0]!r}."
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
    context: Context,
) -> Added:
    """Fill `entries` with what is news in the answers."""
    state, history = project.state, project.state.history
    labels = labels_of(state, rows, answers, context)
    filled_in = set()
    by_row = defaultdict(list)
    added = Added(withdrawn=sorted(history.withdrawn.keys() & rows))
    for at, (row, answer, label) in enumerate(zip(rows, answers, labels, strict=True)):
        if row in history.withdrawn:
            continue
        kind: Any = "skip" if label is None else "label"
        person = f"{who} ({answer.who})" if who and answer.who else who or answer.who
        unknown = context.unknown.get(at, []) if label is not None else []
        detail = answer.origin | (left_open(unknown) or {})
        by_row[row].append(Entry(kind, row, label, who=person, detail=detail))
        is_same = label is not None and label == history.labels.get(row)
        if is_same and fills_in(state, row, answer, unknown):
            filled_in.add(row)
    earlier = defaultdict(list)
    for position, entry in enumerate(history.entries):
        if entry.row in by_row and entry.kind in ("label", "skip"):
            earlier[entry.row].append(position)
    for row, given in by_row.items():
        given = _reconciled(project, row, given, [history.entries[at] for at in earlier[row]])
        news = [
            entry for entry in given if row in filled_in or _is_news(entry, earlier[row], history)
        ]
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
    told = [entry.label for entry in entries if entry.label is not None]
    fresh = state.target.classes_among(told).union(confirmed(context) * context.closed)
    added.new_classes = sorted(fresh.difference(context.classes))
    entries[:0] = preamble(history, told, context)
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
    return row in history.in_review and (batch_moment(origin) or 0) > history.answers(row)[-1]


def _is_news(entry: Entry, earlier: list[int], history: History) -> bool:
    """Tell a new answer from one that was added before, which must not undo a later correction.

    `earlier` has the positions of the row's labels and skips.
    """
    assert entry.row is not None
    votes, past = history.votes.get(entry.row, {}), history.entries

    def sharing(*names: str) -> list[int]:
        return [p for p in earlier if all(_detail(past[p], n) == _detail(entry, n) for n in names)]

    def repeats(position: int) -> bool:
        return entry.label in (past[position].label, history.label_now(position))

    if answers_review(history, entry.row, entry.detail or {}) or (
        entry.row in history.in_review and not _detail(entry, "batch") and not sharing("from")
    ):
        return True  # Even the same label is news: it confirms the row.
    if _detail(entry, "batch") == EXPORT and entry.label is not None:
        # An export repeats the labels of its day, so one that the row once had is nothing new.
        return not any(map(repeats, earlier))
    if (at := _detail(entry, "at")) is not None:
        if entry.label is None and votes:
            return False  # Skipping a task that came up twice takes no label back.
        if any(at <= _detail(past[old], "at") for old in sharing("from")):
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
    same = [old for old in same if past[old].who == entry.who or entry.who is None]
    return not same or not repeats(same[-1])
