"""A paragraph on how a learner's figures came about, for quoting."""

from importlib.metadata import version

from fewlabels.evaluation.checks import checked_rows
from fewlabels.evaluation.figures import Assessment
from fewlabels.evaluation.sample import audit_sample
from fewlabels.learner import Learner
from fewlabels.state.state import State


def method(learner: Learner, figures: Assessment | None) -> str:
    """Say what was done, with this learner's own numbers and its `figures`, if any are given."""
    state, certificate, goal = learner.state, learner.certificate, learner.goal
    history = state.history
    picked = history.labels.keys() & history.drawn_for("pick", "goal")
    picked -= set(checked_rows(history))
    sentences = [
        f"People labelled {len(history.labels):,} of {_count(history.size, 'row')}. Active "
        f"learning with fewlabels {version('fewlabels')} chose {len(picked):,} of those."
    ]
    if figures and figures.accuracy.n:
        sentences += _on_audit(state, figures)
    else:
        sentences.append("The accuracy of a model was not estimated.")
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


def _on_audit(state: State, figures: Assessment) -> list[str]:
    accuracy, sample = figures.accuracy, audit_sample(state)
    sentences = [
        f"The estimates rest on a uniform random sample with {_count(accuracy.n, 'label')} (the "
        "audit). Chance alone decided which rows belong to it."
    ]
    if declared := len(state.history.sampled_from):
        sentences.append(f"The user declared {_count(declared, 'row')} to be a random sample.")
    if borrowed := int(sample.counts.sum()) - len(sample.rows):
        sentences.append(f"{_count(borrowed, 'more row')} took the label of an exact copy.")
    if accuracy.unknown:
        sentences.append(
            f"The intervals allow for any label on the {_count(accuracy.unknown, 'row')} of the "
            "sample that had none."
        )
    return [
        *sentences,
        "Each audit row was scored by a model trained without its label (cross-fitting).",
        f"Accuracy on {accuracy.describes} was {accuracy.phrase}, and macro-F1 "
        f"{figures.macro_f1.phrase}; always guessing the commonest class would score "
        f"{figures.baseline.phrase}.",
        "Class shares are the model's mean predictions over the pool, corrected by its residuals "
        "on the audit.",
        "Ranges are approximate 95% intervals, each for one figure at one fixed time: "
        "Wilson's for proportions, and a Bayesian bootstrap's for macro-F1 and the shares. They "
        "are widened where the audit is much of the training set.",
    ]


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
