"""Tags that came after some rows were answered, and so are unknown on those rows."""

from collections import Counter
from collections.abc import Iterable

from fewlabels._arrays import Label
from fewlabels.state.history import Entry, History

_TOO_UNLIKELY = 1e-3


def introductions(history: History, tags: Iterable[Label], *, declared: bool) -> list[Entry]:
    """The entries that note when new tags came, if any row was answered without them."""
    if not history.target.several or not history.votes:
        return []
    return [Entry("introduce", label=tag, detail={"declared": declared}) for tag in tags]


def unknown_tags(history: History) -> dict[int, list[Label]]:
    """For each labelled row that has any, the tags that nobody has judged it for.

    A tag that is declared late is unknown on every earlier row. One that just turns up in an
    answer could have been given at any time, so it is late only if it is too frequent since for
    its earlier absence to be chance.
    """
    if not history.target.several:
        return {}
    told = {row: history.vote_position(row, [*history.votes[row]][-1]) for row in history.labels}
    # Models look for rare tags, so only the rows that none chose say how frequent a tag is.
    chosen = set(history.drawn_for("pick", "goal", "certify"))
    fair = {row: at for row, at in told.items() if row not in chosen}
    uses = Counter(tag for row in fair for tag in history.labels[row])
    late = {}
    for tag, (position, declared) in history.introduced.items():
        since = sum(at > position for at in fair.values()) / max(len(fair), 1)
        if declared or since ** uses[tag] < _TOO_UNLIKELY:
            late[tag] = position
    found, classes = {}, set(history.classes)
    for row, at in told.items():
        tags = {*history.left_open(at), *(tag for tag, position in late.items() if at < position)}
        if tags := tags.intersection(classes).difference(history.labels[row]):
            found[row] = sorted(tags)
    return found
