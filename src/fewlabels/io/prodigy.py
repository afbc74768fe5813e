"""Prodigy's annotations, where `answer` says what became of the label beside it."""

from collections.abc import Iterable, Iterator
from typing import Any

_ANSWERS = ("accept", "reject", "ignore")


def is_annotation(record: dict[str, Any]) -> bool:
    """Tell Prodigy's objects from others."""
    return record.get("answer") in _ANSWERS and ("label" in record or "accept" in record)


def annotation_rows(
    records: Iterable[dict[str, Any]], notes: list[str]
) -> Iterator[dict[str, Any]]:
    """Give each object the label that the annotator meant, and drop Prodigy's bookkeeping."""
    records = list(records)
    asked = {str(record["label"]) for record in records if "label" in record}
    # Among several classes, a rejected one does not tell which is right.
    rejected = f"not {asked.pop()}" if len(asked) == 1 else None
    meaning = repr(rejected) if rejected else "no label"
    notes.append(f"Prodigy's answers are in 'label'; a rejected label counts as {meaning}.")
    rows: list[tuple[Any, dict[str, Any]]] = []
    for at, record in enumerate(records):
        label = record.get("accept", record.get("label"))
        if record.get("answer") != "accept":
            label = rejected if record.get("answer") == "reject" and "label" in record else None
        dropped = ("answer", "accept", "options", "config")
        row = {k: v for k, v in record.items() if k not in dropped and not k.startswith("_")}
        rows.append((str(record.get("_input_hash", f"line {at}")), row | {"label": label}))
    # A text that was asked about once for each class is still one row.
    seen = {key for key, row in rows if row["label"] not in (None, [])}
    for key, row in rows:
        if row["label"] not in (None, []) or key not in seen:
            seen.add(key)
            yield row
