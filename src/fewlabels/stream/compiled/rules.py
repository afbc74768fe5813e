"""A row's chance of being bought: the sampling rules, and the steering that holds the rate."""

import math
from typing import Any

from fewlabels._arrays import Floats, Ints
from fewlabels.stream.compiled.draws import BUY, blurred, uniform
from fewlabels.stream.compiled.losses import HUGE, differentiate, lead_of, margin_of
from fewlabels.stream.compiled.options import inner, per_row
from fewlabels.stream.compiled.vectors import clip
from fewlabels.stream.settings import Loss, Rule

NO_OPINION = -1.0
"""The utility of a row that the rule cannot rank. It is bought at the plain rate."""

# The count of labels stays within this share of its due, and within this many labels of it.
_SLACK_SHARE, _MOST_SLACK = 0.07, 25.0
_FEW_LABELS = 1024
_NOVEL = 10.0  # in a column's scale


@inner
def _squared_length(control: Any, units: Floats, values: Floats, columns: Ints) -> float:
    total = float(control.intercept)
    for j in range(len(values)):
        place = columns[j] + 1 if len(columns) else j + 1
        value = clip((values[j] - units[0, place]) * units[1, place], -HUGE, HUGE)
        total += value * value
    return total


@inner
def _polyak_need(control: Any, per_class: Any, label: int, length: float) -> float:
    """min(ρ ‖g‖² / ℓ, 1): the least chance that the Polyak theorem allows, but for its factor."""
    loss, squares = differentiate(control, per_class, label)
    return clip(control.cap * length * squares / loss, 0.0, 1.0) if loss > 0.0 else 0.0


@inner
def _loss_utility(control: Any, per_class: Any, label: int) -> float:
    """The rules that are functions of the row's true margin or loss."""
    rule, margin = control.rule, margin_of(per_class, label)
    loss, squares = differentiate(control, per_class, label)
    if rule == Rule.ZERO_ONE:
        return 1.0 if margin <= 0.0 else 0.0
    if rule == Rule.ABSOLUTE_ERROR or rule == Rule.MISTAKE_ERROR:
        if rule == Rule.MISTAKE_ERROR and margin > 0.0:
            return 0.0
        if control.loss == Loss.LOGISTIC:
            return -math.expm1(-loss)
        return 1.0 / (1.0 + math.exp(margin))
    if rule == Rule.EXPONENTIAL:
        return -math.expm1(-loss)
    if rule == Rule.CLIPPED:
        return clip(loss, 0.0, 1.0)
    if rule == Rule.POWER:
        return clip(math.pow(loss / control.b, control.a), 0.0, 1.0)
    if rule == Rule.SMOOTH_HINGE:
        pull = math.sqrt(squares / 2.0 if len(per_class) > 2 else squares)
        return loss / (pull * (control.separation - margin)) if margin < 1.0 and pull else 0.0
    grown = control.mu * (loss if rule == Rule.RATIO else math.sqrt(loss))
    return grown / (1.0 + grown)


@inner
def paper_utility(
    control: Any, per_class: Any, units: Floats, values: Floats, columns: Ints, label: int
) -> float:
    """A paper's rule before its factor ω. `label` is the guess, for a rule that may not read it."""
    rule = control.rule
    if rule == Rule.VARIANCE:
        # Twice √(p (1 − p)): of the label-free chances, it leaves a weighted gradient least noisy.
        odds = math.exp(-0.5 * lead_of(per_class, label))
        return 2.0 * odds / (1.0 + odds * odds)
    if rule > Rule.WORST_LABEL and rule != Rule.POLYAK:
        return _loss_utility(control, per_class, label)
    length = _squared_length(control, units, values, columns)
    if rule == Rule.UNCERTAINTY:
        a = control.a
        offset = -a * math.log(a) - (1.0 - a) * math.log(1.0 - a)
        reach = control.radius * control.radius if control.radius else length
        reach *= 2.0 if len(per_class) > 2 else 1.0
        gap = lead_of(per_class, label)
        return clip(control.cap * reach / (offset + (1.0 - a) * gap), 0.0, 1.0)
    worst = 0.0
    for k in range(len(per_class)):
        if rule == Rule.WORST_LABEL or k == label:
            worst = clip(_polyak_need(control, per_class, k, length), worst, 1.0)
    return worst


@inner
def _score_variance(units: Floats, spread: Floats, values: Floats, columns: Ints) -> float:
    """Roughly the variance of a row's score: covariances between weights are left out."""
    total, size = spread[0, 0], units.shape[1]
    for j in range(1, size if len(values) < size - 1 or len(columns) else 0):
        total += _variance_in(units, spread, j, 0.0)
    for j in range(len(values)):
        place = columns[j] + 1 if len(columns) else j + 1
        total += _variance_in(units, spread, place, values[j])
        if len(columns):
            total -= _variance_in(units, spread, place, 0.0)
    return total


@per_row
def _variance_in(units: Floats, spread: Floats, place: int, value: float) -> float:
    value -= units[0, place]
    # A column's first departure from its one value so far is as new as a value can be.
    scaled = value * units[1, place] if units[1, place] else _NOVEL * (value != 0.0)
    return spread[place, place] * clip(scaled * scaled, 0.0, _NOVEL * _NOVEL)


@per_row
def margin_utility(square: float) -> float:
    """The margin rule, for the square of the predicted class's lead."""
    return 1.0 / (square * square + 1e-40)


@per_row
def is_settled(control: Any, spread: Floats) -> bool:
    """While labels are few, a wide lead on an unfamiliar row is not to be trusted."""
    return control.answered >= _FEW_LABELS or spread.shape[1] == 1


@per_row
def utility_of(
    control: Any,
    per_class: Any,
    units: Floats,
    spread: Floats,
    values: Floats,
    columns: Ints,
    label: int,
) -> float:
    """How much the rule wants the row that has just been scored."""
    if control.rule == Rule.UNIFORM:
        return NO_OPINION
    if control.rule != Rule.MARGIN:
        return paper_utility(control, per_class, units, values, columns, label)
    lead = lead_of(per_class, label)
    square = lead * lead
    if not is_settled(control, spread):
        square /= _score_variance(units, spread[label if len(spread) > 1 else 0], values, columns)
    return margin_utility(square) if lead else NO_OPINION


@per_row
def _steer(control: Any) -> None:
    """Move ω so that the chances add up to the aim, and the aim so that debts are made good."""
    push = control.agility * control.shortfall
    factor = 1.0 + push if push > 0.0 else 1.0 / (1.0 - push)
    control.omega, control.shortfall = clip(control.omega * factor, 1e-30, 1e30), 0.0
    due = control.rate * control.seen
    control.slack = clip(_SLACK_SHARE * due, 1.0, _MOST_SLACK)
    debt = clip((due - control.asked) / control.slack, -1.0, 1.0)
    control.aim = control.rate * (1.0 + 0.7 * debt)
    # ω moves fast while the model does, and then just enough to follow the stream.
    control.agility = 0.15 if control.asked > 1600 else 6.0 / math.sqrt(control.asked + 1.0)


@per_row
def decide(control: Any, utility: float) -> tuple[bool, float]:
    """Count one row, and draw whether to buy its label. Return that and the chance it had.

    The chance depends only on this row and on the past, so weighting by its inverse is unbiased
    however hard the steering acts.
    """
    row, floor, rate = control.seen, control.floor, control.rate
    chance = clip(control.omega * abs(utility), floor, 1.0)
    least, most = floor, 1.0
    if rate:
        if utility == NO_OPINION:
            chance = control.aim
        control.shortfall += control.aim - chance
        owed = rate * (row + 1) - control.asked
        if owed > control.slack or not row:
            least = 1.0
        elif owed < 1.0 - control.slack:
            most = floor
    if control.noise:
        chance = blurred(chance, control.noise, control.seed, row)
    chance = clip(chance, least, most)
    if chance < control.least_chance:
        control.least_chance = chance
    bought = uniform(control.seed, row, BUY) < chance
    control.seen = row + 1
    control.asked += bought
    # Steering at every row would make each row wait for the arithmetic of the one before.
    if rate and (row % 16 == 0 or control.asked < 256):
        _steer(control)
    return bought, chance
