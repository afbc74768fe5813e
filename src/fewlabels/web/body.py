"""The fields of a request, checked."""

from typing import Any

from fewlabels.errors import InputError

_LONGEST_NAME = 200


class Body(dict[str, Any]):
    """A request's JSON object."""

    def text(self, key: str, longest: int = _LONGEST_NAME, *, empty: bool = False) -> str:
        text = self.get(key, "")
        if not isinstance(text, str) or len(text) > longest or not (empty or text.strip()):
            raise InputError(
                f"The {key} must be a text of {int(not empty)} to {longest:,} letters."
            )
        return text.strip()

    def number(self, key: str) -> int:
        if type(number := self.get(key)) is not int or number < 0:
            raise InputError(f"The {key} must be a whole number, from 0 up.")
        return number

    def number_if_any(self, key: str) -> int | None:
        return None if self.get(key) is None else self.number(key)

    def texts(self, key: str) -> list[str]:
        texts = self.get(key, [])
        if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
            raise InputError(f"The {key} must be a list of texts.")
        return texts

    def part(self, key: str) -> "Body":
        if not isinstance(part := self.get(key) or {}, dict):
            raise InputError(f"The {key} must be an object.")
        return Body(part)
