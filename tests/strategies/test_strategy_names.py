import subprocess
import sys

import numpy as np
import pytest

from fewlabels.errors import InputError
from fewlabels.strategies.strategies import resolve


@pytest.mark.parametrize(
    ("strategy", "debias", "message"),
    [
        ("entropi", None, "Unknown strategy 'entropi'. Choose from 'auto'"),
        (["margin"], None, "Unknown strategy"),
        ({"members": 3}, None, "Unknown strategy None"),
        ({"name": "margin", "members": 3}, None, "margin takes no options"),
        ({"name": "committee", "size": 3}, None, "Choose from 'members', 'of'"),
        ({"name": "committee", "members": 2.5}, None, "a whole number above 0; got 2.5"),
        ("margin", True, "Unknown debias method True. Choose from 'zhan', 'tempered'"),
        ("margin", {"cap": -1}, "cap of zhan must be a number above 0"),
        ("margin", {"name": "tempered", "strength": None}, "from 0 to 1"),
        ("margin", {"scale": "sum"}, "one of 'raw', 'supplement', 'mean1', 'pool'"),
        ("upal", "zhan", "weights of its own"),
    ],
)
def test_mistakes_are_named_at_once(strategy, debias, message):
    with pytest.raises(InputError, match=message):
        resolve(strategy, debias)


@pytest.mark.parametrize(
    ("function", "debias", "message"),
    [
        (lambda model, X: model.predict_proba(X), None, r"returned shape \(40, 2\)"),
        (lambda model, X: np.full(len(X), np.nan), None, "returned NaN"),
        (lambda model, X: "high", None, "returned a str"),
        (lambda model, X: np.full(len(X), -np.inf), "zhan", "must be finite"),
    ],
)
def test_a_function_with_unusable_scores(function, debias, message, started, rows_and_labels):
    with pytest.raises(InputError, match=message):
        started(*rows_and_labels(), strategy=function, debias=debias).ask(3)


def test_a_users_function_decides_the_batch(started, rows_and_labels):
    X, y = rows_and_labels()
    rows = started(X, y, strategy=lambda model, X: X[:, 0]).ask(4)
    assert set(rows) == set(20 + np.argsort(-X[20:, 0])[:4])


def test_resolving_loads_no_heavy_package():
    code = (
        "import sys; from fewlabels.strategies.strategies import NAMES, resolve\n"
        "[resolve(name) for name in NAMES], resolve('bmdr', 'zhan')\n"
        "print({'scipy', 'numba', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
