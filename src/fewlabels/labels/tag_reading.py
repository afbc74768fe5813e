"""Reading answers as tags: those told in Python, a batch's, and a table's own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fewlabels._arguments import listed
from fewlabels._arrays import Label
from fewlabels.errors import InputError, examples
from fewlabels.labels.checking import SKIP, checked_classes
from fewlabels.labels.column import LabelColumn
from fewlabels.labels.context import Context, doccano_notes
from fewlabels.labels.gaps import GAP
from fewlabels.labels.keys import class_key
from fewlabels.labels.no_classes import check_are_classes
from fewlabels.labels.spelling import ClassFinder, is_skip, read_labels
from fewlabels.labels.tag_columns import holds_marks, read_marks, tag_of
from fewlabels.labels.tag_splitting import split_tags

if TYPE_CHECKING:
    import pandas as pd

NO_TAG = {"(none)", "none", "no tag", "no tags", "set()", "character(0)"}
"""How people, Python and R write that no tag applies."""
_TOO_UNLIKELY = 1e-6
_AS_FRAME = (
    "seems to hold a 0 or 1 for each tag. Give such lines as a data frame, whose columns are named "
    "after the tags."
)


def sorted_tags(tags: Iterable[Label]) -> tuple[Label, ...]:
    """Tags as a label holds them."""
    # While tags that are numbers become texts, one by one, a label holds both.
    return tuple(sorted(set(tags), key=lambda tag: (isinstance(tag, str), tag)))


def told_tags(answers: Any, context: Context) -> list[Label]:
    """Lists, texts, or a frame with a column for each tag, as labels. A skip is None."""
    if hasattr(answers, "columns"):
        marked = read_marks(answers if hasattr(answers, "iloc") else answers.to_pandas())
        cells = [row and (row.tags if row.tags or row.absent else SKIP) for row in marked]
        unknown = {at: row.unknown for at, row in enumerate(marked) if row and row.unknown}
    elif _is_indicator_matrix(answers):
        raise InputError(f"The array {_AS_FRAME}")
    else:
        cells, unknown = [_hashable(answer) for answer in listed(answers)], {}
    for cell in cells:
        _check_told(cell)
    split = _split(dict.fromkeys(cells), context)
    given = [tag for tags in [*split.values(), *unknown.values()] for tag in tags or ()]
    if SKIP in given and SKIP not in context.classes:
        raise InputError(f"{SKIP} skips a whole row, so it cannot stand beside tags.")
    spelled, finder = {}, ClassFinder(context.classes, context.renamed)
    # Where the tags are numbers, "2;3" names two of them.
    typed = ClassFinder(context.classes or [tag for tag in given if not isinstance(tag, str)][:1])
    values = [typed.new(tag) if isinstance(tag, str) else tag for tag in given]
    values = checked_classes(values, context.classes)
    check_are_classes(values, context.classes, several=True)
    for tag, plain in zip(given, values, strict=True):
        if tag not in spelled:
            found = finder.find(str(tag))
            spelled[tag] = finder.add(plain) if found is None else found
    context.unknown = {at: [spelled[tag] for tag in tags] for at, tags in unknown.items()}
    return _labels(cells, split, spelled)


def typed_tags(texts: Sequence[Any], context: Context) -> list[Label]:
    """A file's answers as labels. A tag that may be a slip is refused, as a class is."""
    counts = Counter(texts)
    split = _split(counts, context, skips=True)
    tags = [str(tag) for cell, count in counts.items() for tag in [*(split[cell] or ())] * count]
    past: Any = {"closed": context.closed, "renamed": context.renamed, "new": context.new}
    meaning = read_labels(tags, context.classes, several=True, **past)
    if skips := [tag for tag, label in meaning.items() if label is None]:
        raise InputError(f"{skips[0]} skips a whole row, so it cannot stand beside tags.")
    return _labels(texts, split, {t: meaning[str(t)] for ts in split.values() for t in ts or ()})


def column_tags(frame: pd.DataFrame, context: Context) -> dict[int, Label]:
    """The tags in a table's own column, or in several, by its index. A blank is no answer."""
    named: list[Label] = []
    unknown: dict[int, Sequence[Label]] = {}
    lists: Mapping[int, Sequence[Label]]
    if _stand_for_tags(frame):
        marked = dict(zip(frame.index.tolist(), read_marks(frame), strict=True))
        lists = {at: row.tags for at, row in marked.items() if row and (row.tags or row.absent)}
        unknown = {at: row.unknown for at, row in marked.items() if row and row.unknown}
        named = context.named = list(map(tag_of, frame.columns))
    else:
        lists = _listed_in(frame, context)
        _check_are_names(lists.values(), frame)
    counts = Counter(tag for tags in lists.values() for tag in tags)
    column = LabelColumn(
        ", ".join(map(str, frame.columns)),
        [*context.classes, *_not_among(named, context)],
        closed=context.closed,
        renamed=context.renamed,
        several=True,
    )
    column.add(counts + Counter(named) + Counter({None: max(len(frame) - counts.total(), 0)}))
    column.check_gaps()
    column.check_classes()
    spelled = column.meaning
    context.named = [spelled[tag] for tag in named]
    lacking = set(context.classes).difference(context.named) if named else set()
    context.unknown = {at: [*lacking, *map(spelled.get, unknown.get(at, ()))] for at in lists}
    labels = {
        at: sorted_tags(found)
        for at, tags in lists.items()
        if (found := [spelled[tag] for tag in tags if tag in spelled]) or not tags
    }
    return _with_empties(labels, frame.index.tolist(), context)


def _check_are_names(lists: Iterable[Sequence[Label]], frame: pd.DataFrame) -> None:
    """A row names a tag once. What most rows repeat across the columns is a code, such as 2."""
    several = [tags for tags in lists if len(tags) > 1] if frame.shape[1] > 1 else []
    repeating = [tags for tags in several if len(set(tags)) < len(tags)]
    if 2 * len(repeating) > len(several) and len(repeating) > 2:
        raise InputError(
            f"Columns {examples(frame.columns)} hold such as {examples(repeating[0])} in one row. "
            "If each stands for a tag, write 1 or 0, x, or yes or no in it."
        )


def _not_among(tags: list[Label], context: Context) -> list[Label]:
    finder = ClassFinder(context.classes, context.renamed)
    return [finder.find_or_add(str(tag)) for tag in tags if finder.find(str(tag)) is None]


def _stand_for_tags(frame: pd.DataFrame) -> bool:
    """A lone column of marks may be a tag's too, unless it is named as the answers are."""
    if frame.shape[1] > 1:
        return holds_marks(frame)
    is_general = class_key(frame.columns[0]).removesuffix("s") in ("label", "tag", "answer", "y")
    return not is_general and holds_marks(frame, share=1) and any(read_marks(frame))


def _listed_in(frame: pd.DataFrame, context: Context) -> dict[int, list[Any]]:
    """The tags that each row's cells name, for the rows that are not blank."""
    cells = [
        (at, _hashable(cell))
        for _, column in frame.items()
        for at, cell in column.dropna().items()
        if not isinstance(cell, str) or not GAP.fullmatch(cell.strip().lower())
    ]
    split = _split(dict.fromkeys(cell for _, cell in cells), context)
    lists: dict[int, list[Any]] = {}
    for at, cell in cells:
        if (tags := split[cell]) is not None:
            # Gaps make floats of whole numbers.
            whole = [int(t) if isinstance(t, float) and t.is_integer() else t for t in tags]
            lists.setdefault(at, []).extend(whole)
    return dict(sorted(lists.items()))


def _with_empties(labels: dict[int, Label], rows: list[int], context: Context) -> dict[int, Label]:
    """Settle whether rows without a tag were answered, which a table with no blank leaves open."""
    if context.empty == "no-tag":
        return dict.fromkeys(rows, ()) | labels
    tagged = {at: tags for at, tags in labels.items() if tags}
    if context.empty == "unanswered":
        return tagged
    if len(labels) == len(rows) and context.from_doccano:
        context.notes += doccano_notes(len(labels) - len(tagged))
        return tagged
    end = max((n for n, at in enumerate(rows, start=1) if at in tagged), default=0)
    if len(labels) == len(tagged) < end:
        context.notes.append(
            f"{end - len(tagged):,} blank row(s) among the tagged ones count as unanswered. If no "
            f"tag applies to them, write {0 if context.named else '(none)'} there; "
            "--empty no-tag says so of every blank row."
        )
    if len(labels) == len(rows):
        share = (end - len(tagged) + 1) / (end + 2)
        if share ** (len(rows) - end) < _TOO_UNLIKELY:
            raise InputError(
                f"The last {len(rows) - end:,} rows have no tag. Does none apply, or has nobody "
                "looked at them? Give --empty no-tag or --empty unanswered (in Python, empty=)."
            )
    return labels


def _hashable(cell: Any) -> Any:
    if isinstance(cell, np.ndarray | np.generic):
        cell = cell.tolist()
    if isinstance(cell, list | tuple | set | frozenset):
        return tuple(map(_hashable, sorted(cell, key=str) if isinstance(cell, set) else cell))
    if isinstance(cell, Mapping) or not isinstance(cell, str | int | float | None):
        raise InputError(f"An answer is a list of tags, or a text such as 'a;b'; got {cell!r:.80}.")
    return cell


def _check_told(cell: Any) -> None:
    if not isinstance(cell, tuple | str) or (isinstance(cell, str) and not cell.strip()):
        raise InputError(
            f"An answer is a list of tags, or a text such as 'a;b'; got {cell!r}. Give [] or "
            "(none) where no tag applies. Leave out rows without an answer, or skip() them."
        )
    if isinstance(cell, tuple) and set(cell) <= {0, 1} and len(set(cell)) < len(cell):
        raise InputError(f"{list(cell)!r:.80} {_AS_FRAME}")


def _is_indicator_matrix(answers: Any) -> bool:
    if hasattr(answers, "toarray"):
        return True
    is_matrix = isinstance(answers, np.ndarray) and answers.ndim == 2 and answers.size > 0
    return is_matrix and answers.dtype.kind in "biuf" and bool(np.isin(answers, (0, 1)).all())


def _split(cells: Iterable[Any], context: Context, *, skips: bool = False) -> dict[Any, Any]:
    """Each cell's tags as they were written, or None for a skip."""
    known = [*context.classes, *context.renamed, *context.new]
    taken = set(map(class_key, known))
    found: dict[Any, Any] = split_tags(cells, known)
    for cell, tags in found.items():
        words = {key for tag in tags if (key := class_key(tag)) not in taken}
        if words & NO_TAG and len(tags) > 1:
            raise InputError(f"The answer {cell!r} says that no tag applies, and also names one.")
        if words & NO_TAG:
            found[cell] = []
        elif len(tags) == 1 and any(is_skip(w) if skips else w == SKIP for w in words):
            found[cell] = None
        elif not tags and isinstance(cell, str) and cell.strip()[0] not in "[{(":
            raise InputError(f"{cell!r} names no tag. Where none applies, write (none).")
    return found


def _labels(cells: Iterable[Any], split: dict[Any, Any], spelled: dict[Any, Label]) -> list[Label]:
    meaning = {
        cell: None if tags is None else sorted_tags(spelled[tag] for tag in tags)
        for cell, tags in split.items()
    }
    return [meaning[cell] for cell in cells]
