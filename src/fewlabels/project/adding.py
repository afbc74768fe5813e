"""Adding the labels in a file that came back, without undoing what has happened since."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fewlabels._arrays import Label
from fewlabels.errors import InputError, examples
from fewlabels.io.answers import EXPORT, Answer, Returned, read_answers
from fewlabels.io.layout import MARK
from fewlabels.labels.context import Context
from fewlabels.labels.tag_columns import PREFIX
from fewlabels.project.batches import project_mark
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


def returned_by(project: SavedLearner, path: Path, **reading: Any) -> Returned:
    """The answers in a file, as the project's target has them."""
    target = project.state.target
    tags = project.classes if target.several else None
    return read_answers(path, project.pool.layout, tags=tags, number=target.numeric, **reading)


def context_for(project: SavedLearner, returned: Returned, **said: Any) -> Context:
    """The context of a file's answers."""
    context = file_context(project.state.history, project.classes, **said)
    context.separator, context.exact = returned.separator, returned.exact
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
    if marks - {"", project_mark(project)}:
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
