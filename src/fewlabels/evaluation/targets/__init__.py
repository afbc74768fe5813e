"""The figures of each target, in a module of its name. Each has these functions of the state.

assess(state)
    Every estimate. Its `headline` lists the main ones by name, the first being the score.
score(state), score_of(state, stage)
    The figure that the learning curve traces, for the delivered model or for an earlier one.
narrowed(state)
    The estimates that the goal `width` is about, the model's first.
SCORE, NARROWED
    Those two in words.
progress_signs(earlier, now)
    From two models' outputs for the same rows: the later one's gain, and what is left to gain.
suspicion(state)
    The labels that are more likely wrong than right, as a list of `Suspect`s in any order.
guess_accuracy(state)
    How good each source of guesses is, by its name.

A number also has `error` and `mean`. Classes and tags have `accuracy`, `prevalence` and these:

row_audit(state), class_audit(state, column)
    The delivered model's `Audit` of whole labels; and of one class, as class 0, against all else.
"""

from importlib import import_module
from typing import Any

from fewlabels.state.state import State


def of(state: State) -> Any:
    """The module for the state's target."""
    return import_module(f"{__name__}.{state.target.module}")
