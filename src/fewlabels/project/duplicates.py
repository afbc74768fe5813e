"""Finding the records of one paper in the exports of several databases, so that it is read once."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from fewlabels.state.history import Entry, History

if TYPE_CHECKING:
    from fewlabels.project.stored import StoredPool

# As Scopus, Web of Science, PubMed, Zotero and ASReview head these columns.
_HEADERS = {
    "doi": ["doi", "di"],
    "title": ["title", "articletitle", "documenttitle", "primarytitle", "ti"],
    "year": ["year", "publicationyear", "py"],
    "authors": ["authors", "author", "au"],
    "abstract": ["abstract", "abstractnote", "ab"],
}
_DOI = re.compile(r"10\.\d+/\S*[^\s.,;]")
_YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d")
# Many papers of a year are called "Editorial" or "Reply".
_TELLING_TITLE = 20


class Merge(NamedTuple):
    """A row that was withdrawn, the row that stands for it, and what they share."""

    row: int
    kept: int
    by: str


class _Paper(NamedTuple):
    doi: str
    title: list[str]
    year: str
    authors: set[str]
    has_abstract: bool


def merge(history: History, pool: StoredPool) -> list[Merge]:
    """Withdraw all but one record of each paper. A merge that was undone is not made again.

    The record kept is one that has been labelled or shown, or else the first with an abstract.
    Records with different labels both stay.
    """
    papers = _papers(pool)
    with history.writing() as entries:
        undone = {e.row for e in history.entries if e.kind == "restore"}
        rows = [r for r in range(len(papers)) if r not in history.withdrawn and r not in undone]
        labels, asked = history.labels, history.asked
        rows.sort(key=lambda r: (r not in labels, r not in asked, not papers[r].has_abstract))
        found = [
            each
            for each in _matches(papers, rows)
            if each.row not in labels or labels[each.row] == labels[each.kept]
        ]
        for row, kept, by in found:
            entries.append(Entry("withdraw", row, detail={"duplicate_of": kept, "by": by}))
    return sorted(found)


def merges(history: History) -> list[Merge]:
    """The merges in force. Restoring a row undoes its merge."""
    kept = {r: d["duplicate_of"] for r, d in history.withdrawn.items() if "duplicate_of" in d}

    def standing_for(row: int) -> int:
        return standing_for(kept[row]) if row in kept else row

    return [Merge(row, standing_for(row), history.withdrawn[row]["by"]) for row in sorted(kept)]


def _matches(papers: list[_Paper], rows: Iterable[int]) -> Iterator[Merge]:
    """Each of `rows` that is the same paper as an earlier one."""
    earlier: dict[tuple[str, str], list[int]] = defaultdict(list)
    kept: dict[int, int] = {}
    dois: dict[int, str] = {}
    for row in rows:
        paper = papers[row]
        keys = [("DOI", paper.doi)] if paper.doi else []
        if paper.title and paper.year:
            keys.append(("title and year", "".join([paper.year, *paper.title])))
        same = (
            Merge(row, kept[other], key[0])
            for key in keys
            for other in earlier[key]
            if dois.get(kept[other], paper.doi) == paper.doi or not paper.doi
            if not _differ(paper, papers[other], key[0])
        )
        if match := next(same, None):
            yield match
        kept[row] = match.kept if match else row
        if paper.doi:
            dois[kept[row]] = paper.doi
        for key in keys:
            earlier[key].append(row)


def _differ(one: _Paper, other: _Paper, by: str) -> bool:
    """Whether two records are different papers, although they share a key."""
    shared_author = bool(one.authors & other.authors)
    if by != "DOI":
        return len("".join(one.title)) < _TELLING_TITLE and not shared_author
    # A conference's abstracts may all have the DOI of their supplement.
    if shared_author or not (one.authors and other.authors):
        return False
    words, others = set(one.title), set(other.title)
    return 2 * len(words & others) < min(len(words), len(others))


def _papers(pool: StoredPool) -> list[_Paper]:
    headed = {"".join(_words(name)): name for name in reversed(pool.layout.columns)}
    cells = {}
    for field, headers in _HEADERS.items():
        name = next((headed[header] for header in headers if header in headed), None)
        column = pool.table(slice(None), [name])[name].to_pylist() if name else [""] * len(pool)
        cells[field] = ["" if cell is None else str(cell) for cell in column]
    return [
        _Paper(
            _first(_DOI, unquote(doi).casefold()),
            _words(title),
            _first(_YEAR, year),
            {word for word in _words(authors) if len(word) > 1} - {"and", "et", "al"},
            bool(abstract.strip()),
        )
        for doi, title, year, authors, abstract in zip(*cells.values(), strict=True)
    ]


def _first(pattern: re.Pattern[str], text: str) -> str:
    return found.group() if (found := pattern.search(text)) else ""


def _words(text: str) -> list[str]:
    """A text's words, without what databases change: case, accents, punctuation and markup."""
    plain = unicodedata.normalize("NFKD", re.sub(r"</?\w+>", "", text).casefold())
    return re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f]", "", plain))
