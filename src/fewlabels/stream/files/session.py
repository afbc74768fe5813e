"""One run of `fewlabels stream`: a learner, how its columns are read, and its saved state."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from fewlabels._arrays import Floats
from fewlabels._progress import track
from fewlabels.errors import InputError
from fewlabels.estimates.estimate import Estimate
from fewlabels.labels.column import LabelColumn
from fewlabels.labels.spelling import respelled
from fewlabels.stream import running
from fewlabels.stream.files.answers import MARK, Answers, Asker, Taken, check_no_answers
from fewlabels.stream.files.labels import check_labels
from fewlabels.stream.files.source import Chunk, Source
from fewlabels.stream.live import LiveStream, new_stream
from fewlabels.stream.order import Order
from fewlabels.stream.rows import is_sparse
from fewlabels.stream.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

    from fewlabels.features.growing import GrowingFeatures
    from fewlabels.stream.live import Decisions
    from fewlabels.stream.refitted import RefittedEngine


class Session:
    """Starts from `state` if that file exists. `options` are the `Settings` that the user gave."""

    def __init__(
        self,
        state: Path | None,
        *,
        label: str | None,
        kinds: dict[str, str],
        classes: list[str],
        new_classes: Iterable[str],
        time_ordered: bool,
        embedding: str | None,
        people_answer: bool,
        **options: Any,
    ) -> None:
        self.label, self._label_given, self._kinds = label, label is not None, kinds
        self.live: LiveStream | None = None
        self.features: GrowingFeatures | None = None
        linear = not people_answer or options.keys() & {"rule", "loss", "step", "step_size"}
        usual: dict[str, Any] = {"scale": True, "model": "linear" if linear else "refitted"}
        self._settings, self._embedding = Settings(**usual | options), embedding
        self._declared, self._answers = classes, Answers.of_new(state) if state else None
        self._state, self._time_ordered, self._new = state, time_ordered, list(new_classes)
        self._revision: str | None = None
        if state and state.exists():
            self._resume(state, options)

    def _resume(self, state: Path, options: dict[str, Any]) -> None:
        from fewlabels.features.growing import GrowingFeatures
        from fewlabels.stream.saving import load

        self.live, notes, self._revision = load(state)
        if "features" not in notes:
            raise InputError(f"{state} was saved from Python. Open it with StreamClassifier.load.")
        self.features = notes["features"] and GrowingFeatures.restored(notes["features"])
        self.label = self.label or notes["label"]
        self._time_ordered |= notes.get("time_ordered", False)
        self._answers = Answers(**notes["answers"])
        declared = respelled([*notes["declared"], *self._declared], self.live.engine.classes, {})
        self._declared = list(dict.fromkeys(declared))
        self._settings = self.live.engine.settings
        saved = vars(self._settings)
        changed = [
            name.replace("_", "-") + f" ({saved[name]})" * (saved[name] is not None)
            for name in options
            if options[name] != saved[name]
        ]
        kinds = {
            name.casefold(): kind
            for name, kind in (notes["features"] or {}).get("kinds", {}).items()
        }
        if any(kinds.get(name.casefold()) != kind for name, kind in self._kinds.items()):
            changed.append("kind or --ignore")
        if self._embedding and self._embedding != (notes["features"] or {}).get("embedding"):
            changed.append("embedding")
        if changed:
            raise InputError(
                f"{state} was started with another --{changed[0]}, which cannot change."
            )

    def save(self) -> None:
        from fewlabels.stream.saving import save

        assert self.live is not None and self._answers is not None and self._state is not None
        notes = {
            "label": self.label,
            "features": self.features and self.features.state(),
            "declared": self._declared,
            "answers": vars(self._answers),
            "time_ordered": self._time_ordered,
        }
        self._revision = save(self.live, self._state, notes, replacing=self._revision)

    def _classes(self) -> list[str]:
        met = self.live.engine.classes if self.live else []
        return list(dict.fromkeys([*met, *self._declared]))

    def _asker(self) -> Asker | None:
        from fewlabels.io.layout import Layout, headers_beside

        if self.live is None or self._answers is None:
            return None
        ours = ["chance", "wanted", "guess"]
        theirs = headers_beside(self.features.names if self.features else [], ours)
        return Asker(self._answers, self.live, Layout([*ours, *theirs.values()], mark=MARK))

    def answer(self, path: Path, **reading: Any) -> Taken:
        """Learn a filled file of wanted rows, and save them before anything else can fail."""
        if not (asker := self._asker()):
            missing = f" There is no {self._state}." if self._state else ""
            raise InputError(f"--answers needs the --state of the run that asked.{missing}")
        answers, live, layout = asker
        taken = answers.take(path, live, layout, classes=self._classes(), new=self._new, **reading)
        self.save()
        return taken

    def check_output(self, path: Path, source: Source) -> None:
        """Refuse to write over answers that were never taken."""
        check_no_answers(path, stream=self._asker(), from_data=bool(self.label) or source.is_libsvm)

    def accuracy(self) -> Estimate:
        assert self.live is not None
        return running.accuracy(self.live, time_ordered=self._time_ordered)

    def _chunks(self, source: Source, labels: LabelColumn, keep_cells: bool) -> Iterator[Chunk]:
        if self.live and source.is_libsvm != (self.features is None):
            raise InputError("A stream cannot change between libsvm text and a table.")
        if source.is_libsvm:
            return source.libsvm(labels, self.live.engine.width if self.live else 0)
        from fewlabels.features.growing import GrowingFeatures
        from fewlabels.stream.files.frames import FrameEncoder

        usual = "auto" if self._settings.model == "refitted" else "tfidf"
        self.features = self.features or GrowingFeatures(self._kinds, self._embedding or usual)
        first = self.live.engine.count("seen") if self.live else 0
        encoder = FrameEncoder(labels, self.features, required=self._label_given, first=first)
        return source.table(encoder, keep_cells=keep_cells)

    def _live_for(self, X: Floats) -> LiveStream:
        if self.live is None:
            self.live = new_stream(self._settings, X.shape[1], sparse=is_sparse(X))
        self.live.engine.widen(X.shape[1])
        self.live.engine.declare(self._declared)
        if self._settings.model == "refitted" and self.features:
            cast("RefittedEngine", self.live.engine).refitter.vectors = self.features.vectors()
        return self.live

    def run(self, source: Source, *, keep_cells: bool) -> Iterator[tuple[Chunk, Decisions]]:
        """Decide on each chunk, and learn the wanted labels that it holds.

        Without `keep_cells`, a chunk in which no row can come to wait is not given out.
        """
        empty, before = True, self.live.engine.order() if self.live else Order()
        classes = [*self._classes(), *respelled(self._new, self._classes(), {})]
        labels = LabelColumn(self.label, dict.fromkeys(classes), closed=bool(self._declared))
        for chunk in track(self._chunks(source, labels, keep_cells), "Streaming"):
            live, empty = self._live_for(chunk.X), False
            if not keep_cells and chunk.labels.keys.min() >= 0:
                live.engine.run(chunk.X, chunk.labels, checked=True)
                continue
            yield chunk, live.ask(chunk.X, chunk.labels)
            # The record of all rows bought is the one thing that would grow with the stream.
            del live.bought[:], live.chances[:]
        if empty:
            raise InputError(f"{source.name} has no rows.")
        check_labels(labels, is_libsvm=source.is_libsvm)
        after = live.engine.order()
        learned = after.bought.counts.total() > before.bought.counts.total()
        for order in [after - before, after] * (learned and not self._time_ordered):
            order.refuse_if_sorted(
                "Shuffle them or, if that is their order in time, pass --time-ordered."
            )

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
                # Only a blank label gets a mark, so a label beside a mark is one that was typed.
                marks = np.where(pd.isna(names), self._answers.marks(chunk.X[shown]), "")
                frame = beside(ours | {MARK: pd.array(marks, "str")}, cells)
                yield frame[[*frame.columns.drop(MARK), MARK]]
