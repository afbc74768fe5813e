"""Dividing a pool between the audit, which is random, and the strategy, which is not."""

from collections.abc import Sequence

import numpy as np

from fewlabels._arrays import Bools, Ints


class AuditSplit:
    """A random slice of the pool in random order, and the rest.

    Each segment (the first rows, then each append) gets evenly spread random keys in (0, 1). The
    slice holds the keys below `share`, so any first stretch of it samples every segment alike, and
    an append reorders nothing.

    Attributes
    ----------
    audit_order
        The slice's rows, in the order in which they are audited.
    """

    def __init__(self, segments: Sequence[int], originals: Ints, share: float, seed: int) -> None:
        rows, keys, start = [], [], 0
        for number, count in enumerate(segments):
            # Saved projects rely on this order, and NumPy promises only its raw bits to stay.
            bits = np.random.PCG64([seed, 0, number])
            offset = (int(bits.random_raw()) >> 11) / 2**53
            size = min(count, int(np.ceil(share * count - offset)))
            rows.append(start + _smallest(bits.random_raw(count), size))
            keys.append((np.arange(size) + offset) / count)
            start += count
        self.audit_order: Ints = np.concatenate(rows)[np.argsort(np.concatenate(keys))]
        self._originals = originals
        outside = np.ones(start, dtype=bool)
        outside[self.audit_order] = False
        self._auditable = self._first_copies(self.audit_order)
        self._pickable = self._first_copies(np.flatnonzero(outside))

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
        taken[self._originals[seen]] = True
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
