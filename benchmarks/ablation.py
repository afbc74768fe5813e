"""What each part of the default learner is worth. `label_ratio.py` runs this."""

from contextlib import nullcontext
from unittest.mock import patch

import numpy as np
import pandas as pd
from curves import Protocol, averaged, cut, our_curve
from datasets import FURTHER, TABLES, TEXTS

from fewlabels.models import default_model, kernel, tuning
from fewlabels.strategies import auto

_PROTOCOL = Protocol(budget=200, batch=20)
_SEEDS = 2


def _without_kernel(kind: str):
    return patch.dict(kernel._PRIORS, {kind: (-30.0, 0.0)})


def _errors(folder: str, **options) -> pd.Series:
    errors = {}
    for name in TABLES + FURTHER + TEXTS:
        splits = [cut(name, folder, seed, _PROTOCOL) for seed in range(_SEEDS)]
        curves = [our_curve(parts, s, _PROTOCOL, **options) for s, parts in enumerate(splits)]
        errors[name] = 1 - averaged(curves).accuracy.mean()
    return pd.Series(errors)


def ablation(folder: str) -> pd.DataFrame:
    """Mean error over 200 labels in batches of 20, relative to the defaults'; two seeds."""
    changes = {
        "no additive model": (patch.object(default_model, "_additive_share", lambda *_: 0), {}),
        **{f"no {kind} kernel": (_without_kernel(kind), {}) for kind in kernel._PRIORS},
        "no tuning": (patch.object(tuning, "_LEARNING_RATE", 0), {}),
        "batches by covering alone": (patch.object(auto, "_MOST_INFORMED", -1), {}),
        "margin sampling": (nullcontext(), {"strategy": "margin"}),
        "random sampling": (nullcontext(), {"strategy": "random"}),
    }
    usual, table = _errors(folder), {}
    for name, (change, options) in changes.items():
        with change:
            relative = _errors(folder, **options) / usual
        table[name] = {
            "ratio on tables": np.exp(np.log(relative[TABLES]).mean()),
            "ratio on further tables": np.exp(np.log(relative[FURTHER]).mean()),
            "ratio on texts": np.exp(np.log(relative[TEXTS]).mean()),
            "hurts most": relative.idxmax(),
            "ratio there": relative.max(),
        }
    return pd.DataFrame(table).T
