"""The paper's theorems: for each, the settings that it prescribes and the bound that it promises.

The symbols are the paper's. Rows are no longer than `radius` (R), counting any intercept. Some
weights θ* lie within `distance` (S) of the start at 0. Where a theorem needs it, θ* gives every row
a margin of at least `separation` (ρ*). Bounds are on expectations over the draws.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from scipy.optimize import minimize_scalar

from fewlabels.errors import InputError, unknown_name
from fewlabels.stream.primitives import LossMap
from fewlabels.stream.settings import check_number

# The least and the greatest −ℓ'(u) over u ≤ 0: the paper's c1 and c2.
_PULLS = {"logistic": (0.5, 1.0), "hinge": (1.0, 1.0), "smooth-hinge": (1.0, 1.0)}
_POLYAK_RULES = ("polyak", "worst-label", "absolute-error", "uncertainty")


class Guarantee(NamedTuple):
    """`settings` are options of `StreamClassifier`, under which `bound` holds."""

    settings: dict[str, Any]
    bound: float


def _guarantee(bound: float, **settings: Any) -> Guarantee:
    plain = {"rate": None, "step": "constant", "fit_intercept": False, "simulate": True}
    return Guarantee(plain | settings, bound)


def _reach(radius: float, distance: float, classes: int) -> float:
    """R², or 2R² with many classes, where a step moves two lines."""
    check_number("radius", radius)
    check_number("distance", distance)
    return radius**2 * (2 if classes > 2 else 1)


def lemma(*, alpha: float, beta: float, distance: float) -> Guarantee:
    """The key lemma, for any chance π and evaluation loss ℓ̃. It bounds the sum of ℓ̃ over the rows.

    It needs π ℓ'² R² ≤ α ℓ̃ and π (−ℓ') (ρ* − u) ≥ β ℓ̃ for every margin u. For a convex ℓ̃, the
    bound over the number of rows also holds for the averaged iterate.

    >>> guarantee = lemma(alpha=2, beta=1, distance=3)
    >>> guarantee.settings["step_size"], guarantee.bound
    (0.5, 18.0)
    """
    for name, value in ("alpha", alpha), ("beta", beta), ("distance", distance):
        check_number(name, value)
    return _guarantee(distance**2 * alpha / beta**2, step_size=beta / alpha)


def _by_lemma(alpha: float, beta: float, distance: float, **settings: Any) -> Guarantee:
    general = lemma(alpha=alpha, beta=beta, distance=distance)
    return Guarantee(general.settings | settings, general.bound)


def mistakes(
    *,
    radius: float,
    distance: float,
    separation: float,
    omega: float = 1.0,
    loss: str = "logistic",
    absolute_error: bool = False,
    classes: int = 2,
) -> Guarantee:
    """Theorem 1: a bound on the number of mistakes, when only mistakes are sampled.

    They are sampled with chance ω, or with `absolute_error` in proportion to σ(−u).

    >>> mistakes(radius=1, distance=8, separation=2, omega=0.5).bound
    128.0
    """
    if loss not in _PULLS:
        raise unknown_name("loss with a bounded slope", loss, _PULLS)
    if loss == "logistic" and classes > 2:
        raise InputError("With many classes, this theorem needs 'hinge' or 'smooth-hinge'.")
    check_number("omega", omega, most=1)
    check_number("separation", separation)
    least, greatest = _PULLS[loss]
    # On a mistake σ(−u) is at least a half, which costs a factor of 2 at the same step.
    share = omega / 2 if absolute_error else omega
    alpha = share * greatest**2 * _reach(radius, distance, classes)
    rule = "mistake-error" if absolute_error else "zero-one"
    return _by_lemma(alpha, share * least * separation, distance, loss=loss, rule=rule, omega=omega)


def _mu(separation: float, mu: float | None) -> float:
    check_number("separation", separation, above=1)
    least = math.sqrt(2) / (separation - 1)
    if mu is not None and not mu >= least:
        raise InputError(f"mu must be at least √2 / (separation − 1) = {least:g}, not {mu!r}.")
    return least if mu is None else mu


def squared_hinge(
    *,
    radius: float,
    distance: float,
    separation: float,
    beta: float = 1.0,
    mu: float | None = None,
    classes: int = 2,
) -> Guarantee:
    """Theorem 2: a bound on the sum of squared hinge losses, whatever the number of rows.

    >>> squared_hinge(radius=1, distance=8, separation=2).bound
    64.0
    """
    check_number("beta", beta, most=2)
    return _by_lemma(
        *(beta * _reach(radius, distance, classes), beta, distance),
        loss="squared-hinge",
        rule="root-ratio",
        omega=beta / 2,
        rule_options={"mu": _mu(separation, mu)},
    )


def squared_hinge_labels(
    rows: int,
    *,
    radius: float,
    distance: float,
    separation: float,
    beta: float = 1.0,
    mu: float | None = None,
    classes: int = 2,
) -> float:
    """Theorem 2's bound on the number of rows sampled, which grows as the root of `rows`.

    >>> round(squared_hinge_labels(5000, radius=1, distance=8, separation=2))
    400
    """
    check_number("beta", beta, most=2)
    root = math.sqrt(_reach(radius, distance, classes) * beta * rows)
    return min(root * distance * _mu(separation, mu), beta * rows) / 2


def smooth_hinge(
    *,
    radius: float,
    distance: float,
    separation: float,
    smoothness: float = 2.0,
    beta: float = 1.0,
    classes: int = 2,
) -> Guarantee:
    """Theorem 3: a bound on the sum of generalised smooth hinge losses.

    >>> round(smooth_hinge(radius=1, distance=8, separation=2, smoothness=3).bound, 1)
    37.5
    """
    check_number("beta", beta, most=1)
    check_number("separation", separation, above=1)
    if not smoothness >= 1:
        raise InputError(f"smoothness must be at least 1, not {smoothness!r}.")
    # A concave function over a linear one has one peak, so a bounded search finds it.
    peak = minimize_scalar(
        lambda u: (u**smoothness - 1) / (separation - u), bounds=(0, 1), options={"xatol": 1e-12}
    )
    alpha = beta * max(-float(peak.fun), 1 / separation) * _reach(radius, distance, classes)
    return _by_lemma(
        *(alpha, beta, distance),
        loss="smooth-hinge",
        smoothness=smoothness,
        rule="smooth-hinge",
        omega=beta,
        rule_options={"separation": separation},
    )


def convex(
    rows: int,
    loss_map: LossMap,
    *,
    curvature: float,
    deviation: float,
    distance: float,
    least: float,
) -> Guarantee:
    """Theorem 4: a bound on the mean loss, for any convex loss and noisy labels.

    The chance is `loss_map` of a row's *expected* loss, which no rule can know, so the settings
    name the step alone. F = E Π(expected loss) has the `curvature` L and the minimum `least`, and
    `deviation` (σ) bounds the noise of the sampled gradient.

    >>> guarantee = convex(200, LossMap("clipped"), curvature=1, deviation=1, distance=1, least=0)
    >>> round(guarantee.bound, 3)
    0.547
    """
    for name, value in ("rows", rows), ("curvature", curvature), ("distance", distance):
        check_number(name, value)
    terms = least, deviation * distance * math.sqrt(2 / rows), curvature * distance**2 / rows
    bound = sum(map(loss_map.inverse, terms))
    return _guarantee(bound, step_size=1 / (curvature + deviation / distance * math.sqrt(rows / 2)))


def polyak(
    rows: int,
    *,
    radius: float,
    distance: float,
    best_loss: float,
    rule: str = "polyak",
    beta: float = 1.0,
    cap: float = 1.0,
    c: float = 0.5,
    classes: int = 2,
) -> Guarantee:
    """Theorem 5: a bound on the mean logistic loss under Adaptive-Weight Sampling.

    `best_loss` is the mean loss of any weights within `distance`, and `cap` is ρ. The settings hold
    the least ω with which `rule` qualifies. A lower ω, or a `rate`, voids the bound.

    >>> round(polyak(1000, radius=1, distance=10, best_loss=0.1).bound, 3)
    0.3
    """
    if rule not in _POLYAK_RULES:
        raise unknown_name("rule for this theorem", rule, _POLYAK_RULES)
    if rule == "uncertainty" and classes > 2:
        raise InputError("With many classes the theorem's label-free rule is 'worst-label'.")
    if not 0 < c < 1:
        raise InputError(f"c must lie between 0 and 1, not {c!r}.")
    check_number("rows", rows)
    check_number("cap", cap)
    check_number("beta", beta, most=2 * (1 - c))
    reach = _reach(radius, distance, classes)
    kappa = beta * min(2 / reach, cap)
    return _guarantee(
        cap * beta * best_loss / (c * kappa) + distance**2 / (2 * c * kappa * rows),
        step="polyak",
        step_size=beta,
        cap=cap,
        rule=rule,
        omega=beta / (2 * (1 - c)) * (cap * reach if rule == "absolute-error" else 1),
        rule_options={"radius": radius} if rule == "uncertainty" else None,
    )
