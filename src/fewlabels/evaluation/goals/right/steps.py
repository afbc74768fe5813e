"""Deciding when to learn, when to check, and which rows people must do."""

import math
from dataclasses import replace

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels.errors import InputError, examples
from fewlabels.estimates.acceptance import allowance
from fewlabels.estimates.planning import Outlook, Plan, cheapest
from fewlabels.evaluation.freezing import Predictions, freeze_entry, frozen, model_predictions
from fewlabels.evaluation.goals.right.attempt import Attempt, current, next_risk
from fewlabels.evaluation.goals.right.outlook import (
    calibration,
    exponent_entries,
    outlook,
    record,
    scored,
)
from fewlabels.state.batches import draw_batch
from fewlabels.state.history import Entry
from fewlabels.state.state import State, positions

_LEAST_LABELS = 50
_SKIPS_FORESEEN = 1.5
# Forecasts are rough, and the first attempt has the most risk to spend, so it is not lightly left.
_SAVING_TO_START_AGAIN = 1.25


def most_errors(state: State, target: float) -> int:
    """The most wrong labels that the export may hold, by what is proved so far."""
    if now := current(state, target):
        return now.most_errors
    return state.history.size - len(state.complete_labels)


def labels_left(state: State, target: float) -> int | None:
    """A forecast of the labels to the finish, or None while it is too early."""
    if now := current(state, target):
        return min(now.labels_left(_chances(now)), round(_plan_anew(now) * _SAVING_TO_START_AGAIN))
    if _too_early(state):
        return None
    return math.ceil(_plan(state, target, outlook(state)).labels)


def draw(state: State, n: int) -> list[Entry] | None:
    """The next step's entries, or None if no more rows are needed than are being answered."""
    history = state.history
    assert history.pursuit
    target = history.pursuit.detail["target"]
    excess = most_errors(state, target) - allowance(target, history.size)
    blocked = obstacle(state, target)
    if excess > 0 and (len(history.answered) == history.size or (blocked and state.unknown_tags)):
        raise InputError(f"The goal cannot be met as things stand. {blocked}")
    if excess <= 0 or len(history.answered) + len(history.pending) == history.size:
        return None
    if now := current(state, target):
        left = now.labels_left(_chances(now))
        if left > _SAVING_TO_START_AGAIN * _plan_anew(now) + n:
            return [Entry("freeze", detail={"action": "stop", "target": target})]
        return _prove(now, min(n, max(left, 1) - len(history.pending)))
    if (n := min(n, excess - len(history.pending))) <= 0:
        return None
    if _too_early(state):
        return _learn(state, n, 1.0)
    plan = _plan(state, target, ahead := outlook(state))
    if plan.rate and plan.learning <= n / 2:
        return [*exponent_entries(state), _freeze(state, target, plan)]
    return exponent_entries(state) + _learn(state, n, ahead.learning_share)


def obstacle(state: State, target: float) -> str:
    """What to do if the `unsettled` rows alone are more than may be wrong; else nothing."""
    skipped, allowed = len(state.history.skipped), allowance(target, state.history.size)
    if (unknown := state.unknown_tags) and skipped + len(unknown) > allowed >= skipped:
        tags = sorted({tag for tags in unknown.values() for tag in tags})
        return (
            f"{len(unknown):,} rows were labelled before {examples(tags)} came, so they count as "
            f"wrong, and the goal allows {allowed - skipped:,}. Review them: on the page, with "
            "`next --review --find TAG`, or with ask(review=True, find=tag) in Python."
        )
    return (skipped > allowed) * (
        f"Skipped rows count as wrong, and there are {skipped:,} where {allowed:,} may be. "
        "Label or withdraw some of them, or lower the target."
    )


def _too_early(state: State) -> bool:
    history = state.history
    return len(history.labels) < _LEAST_LABELS or len(history.answered) == history.size


def _reserve(state: State) -> int:
    """The errors that are kept out of the test: one for each unsettled row, and a few to spare.

    Without those, each later skip would have to be made up for by finding one more error.
    """
    return 1 + len(state.unknown_tags) + math.ceil(_SKIPS_FORESEEN * len(state.history.skipped))


def _plan(state: State, target: float, ahead: Outlook) -> Plan:
    history = state.history
    allowed = allowance(target, history.size) - _reserve(state)
    plan = cheapest(ahead, allowed, next_risk(history))
    by_hand = history.size - len(state.complete_labels) - allowance(target, history.size)
    return plan._replace(labels=min(plan.labels, max(by_hand, 0)))


def _plan_anew(now: Attempt) -> float:
    """The labels left if this attempt were given up."""
    if not now.open.any():
        return 0
    rows = now.rows[now.open]
    chances = 1 - frozen(now.state)[0].confidence[rows[:: 1 + len(rows) // 6_000]]
    return _plan(now.state, now.target, outlook(now.state, chances)).labels


def _chances(now: Attempt) -> Floats:
    """For each ranked row, the chance that its frozen label is wrong."""
    given = 1 - frozen(now.state)[0].confidence[now.rows]
    return calibration(now.state)(given)


def _learn(state: State, n: int, learning_share: float) -> list[Entry]:
    """A plain batch's rows, by the share of a label's worth that is teaching; then the likeliest
    errors."""
    history, rng = state.history, state.rng(9)
    entries = draw_batch(state, int(learning_share * n + rng.random()))
    rows = positions([entry.row for entry in entries if entry.kind == "ask"])
    entries = [entry for entry in entries if entry.kind != "ask"]
    if not state.has_model:
        return entries + _asks(rows)
    if len(rows) < n:
        ranked, originals = scored(state).rows, state.pool.originals
        waiting = np.append(rows, positions(list(history.pending)))
        ranked = ranked[~np.isin(ranked, waiting)]
        # A copy's label is likely to be mended by its twin's, so copies come last.
        copies = np.ones(len(ranked), bool)
        copies[np.unique(originals[ranked], return_index=True)[1]] = False
        copies |= np.isin(originals[ranked], originals[waiting])
        likeliest = ranked[np.argsort(copies, kind="stable")[: n - len(rows)]]
        entries += [Entry("draw", row, purpose="goal") for row in likeliest.tolist()]
        rows = rng.permutation(np.append(rows, likeliest))
    made = model_predictions(state, state.delivered, rows)
    return [*entries, record(state, rows, made), *_asks(rows)]


def _freeze(state: State, target: float, plan: Plan) -> Entry:
    """Freeze the delivered model's labels, and toss each row's coin."""
    history, count = state.history, sum(state.history.segments)
    made = model_predictions(state, state.delivered, np.arange(count))
    rng = np.random.default_rng([state.seed, 10, len(history.freezes)])
    strata = (rng.random(count) < plan.rate).astype(np.intp)
    strata[positions([*history.answered, *history.withdrawn])] = -1
    terms = {
        "rate": plan.rate,
        "risk": next_risk(history),
        "size": history.size,
        "reserve": _reserve(state),
        "positions": count,
        "expected_checks": round(plan.rate * np.sum(strata >= 0)),
    }
    return freeze_entry(state, made, strata, target, {"goal": terms})


def _prove(now: Attempt, n: int) -> list[Entry] | None:
    """The checks, and after them the rows in the order of their uncertainty."""
    state = now.state
    checks, others = now.queue(state.rng(9))
    if n <= 0 or not len(rows := np.append(checks[:n], others[:n])[:n]):
        return None
    made, rate = frozen(state)[0], now.terms["rate"]
    entries = [
        Entry("draw", row, purpose="goal", chance=rate if number < len(checks) else None)
        for number, row in enumerate(rows.tolist())
    ]
    old = rows[rows < len(made.codes)]
    said: Predictions = replace(made, codes=made.codes[old], confidence=made.confidence[old])
    return [*entries, record(state, old, said), *_asks(rows)]


def _asks(rows: Ints) -> list[Entry]:
    return [Entry("ask", row) for row in rows.tolist()]
