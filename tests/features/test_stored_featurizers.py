"""What a stored featurizer holds, and that those of earlier releases give the same features."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from fewlabels import Featurizer

SAVED = json.loads((Path(__file__).parent / "saved" / "featurizer-1.json").read_bytes())


@pytest.mark.parametrize("embedding", SAVED["featurizers"])
def test_a_featurizer_of_0_2_gives_the_same_features_also_once_saved_again(embedding, request):
    if embedding != "tfidf":
        request.getfixturevalue("online")
    saved = SAVED["featurizers"][embedding]
    opened = Featurizer.from_json(saved["json"])
    again = Featurizer.from_json(Featurizer.from_json(opened.to_json()).to_json())
    for featurizer in (opened, again):
        X = sparse.csr_matrix(featurizer.transform(pd.DataFrame(SAVED["rows"])))
        projected = X @ np.cos(np.outer(np.arange(X.shape[1]), [1, 2, 3]))
        np.testing.assert_allclose(projected, saved["projected"], atol=1e-4)
    assert "quarff" in saved["json"]
    assert "quarff" not in again.to_json() and "zanzi" not in again.to_json()


def test_nothing_that_only_one_row_says_is_stored():
    rows = pd.DataFrame(
        {
            "note": [f"parcel number {n} came late" for n in range(59)] + ["ask Zebulon Zebulon"],
            "town": ["Ayr", "Ely"] * 29 + ["Quarff", "Ely."],
            "size": [str(n * 7 % 31) for n in range(59)] + ["Xanthippe"],
        }
    )
    featurizer = Featurizer(embedding="tfidf").fit(rows)
    for stored in (featurizer.to_json(), str(pickle.dumps(featurizer))):
        assert "parcel" in stored and "ayr" in stored
        assert not [word for word in ("zebul", "quarff", "xanth", "ely.") if word in stored.lower()]
    assert "xanthippe" in featurizer.to_json(private=True)
    assert (featurizer.transform(rows) != featurizer.fit_transform(rows)).nnz == 0


def test_a_word_counts_by_its_rows_and_not_by_its_distinct_texts():
    features = Featurizer(embedding="tfidf").fit_transform(["lost", "lost", "paid", "paid", "x"])
    assert (features @ features.T).toarray()[0].tolist() == [1, 1, 0, 0, 0]


def test_a_featurizer_with_two_views_of_a_text_gives_the_same_features(online):
    saved = json.loads((Path(__file__).parent / "saved" / "featurizer-two-views.json").read_bytes())
    X = Featurizer.from_json(saved["json"]).transform(saved["rows"])
    projected = X @ np.cos(np.outer(np.arange(X.shape[1]), [1, 2, 3]))
    np.testing.assert_allclose(projected, saved["projected"], atol=1e-3)
