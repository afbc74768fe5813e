"""A forest of randomised trees, grown and stored as plain arrays.

scikit-learn's forests spend about a millisecond a tree on overhead, which is most of a round.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from fewlabels._arrays import Bools, Floats, Ints


class Forest(NamedTuple):
    """Nodes of all trees. A row goes to `child`, or `child + 1` if its value is above the cut.

    A leaf is its own child, has an infinite cut, and votes for one class.
    """

    roots: Ints
    column: Ints
    cut: Floats
    child: Ints
    vote: Ints


def grow(
    X: Floats, y: Ints, weights: Floats, *, trees: int, tries: int, rng: np.random.Generator
) -> tuple[Forest, Floats]:
    """Grow each tree on a bootstrap sample; also return each row's out-of-bag vote shares."""
    classes = int(y.max()) + 1
    # The Poisson bootstrap's counts are independent, so leaving a row out changes no other row's.
    counts = rng.poisson(1.5, (trees, len(y)))
    counts[counts.sum(axis=1) == 0] = 1
    columns = np.ascontiguousarray(X.T, dtype=np.float32)
    bags = (counts * weights).astype(np.float32)
    seed = int(rng.integers(2**62))
    forest = Forest(*_grow(columns, y.astype(np.int32), bags, classes, tries, seed))
    held_out = _count_votes(np.array(X, np.float32, order="C"), *forest, classes, counts == 0)
    return forest, held_out / np.maximum(held_out.sum(axis=1, keepdims=True), 1)


def vote_shares(forest: Forest, X: Floats, classes: int) -> Floats:
    """The share of trees that vote for each class."""
    everyone = np.ones((len(forest.roots), len(X)), np.bool_)
    votes = _count_votes(np.array(X, np.float32, order="C"), *forest, classes, everyone)
    return votes / len(forest.roots)


@njit(cache=True, inline="always")
def _draw(state: Ints, below: int) -> int:
    """A number in [0, below) from Knuth's 64-bit congruential generator."""
    state[0] = state[0] * 6364136223846793005 + 1442695040888963407
    return (((state[0] >> 33) & 0x7FFFFFFF) * below) >> 31


@njit(cache=True, nogil=True, fastmath={"reassoc", "nsz"}, error_model="numpy")
def _best_split(
    columns: Floats, y: Ints, bag: Floats, rows: Ints, sums: Floats, tries: int, state: Ints
) -> tuple[int, np.float32]:
    """The purest of several cuts, each between the values of two rows of different classes."""
    total, left = sums[0], sums[1]
    total[:] = 0
    for row in rows:
        total[y[row]] += bag[row]
    best, best_column, best_cut = -1.0, -1, np.float32(np.inf)
    whole = total.sum()
    tried = 0
    for _ in range(8 * tries):
        column = _draw(state, len(columns))
        values = columns[column]
        first = rows[_draw(state, len(rows))]
        at = _draw(state, len(rows))
        while y[rows[at]] == y[first]:
            at = at + 1 if at + 1 < len(rows) else 0
        low, high = min(values[first], values[rows[at]]), max(values[first], values[rows[at]])
        cut = np.float32(low + (high - low) * (_draw(state, 1024) + 1) / 1026)
        if not low <= cut < high:
            continue
        left[:] = 0
        for row in rows:
            left[y[row]] += bag[row] * (values[row] <= cut)
        size = squares_left = squares_right = 0.0
        for k in range(len(left)):
            size += left[k]
            squares_left += left[k] ** 2
            squares_right += (total[k] - left[k]) ** 2
        purity = squares_left / size + squares_right / max(whole - size, 1e-30)
        if purity > best:
            best, best_column, best_cut = purity, column, cut
        tried += 1
        if tried == tries or len(rows) == 2:
            break
    return best_column, best_cut


@njit(cache=True, nogil=True)
def _grow(
    columns: Floats, y: Ints, bags: Floats, classes: int, tries: int, seed: int
) -> tuple[Ints, Ints, Floats, Ints, Ints]:
    room = 2 * bags.size
    roots = np.empty(len(bags), np.int32)
    column, cut = np.empty(room, np.uint32), np.empty(room, np.float32)
    child, vote = np.empty(room, np.uint32), np.empty(room, np.int32)
    spans = np.empty((2 * len(y), 2), np.int64)
    order = np.empty(len(y), np.uint32)
    sums = np.empty((2, classes), np.float32)
    state = np.full(1, seed)
    used = 0
    for tree in range(len(bags)):
        bag, size = bags[tree], 0
        for row in range(len(y)):
            order[size] = row
            size += bag[row] > 0
        roots[tree] = root = node = used
        spans[0, 0], spans[0, 1] = 0, size
        used += 1
        while node < used:
            start, stop = spans[node - root, 0], spans[node - root, 1]
            rows = order[start:stop]
            mixed = False
            for row in rows:
                mixed |= y[row] != y[rows[0]]
            column[node], cut[node], child[node], vote[node] = 0, np.inf, node, y[rows[0]]
            if mixed:
                best, at = _best_split(columns, y, bag, rows, sums, tries, state)
                if best < 0:
                    vote[node] = sums[0].argmax()
                else:
                    below = 0
                    for i in range(len(rows)):
                        row = rows[i]
                        rows[i], rows[below] = rows[below], row
                        below += columns[best, row] <= at
                    column[node], cut[node], child[node] = best, at, used
                    spans[used - root, 0], spans[used - root, 1] = start, start + below
                    spans[used - root + 1, 0], spans[used - root + 1, 1] = start + below, stop
                    used += 2
            node += 1
    return roots, column[:used].copy(), cut[:used].copy(), child[:used].copy(), vote[:used].copy()


@njit(cache=True, nogil=True)
def _count_votes(
    X: Floats,
    roots: Ints,
    column: Ints,
    cut: Floats,
    child: Ints,
    vote: Ints,
    classes: int,
    voting: Bools,
) -> Floats:
    votes = np.zeros((len(X), classes), np.float32)
    nodes = np.empty(16, np.uint32)
    for tree in range(len(roots)):
        # Rows descend in groups, a level at a time, so that no step waits for the one before.
        for start in range(0, len(X), 16):
            group = X[start : start + 16]
            nodes[:] = roots[tree]
            moved = True
            while moved:
                moved = False
                for i in range(len(group)):
                    node = nodes[i]
                    nodes[i] = child[node] + (group[i, column[node]] > cut[node])
                    moved |= nodes[i] != node
            for i in range(len(group)):
                votes[start + i, vote[nodes[i]]] += voting[tree, start + i]
    return votes
