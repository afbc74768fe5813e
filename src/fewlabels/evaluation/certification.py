"""Certifying frozen labels: drawing the rows that check them, and what the answers prove."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from fewlabels._arrays import Floats, Ints, Label
from fewlabels._display import Tabular
from fewlabels.errors import InputError
from fewlabels.estimates import strata as stratified
from fewlabels.estimates.betting import Checks, error_bounds, error_estimate
from fewlabels.estimates.estimate import Estimate
from fewlabels.evaluation.freezing import Request, certifying_entry, frozen, given_predictions
from fewlabels.state.history import Entry, History
from fewlabels.state.state import State, positions

Verdict = Literal["proved", "refuted", "undecided"]


@dataclass(frozen=True)
class Certificate(Tabular):
    """What the checks prove about the frozen labels.

    Attributes
    ----------
    correct
        The share of the covered rows whose frozen label is right.
    rows, left_to_people
        How many rows are covered, and how many that were not covered still have no answer.
    verdict
        Whether `correct` is at least `target`, if there is one.
    errors
        How many of the checked labels were wrong.
    open
        Whether `ask` still serves this certification.
    attempt
        Counts the certifications so far. Each runs its own 5% risk.
    brought
        Whether the predictions are someone else's.
    unmatched
        Predicted classes that are not among the learner's so far.
    incomplete
        How many of the checks lack a tag that came later, and so count as unanswered.
    """

    correct: Estimate
    rows: int
    left_to_people: int
    target: float | None
    verdict: Verdict | None
    errors: int
    min_confidence: float | None
    open: bool
    attempt: int
    brought: bool
    unmatched: list[Label]
    incomplete: int = 0

    def __str__(self) -> str:
        correct = self.correct
        whose = "the given predictions" if self.brought else "the frozen model's labels"
        late = bool(self.incomplete) * (
            f" {self.incomplete:,} checks lack a later tag, and count once they are reviewed."
        )
        if not correct.n:
            return f"None of {whose} for {correct.describes} has been checked yet.{late}"
        skipped = f", {correct.unknown:,} skipped" if correct.unknown else ""
        text = (
            f"{correct} of {whose} are right, among {correct.describes} "
            f"({correct.n:,} checked, {self.errors:,} wrong{skipped}).{late}"
        )
        if self.target is not None:
            text += f" The target of {100 * self.target:g}% is {self.verdict}."
        if self.attempt > 1:
            text += f" This is attempt {self.attempt}, and each attempt runs its own 5% risk."
        return text


def certifying(history: History) -> bool:
    """Whether the latest freeze is a certification's, open or not, rather than a goal's."""
    return bool(history.freezes) and "goal" not in history.freezes[-1].detail


def certify(state: State, request: Request, target: float | None, *, restart: bool) -> Certificate:
    """Start a certification, unless the latest one is what is being asked about."""
    history, given = state.history, given_predictions(state, request)
    if state.pursues("right"):
        raise InputError(
            "The goal checks the machine's labels itself: `fewlabels goal` says where it stands. "
            "To certify by hand, first end it with `goal --clear` (clear_goal() in Python)."
        )
    before = len(history.freezes)
    if not restart and certifying(history):
        freeze, now = history.freezes[-1], certificate(state)
        same = request.min_confidence in (None, now.min_confidence)
        same &= given is None or given.digest == freeze.detail["brought"]
        if now.open and not same:
            raise InputError(
                "Another certification is open. To give it up and freeze anew, use --restart "
                "(restart=True in Python)."
            )
        if target is None and request.is_empty:
            return now
        if same and (now.open or not training_went_on(state)):
            if freeze.stopped or target not in (None, freeze.target):
                _record(state, "continue", target or freeze.target)
            return certificate(state)
    entry = certifying_entry(state, request, given, target)
    with history.writing() as entries:
        if len(history.freezes) != before:
            raise InputError("Someone else started a certification just now; look at that first.")
        entries.append(entry)
    return certificate(state)


def stop(state: State) -> Certificate:
    """End the latest certification."""
    if not certifying(state.history):
        raise InputError("There is no certification to stop.")
    if not (freeze := state.history.freezes[-1]).stopped:
        _record(state, "stop", freeze.target)
    return certificate(state)


def certificate(state: State) -> Certificate:
    """Where the latest certification stands."""
    history = state.history
    freeze, checks = history.freezes[-1], _checks(state)
    rows, floor = int(checks.sizes.sum()), freeze.detail["min_confidence"]
    answered = int((~np.isnan(checks.wrong)).sum())
    least, most = error_bounds(checks)
    guess = error_estimate(checks) if answered else rows / 2
    value, low, high = ((rows - n) / rows for n in (min(max(guess, least), most), most, least))
    verdict: Verdict | None = None
    if (target := freeze.target) is not None:
        verdict = "proved" if low >= target else "refuted" if high < target else "undecided"
    describes = f"the {rows:,} rows that no person had labelled"
    if floor is not None:
        describes += f" and whose confidence is {floor:g} or more"
    skipped = sum(draw.row in history.skipped for draw in freeze.draws)
    return Certificate(
        Estimate(value, low, high, answered, skipped, describes),
        rows,
        len(_uncovered(state, positions([*history.answered, *history.withdrawn]))),
        target,
        verdict,
        int(np.nansum(checks.wrong)),
        floor,
        not freeze.stopped and verdict != "refuted",
        len(history.freezes),
        bool(freeze.detail["brought"]),
        sorted(state.target.classes_among(frozen(state)[0].classes) - set(state.classes), key=str),
        sum(draw.row in state.unknown_tags for draw in freeze.draws),
    )


def training_went_on(state: State) -> bool:
    """Whether labels have come since the freeze that the certification did not call for."""
    history = state.history
    freeze, strata = history.freezes[-1], frozen(state)[1]
    called_for = {draw.row for draw in freeze.draws}
    return any(
        history.answered[row] > freeze.position
        and row not in called_for
        and not history.asked.get(row, np.inf) < freeze.position
        and not (freeze.detail["min_confidence"] and row < len(strata) and strata[row] < 0)
        for row in history.labels
    )


def draw_checks(state: State, n: int) -> list[Entry]:
    """The entries that ask for up to `n` rows, if the latest certification still wants any."""
    now = certificate(state)
    if not now.open:
        return []
    if now.verdict == "proved" and len(rest := _uncovered(state, state.seen)):
        confidence = frozen(state)[0].confidence[rest]
        return [
            Entry("ask", row) for row in rest[np.argsort(confidence, kind="stable")[:n]].tolist()
        ]
    history, strata = state.history, frozen(state)[1]
    freeze, checks = history.freezes[-1], _checks(state)
    plan = _plan(state, checks)
    rng = np.random.default_rng([state.seed, 3, len(history.freezes), len(freeze.draws)])
    left = strata.copy()
    left[positions([draw.row for draw in freeze.draws])] = -1
    queues = [rng.permutation(np.flatnonzero(left == k)) for k in range(len(checks.sizes))]
    sizes, waiting = positions([len(queue) for queue in queues]), list(map(iter, queues))
    # Recording the plan fixes the bets before anyone sees the rows, whatever later releases do.
    detail = {"_risks": plan.risks.tolist(), "_weights": plan.weights.tolist()}
    draws, asks = [], []
    for stratum, chance in stratified.draws(sizes, plan.weights, rng):
        row = int(next(waiting[stratum]))
        draws.append(Entry("draw", row, purpose="certify", chance=chance))
        if not any(
            row in known for known in (history.answered, history.pending, history.withdrawn)
        ):
            asks.append(Entry("ask", row))
        if len(asks) == n:
            break
    if draws:
        draws[0] = draws[0]._replace(detail=detail)
    return draws + asks


def _record(state: State, action: str, target: float | None) -> None:
    with state.history.writing() as entries:
        entries.append(Entry("freeze", detail={"action": action, "target": target}))


def _uncovered(state: State, but: Ints) -> Ints:
    return np.setdiff1d(np.flatnonzero(frozen(state)[1] < 0), but, assume_unique=True)


def _checks(state: State) -> Checks:
    history, (made, strata) = state.history, frozen(state)
    draws, sizes = history.freezes[-1].draws, np.bincount(strata[strata >= 0])
    rows = positions([draw.row for draw in draws])
    plans: Floats = np.empty((2, len(draws), len(sizes)))
    for number, draw in enumerate(draws):
        own = draw.detail and (draw.detail["_risks"], draw.detail["_weights"])
        plans[:, number] = own or plans[:, number - 1]
    told = state.complete_labels
    wrong = [
        told[row] != made.classes[made.codes[row]] if row in told else np.nan
        for row in rows.tolist()
    ]
    return Checks(sizes, strata[rows], plans[0], plans[1], np.array(wrong, dtype=float))


def _plan(state: State, checks: Checks) -> stratified.Plan:
    detail, known = state.history.freezes[-1].detail, ~np.isnan(checks.wrong)
    strata, count = checks.strata[known], len(checks.sizes)
    checked = np.bincount(strata, minlength=count) + detail["_checked"]
    errors = np.bincount(strata, checks.wrong[known], count) + detail["_errors"]
    uncertainties = np.array(detail["_doubts"])
    return stratified.plan(checks.sizes, uncertainties, checked, errors, len(checks.strata))
