"""Which column a user means, and which columns look like the answers."""

import re
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fewlabels._arrays import Data, Label
from fewlabels.errors import unknown_name
from fewlabels.io.layout import Layout
from fewlabels.io.tag_answers import prefixed
from fewlabels.labels.classes import TARGET as ONE_CLASS
from fewlabels.labels.tag_columns import holds_marks, tag_of
from fewlabels.labels.tag_reading import NO_TAG
from fewlabels.labels.target import Target

_ANSWER_NAMES = {
    *("label", "labels", "target", "y", "class", "answer", "ground truth", "true label"),
    *("included", "label included", "final included"),
}
_COMMON_VALUES = {"0", "1", "yes", "no", "y", "n", "true", "false"}
_SAMPLE_ROWS = 2_000
_BLANKS = ["", " ", "NA", "?", "[]"]
_FEW_FILLED, _MOST_BEGUN = 0.4, 0.8
_MOST_SPARSE = 3
_MOST_WORDS = 3


def plain(name: object) -> str:
    """A name without its letter case and underscores."""
    return str(name).replace("_", " ").strip().casefold()


def find_column(name: str, columns: Collection[str]) -> str | None:
    """The table's spelling of a column's name, if it has just one like it.

    >>> find_column("is spam", ["text", "Is_Spam"]), find_column("a", ["A", " a"])
    ('Is_Spam', None)
    """
    if name in columns:
        return name
    alike = [column for column in columns if plain(column) == plain(name)]
    return alike[0] if len(alike) == 1 else None


def column_named(name: str, columns: Collection[str]) -> str:
    """As `find_column`, for a column that must be there."""
    if (found := find_column(name, columns)) is None:
        raise unknown_name("column", name, columns)
    return found


def columns_named(names: Iterable[str], columns: Collection[str]) -> list[str]:
    """As `column_named` for several names, in which * stands for any letters.

    >>> columns_named(["tag *", "B"], ["a", "tag 1", "tag 2", "b"])
    ['tag 1', 'tag 2', 'b']
    """
    found = []
    for name in names:
        pattern = ".*".join(map(re.escape, name.split("*")))
        fitting = [c for c in columns if name not in columns and re.fullmatch(pattern, c, re.I)]
        found += fitting if fitting and "*" in name else [column_named(name, columns)]
    return list(dict.fromkeys(found))


def with_columns(frame: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """The frame under the project's headers, from any letter case or from a file of ours."""
    moved = {
        h: name for name, h in layout.written(layout.columns).items() if h != name and h in frame
    }
    # Where the user's own `confidence` was written as `confidence_original`, the former is ours.
    ours = {name: f"fewlabels:{name}" for name in moved.values()}
    frame = frame.rename(columns=ours | moved)
    spelling = {plain(name): name for name in layout.columns if name not in frame}
    return frame.rename(columns={name: spelling.pop(plain(name), name) for name in frame})


def with_own_guesses(X: Data, layout: Layout | None, given: dict[str, Any]) -> dict[str, Any]:
    """The arguments `given` for new rows, with the guesses in their columns if none are given."""
    if layout is None or given.get("guesses") is not None or not isinstance(X, pd.DataFrame):
        return given
    guesses, sure = layout.guesses_in(with_columns(X, layout))
    stated = given.get("guess_confidence")
    return given | {"guesses": guesses, "guess_confidence": sure if stated is None else stated}


def without_index(frame: pd.DataFrame) -> pd.DataFrame:
    """Number the rows by position. An index that has a name becomes a column.

    >>> without_index(pd.DataFrame({"a": [5]}, pd.Index([7], name="key"))).to_dict("list")
    {'key': [7], 'a': [5]}
    """
    named = [name for name in frame.index.names if name is not None and name not in frame]
    return (frame.reset_index(named) if named else frame).reset_index(drop=True)


def _partly_labelled(frame: pd.DataFrame, *, varied: bool) -> list[str]:
    """Columns in which a few rows have one of a few short values, as when labelling has begun.

    With `varied`, the values may all differ, if they are the first rows'.
    """
    found = {}
    for name, sample in frame.iloc[:: len(frame) // _SAMPLE_ROWS + 1].items():
        if (count := (has := _filled(sample)).sum()) > _FEW_FILLED * len(sample):
            # Labelling from the top may have gone further. Sorting also puts the blanks last.
            begun = count < _MOST_BEGUN * len(sample) and has[:count].all()
            if not begun or np.all(np.diff(pd.factorize(sample[has].astype("str"))[0]) >= 0):
                continue
        cells = frame[name]
        filled = _filled(cells)
        texts = cells[filled].astype("str")
        values = [plain(value) for value in texts.unique()]
        if (
            varied
            and len(texts) > 1
            and filled[: len(texts)].all()
            and texts.str.len().median() < 50
        ):
            found[str(name)] = True
        if not 0 < len(values) <= max(min(len(texts), 4), min(len(texts) / 2, 100)):
            continue
        measured = any(re.fullmatch(r"[-+]?\d*[.,]\d*[1-9]\d*", value) for value in values)
        # A survey's tick box holds its own name.
        ticked = len(values) == 1 and len(values[0]) > 1 and plain(name).endswith(values[0])
        if not measured and not ticked and max(map(len, values)) <= 50:
            found[str(name)] = bool(filled[: len(texts)].all())
    # Many such columns are a sparse table. Labelling still shows by starting at the top.
    return [name for name, on_top in found.items() if on_top or len(found) <= _MOST_SPARSE]


def _filled(cells: pd.Series) -> np.ndarray:
    if not isinstance(cells.dtype, pd.StringDtype):
        return cells.notna().to_numpy()
    texts = pa.array(cells.array, pa.large_string()).fill_null("")
    return ~np.asarray(pc.is_in(texts, pa.array(_BLANKS, pa.large_string())))


def tags_named(frame: pd.DataFrame) -> set[str]:
    """Roughly the tags in these label columns, before they are read in earnest."""
    if frame.shape[1] > 1 and holds_marks(frame.iloc[:_SAMPLE_ROWS]):
        return {plain(tag_of(name)) for name in frame}
    cells = (frame[name].dropna().iloc[:_SAMPLE_ROWS] for name in frame)
    return {tag for column in cells for tag in _values(column, split=True)}


def _values(cells: pd.Series, *, split: bool) -> set[str]:
    """The different values in some cells, or with `split` the different tags."""
    values: Iterable[str] = map(plain, cells.dropna().tolist())
    if split:
        values = (plain(tag) for cell in values for tag in re.split(r"[][;,|'\"]", cell))
    return set(values) - {"", "?", *(NO_TAG if split else ())}


def likely_answers(
    frame: pd.DataFrame, classes: Iterable[Label], target: Target = ONE_CLASS
) -> list[str]:
    """Columns that are named like the answers, hold the known classes, or are seldom filled."""
    declared = {plain(label) for label in classes}

    def values(name: str, rows: int) -> set[str]:
        return _values(frame[name].iloc[:rows], split=target.several)

    def is_named(name: str) -> bool:
        """A column of measurements may have such a name too, and so may a survey's own texts."""
        if target.several and (plain(name) in {"tags", "tag"} or prefixed([name])):
            return True
        if plain(name) not in _ANSWER_NAMES:
            return False
        found = values(name, _SAMPLE_ROWS)
        few = len(found) <= max(20, min(len(frame), _SAMPLE_ROWS) / 2)
        if target.exclusive:
            return few
        if plain(name) != "answer" or not found:
            return True
        short = np.median([len(value.split()) for value in found]) <= _MOST_WORDS
        return bool(short) and (few or target.numeric)

    def marks_a_tag(name: str) -> bool:
        """Such as `late` or `is_late`, with ones and zeros; but not `price` with prices."""
        words = plain(name).split()
        named = any(" ".join(words[first:]) in declared for first in range(len(words)))
        return target.several and named and holds_marks(frame[[name]].iloc[:_SAMPLE_ROWS])

    def holds_classes(name: str) -> bool:
        if not declared or not values(name, 10) <= declared:
            return False
        found = values(name, _SAMPLE_ROWS)
        # Many columns hold yes and no, or small numbers, without being the answers.
        return found <= declared and any(
            not value.lstrip("-").isdigit() for value in found - _COMMON_VALUES
        )

    begun = set(_partly_labelled(frame, varied=not target.exclusive))
    return [
        name
        for name in frame
        # ASReview's ranking, and the time of each decision, follow from the answers.
        if name in begun
        or plain(name).startswith("asreview ")
        or is_named(name)
        or marks_a_tag(name)
        or holds_classes(name)
    ]
