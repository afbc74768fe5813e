"""Results as data frames, and as tables in a notebook."""

from __future__ import annotations

from dataclasses import asdict, fields, is_dataclass
from html import escape
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    import pandas as pd

Key = TypeVar("Key")
Value = TypeVar("Value")

_MOST_LINES = 60


class Tabular:
    """For a dataclass whose single values make one line of a table."""

    def to_frame(self) -> pd.DataFrame:
        """The figures as a data frame."""
        import pandas as pd

        return pd.DataFrame([_single_values(self)])

    def _repr_html_(self) -> str:
        frame = self.to_frame()
        return (
            html_table(frame.astype(object).T, header=False)
            if len(frame) == 1
            else html_table(frame)
        )


class Estimates(dict[Key, Value]):
    """A dictionary of estimates, with a line for each in `to_frame` and in a notebook."""

    def to_frame(self) -> pd.DataFrame:
        """The estimates as a data frame, indexed by their keys."""
        import pandas as pd

        return pd.DataFrame(map(_single_values, self.values()), index=list(self))

    def _repr_html_(self) -> str:
        return html_table(self.to_frame())


class Records(list[Value]):
    """A list of named tuples, with a line for each in `to_frame` and in a notebook."""

    def to_frame(self) -> pd.DataFrame:
        """The records as a data frame."""
        import pandas as pd

        return pd.DataFrame(list(self))

    def _repr_html_(self) -> str | None:
        return html_table(self.to_frame()) if self else None


def html_table(frame: pd.DataFrame, title: str = "", *, header: bool = True) -> str:
    """A table for a notebook, in which users' text stays text."""
    table = frame.to_html(
        header=header, max_rows=_MOST_LINES, float_format="{:.3f}".format, na_rep=""
    )
    # The classes keep a notebook from taking dollar signs for mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{escape(title)}{table}</div>'


def _single_values(result: Any) -> dict[str, Any]:
    """An estimate among the fields gives its value under the field's name, and then its ends."""
    found: dict[str, Any] = {}
    for name, value in ((field.name, getattr(result, field.name)) for field in fields(result)):
        if is_dataclass(value) and not isinstance(value, type) and "low" in (ends := asdict(value)):
            found |= {name: ends["value"], f"{name}_low": ends["low"], f"{name}_high": ends["high"]}
        elif value is None or isinstance(value, str | int | float) or hasattr(value, "item"):
            found[name] = value
    return found
