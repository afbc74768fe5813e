"""What answers are read against, and the entries that go before them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fewlabels._arrays import Label
from fewlabels.labels.context import Context
from fewlabels.labels.spelling import as_class
from fewlabels.state.history import Entry, History
from fewlabels.state.late_tags import introductions


def context_of(history: History, classes: list[Label], **given: Any) -> Context:
    """The context of the next answers. With the last label, the numbers' notation goes too."""
    notation = dict(history.notation) if history.labels else {}
    past = bool(history.declared), history.renamed, history.labels.values(), notation
    return Context(classes, *past, **given)


def file_context(history: History, classes: list[Label], **given: Any) -> Context:
    """The context of a file's answers, with what the user has said about them."""
    context = context_of(history, classes, in_file=True, **given)
    context.check_options(history.target.name)
    if context.new:
        history.target.require("list of classes")
        history.target.check_names(context.new)
    return context


def preamble(history: History, labels: Iterable[Label], context: Context) -> list[Entry]:
    """The entries for what answers bring with them: new classes or tags, or a unit."""
    named = history.target.classes_among(labels)
    entries = []
    if context.closed and (fresh := confirmed(context)):
        entries += introductions(history, fresh, declared=True)
        entries.append(Entry("classes", detail={"classes": fresh}))
    elif not context.closed:
        entries += introductions(history, sorted(named.difference(context.classes)), declared=False)
    if context.notation != history.notation:
        entries.append(Entry("notation", detail=context.notation))
    return entries


def confirmed(context: Context) -> list[Label]:
    """The new classes or tags that the user has confirmed."""
    named = {as_class(name, context.classes) for name in context.new}
    return sorted(named.difference(context.classes))


def answer_entries(
    labels: Mapping[int, Label], rows: Sequence[int], context: Context, who: str | None
) -> list[Entry]:
    """An entry for each label or skip. `labels` are keyed by their places in `rows`."""
    return [
        Entry("skip", rows[at], who=who)
        if label is None
        else Entry("label", rows[at], label, who=who, detail=left_open(context.unknown.get(at)))
        for at, label in labels.items()
    ]


def left_open(tags: Iterable[Label] | None) -> dict[str, Any] | None:
    """The detail of an answer that says nothing about these tags."""
    return {"unknown": sorted(tags)} if tags else None


def is_disputed(history: History, row: int) -> bool:
    """Whether a row's different votes disagree. A vote says nothing of a tag that came after it."""
    if not history.target.several:
        return True
    votes = history.votes[row]
    given = {tag for tags in votes.values() for tag in tags}
    for who, tags in votes.items():
        voted = history.vote_position(row, who)
        later = (tag for tag, (at, late) in history.introduced.items() if late and at > voted)
        if given.difference(tags, history.left_open(voted), later):
            return True
    return False
