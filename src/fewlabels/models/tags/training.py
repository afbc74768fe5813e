"""Training a model of tags: ours or a user's, alone or beside guesses."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.special import logit

from fewlabels._arrays import Data, Floats, Ints, Label
from fewlabels._parallel import one_thread
from fewlabels.labels.tag_guesses import listed_guesses
from fewlabels.models.names import named_rows
from fewlabels.models.pool_map import map_of
from fewlabels.models.preparing import merge_copies
from fewlabels.models.tags.guessing import SourceReader, Sources
from fewlabels.models.tags.own import checked_classifier, fit_classifiers
from fewlabels.models.tags.process import Covariance, fit_tag_process
from fewlabels.models.tags.prototypes import Space
from fewlabels.models.tags.stacking import Prior, chances, stack
from fewlabels.models.tags.tagger import Learnt, Tagged, Tagger
from fewlabels.models.tags.thresholds import best_thresholds
from fewlabels.models.training import Trainer

_SAMPLE, _ROWS_FOR_THRESHOLDS, _ROWS_FOR_MEANS = 2_000, 800, 100
_BESIDE_GUESSES = 0.3
"""The share of their usual weight that the labels' terms start with, where there are guesses."""


class TagTrainer(Trainer):
    """Members give terms, held-out terms set their weights, and the pool sets the thresholds."""

    def _taken(self, model: Any) -> tuple[Any, None]:
        return checked_classifier(model), None

    def uninformed(self, classes: Sequence[Label]) -> Floats:
        return np.repeat([_usual_share(classes), 0], len(classes))

    def new_inputs(self, X: Data, guesses: Any = None, guess_confidence: Any = None) -> Data:
        return super().new_inputs(X, listed_guesses(guesses), guess_confidence)

    def fit(
        self,
        rows: Ints,
        y: Floats,
        classes: Sequence[Label],
        weights: Floats | None = None,
        *,
        foreseen: Sequence[Label] = (),
    ) -> Tagged:
        tagger = self.tagger(rows, y, classes)
        thresholds = self._thresholds(tagger, rows, y)
        return Tagged(tagger, list(classes), np.arange(len(classes)), thresholds)

    def tagger(self, rows: Ints, y: Floats, classes: Sequence[Label]) -> Tagger:
        """The model of the chances alone, without the cost of thresholds."""
        learnt: list[Learnt] = []
        covariance = None
        if y.size and self.pool.has_features and self.model is None:
            learnt, covariance = self._our_members(rows, y, classes)
        elif y.size and self.pool.has_features:
            X, sample = map(self._plain_inputs, (rows, np.sort(self._sample[:_ROWS_FOR_MEANS])))
            learnt = [fit_classifiers(partial(self._seeded, self.model), X, y, sample)]
        tagger = self._stacked(learnt, rows, y, classes)
        tagger.score_covariance = covariance
        return tagger

    @one_thread()
    def _our_members(
        self, rows: Ints, y: Floats, classes: Sequence[Label]
    ) -> tuple[list[Learnt], Covariance | None]:
        X = self._plain_inputs(rows)
        sets = np.unique(np.nan_to_num(y, nan=2).astype(np.int8), axis=0, return_inverse=True)[1]
        distinct, weights, merged = merge_copies(X, sets, np.ones(len(y)))
        X, y = X[distinct], y[distinct]
        met = (y == 1).any(axis=0)
        # A tag that only a held-out row has must not be known by its name either.
        wanted = met | np.isnan(y).any(axis=0) | [tag in self.naming.foreseen for tag in classes]
        names = named_rows(self.pool, classes, np.flatnonzero(wanted), self.naming.descriptions)
        learnt = [
            space.fit(X, y, names if self._is_text(space) else None) for space in self._spaces
        ]
        covariance = None
        if (met & (y == 0).any(axis=0)).any():
            rng = np.random.default_rng(self.seed)
            process, covariance = fit_tag_process(X, y, weights, map_of(self.pool), rng)
            learnt.append(process)
        unmerged = [one._replace(held_out=[t[merged] for t in one.held_out]) for one in learnt]
        return unmerged, covariance

    @one_thread()
    def _stacked(
        self, learnt: list[Learnt], rows: Ints, y: Floats, classes: Sequence[Label]
    ) -> Tagger:
        terms = [term for one in learnt for term in one.held_out]
        priors = [prior for one in learnt for prior in one.priors]
        level = logit(_usual_share(classes)) - 1
        if sources := self._sources(classes):
            priors = [prior._replace(mean=_BESIDE_GUESSES * prior.mean) for prior in priors]
            priors, level = priors + sources.priors, logit(sources.usual)
            # A pool need not be able to fetch no rows.
            own = sources.terms(self.inputs(rows if len(rows) else np.arange(1)))
            terms += [term[: len(rows)] for term in own]
        weights = stack(terms, y, [*priors, Prior(float(level), 1.5, 0.7)])
        width = self.pool.features.shape[1] if learnt and self.model is None else 0
        tagger = Tagger([one.member for one in learnt], sources, weights, width)
        tagger.held_out_ = np.broadcast_to(chances(terms, weights), y.shape)
        return tagger

    def _thresholds(self, tagger: Tagger, rows: Ints, y: Floats) -> Floats:
        assert tagger.held_out_ is not None
        sample = np.sort(self._sample[:_ROWS_FOR_THRESHOLDS])
        found = self.scan(tagger.predict_proba, sample)
        _, trained, at = np.intersect1d(sample, rows, return_indices=True)
        found[trained] = tagger.held_out_[at]
        met = (y == 1).any(axis=0)
        if tagger.sources:
            met |= tagger.sources.shares.any(axis=0)
        return best_thresholds(found, ~met)

    def _is_text(self, space: Space) -> bool:
        return any(
            c.start <= space.columns[0] < c.stop for c in self.pool.featurizer.embedded_columns
        )

    def _sources(self, classes: Sequence[Label]) -> Sources | None:
        return self._reader(classes, self.naming.renamed) if self._reader else None

    @cached_property
    def _reader(self) -> SourceReader | None:
        if self.guesses is None:
            return None
        return SourceReader(self.pool, self.guesses, self.seed, raw_rows=not self.uses_features)

    @cached_property
    def _sample(self) -> Ints:
        """Rows of the pool, in a random order."""
        count = len(self.pool)
        return np.random.default_rng(self.seed).choice(count, min(count, _SAMPLE), replace=False)

    @cached_property
    def _spaces(self) -> list[Space]:
        rows = np.sort(self._sample)
        features = self.pool.features[rows][np.searchsorted(rows, self._sample)]
        pool_map = map_of(self.pool)
        return [Space(features, pool_map, group) for group in pool_map.projections]


def _usual_share(classes: Sequence[Label]) -> float:
    """A tag's share of the rows if each row has about one and a half."""
    return 1.5 / (len(classes) + 3)
