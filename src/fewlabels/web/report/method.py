"""A paragraph on how a learner's figures came about, for quoting."""

from importlib.metadata import version

from fewlabels.evaluation.certification import Certificate
from fewlabels.evaluation.figures import Assessment
from fewlabels.evaluation.sample import audit_sample
from fewlabels.state.state import State


def method(state: State, figures: Assessment, certificate: Certificate | None) -> str:
    """Say what was done, with this learner's own numbers."""
    history, accuracy = state.history, figures.accuracy
    picked = sum(row in history.labels for row in history.drawn_for("pick"))
    sentences = [
        f"Of {sum(history.segments):,} rows, {len(history.labels):,} were labelled, {picked:,} of "
        f"them chosen by active learning with fewlabels {version('fewlabels')}."
    ]
    if accuracy.n:
        sentences += _on_audit(state, figures)
    else:
        sentences.append("No random sample was labelled, so the accuracy was not estimated.")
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
        f"The estimates rest on a uniform random sample with {accuracy.n:,} labels (the audit), "
        "which was kept from the rule that chose the other rows."
    ]
    if declared := len(state.history.sampled_from):
        sentences.append(f"The user declared {declared:,} rows to be a random sample.")
    if borrowed := int(sample.counts.sum()) - len(sample.rows):
        sentences.append(f"{borrowed:,} more rows of the sample took the label of an exact copy.")
    if accuracy.unknown:
        sentences.append(
            f"{accuracy.unknown:,} rows of the sample had no label, and the intervals allow for "
            "any label on them."
        )
    return [
        *sentences,
        "Each audit row was scored by a model trained without its label (cross-fitting).",
        f"Accuracy on {accuracy.describes} was {accuracy}, and macro-F1 {figures.macro_f1}; "
        f"always guessing the commonest class would score {figures.baseline}.",
        "Class shares are the model's mean predictions over the pool, corrected by its residuals "
        "on the audit.",
        "Parentheses give approximate 95% intervals, each for one figure at one fixed time: "
        "Wilson's for proportions, and a Bayesian bootstrap's for macro-F1 and the shares.",
    ]
