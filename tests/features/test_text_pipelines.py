import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline, make_union

from fewlabels import Learner
from fewlabels.errors import InputError

TEXTS = [f"my card number {n} was {end}" for n in range(20) for end in ("lost", "charged")]
FORMS = [list, pd.Series, lambda t: pd.DataFrame({"note": t}), lambda t: np.array(t)[:, None]]
MODEL = make_pipeline(TfidfVectorizer(), MultinomialNB())


@pytest.mark.parametrize("pool", FORMS)
@pytest.mark.parametrize("new", FORMS)
def test_one_column_is_a_list_of_texts(pool, new):
    learner = Learner(pool([*TEXTS, None]), MODEL, "margin")
    learner.tell(range(20), ["lost", "charged"] * 10)
    assert len(learner.ask(5)) == 5
    assert learner.predict(new(["charged", "lost"])).tolist() == ["charged", "lost"]


def test_a_union_of_vectorizers_reads_one_column_too():
    both = make_union(TfidfVectorizer(), TfidfVectorizer(analyzer="char"))
    learner = Learner(pd.DataFrame({"note": TEXTS}), make_pipeline(both, MultinomialNB()))
    learner.tell(range(20), ["lost", "charged"] * 10)
    assert learner.predict(["charged"]).tolist() == ["charged"]


def test_several_columns_are_refused_by_name():
    learner = Learner(pd.DataFrame({"note": TEXTS, "title": TEXTS}), MODEL)
    learner.tell(range(20), ["lost", "charged"] * 10)
    with pytest.raises(InputError, match="'note', 'title'"):
        learner.accuracy()
