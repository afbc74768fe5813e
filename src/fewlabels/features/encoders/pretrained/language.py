"""Whether texts need a multilingual model."""

from collections import Counter
from collections.abc import Sequence

_CHARACTERS = 300
_LEAD = 10
"""In log likelihood. A few English words often look like another language, but by less."""
_SHARE = 0.15
_AS_ENGLISH = ("en", "pcm", "zxx")
"""English, Nigerian Pidgin, and no language at all."""


def other_language(texts: Sequence[str]) -> tuple[str, float] | None:
    """If enough texts are clearly not English: their commonest language's code, and their share.

    >>> other_language(["Meine Karte ist nicht angekommen", "My card has not arrived"])
    ('de', 0.5)
    """
    from py3langid import rank

    found: Counter[str] = Counter()
    for text in texts:
        ranking = rank(text[:_CHARACTERS].lower())
        language, score = ranking[0]
        if language not in _AS_ENGLISH and score > dict(ranking)["en"] + _LEAD:
            found[language] += 1
    if found.total() <= _SHARE * len(texts):
        return None
    return found.most_common(1)[0][0], found.total() / len(texts)
