"""An attempt at the proof: frozen labels, their checks, and what the answers show so far."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fewlabels._arrays import Bools, Floats, Ints
from fewlabels.estimates import acceptance
from fewlabels.estimates.acceptance import Evidence, allowance
from fewlabels.evaluation.freezing import frozen
from fewlabels.state.history import Freeze, History
from fewlabels.state.state import State, positions

RISK = 0.05
"""The chance that a finish is wrong, over all the attempts that could have led to it."""
_RISK_TAKEN = 0.8
_SIMULATIONS = 32


def next_risk(history: History) -> float:
    """A new attempt takes most of the risk that the earlier ones have left."""
    earlier = [f for f in history.freezes if "goal" in f.detail and not _lapsed(f, history)]
    return _RISK_TAKEN * (RISK - sum(freeze.detail["goal"]["risk"] for freeze in earlier))


def unsettled(state: State) -> set[int]:
    """The answered rows that are not known to be right: skipped, or with an unknown tag."""
    return state.history.skipped | state.unknown_tags.keys()


def current(state: State, target: float) -> "Attempt | None":
    """The attempt under way, if there is one."""
    freezes = state.history.freezes
    if not freezes or "goal" not in freezes[-1].detail or freezes[-1].stopped:
        return None
    if _lapsed(freezes[-1], state.history):
        return None
    key = state.history.version, freezes[-1].position, target
    return state.cached("attempt", lambda: Attempt(state, target), key=key)


def _lapsed(freeze: Freeze, history: History) -> bool:
    """Whether more rows have been appended than the attempt was expected to check.

    Checking anew is then cheaper than labelling them all. No answer has a part in this, so the
    larger pool starts with the whole of the risk.
    """
    terms = freeze.detail["goal"]
    return bool(sum(history.segments) - terms["positions"] > terms["expected_checks"])


@dataclass
class Attempt:
    """The latest freeze, judged against `target`. It describes one state of the labels."""

    state: State
    target: float

    @property
    def terms(self) -> dict[str, Any]:
        """What was fixed before the coins were tossed."""
        return dict(self.state.history.freezes[-1].detail["goal"])

    @property
    def rows(self) -> Ints:
        """The rows under test, the most uncertain first."""

        def rank() -> Ints:
            made, strata = frozen(self.state)
            rows = np.flatnonzero(strata >= 0)
            return rows[np.argsort(made.confidence[rows], kind="stable")]

        return self.state.cached("ranking", rank, key=self.state.history.freezes[-1].position)

    @cached_property
    def unlabeled(self) -> Bools:
        """For each row of the pool, whether the machine's label or an unknown tag would go out."""
        history = self.state.history
        found = np.ones(sum(history.segments), bool)
        found[positions([*self.state.complete_labels, *history.withdrawn])] = False
        return found

    @cached_property
    def outside(self) -> Ints:
        """Rows without a label that are not under test, such as appended ones."""
        found = self.unlabeled.copy()
        found[self.rows] = False
        return np.flatnonzero(found)

    @cached_property
    def evidence(self) -> Evidence:
        """What people have found. A row's answer counts though the row be withdrawn since."""
        history, (made, strata) = self.state.history, frozen(self.state)
        gone = {row: history.votes.get(row) for row in history.withdrawn}
        told = {row: [*votes.values()][-1] for row, votes in gone.items() if votes}
        told |= self.state.complete_labels
        wrong, right = np.zeros((2, len(strata)), bool)
        for row, label in told.items():
            if row < len(strata) and strata[row] >= 0:
                (right if label == made.classes[made.codes[row]] else wrong)[row] = True
        rows = self.rows
        return Evidence(strata[rows] == 1, wrong[rows], right[rows], self.unlabeled[rows])

    @cached_property
    def allowed(self) -> int:
        """The errors that the test is to rule out more than."""
        return allowance(self.target, self.terms["size"]) - int(self.terms["reserve"])

    @cached_property
    def tolerated(self) -> int:
        """The errors among the checks that may lie beyond the cut."""
        terms = self.terms
        return acceptance.tolerated_errors(
            self.allowed, terms["rate"], terms["risk"], len(self.rows)
        )

    @cached_property
    def most_errors(self) -> int:
        """The bound on the wrong labels in the whole export."""
        tested = acceptance.most_errors(self.evidence, self.allowed, self.tolerated)
        return tested + len(self.outside)

    @cached_property
    def open(self) -> Bools:
        """For each row under test, whether people may still answer it."""
        return self.evidence.exposed & ~np.isin(self.rows, list(unsettled(self.state)))

    @property
    def waiting(self) -> Bools:
        """For each row under test, whether it is a check that the proof still needs."""
        return self.evidence.checks & self.open & (self.tolerated >= 0)

    def labels_left(self, chances: Floats) -> int:
        """A forecast of the labels to the finish, given each ranked row's chance of being wrong.

        It is exact once the checks are answered, unless more errors must be found beyond the cut.
        """
        checks, _, right, _ = evidence = self.evidence
        waiting = self.waiting
        ranks, rng = np.flatnonzero(checks), np.random.default_rng(0)
        outside = len(set(self.outside.tolist()) - unsettled(self.state))
        # Most rows are no checks, so only the checks are simulated, and the rest worked out once.
        draws = rng.random((_SIMULATIONS if waiting.any() else 1, len(ranks))) < chances[ranks]
        suspects = np.where(waiting[ranks], draws, ~right[ranks])
        ends = np.append(0, ranks + 1)
        cuts = [ends[acceptance.cut(suspect, self.tolerated)] for suspect in suspects]
        cut = int(np.mean(cuts)) if self.tolerated >= 0 else len(checks)
        answered = evidence._replace(exposed=evidence.exposed & ~waiting)
        excess = acceptance.errors_given_cut(answered, self.allowed, cut) + len(self.outside)
        excess -= allowance(self.target, self.state.history.size)
        # Before the cut any row may be wrong, so each label lowers the bound. Beyond it, only an
        # error does, until no more rows are left than may be wrong.
        queue = np.flatnonzero(self.open & ~waiting)
        gains = np.append(np.ones(outside), np.where(queue < cut, 1, chances[queue]))
        needed = int(np.searchsorted(np.cumsum(gains), excess)) + 1 if excess > 0 else 0
        by_hand = self.unlabeled.sum() - allowance(self.target, self.state.history.size)
        return int(min(waiting.sum() + min(needed, len(gains)), by_hand))

    def queue(self, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """The rows that nobody has been asked for: the checks, shuffled, and the rest in order."""
        history, checks = self.state.history, self.waiting
        new = self.open & ~np.isin(self.rows, list(history.pending))
        outside = np.setdiff1d(self.outside, positions([*unsettled(self.state), *history.pending]))
        rest = np.append(outside, self.rows[new & ~checks])
        return rng.permutation(self.rows[new & checks]), rest
