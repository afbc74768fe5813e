"""Which rows make up the audit: a uniform sample of the pool, whatever became of each row."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from fewlabels.arrays import Bools, Ints
from fewlabels.estimates.proportions import Z
from fewlabels.loop.state import State, positions


@dataclass(frozen=True)
class Sample:
    """The rows whose labels the sample rests on, and its rows that have none.

    Attributes
    ----------
    rows, counts
        Each such row, ascending, and how many rows of the sample it stands for.
    lent
        Whether a copy borrows its label.
    """

    rows: Ints
    counts: Ints
    lent: Bools


def audit_sample(state: State) -> Sample:
    """The first stretch of the audit's order, and any rows declared a random sample."""
    return state.cached("sample", lambda: _sample(state))


def _sample(state: State) -> Sample:
    history = state.history
    if len(history.answered) == sum(history.segments):
        return _tallied(sorted(history.answered), [])
    members = _stretch(state)
    sources = _sources(state, members)
    declared = _declared(state)
    # Unasked rows are unknown only for now. While many are, less of the sample says more.
    options = [_best_start(state, members, sources, rows) for rows in (declared, [])]
    _, length, declared = min(options, key=lambda option: option[0])
    source = {row: row for row in declared} | dict(zip(members[:length], sources, strict=False))
    return _tallied(
        list(source.values()), [lender for row, lender in source.items() if lender != row]
    )


def _tallied(sources: list[int], lenders: list[int]) -> Sample:
    rows, counts = np.unique(positions(sources), return_counts=True)
    return Sample(rows, counts, np.isin(rows, lenders))


def _stretch(state: State) -> list[int]:
    """The audit's order, up to the last draw that was answered or passed over."""
    history, order = state.history, state.lanes.audit_order
    reached = max((history.asked.get(row, -1) for row in history.answered), default=-1)
    drawn = history.drawn_for("audit")
    done = [row in history.answered or history.asked.get(row, np.inf) < reached for row in drawn]
    if not any(done):
        return []
    finished = positions(drawn)[done]
    stretch = order[: np.flatnonzero(np.isin(order, finished))[-1] + 1]
    # A batch is shown shuffled, so the rows still waiting in a begun one are missing by chance
    # alone. Each goes out together with the rows that the loop passed over to reach it.
    begun = np.flatnonzero(done)[-1]
    waiting = np.isin(stretch, np.setdiff1d(drawn[:begun], finished))
    ends = np.flatnonzero(waiting | np.isin(stretch, finished))
    next_draw = ends[np.searchsorted(ends, np.arange(len(stretch)))]
    return stretch[~waiting[next_draw]].tolist()


def _sources(state: State, members: list[int]) -> list[int]:
    """For each row, itself or the labelled copy that it borrows from. Copies lend in turn."""
    history, turns = state.history, Counter[int]()
    twins = state.labeled_copies if state.copies_agree else {}
    sources = []
    for row, original in zip(members, state.pool.originals[members].tolist(), strict=True):
        if row in history.answered or original not in twins:
            sources.append(row)
        else:
            sources.append(twins[original][turns[original] % len(twins[original])])
            turns[original] += 1
    return sources


def _declared(state: State) -> list[int]:
    """Declared random rows, with as many rows of later appends as would have been drawn too."""
    history = state.history
    rows, total = list(history.sampled_from), sum(history.segments)
    for then, count in Counter(history.sampled_from.values()).items():
        missing = min(total - then, int(np.ceil(count * (total - then) / then)))
        rng = np.random.default_rng([state.seed, 4, then])
        rows += (then + rng.choice(total - then, missing, replace=False)).tolist()
    return list(dict.fromkeys(rows))


def _best_start(
    state: State, members: list[int], sources: list[int], declared: list[int]
) -> tuple[float, int, list[int]]:
    """How many of the stretch's rows give the narrowest interval beside `declared`, and its width.

    Only which rows were asked decides this, never their labels, and a skip is never cut off.
    """
    history = state.history
    if not declared and not members:
        return np.inf, 0, []

    def unasked(rows: list[int]) -> list[bool]:
        return [row not in history.answered and row not in history.asked for row in rows]

    gaps = np.cumsum([sum(unasked(declared)), *unasked(sources)])
    n = len(declared) + np.arange(len(members) + 1)
    widths = gaps / np.maximum(n, 1) + Z / np.sqrt(n + Z**2)
    length = int(np.argmin(widths))
    return float(widths[length]), length, declared
