"""Bibliographic records: RIS, tagged Web of Science and PubMed files in, and RIS out.

Decisions follow ASReview, which keeps them in a note. They are also a keyword, which reference
managers show as a tag. A record's other notes from us say which row it is.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from fewlabels.errors import InputError
from fewlabels.io.limits import ADDED_COLUMNS
from fewlabels.io.names import find_column
from fewlabels.io.records import as_text

OTHER_FIELDS = "ris_fields"
"""The column that keeps, as lines of RIS, the fields with no column of their own."""
_DECISIONS = {"ASReview_relevant": "1", "ASReview_irrelevant": "0", "ASReview_not_seen": ""}
_OPPOSITES = {
    "1": "0",
    "yes": "no",
    "true": "false",
    "include": "exclude",
    "included": "excluded",
    "relevant": "irrelevant",
}
_KEYWORD, _MODEL_KEYWORD = "fewlabels:", "fewlabels-model:"
_OUR_NOTE = re.compile(r"fewlabels\.(\w+): ?(.*)")
_LISTS = ("keywords", "authors")
_RIS_LINE = re.compile(r"[A-Z][A-Z0-9]  - .*")

Record = dict[str, list[str]]


@dataclass(frozen=True)
class _Format:
    """`columns` lists the tags that each column may come from; `as_ris` renames other tags."""

    start: re.Pattern[str]
    columns: dict[str, str]
    as_ris: dict[str, str] | None = None


def _columns(*tags: str) -> dict[str, str]:
    names = ("title", "abstract", "keywords", "authors", "year", "journal", "doi")
    return dict(zip(names, tags, strict=True))


_RIS = _Format(
    re.compile(r"^TY  ?- ", re.M),
    _columns("TI T1", "AB N2", "KW", "AU A1", "PY Y1", "T2 JF JO JA", "DO"),
)
_WEB_OF_SCIENCE = _Format(
    re.compile(r"^PT [A-Z]$|\APT\tAU\t", re.M),
    _columns("TI", "AB", "DE", "AU", "PY", "SO", "DI"),
    {"BP": "SP", "C1": "AD", "PU": "PB", "UT": "AN", "DT": "M3", "JI": "J2", "PD": "DA"}
    | {tag: tag for tag in ("VL", "IS", "EP", "SN", "LA")},
)
_PUBMED = _Format(
    re.compile(r"^PMID- ", re.M),
    _columns("TI BTI", "AB", "OT MH", "FAU AU", "DP", "JT", "DOI"),
    {"VI": "VL", "IP": "IS", "PG": "SP", "IS": "SN", "PMID": "AN", "TA": "J2", "PT": "M3"}
    | {tag: tag for tag in ("AD", "LA")},
)


def _format_of(head: str) -> _Format | None:
    # Ovid and others put a few lines above the first record. A table's cell may hold a record too.
    top = "\n".join(head[:4_000].lstrip().split("\n")[:12])
    for kind in (_RIS, _WEB_OF_SCIENCE, _PUBMED):
        if (found := kind.start.search(top)) and top.count('"', 0, found.start()) % 2 == 0:
            return kind
    return _RIS if all(map(_RIS_LINE.match, [*top.split("\n"), ""][:2])) else None


def is_references(head: str) -> bool:
    """Tell whether a text starts as a file of records does."""
    return _format_of(head) is not None


def details(columns: Collection[str]) -> list[str]:
    """List the columns of a table of records that identify a paper, and do not tell its subject.

    >>> details(["title", "doi", "ris_fields"]), details(["title", "doi"])
    (['doi', 'ris_fields'], [])
    """
    names = ("authors", "year", "journal", "doi", OTHER_FIELDS)
    return [name for name in names if name in columns and OTHER_FIELDS in columns]


def _check_whole(text: str, kind: _Format) -> None:
    """rispy would drop a record that has no start or no end, or merge it with the next."""
    opened = None
    stray = "[A-Z][A-Z0-9]  -" if kind is _RIS else "TI "
    marks = rf"({kind.start.pattern})|(^ER(?:  -.*| *)$)|^{stray}"
    for mark in re.finditer(marks, text, re.M):
        if mark[1] and opened is not None:
            break
        if not mark[1] and opened is None:
            line = text.count("\n", 0, mark.start()) + 1
            first = "TY" if kind is _RIS else "PT"
            raise InputError(f"The record at line {line:,} lacks its first line, {first}.")
        opened = None if mark[2] else mark.start() if mark[1] else opened
    if opened is not None:
        line = text.count("\n", 0, opened) + 1
        raise InputError(
            f"The record at line {line:,} lacks its last line, ER. If the file was cut short, "
            "export it again."
        )


def _records(text: str, kind: _Format) -> list[Record]:
    if kind is _PUBMED:
        return list(map(_pubmed_record, re.split(r"^(?=PMID- )", text, flags=re.M)[1:]))
    if text.startswith("PT\t"):  # Web of Science also exports its tags as a table, never quoted.
        header, *lines = (line.split("\t") for line in text.split("\n") if line.strip())
        pairs = (zip(header, line, strict=False) for line in lines if line != header)
        return [{tag: [value] for tag, value in record if value} for record in pairs]
    import rispy

    if re.search(r"^TY - ", text, re.M):  # Some databases leave out a space.
        text = re.sub(r"^([A-Z][A-Z0-9]) -", r"\1  -", text, flags=re.M)
    _check_whole(text, kind)
    tags = {tag: tag for tag in re.findall(r"^[A-Z][A-Z0-9]", text, re.M)}
    found = rispy.loads(
        re.sub(r"^ER *$", "ER  - ", text, flags=re.M),
        implementation=rispy.RisParser if kind is _RIS else rispy.WokParser,
        mapping=tags,
        list_tags=[tag for tag in tags if tag != ("TY" if kind is _RIS else "PT")],
        delimiter_tags_mapping={},
        skip_unknown_tags=True,
    )
    return [
        {tag: [v] if isinstance(v, str) else list(filter(None, v)) for tag, v in record.items()}
        for record in found
    ]


def _pubmed_record(text: str) -> Record:
    record: Record = {}
    for tag, value in re.findall(r"^([A-Z]+) *- (.*(?:\n {6}.*)*)", text, re.M):
        value = " ".join(value.split())
        tag = "DOI" if value.endswith(" [doi]") else tag
        record.setdefault(tag, []).append(value.removesuffix(" [doi]"))
    if "DOI" in record:
        del record["DOI"][1:]
    return record


def read_references(text: str) -> Iterator[dict[str, str]]:
    """Yield a row for each record, with the same columns whichever database it came from."""
    kind = _format_of(text)
    assert kind is not None
    # Files that were joined keep their byte-order marks.
    for record in _records(text.replace("\ufeff", ""), kind):
        ours = _take_decision(record) if kind is _RIS else {}
        row = {}
        for name, tags in kind.columns.items():
            values = next((record.pop(tag) for tag in tags.split() if record.get(tag)), [])
            listed = name in _LISTS and (kind, name) != (_WEB_OF_SCIENCE, "keywords")
            row[name] = ("; " if listed else " ").join(values)
        row["year"] = year[0] if (year := re.search(r"\d{4}", row["year"])) else row["year"]
        row["doi"] = re.sub(r"^(?:https?://(?:dx\.)?doi\.org/|doi:\s*)", "", row["doi"], flags=re.I)
        if kind.as_ris is not None:
            book = record.get("PT") == ["B"] or "BTI" in record
            renamed = {kind.as_ris[t]: values for t, values in record.items() if t in kind.as_ris}
            record = {"TY": ["BOOK" if book else "JOUR"]} | renamed
        lines = (f"{tag}  - {value}" for tag, values in record.items() for value in values)
        yield row | {OTHER_FIELDS: "\n".join(lines)} | ours


def _take_decision(record: Record) -> dict[str, str]:
    """Take ASReview's notes and ours out of a record, as columns."""
    ours, decision, kept = {}, None, []
    for note in record.get("N1", []):
        bare = re.sub(r"</?p>", "", note).strip()  # Zotero wraps each note.
        if found := _OUR_NOTE.fullmatch(bare):
            ours[found[1]] = found[2]
        elif bare in _DECISIONS:
            decision = _DECISIONS[bare]
        elif not bare.startswith("asreview_"):
            kept.append(note)
    keywords = record.get("KW", [])
    tagged = [word[len(_KEYWORD) :].strip() for word in keywords if word.startswith(_KEYWORD)]
    record["N1"] = kept
    record["KW"] = [word for word in keywords if not word.startswith((_KEYWORD, _MODEL_KEYWORD))]
    if "row_id" not in ours:
        return {} if decision is None else {"included": decision}
    row = {name: ours[name] for name in ADDED_COLUMNS if name in ours}
    written = row.setdefault("label", "")
    decided = ours.get(f"class_{decision}", decision or "")
    # Whichever of the keyword and the note was changed since we wrote the record is the answer.
    changed = [label for label in dict.fromkeys([*tagged, decided]) if label not in (written, "")]
    if len(changed) > 1:
        raise InputError(
            f"The record of row {row['row_id']!r} is marked both {changed[0]!r} and {changed[1]!r}."
        )
    if tagged or decided:
        row |= {"label": (changed or [written])[0]} | (
            {"source": "person"} if "source" in row else {}
        )
    return row


def opposite(name: str) -> str:
    """The class for the rows that are not of this one, such as exclude for include."""
    return _OPPOSITES.get(name.lower(), f"not {name}")


def _decision_classes(classes: Iterable[str], relevant: str | None) -> dict[str, str]:
    """Find the classes that stand for ASReview's 1 and 0."""
    known = {name.lower(): name for name in classes if name}
    for wanted, unwanted in _OPPOSITES.items():
        if relevant is None and (wanted in known or unwanted in known):
            relevant = known.get(wanted, wanted)
    if relevant is None:
        return {}
    others = [name for name in known.values() if name != relevant]
    other = opposite(relevant)
    only = others[0] if len(others) == 1 and relevant.lower() not in _OPPOSITES else other
    return {"1": relevant, "0": known.get(other, only)}


def ris_text(rows: list[dict[str, Any]], classes: Iterable[str], relevant: str | None) -> str:
    """Spell rows as RIS. A column that has no tag becomes a note."""
    names = list(rows[0]) if rows else ["title"]
    columns = {n: found for n in _RIS.columns if (found := find_column(n, names))}
    if not {"title", "abstract"} & columns.keys():
        raise InputError(
            "RIS needs a column called title or abstract. Write .csv or .xlsx instead."
        )
    meaning = _decision_classes([*classes, *{as_text(r.get("label")) for r in rows}], relevant)
    notes = {meaning.get(value): note for note, value in _DECISIONS.items() if value in meaning}
    lines = []
    for row in rows:
        cells = {name: as_text(value) for name, value in row.items()}
        kept = filter(_RIS_LINE.fullmatch, cells.pop(OTHER_FIELDS, "").splitlines())
        others = [(line[:2], line[6:]) for line in kept if line[:2] != "ER"]
        fields = [("TY", dict(others).get("TY") or "JOUR")]
        for name, found in columns.items():
            values = cells[found].split("; ") if name in _LISTS else [cells[found]]
            fields += [(_RIS.columns[name][:2], value) for value in values]
        fields += [field for field in others if field[0] != "TY"]
        ours = {name: cells.pop(name) for name in ADDED_COLUMNS if name in cells}
        fields += [("N1", f"{n}: {c}") for n, c in cells.items() if c and n not in columns.values()]
        label = ours.get("label", "")
        # ASReview takes a decision for a person's, so a model's label is only a keyword.
        by_person = ours.get("source", "model" if "confidence" in ours else "person") == "person"
        fields.append(("N1", notes.get(label if by_person else None, "ASReview_not_seen")))
        fields.append(("KW", label and (_KEYWORD if by_person else _MODEL_KEYWORD) + label))
        ours |= {f"class_{value}": name for value, name in meaning.items()}
        fields += [("N1", f"fewlabels.{name}: {value}") for name, value in ours.items() if value]
        lines += [f"{tag}  - {' '.join(v.splitlines())}" for tag, v in fields if v.strip()]
        lines += ["ER  - ", ""]
    return "\r\n".join(lines)
