"""Dividing a pool between the audit, which is random, and the strategy, which is not."""

from collections.abc import Collection, Sequence
from functools import cached_property
from numbers import Real
from typing import Any, Literal

import numpy as np

from fewlabels._arrays import Bools, Ints
from fewlabels.errors import InputError

AuditShare = float | Literal["auto"]

USUAL_SHARE = 0.2
"""What "auto" sets aside of the pool, and the least that it draws of each batch."""


def checked_audit(audit: Any) -> AuditShare:
    """The `audit` option, as a learner keeps it."""
    if isinstance(audit, str) and audit == "auto":
        return "auto"
    if not isinstance(audit, Real) or not 0 <= float(audit) <= 1:
        raise InputError(f'audit is a share of each batch, from 0 to 1, or "auto"; got {audit!r}.')
    return float(audit)


class AuditSplit:
    """A random slice of the pool in random order, and the rest.

    Each segment (the first rows, then each append) gets evenly spread random keys in (0, 1). The
    slice holds the keys below `share`, so any first stretch of it samples every segment alike, and
    an append reorders nothing. Withdrawn rows drop out of the order, and reorder nothing either.

    Attributes
    ----------
    share
        The slice's share of the pool.
    audit_order
        The slice's rows, in the order in which they are audited.
    """

    def __init__(
        self,
        segments: Sequence[int],
        originals: Ints,
        share: AuditShare,
        seed: int,
        withdrawn: Collection[int] = (),
    ) -> None:
        self.share = USUAL_SHARE if share == "auto" else share
        self._segments, self._originals, self._seed = list(segments), originals, seed
        self._withdrawn = list(withdrawn)
        rows, keys, start = [], [], 0
        for number, count in enumerate(segments):
            # Saved projects rely on this order, and NumPy promises only its raw bits to stay.
            bits = np.random.PCG64([seed, 0, number])
            offset = (int(bits.random_raw()) >> 11) / 2**53
            size = min(count, int(np.ceil(self.share * count - offset)))
            rows.append(start + _smallest(bits.random_raw(count), size))
            keys.append((np.arange(size) + offset) / count)
            start += count
        self._present = np.ones(start, dtype=bool)
        self._present[self._withdrawn] = False
        order = np.concatenate(rows)[np.argsort(np.concatenate(keys))]
        self.audit_order: Ints = order[self._present[order]]
        outside = self._present.copy()
        outside[self.audit_order] = False
        self._auditable = self._first_copies(self.audit_order)
        self._pickable = self._first_copies(np.flatnonzero(outside))

    @cached_property
    def whole(self) -> "AuditSplit":
        """The split whose slice is the whole pool. Its order begins with this one's."""
        return AuditSplit(self._segments, self._originals, 1.0, self._seed, self._withdrawn)

    def candidates(self, seen: Ints) -> Ints:
        """Rows that a strategy may pick, ascending: none in the slice, no two alike, none seen."""
        return self._pickable[self._is_new(self._pickable, seen)]

    def next_audit(self, seen: Ints, n: int) -> Ints:
        """The next `n` rows of the slice, passing over rows like one that has been seen."""
        ahead = self._auditable[: n + len(seen)]
        return ahead[self._is_new(ahead, seen)][:n]

    def copies_left(self, seen: Ints, n: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Up to `n` rows once only copies remain: the slice's in order, then others at random."""
        left = np.ones(len(self._originals), dtype=bool)
        left[seen] = False
        audit = self.audit_order[left[self.audit_order]][:n]
        left[self.audit_order] = False
        return audit, rng.permutation(np.flatnonzero(left))[: n - len(audit)]

    def _is_new(self, rows: Ints, seen: Ints) -> Bools:
        taken = np.zeros(len(self._originals), dtype=bool)
        taken[self._originals[seen[self._present[seen]]]] = True
        return ~taken[self._originals[rows]]

    def _first_copies(self, rows: Ints) -> Ints:
        groups = self._originals[rows]
        first = np.empty(len(self._originals), dtype=np.intp)
        first[groups[::-1]] = rows[::-1]
        return rows[first[groups] == rows]


def _smallest(values: Ints, n: int) -> Ints:
    """The positions of the `n` smallest values, smallest first."""
    first = np.argpartition(values, n - 1)[:n]
    return first[np.argsort(values[first])]
