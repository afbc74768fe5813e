"""Where a search stands, in figures and in words."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from fewlabels._arrays import Bools, Label
from fewlabels.errors import examples
from fewlabels.estimates import recall
from fewlabels.evaluation.goals.goal import Goal

_UNLIKELY = 0.05


@dataclass(frozen=True)
class Search(Goal):
    """Where the goal `find` stands.

    Attributes
    ----------
    wanted
        The class to find.
    rows, read, found, skipped, unread, duplicates
        Counts of rows. `read` are those with a label; `duplicates` are no longer among `rows`.
    curve
        Rows read and rows found: at the start, at each find, and now.
    proved_recall, missed_at_most
        Proved at 95% confidence, whenever one looks. Until the goal is met, they count every row
        without a label as missed.
    unfound
        Not proved: an estimate of the wanted rows that are unread, then the ends of its interval.
    likely_met
        Not proved: whether the estimate gives the target a chance of 95% or more.
    methods
        A paragraph for a methods section, with the counts for a PRISMA diagram.
    """

    wanted: Label
    rows: int
    read: int
    found: int
    skipped: int
    unread: int
    duplicates: int
    curve: list[tuple[int, int]] = field(repr=False)
    proved_recall: float
    missed_at_most: int
    unfound: tuple[int, int, int] | None
    likely_met: bool
    phase: Literal["searching", "proving", "done"]
    methods: str = field(repr=False)


def report(
    wanted: Label,
    target: float,
    *,
    finds: Bools,
    skipped: int,
    unread: int,
    withdrawn: list[dict[str, Any]],
    left: int | None,
    undecided: int,
    belief: recall.Unfound | None,
    classes: list[Label],
    late: int = 0,
    noun: str = "class",
) -> Search:
    """Put a search in words. `left` counts the rows that the proof needs, once it has begun.

    `late` of the `skipped` rows have a label from before the wanted tag came.
    """
    read, found = len(finds), int(finds.sum())
    allowed, missed = recall.allowed_misses(found, target), skipped + unread
    if left == 0 and undecided <= allowed:
        missed = min(missed, allowed)
    met = missed <= allowed
    unfound = None if unread else (0, 0, 0)
    if belief:
        middle, low, high = (min(n, missed) for n in belief.summary())
        unfound = middle, low, high
    points = enumerate((np.flatnonzero(finds) + 1).tolist(), start=1)
    search = Search(
        kind="find",
        target=target,
        met=met,
        labels_left=0 if met else None if left is None else max(left, undecided - allowed),
        text="",
        advice="",
        wanted=wanted,
        rows=read + skipped + unread,
        read=read,
        found=found,
        skipped=skipped,
        unread=unread,
        duplicates=sum("duplicate_of" in detail for detail in withdrawn),
        curve=list(dict.fromkeys([(0, 0), *((at, n) for n, at in points), (read, found)])),
        proved_recall=found / (found + missed) if found + missed else 1.0,
        missed_at_most=missed,
        unfound=unfound,
        likely_met=met or bool(belief and belief.chance_over(allowed - skipped) <= _UNLIKELY),
        phase="done" if met else "searching" if left is None else "proving",
        methods="",
    )
    methods = _methods(search, removed=len(withdrawn) - search.duplicates)
    advice = _advice(search, classes, late, noun)
    return replace(search, text=_text(search, noun), advice=advice, methods=methods)


def _text(s: Search, noun: str) -> str:
    if s.met and not s.found:
        return f"All {_count(s.rows)} have been read, and none is {s.wanted!r}."
    if not s.read:
        return f"The goal is to find {_percent(s.target)} of {s.wanted!r} in {_count(s.rows)}."
    text = f"Found {_count(s.found)} of {noun} {s.wanted!r} in {s.read:,} read, of {s.rows:,}."
    if not s.missed_at_most and not s.unread:
        return f"{text} Every row has been read, so none is missed."
    if s.met:
        missed = f"at most {s.missed_at_most:,}" if s.missed_at_most else "none"
        return (
            f"{text} A recall of at least {_percent(s.target)} is proved, at 95% confidence: "
            f"{missed} missed."
        )
    text += f" A recall of {_percent(s.target)} is not proved yet."
    if s.unfound and s.unread:
        text += " Estimate, not proved: {:,} unfound ({:,} to {:,}).".format(*s.unfound)
    return text


def _advice(s: Search, classes: list[Label], late: int, noun: str) -> str:
    if s.met:
        return "You can stop." if s.found else f"Check the name of the {noun}, and the data."
    skipped = f"Decide the {_count(s.skipped, 'skipped row')}, which may be wanted"
    if late:
        skipped = f"Review the {_count(late)} that you labelled before {s.wanted!r} was a tag"
    if not s.unread:
        return f"{skipped}."
    if not s.found:
        if len(classes) > 1 and s.wanted not in classes:
            return f"The labels so far are {examples(classes)}: check the name of the {noun}."
        start = "Keep reading." if s.read else "Start reading."
        return f"{start} If you know of a wanted row, label it: that speeds up the search."
    advice = "Keep reading."
    if s.labels_left:
        advice = f"Keep reading: the proof needs {_count(s.labels_left, 'more row')}"
        advice += ", and others if a wanted one turns up."
    if s.likely_met:
        advice += " If an estimate is enough for you, you can stop now."
    return f"{advice} {skipped}: that shortens the search." if s.skipped else advice


def _methods(s: Search, removed: int) -> str:
    others = f", and {removed:,} for other reasons" if removed else ""
    counts = (
        f"We identified {_count(s.rows + s.duplicates + removed, 'record')}, and removed "
        f"{s.duplicates:,} as duplicates{others}. The other {s.rows:,} were put in order by a "
        f"model that learned from each decision (fewlabels). We screened {s.read + s.skipped:,}: "
        f"{s.found:,} included, {s.read - s.found:,} excluded and {s.skipped:,} left undecided."
    )
    if not s.unread:
        return f"{counts} No record was left unscreened."
    counts += f" The remaining {s.unread:,} were marked as ineligible by the automation tool."
    if s.met:
        return (
            f"{counts} We stopped by a rule that holds at any time of stopping. It fixed the "
            "order of the unscreened records, and required a random sample of them and every "
            "record ranked above an included one of that sample. With 95% confidence, we found at "
            f"least {_percent(s.target)} of the records that screening all would have included."
        )
    counts += f" A recall of {_percent(s.target)} was not statistically established."
    if not s.unfound:
        return counts
    return counts + (
        " Extrapolating the falling rate of inclusions suggests that {:,} eligible records (95% "
        "interval {:,} to {:,}) remain; this rests on a model and is no guarantee."
    ).format(*s.unfound)


def _count(n: int, noun: str = "row") -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def _percent(share: float) -> str:
    return f"{100 * share:g}%"
