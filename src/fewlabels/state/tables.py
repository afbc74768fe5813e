"""A history as tables, which train no model."""

from collections import Counter

import pandas as pd

from fewlabels._display import html_table
from fewlabels.state.history import History


def rows_frame(history: History) -> pd.DataFrame:
    """The `status`, `label` and `who` of each row that is labelled, skipped or pending."""
    lines: dict[int, tuple[object, ...]] = dict.fromkeys(history.pending, ("pending", None, None))
    for row in history.skipped:
        lines[row] = "skipped", None, history.entries[history.answered[row]].who
    for row, label in history.labels.items():
        lines[row] = "labelled", history.target.given(label), next(reversed(history.votes[row]))
    rows = pd.Index(sorted(lines), name="row", dtype="int64")
    frame = pd.DataFrame([lines[row] for row in rows], rows, ["status", "label", "who"], object)
    return frame.convert_dtypes()


def summary_html(history: History) -> str:
    """The counts of rows, and of each class's labels."""
    counts = Counter(
        c for label in history.labels.values() for c in history.target.classes_in(label)
    )
    title = (
        f"{len(history.labels):,} of {history.size:,} rows labelled, "
        f"{len(history.pending):,} pending, {len(history.skipped):,} skipped"
    )
    classes = pd.Index(history.classes, name="class")
    return html_table(
        pd.DataFrame({"labels": [counts[label] for label in classes]}, classes), title
    )
