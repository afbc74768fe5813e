"""The classes that machines' answers name, however they are wrapped and explained."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from fewlabels._arrays import Label
from fewlabels.errors import InputError, examples
from fewlabels.labels.checking import MOST_CLASSES
from fewlabels.labels.gaps import GAP
from fewlabels.labels.keys import NUMBER, class_key, tidy

_LABEL = "label|answer|class|category|classification|prediction|output|result|sentiment|topic"
_JSON_VALUE = r"""["']\s*:\s*(?:"([^"]*)"|'([^']*)'|([^,}]*))"""
_JSON_LABEL = re.compile(rf"""[{{,]\s*["'](?:\w+_)?(?:{_LABEL}){_JSON_VALUE}""", re.IGNORECASE)
_JSON_FIRST = re.compile(rf"""\{{\s*["']\w+{_JSON_VALUE}""")
_TAGS = re.compile(r"<think>.*?</think>|</?[a-z_]+>|```[a-z]*\n|\\boxed(?=\{)", re.DOTALL)
_LEAD_IN = re.compile(
    rf"(?:the |my |final |predicted |correct )*(?:{_LABEL})[*_\"']*(?:\s*[:=]| is\b:?)"
    r"|(?:[-•]|#+|\d\.) |> (?!\d)",
    re.IGNORECASE,
)
_WRAPPING = " \t*_`\"'“”„‘’«»「」[]{}"
_STOPS = ".,;:!。"
_EXPLANATION = re.compile(r"[.,;:!] | [-–—] | \(| because ")
_SURENESS = re.compile(r"(?:,? [(\[]?confidence\W+[\d.]+%?[)\]]?| \((?:0\.\d+|1\.0+)\))\.?$", re.I)
_NEGATION = re.compile(r"\b(?:not|non|no|neither|nor|never|cannot)\b|n['’]t\b")
_REFUSAL = re.compile(
    r"n/?a|unknown|unsure|unclear|undetermined|(?:i['’]m |i am )?(?:not sure|sorry)\b.*"
    r"|(?:as an ai|i apologi[sz]e|i (?:do not|don['’]t) know)\b.*"
    r"|.*\b(?:cannot|can['’]t|unable to) (?:be )?"
    r"(?:determin|classif|tell|answer|say|decid|help|assist|provid).*"
)
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_SHARE, _MOST_SHARES = re.compile(r"0?[.,]\d+"), 10
_MOST_WORDS = 8
_STRAY_SHARE, _MOST_STRAY_ROWS = 0.01, 2


def unwrapped(answer: str) -> str:
    """An answer without its reasoning, markup tags and the opening of a code block."""
    return _TAGS.sub("", answer)


def is_refusal(answer: str) -> bool:
    """Whether an answer says that the machine cannot or will not give one."""
    word = tidy(bare(answer))
    return bool(GAP.fullmatch(word) or _REFUSAL.fullmatch(word))


@lru_cache(maxsize=1 << 16)
def bare(answer: str) -> str:
    """An answer without what machines put around it.

    >>> [bare(text) for text in ['**Label:** "Spam".', '{"label": "ham"}', "C++\\n\\nSince..."]]
    ['Spam', 'ham', 'C++']
    """
    text = unwrapped(answer)
    if field := _JSON_LABEL.search(text) or _JSON_FIRST.search(text):
        text = next(group for group in field.groups() if group is not None)
    text = text.lstrip(_WRAPPING + "\r\n")
    while lead_in := _LEAD_IN.match(text):
        text = text[lead_in.end() :].lstrip(_WRAPPING + "\r\n")
    text = _SURENESS.sub("", " ".join(text.partition("\n")[0].split())).rstrip(_WRAPPING + _STOPS)
    return text[1:-1] if re.fullmatch(r"\([^()]*\)", text) else text


class ClassFinder:
    """Finds the class that a machine's answer names.

    >>> finder = ClassFinder(["ham", "spam"], {"junk": "spam"})
    >>> [finder.find(text) for text in ["HAM.", "Junk", "It looks like spam", "not spam", "eggs"]]
    [0, 1, 1, -1, -1]
    """

    def __init__(self, classes: Sequence[Label], renamed: Mapping[Label, Label]) -> None:
        at = {label: position for position, label in enumerate(classes)}
        names = [*((old, at[new]) for old, new in renamed.items() if new in at), *at.items()]
        self._exact = {str(name): position for name, position in names}
        self._alike: dict[str, int] = {}
        for name, position in names:
            truth = _TRUTHS.get(class_key(name))
            self._alike |= {word: position for word in _TRUTHS if _TRUTHS[word] is truth}
        self._alike |= {class_key(bare(str(name))): position for name, position in names}
        self._alike |= {class_key(name): position for name, position in names}
        self._alike.pop("", None)
        self._found: dict[str, int] = {}

    def find(self, answer: Label) -> int:
        """The class's position, or -1."""
        if (text := str(answer)) not in self._found:
            found = self.named(text)
            found = found if found >= 0 else self.named(_unexplained(bare(text)))
            self._found[text] = found if found >= 0 else self._mentioned(class_key(bare(text)))
        return self._found[text]

    def named(self, text: str) -> int:
        """Like `find`, for an answer that is only a name."""
        if text in self._exact:
            return self._exact[text]
        return self._alike.get(class_key(text), self._alike.get(class_key(bare(text)), -1))

    def _mentioned(self, sentence: str) -> int:
        """The only class in a sentence. Two or three words are more likely another class's name."""
        words = re.findall(r"\w+", sentence)
        if len(words) < 4 or _NEGATION.search(sentence) or _REFUSAL.fullmatch(sentence):
            return -1
        runs = {" ".join(words[i : i + n]) for n in range(1, 5) for i in range(len(words))}
        found = {
            self._alike[run]
            for run in runs
            if len(run) > 2 and run not in _TRUTHS and run in self._alike
        }
        return found.pop() if len(found) == 1 else -1


def with_guessed(
    classes: Sequence[Label],
    renamed: Mapping[Label, Label],
    answers: Mapping[Label, int],
    certain: Iterable[Label] = (),
) -> list[Label]:
    """`classes` and those that only the counted answers name, sorted.

    The `certain` answers are classes as they stand, however rare or oddly named.

    >>> with_guessed(["Spam"], {}, {"spam.": 4, "ham": 2, "Ham": 1, "N/A": 1})
    ['Spam', 'ham']
    """
    known = list(dict.fromkeys([*classes, *renamed.values()]))
    texts = any(isinstance(label, str) for label in known or answers)
    finder = ClassFinder(known, renamed)
    kept: list[Label] = [str(label) for label in certain if finder.named(str(label)) < 0]
    known += (kept := kept if texts else list(_numbers(kept)))
    finder, counts = ClassFinder(known, renamed), _bare_counts(answers)
    unknown = {text: count for text, count in counts.items() if finder.named(text) < 0}
    if len(shares := list(filter(_SHARE.fullmatch, unknown))) > _MOST_SHARES:
        raise InputError(
            f"The guesses ({examples(shares)}) look like probabilities. A guess is a class, and "
            "the probability that it is right is its confidence. If they are measurements, make "
            'the project with --target number (in Python, target="number").'
        )
    rows = Counter[str]()
    for text, count in counts.items():
        rows[class_key(text if text in unknown else known[finder.named(text)])] += count
    new = _names(unknown, list(map(str, known)), rows)
    used = (known[at] for text in counts if (at := finder.find(text)) >= 0)
    found = sorted({*classes, *kept, *used, *(new if texts else _numbers(new))})
    if len(found) > MOST_CLASSES:
        raise InputError(
            f"The guesses name {len(found):,} classes, such as {examples(new)}, and the limit is "
            f"{MOST_CLASSES:,}. Are they ids, free text or measurements? If not, list the classes."
        )
    return found


def _bare_counts(answers: Mapping[Label, int]) -> Counter[str]:
    """The counts by `bare` text. What follows a name is an explanation, unless it recurs."""
    whole, cut = Counter[str](), Counter[str]()
    for answer, count in answers.items():
        whole[bare(str(answer))] += count
    for text, count in whole.items():
        recurs = count > _MOST_STRAY_ROWS and len(text.split()) <= _MOST_WORDS
        cut[text if recurs else _unexplained(text)] += count
    return cut


def _names(unknown: Mapping[str, int], known: list[str], rows: Counter[str]) -> list[str]:
    """The answers that are names of new classes, each in its commonest spelling.

    Refusals are not, nor sentences, nor a slip or two beside classes of hundreds. `rows` counts the
    answers by `class_key`.
    """
    sizes = np.array(list(rows.values()))
    stray = min(_MOST_STRAY_ROWS, _STRAY_SHARE * (sizes @ sizes) / max(sizes.sum(), 1))
    by_length: dict[int, dict[str, str]] = {}
    for text in sorted(unknown, key=lambda text: (-unknown[text], text)):
        if rows[key := class_key(text)] > stray and not is_refusal(text):
            by_length.setdefault(len(key.split()), {}).setdefault(key, text)
    names = list(known)
    for length in range(1, _MOST_WORDS + 1):
        # An answer that holds a far commoner name only restates it.
        finder, sizes = ClassFinder(names, {}), np.array([*(rows[class_key(n)] for n in names), 0])
        alike = by_length.get(length, {}).items()
        names += [text for key, text in alike if 4 * rows[key] >= sizes[finder.find(text)]]
    return names[len(known) :]


def _unexplained(text: str) -> str:
    return bare(_EXPLANATION.split(text, maxsplit=1)[0])


def _numbers(texts: Iterable[str]) -> Iterable[Label]:
    """The texts that can stand beside classes that are numbers or booleans."""
    for key in map(class_key, texts):
        if key in _TRUTHS and not key.isdigit():
            yield _TRUTHS[key]
        elif NUMBER.fullmatch(key):
            yield int(number) if (number := float(key)).is_integer() else number
