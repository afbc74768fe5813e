"""Keep what only one row says, such as a name, out of the featurizers that users pass on."""

import hashlib
from functools import lru_cache
from typing import Any

LEAST_ROWS = 2
"""A word or a category is learnt only if this many rows have it."""


def shareable(learnt: dict[str, Any]) -> dict[str, Any]:
    """Releases before 0.3 learnt single rows' words too. As hashes they give the same features."""
    if "least_rows" in learnt or "hashed" in learnt:
        return learnt
    words = {key: list(map(_hash, learnt[key])) for key in ("terms", "levels") if key in learnt}
    return learnt | words | {"hashed": True} if words else learnt


def as_kept(words: list[str], learnt: dict[str, Any]) -> list[str]:
    """Spell words as this encoding spells its own."""
    return list(map(_hash, words)) if learnt.get("hashed") else words


@lru_cache(2**16)
def _hash(word: str) -> str:
    return hashlib.blake2b(word.encode(), digest_size=8).hexdigest()
