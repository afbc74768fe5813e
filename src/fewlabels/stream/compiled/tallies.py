"""The record of wanted rows and their labels, from which the running figures are estimated."""

from typing import Any

from fewlabels.stream.compiled.draws import THIN, uniform
from fewlabels.stream.compiled.options import per_row


@per_row
def _entry(history: Any, position: int) -> Any:
    return history[position & (len(history) - 1)]  # The ring's length is a power of two.


@per_row
def _open(guessed: Any, chance: float, sign: float) -> None:
    guessed.open += sign
    guessed.open_weight += sign / chance
    guessed.open_square += sign / (chance * chance)


@per_row
def tally_wanted(control: Any, per_class: Any, history: Any, guess: int, chance: float) -> None:
    """Count the row that has just been wanted."""
    if guess < 0:
        control.blind_asked += 1
    else:
        _open(per_class[guess], chance, 1.0)
    entry = _entry(history, control.recorded)
    entry.row, entry.chance, entry.label, entry.predicted = control.seen - 1, chance, -1, -1
    control.recorded += 1


@per_row
def record_label(control: Any, history: Any, row: int, label: int, predicted: int) -> None:
    """Write a label beside its row, if that is still in the history."""
    low, high = max(control.recorded - len(history), 0), control.recorded - 1
    if _entry(history, high).row == row:
        low = high
    while low < high:
        middle = (low + high) // 2
        if _entry(history, middle).row < row:
            low = middle + 1
        else:
            high = middle
    entry = _entry(history, low)
    if entry.row == row:
        entry.label, entry.predicted = label, predicted
    control.answered_until = max(control.answered_until, row + 1)


@per_row
def tally_label(control: Any, per_class: Any, label: int, guess: int, chance: float) -> None:
    """Count a wanted row's label."""
    weight, truth = 1.0 / chance, per_class[label]
    control.changes += (label != control.last_label) & (control.answered > 0)
    control.last_label = label
    if uniform(control.seed, control.answered, THIN) * chance < 0.1 * control.rate:
        control.thinned_changes += label != control.last_thinned
        control.last_thinned = label
        truth.thinned += 1
    control.answered += 1
    truth.labels += 1
    if guess < 0:
        truth.blind += 1.0
        truth.blind_weight += weight
        truth.blind_square += weight * weight
        return
    said, wrong = per_class[guess], 1.0 * (label != guess)
    _open(said, chance, -1.0)
    truth.missed += wrong
    truth.missed_weight += wrong * weight
    truth.missed_square += wrong * weight * weight
    said.false += wrong
    said.false_weight += wrong * weight
    said.false_square += wrong * weight * weight
