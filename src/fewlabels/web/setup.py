"""From the start page's choices to a project. `preview` and `create` run in a `Worker`."""

import re
import tempfile
from itertools import count
from pathlib import Path
from typing import Any

from fewlabels.errors import FewLabelsError, InputError
from fewlabels.io.reading import read_table
from fewlabels.io.references import OTHER_FIELDS
from fewlabels.project import Project, browsing
from fewlabels.web.body import Body
from fewlabels.web.managing import set_goal
from fewlabels.web.uploads import named_plainly

_ROWS, _MOST_COLUMNS, _LONGEST_CELL = 5, 200, 200
_SPECIAL = ("id", "label", "guess", "confidence")
_CHOICES = {
    "--target class": "One class",
    "--target tags": "Tags",
    "--target number": "A number",
    "--decimal point": "Decimal point",
    "--decimal comma": "Decimal comma",
    "--empty no-tag": "No tag applies",
    "--empty unanswered": "Not answered yet",
}


def preview(source: Path, choices: Body, images: Path | None, folder: Path) -> dict[str, Any]:
    """The first rows, and how a project would take each column; or the `fault` that stops it."""
    stem = Path(source.name.removesuffix(".gz")).stem
    names = (f"{stem}{f'-{n}' * (n > 1)}" for n in count(1))
    found: dict[str, Any] = {"name": next(n for n in names if not (folder / f"{n}.fl").exists())}
    with named_plainly(source), tempfile.TemporaryDirectory(prefix="fewlabels-") as scratch:
        table = None if source.is_dir() else read_table(source, **_reading(choices))
        try:
            with _made(Path(scratch, "draft.fl"), source, choices, images) as draft:
                found |= {"count": draft.counts.rows, "classes": list(map(str, draft.classes))}
                found["labeled"] = draft.counts.labeled
                columns = [_column(use.name, use.kind, use.reason) for use in draft.columns]
                first = table.frame if table else draft.table(range(min(_ROWS, found["count"])))
                on_choices = [note for note in draft.notes if _in_page_words(note) != note]
                notes = [*table.notes, *on_choices] if table else draft.notes
        except InputError as error:
            if table is None:
                raise
            first, notes = table.frame, table.notes
            found |= {"count": len(first), "classes": [], "fault": _in_page_words(str(error))}
            columns = [_column(name, "", "") for name in first]
    first = first.iloc[:_ROWS, :_MOST_COLUMNS]
    rows = [[cell[:_LONGEST_CELL] for cell in row.values()] for row in browsing.as_text(first)]
    found["references"] = OTHER_FIELDS in first
    shown = {"columns": columns[:_MOST_COLUMNS], "header": list(first), "rows": rows}
    return found | shown | {"width": len(columns), "notes": list(map(_in_page_words, notes))}


def create(source: Path, choices: Body, images: Path | None, path: Path) -> dict[str, Any]:
    """Make the project with its goal, or nothing."""
    goal = choices.part("goal")
    # A search ranks by words, so nobody waits for a model.
    by_words = choices.get("embedding") == "tfidf" or goal.get("kind") == "find"
    with named_plainly(source):
        project = _made(path, source, choices, images, **{"embedding": "tfidf"} if by_words else {})
    try:
        with project:
            set_goal(project, goal)
    except FewLabelsError:
        path.unlink()
        raise
    return {"path": str(path)}


def _made(path: Path, source: Path, choices: Body, images: Path | None, **more: Any) -> Project:
    """A project as `init` makes it, but with its features left for later."""
    uses = choices.part("uses")
    named = {use: [name for name in uses if uses[name] == use] for use in _SPECIAL}
    return Project.create(
        path,
        source,
        target=choices.get("target", "class"),
        id=next(iter(named["id"]), None),
        label=named["label"] or None,
        guesses=named["guess"],
        guess_confidence=named["confidence"],
        kinds={name: use for name, use in uses.items() if use not in _SPECIAL},
        classes=choices.texts("classes") or None,
        images=images,
        prepare=False,
        decimal=choices.get("decimal") or None,
        empty=choices.get("empty") or None,
        **_reading(choices),
        **more,
    )


def _reading(choices: Body) -> dict[str, Any]:
    return {name: value for name, value in choices.part("reading").items() if value != ""}


def _in_page_words(message: str) -> str:
    """A message that names the page's choices, and not a command's options."""
    words = re.sub(r" \(in Python, [^)]*\)", "", message)
    for option, choice in _CHOICES.items():
        words = words.replace(option, f"“{choice}”")
    return words


def _column(name: str, kind: str, reason: str) -> dict[str, Any]:
    return {"name": name, "kind": kind, "reason": reason}
