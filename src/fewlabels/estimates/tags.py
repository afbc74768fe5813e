"""Figures for rows with tags, from an audit. Each is a value, a low and a high end, stacked."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from fewlabels._arrays import Bools, Floats, Ints
from fewlabels.estimates.audit import Audit
from fewlabels.estimates.confusion import SIMULATIONS, f1, spanning, worst_misses
from fewlabels.estimates.estimate import TAIL, Z

_PRIOR_ROWS = 2
_MOST_GROUPS = 1_000
_UNKNOWN = np.array([0.5, 0.0, 1.0])


@dataclass(frozen=True)
class TagAudit:
    """Like an `Audit`, with a column for each tag.

    Attributes
    ----------
    y
        1 or 0; NaN on a line without a label, and for a tag that is unknown on it.
    held_out, kept_in
        Each tag's chance, and then 1 or 0 for each: whether it is given.
    judged
        Whether the line was first answered when the tag was there to be given. Those lines are a
        uniform sample too, whichever of the earlier ones have been reviewed since.
    """

    y: Floats
    labeled: Bools
    judged: Bools
    rows: Ints
    held_out: Floats
    kept_in: Floats
    seen: Floats
    confidences: Floats
    comparable: Ints
    overlap: float

    @cached_property
    def counted(self) -> Bools:
        """By line and tag, whether the tag's figures rest on the line."""
        return _narrower(np.isnan(self.y) & self.labeled[:, None], self.judged, self.rows)

    def of_tag(self, tag: int) -> Audit:
        """The task of one tag, with class 0 for having it. The chances are the model's own."""
        lines, both = self.counted[:, tag], np.stack([self.held_out[:, tag], self.kept_in[:, tag]])
        truth = np.nan_to_num(1 - self.y[lines, tag], nan=-1).astype(np.intp)
        held_out, kept_in = np.stack([both, 1 - both], axis=-1)[:, lines]
        return Audit(
            truth, self.rows[lines], held_out, kept_in, self.seen[lines], overlap=self.overlap
        )

    def of_decisions(self, tag: int) -> Audit:
        """As `of_tag`, with the chances moved to the side of a half that the decisions are on."""
        audit, column = self.of_tag(tag), self.y.shape[1] + tag

        def moved(chances: Floats, outputs: Floats) -> Floats:
            given = outputs[self.counted[:, tag], column] > 0
            own = np.where(given, chances[:, 0].clip(0.5), chances[:, 0].clip(max=0.499))
            return np.column_stack([own, 1 - own])

        held_out, kept_in = moved(audit.held_out, self.held_out), moved(audit.kept_in, self.kept_in)
        return replace(audit, held_out=held_out, kept_in=kept_in)

    def of_rows(self, confidence: Callable[[Floats], Floats]) -> Audit:
        """The task of whole rows. Each is of class 0, which is predicted if every tag is right."""
        lines, known = whole_rows(self.y, self.labeled, self.judged, self.rows)

        def scored(outputs: Floats) -> Floats:
            right = (np.hsplit(outputs, 2)[1] == self.y).all(axis=1)
            return (np.column_stack([right, ~right]) * confidence(outputs)[:, None].clip(1e-9))[
                lines
            ]

        comparable = (np.cumsum(lines) - 1)[self.comparable[lines[self.comparable]]]
        kept = self.rows[lines], scored(self.held_out), scored(self.kept_in), self.seen[lines]
        truth = np.where(known, 0, -1)[lines]
        return Audit(truth, *kept, self.confidences, comparable, self.overlap)


def whole_rows(y: Floats, labeled: Bools, judged: Bools, rows: Ints) -> tuple[Bools, Bools]:
    """The lines that a figure of whole rows rests on, and those on which every tag is known."""
    gaps = np.isnan(y) & labeled[:, None]
    lacking, since = np.any(gaps, axis=1), np.all(judged[:, gaps.any(axis=0)], axis=1)
    return _narrower(lacking[:, None], since[:, None], rows)[:, 0], labeled & ~lacking


def _narrower(gaps: Bools, judged: Bools, rows: Ints) -> Bools:
    """All lines, gaps and all, or only the `judged`: whichever gives the narrower interval."""

    def width(lines: Bools) -> Floats:
        n = rows @ lines
        return rows @ (gaps & lines) / n.clip(1) + Z / np.sqrt(n + Z**2)

    return judged | (width(np.ones_like(judged)) <= width(judged))


def expected_f1(chances: Floats, given: Floats) -> tuple[float, Floats]:
    """The micro-F1 and each tag's F1, if the `chances` are right."""
    hits, sizes = 2 * (chances * given).sum(axis=0), (chances + given).sum(axis=0)
    return float(hits.sum() / max(sizes.sum(), 1e-9)), hits / sizes.clip(1e-9)


def f1_scores(audit: TagAudit, among: Bools, expected: tuple[float, Floats]) -> Floats:
    """Micro-F1, and the macro-F1 of the tags in `among`, by a Bayesian bootstrap of whole rows.

    As for classes, the intervals span both readings of copies. An audit meets few rows of a rare
    tag, so in the value of macro-F1 the model's `expected_f1` makes up for them.
    """
    scores = partial(_f1_scores, audit, among, expected)
    one = scores(np.zeros(len(audit.rows)))
    return spanning(one, scores(audit.seen)) if audit.seen.any() else one


def _f1_scores(
    audit: TagAudit, among: Bools, expected: tuple[float, Floats], seen: Floats
) -> Floats:
    y, gaps = np.nan_to_num(audit.y), audit.counted & np.isnan(audit.y)
    known = audit.counted & ~gaps
    if not (y * known).any():
        return np.column_stack([_UNKNOWN, _UNKNOWN])
    held_out, kept_in = (np.hsplit(outputs, 2)[1] for outputs in (audit.held_out, audit.kept_in))
    given = held_out + seen[:, None] * (kept_in - held_out)
    right, wrong = given * y * known, np.abs(given - y) * known
    hits, errors = audit.rows @ right, audit.rows @ wrong
    micro = f1(hits.sum(), errors.sum())
    usual = (expected[1] * micro / expected[0]).clip(max=1) if expected[0] else micro
    each = f1(hits + _PRIOR_ROWS * usual, errors + 2 * _PRIOR_ROWS * (1 - usual))
    value = np.array([micro, each[among].mean()])

    # At worst an unknown row has none of the tags it is given, and as many others as any row has.
    unsure, missable = given * gaps, (1 - given) * gaps
    missed = np.minimum(missable.sum(axis=1, keepdims=True), y.sum(axis=1).max())
    rng = np.random.default_rng(0)
    true, false, either, misses = _bootstrap(audit, [right, wrong, unsure, missed], rng)

    # A late tag is scaled up to all lines. One imagined row is all wrong, or half of one all right.
    scale = audit.rows.sum() / (audit.rows @ audit.counted).clip(1)
    size, late = max((y + given)[audit.labeled].sum(axis=1).mean(), 1), scale.max() - 1
    bad, good = (rng.gamma(shape, size=SIMULATIONS) for shape in (1, 0.5))
    micro_low = f1(true @ scale, (false + either) @ scale + misses[:, 0] + bad * (size + late))
    micro_high = f1((true + either) @ scale + good * (size / 2 + late), false @ scale)

    # As for classes, each tag has an imagined error, or half an imagined hit.
    worst = worst_misses(
        hits, errors + audit.rows @ unsure, among, round(audit.rows @ missed[:, 0])
    )
    worst = np.maximum(worst, (audit.rows * audit.labeled) @ missable)
    lows = f1(true, false + either + rng.gamma(1 + worst, size=true.shape))
    highs = f1(true + either + rng.gamma(0.5, size=true.shape), false)
    low = np.quantile([micro_low, lows[:, among].mean(axis=1)], TAIL, axis=1)
    high = np.quantile([micro_high, highs[:, among].mean(axis=1)], 1 - TAIL, axis=1)
    return np.stack([value, np.minimum(value, low), np.maximum(value, high)])


def _bootstrap(audit: TagAudit, counts: list[Floats], rng: np.random.Generator) -> list[Floats]:
    """The sum of each over the lines, for many draws of their weights. Many lines share draws."""
    lines, spread = np.arange(len(audit.rows)), audit.of_tag(0).design_effect
    groups = sparse.csr_matrix((audit.rows, (lines % _MOST_GROUPS, lines)))
    weights = rng.gamma(1 / spread, spread, (SIMULATIONS, groups.shape[0]))
    return [weights @ (groups @ values) for values in counts]
