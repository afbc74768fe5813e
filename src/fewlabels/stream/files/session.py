"""One run of `fewlabels stream`: a learner, how its columns are read, and its saved state."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fewlabels._arrays import Floats
from fewlabels._progress import track
from fewlabels.errors import InputError
from fewlabels.labels.gaps import Gaps
from fewlabels.stream.engine import Engine
from fewlabels.stream.files.answers import MARK, Answers, Taken
from fewlabels.stream.files.chunk import Chunk
from fewlabels.stream.files.labels import Spellings
from fewlabels.stream.files.source import Source
from fewlabels.stream.live import Desk
from fewlabels.stream.rows import is_sparse
from fewlabels.stream.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

    from fewlabels.features.growing import GrowingFeatures
    from fewlabels.stream.live import Decisions


class Session:
    """Starts from `state` if that file exists. `options` are the `Settings` that the user gave."""

    def __init__(
        self,
        state: Path | None,
        *,
        label: str | None,
        kinds: dict[str, str],
        classes: list[str],
        **options: Any,
    ) -> None:
        self.label, self._label_given, self._kinds = label, label is not None, kinds
        self.desk: Desk | None = None
        self.features: GrowingFeatures | None = None
        self._settings = Settings(scale=True, **options)
        self._gaps, self._answers = Gaps(classes), Answers() if state else None
        if state and state.exists():
            self._resume(state, options)
        self._spellings: Spellings = Spellings(self.desk.engine.classes if self.desk else [])
        self._classes = [self._spellings.of(name) for name in classes]

    def _resume(self, state: Path, options: dict[str, Any]) -> None:
        from fewlabels.features.growing import GrowingFeatures
        from fewlabels.stream.saving import load

        self.desk, notes = load(state)
        if "features" not in notes:
            raise InputError(f"{state} was saved from Python. Open it with StreamClassifier.load.")
        self.features = notes["features"] and GrowingFeatures.restored(notes["features"])
        self.label = self.label or notes["label"]
        self._answers = Answers(**notes["answers"])
        declared = dict.fromkeys([*notes["declared"], *self._gaps.declared])
        self._gaps = Gaps(declared, notes["met"])
        saved = vars(self.desk.engine.settings)
        changed = [name.replace("_", "-") for name in options if options[name] != saved[name]]
        kinds = {
            name.casefold(): kind
            for name, kind in (notes["features"] or {}).get("kinds", {}).items()
        }
        if any(kinds.get(name.casefold()) != kind for name, kind in self._kinds.items()):
            changed.append("kind or --ignore")
        if changed:
            raise InputError(
                f"{state} was started with another --{changed[0]}, which cannot change."
            )

    def save(self, state: Path) -> None:
        from fewlabels.stream.saving import save

        assert self.desk is not None and self._answers is not None
        notes = {"label": self.label, "features": self.features and self.features.state()}
        labels = {"declared": self._gaps.declared, "met": self._gaps.met}
        save(self.desk, state, notes | labels | {"answers": vars(self._answers)})

    def answer(self, path: Path, *, new_classes: Iterable[str], **reading: str | None) -> Taken:
        """Learn a filled file of wanted rows. `new_classes` are no slips of the fingers."""
        if self.desk is None or self._answers is None:
            raise InputError("--answers needs the --state of the run that asked for them.")
        return self._answers.take(
            path, self.desk, self._gaps, self._spellings, new=new_classes, **reading
        )

    def _chunks(self, source: Source, keep_cells: bool) -> Iterator[Chunk]:
        if self.desk and source.is_libsvm != (self.features is None):
            raise InputError("A stream cannot change between libsvm text and a table.")
        if source.is_libsvm:
            return source.libsvm(self.desk.engine.width if self.desk else 0)
        from fewlabels.features.growing import GrowingFeatures
        from fewlabels.stream.files.frames import FrameEncoder

        self.features = self.features or GrowingFeatures(self._kinds)
        first = self.desk.engine.count("seen") if self.desk else 0
        encoder = FrameEncoder(
            self.label, self.features, self._gaps, required=self._label_given, first=first
        )
        return source.table(encoder, keep_cells=keep_cells)

    def _desk_for(self, X: Floats) -> Desk:
        if self.desk is None:
            self.desk = Desk(Engine(self._settings, X.shape[1], sparse=is_sparse(X)))
        self.desk.engine.widen(X.shape[1])
        self.desk.engine.declare(self._classes)
        return self.desk

    def run(self, source: Source, *, keep_cells: bool) -> Iterator[tuple[Chunk, Decisions]]:
        """Decide on each chunk, and learn the wanted labels that it holds."""
        empty = True
        for chunk in track(self._chunks(source, keep_cells), "Streaming"):
            desk, empty = self._desk_for(chunk.X), False
            yield chunk, desk.ask(chunk.X, self._spellings.over(chunk.labels))
            # The record of all rows bought is the one thing that would grow with the stream.
            del desk.bought[:], desk.chances[:]
        if empty:
            raise InputError(f"{source.name} has no rows.")

    def frames(self, source: Source, *, every_row: bool) -> Iterator[pd.DataFrame]:
        """Run, and give the wanted rows, with a `label` column to fill in where it is blank."""
        import pandas as pd

        from fewlabels.io.names import find_column
        from fewlabels.stream.files.frames import beside

        for chunk, decisions in self.run(source, keep_cells=True):
            shown = np.flatnonzero(decisions.wanted | every_row)
            names = np.array([*chunk.labels.values, None], object)[chunk.labels.keys[shown]]
            ours = {"row_id": decisions.rows[shown], "label": pd.array(names, "str")}
            ours["chance"] = decisions.chances[shown]
            if every_row:
                ours |= {"wanted": decisions.wanted, "guess": pd.array(decisions.guesses, "str")}
            cells = None
            if isinstance(chunk.original, pd.DataFrame):
                label = self.label and find_column(self.label, chunk.original)
                cells = chunk.original.iloc[shown].drop(columns=label or [])
            if self._answers is None:
                yield beside(ours, cells)
            else:
                frame = beside(
                    ours | {MARK: pd.array(self._answers.marks(chunk.X[shown]), "str")}, cells
                )
                yield frame[[*frame.columns.drop(MARK), MARK]]
