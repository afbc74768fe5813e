"""A paragraph on how a learner's figures came about, for quoting."""

from __future__ import annotations

from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from fewlabels.estimates.estimate import Estimate
from fewlabels.evaluation.checks import checked_rows
from fewlabels.evaluation.figures import Assessment
from fewlabels.evaluation.sample import audit_sample
from fewlabels.learner import Learner
from fewlabels.state.state import State

if TYPE_CHECKING:
    from fewlabels.evaluation.targets.number import NumberAssessment
    from fewlabels.evaluation.targets.tags import TagAssessment

_CROSS_FITTING = "Each audit row was scored by a model trained without its label (cross-fitting)."


def method(learner: Learner, figures: Any) -> str:
    """Say what was done, with this learner's own numbers and its `figures`, if any are given."""
    state, certificate, goal = learner.state, learner.certificate, learner.goal
    history = state.history
    picked = history.labels.keys() & history.drawn_for("pick", "goal")
    picked -= set(checked_rows(history))
    sentences = [
        f"People labelled {len(history.labels):,} of {_count(history.size, 'row')}. Active "
        f"learning with fewlabels {version('fewlabels')} chose {len(picked):,} of those."
    ]
    if figures and (score := figures.headline[0][1]).n:
        on_figures: Any = {"class": _on_classes, "tags": _on_tags, "number": _on_number}
        sentences += [*_on_audit(state, score), *on_figures[learner.target](figures)]
    else:
        sentences.append("The quality of a model was not estimated.")
    if goal and goal.kind == "right" and goal.met:
        sentences.append(goal.text)
    if certificate and certificate.correct.n:
        sentences += [
            "To certify the machine's labels, they were frozen, and rows were drawn without "
            "replacement, with recorded chances that favoured likely errors, and labelled.",
            str(certificate),
            "That interval is a 95% confidence sequence by betting, valid in finite samples "
            "whenever the checking stops.",
        ]
    return " ".join([*sentences, "All figures take the people's labels to be correct."])


def _on_audit(state: State, score: Estimate) -> list[str]:
    sample = audit_sample(state)
    sentences = [
        f"The estimates rest on a uniform random sample with {_count(score.n, 'label')} (the "
        "audit). Chance alone decided which rows belong to it."
    ]
    if declared := len(state.history.sampled_from):
        sentences.append(f"The user declared {_count(declared, 'row')} to be a random sample.")
    if borrowed := int(sample.counts.sum()) - len(sample.rows):
        sentences.append(f"{_count(borrowed, 'more row')} took the label of an exact copy.")
    return sentences


def _on_unknown(score: Estimate) -> list[str]:
    rows = _count(score.unknown, "row")
    allowance = f"The intervals allow for any label on the {rows} of the sample that had none."
    return [allowance] if score.unknown else []


def _on_classes(figures: Assessment) -> list[str]:
    accuracy = figures.accuracy
    return [
        *_on_unknown(accuracy),
        _CROSS_FITTING,
        f"Accuracy on {accuracy.describes} was {accuracy.phrase}, and macro-F1 "
        f"{figures.macro_f1.phrase}; always guessing the commonest class would score "
        f"{figures.baseline.phrase}.",
        "Class shares are the model's mean predictions over the pool, corrected by its residuals "
        "on the audit.",
        "Ranges are approximate 95% intervals, each for one figure at one fixed time: "
        "Wilson's for proportions, and a Bayesian bootstrap's for macro-F1 and the shares. They "
        "are widened where the audit is much of the training set.",
    ]


def _on_tags(figures: TagAssessment) -> list[str]:
    micro = figures.micro_f1
    return [
        *_on_unknown(micro),
        _CROSS_FITTING,
        f"Micro-F1 on {micro.describes} was {micro.phrase}, and macro-F1 "
        f"{figures.macro_f1.phrase}; every tag was right on {figures.accuracy.phrase} of rows.",
        "Tag shares are the model's mean predictions over the pool, corrected by its residuals on "
        "the audit.",
        "A tag that was added late is judged on the rows answered since, or on all rows with the "
        "unknown ones taken at their worst, whichever gives the narrower interval.",
        "Ranges are approximate 95% intervals, each for one figure at one fixed time: Wilson's "
        "for proportions, and a Bayesian bootstrap's for the F1 scores and the shares.",
    ]


def _on_number(figures: NumberAssessment) -> list[str]:
    error = figures.error
    return [
        f"The mean absolute error was {error.phrase}, where always guessing the median would give "
        f"{figures.baseline.phrase}. The pool's mean was {figures.mean.phrase}.",
        *figures.method,
    ]


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
