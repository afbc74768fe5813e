"""Ranking rows by how likely they are to be of one class."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewlabels._arrays import Floats, Ints, Label, Matrix
from fewlabels.strategies import auto, tags
from fewlabels.strategies.round import Round

# From about fifty words on, a text's words rank it better than its embedding does.
_LONG_TEXT = 300
# The weight in training of each wanted row. The rows that were turned down, and a sample of the
# unread ones, weigh in all these shares of what the wanted rows do.
_WANTED_WEIGHT, _TURNED_DOWN, _UNREAD = 1.5, 0.1, 0.05
_MOST_OTHERS = 2_000
_GUESS_SCALE = 0.2


@dataclass(frozen=True)
class Query:
    """What is looked for: a class, a sentence about it, and each row's guesses from -1 to 1."""

    wanted: Label
    about: str = ""
    guessed: Floats | None = None


def ranked(round: Round, query: Query, n: int) -> Ints:
    """The `n` candidates that are likeliest to be wanted, the likeliest first.

    Long texts are ranked by their words, and all else by the classifier. With nothing to rank by,
    long texts come at random, and the default strategy explores other rows.
    """
    by_words = round.trainer.model is None and _has_long_texts(round)
    if not by_words and _is_learnt(round, query.wanted):
        scores = round.probabilities(round.candidates)[:, round.classes.index(query.wanted)]
    elif by_words or (query.about and len(round.trainer.pool.texts.columns)):
        scores = _word_scores(round, query)
    elif query.guessed is not None:
        scores = query.guessed[round.candidates]
    elif n < len(round.candidates):
        return (auto.pick if round.y.ndim == 1 else tags.pick)(round, n).rows
    else:
        scores = np.zeros(len(round.candidates))
    # Ties are broken at random, or a model with few distinct answers would follow the file's order.
    return round.candidates[np.lexsort([round.rng.random(len(scores)), -scores])[:n]]


def _marks(round: Round, wanted: Label) -> Floats:
    """For each labelled row, 1 if it has the class or tag, 0 if not, and NaN if that is unknown."""
    if wanted not in round.classes:
        return np.zeros(len(round.y))
    at = round.classes.index(wanted)
    return (round.y == at).astype(float) if round.y.ndim == 1 else round.y[:, at]


def _is_learnt(round: Round, wanted: Label) -> bool:
    """Whether the labels tell it from the rest or, for a tag, its name may."""
    if round.y.ndim == 2 and len(round.y) and wanted in round.classes:
        trainer = round.trainer
        if trainer.model is None and trainer.pool.featurizer.embedded_columns:
            return True
    return {0, 1} <= set(_marks(round, wanted).tolist())


def _has_long_texts(round: Round) -> bool:
    if "long texts" not in round.memo:
        texts = round.trainer.pool.texts
        characters = sum(texts[name].astype("str").str.len().sum() for name in texts)
        round.memo["long texts"] = characters > _LONG_TEXT * len(texts)
    return round.memo["long texts"]


def _word_scores(round: Round, query: Query) -> Floats:
    """A linear SVM's margins. The sentence and the guesses count as one more wanted row."""
    from sklearn.svm import LinearSVC

    words = _words(round, query)
    marks = _marks(round, query.wanted)
    wanted = round.labeled[marks == 1]
    if words[-1].nnz:
        wanted = np.append(wanted, words.shape[0] - 1)
    if not len(wanted):
        return np.zeros(len(round.candidates))
    groups, weights = [wanted], [np.ones(len(wanted))]
    for others, share in (round.labeled[marks == 0], _TURNED_DOWN), (round.candidates, _UNREAD):
        groups.append(some := round.rng.permutation(others)[:_MOST_OTHERS])
        weights.append(np.full(len(some), share * len(wanted)) / max(1, len(some)))
    rows = np.concatenate(groups)
    model = LinearSVC(C=_WANTED_WEIGHT, dual=True, tol=1e-2, random_state=0)
    model.fit(words[rows], np.arange(len(rows)) < len(wanted), np.concatenate(weights))
    return (words @ model.coef_[0])[round.candidates]


def _words(round: Round, query: Query) -> Matrix:
    from fewlabels.strategies.screening_words import word_matrix

    key = query.about, None if query.guessed is None else query.guessed.tobytes()
    if round.memo.get("words", [None])[0] != key:
        pool = round.trainer.pool
        words = pool.kept("words", lambda: word_matrix(pool.texts, query.about), query.about)
        if query.guessed is not None:
            guesses = _GUESS_SCALE * np.append(query.guessed, 1)
            words = sparse.hstack([words, sparse.csr_matrix(guesses[:, None])], format="csr")
        round.memo["words"] = key, words
    return round.memo["words"][1]
