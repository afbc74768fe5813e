"""Which rows make up the audit: a uniform sample of the pool, whatever became of each row."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from fewlabels._arrays import Bools, Ints
from fewlabels.estimates.estimate import Z
from fewlabels.evaluation.checks import uniform_checks
from fewlabels.state.state import State, positions

_LEAST_AHEAD, _AHEAD_PER_ROW = 1_000, 5
# Labels among the rows ahead are borne while their share is under this over the root of the
# sample's size: so they move the accuracy by a small part of its standard error at most.
_TAKEN_AHEAD = 0.15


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
    """The first stretch of the audit's order, declared random rows, and checks of frozen labels."""
    return state.cached("sample", lambda: _sample(state))


def rows_ahead(state: State) -> tuple[Ints, Ints]:
    """Positions in the sample of the audit's own draws, and unlabelled rows that are like them.

    Those are the slice's next rows, which no strategy has thinned of the hard ones. There are none
    if something else has, as a goal may. Copies of labelled rows are left out on both sides.
    """
    history, sample, originals = state.history, audit_sample(state), state.pool.originals
    drawn = history.drawn_for("audit")
    otherwise = list(history.answered.keys() - set(drawn))
    own = np.flatnonzero(~np.isin(sample.rows, otherwise) & ~sample.lent)
    order = state.split.audit_order
    ahead = order[~np.isin(order, sample.rows)]
    ahead = ahead[: max(_LEAST_AHEAD, _AHEAD_PER_ROW * len(own))]
    if not drawn or not len(own) or not len(ahead):
        return own, ahead[:0]
    begun = history.asked.get(drawn[0], 0)
    later = positions([row for row in otherwise if history.answered[row] > begun])
    taken = np.isin(originals[ahead], originals[later])
    if taken.mean() > _TAKEN_AHEAD / np.sqrt(len(own)):
        return own, ahead[:0]
    answered = originals[positions(list(history.answered))]
    return own, ahead[~np.isin(originals[ahead], answered)]


def _sample(state: State) -> Sample:
    history = state.history
    if len(history.answered) == history.size:
        return _tallied(sorted(history.answered), [])
    reached = max((history.asked.get(row, -1) for row in history.answered), default=-1)
    declined = history.skipped | {row for row in history.pending if history.asked[row] < reached}
    members = _stretch(state, declined)
    sources = _sources(state, members)
    # Unasked rows are unknown only for now. While many are, less of the sample says more.
    unasked = _unasked(state, sources, declined)
    others: list[int] = []
    best = _best_start(unasked[:0], unasked)
    for more in (_declared(state), *uniform_checks(state, declined)):
        joined = [row for row in dict.fromkeys([*others, *more]) if row not in history.withdrawn]
        if (tried := _best_start(_unasked(state, joined, declined), unasked))[0] <= best[0]:
            others, best = joined, tried
    length = best[1]
    source = {row: row for row in others} | dict(zip(members[:length], sources, strict=False))
    return _tallied(
        list(source.values()), [lender for row, lender in source.items() if lender != row]
    )


def _tallied(sources: list[int], lenders: list[int]) -> Sample:
    rows, counts = np.unique(positions(sources), return_counts=True)
    return Sample(rows, counts, np.isin(rows, lenders))


def _stretch(state: State, declined: set[int]) -> list[int]:
    """The audit's order, up to the last draw that was answered, skipped or left behind."""
    history, order = state.history, state.split.audit_order
    drawn = [row for row in history.drawn_for("audit") if row not in history.withdrawn]
    done = [row in history.answered or row in declined for row in drawn]
    if not any(done):
        return []
    finished = positions(drawn)[done]
    if not np.isin(finished, order).all():
        order = state.split.whole.audit_order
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
    return rows


def _unasked(state: State, rows: list[int], declined: set[int]) -> Bools:
    """Which rows lack a label only because nobody has come to them, or to a copy, yet."""
    originals, at = state.pool.originals, positions(rows)
    refused = np.isin(originals[at], originals[positions(list(declined))])
    return ~refused & ~np.isin(at, list(state.history.labels))


def _best_start(in_declared: Bools, in_stretch: Bools) -> tuple[float, int]:
    """The narrowest interval that a start of the stretch gives, and the length of that start.

    Only which rows are unasked decides this: never a label, and never a skip.
    """
    gaps = np.cumsum([in_declared.sum(), *in_stretch])
    n = len(in_declared) + np.arange(len(gaps))
    widths = gaps / np.maximum(n, 1) + Z / np.sqrt(n + Z**2)
    return float(widths.min()), int(widths.argmin())
