"""The strategies by name. Their modules, some slow to load, are imported at the first pick."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from inspect import signature
from typing import Any, NamedTuple

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels.errors import InputError, examples, unknown_name
from fewlabels.labels.target import Target
from fewlabels.strategies.choosing import Scorer, at_random, highest
from fewlabels.strategies.options import Option, checked, count, one_of, positive, share
from fewlabels.strategies.round import Picks, Round, Strategy

Choice = str | Mapping[str, Any] | Callable[..., Any]
"""A name, a dictionary of `name` and options, or a user's function `strategy(model, X)`."""


class _Method(NamedTuple):
    """A module of this package, with which of `pick`, `scores` and `training_weights` it has."""

    module: str
    has: tuple[str, ...]
    options: Mapping[str, Option] = {}
    fixed: Mapping[str, Any] = {}


_BOTH, _WEIGHTED = ("pick", "scores"), ("pick", "training_weights")
_SCALE = {"scale": one_of("raw", "supplement", "mean1", "pool")}
_METHODS = {
    "auto": _Method("auto", ("pick",)),
    "random": _Method("choosing", ()),
    **{
        name: _Method("uncertainty", ("scores",), fixed={"measure": name})
        for name in ("margin", "entropy", "least-confident")
    },
    "committee": _Method(
        "committee", ("scores",), {"members": count(10), "of": one_of("trees", "model")}
    ),
    "expected-error": _Method(
        "expected_error",
        _BOTH,
        {"tried": count(None), "labels": count(None), "judged": count(1000)},
    ),
    "bmdr": _Method(
        "bmdr", _BOTH, {"bandwidth": positive(None), "balance": positive(1000), "batch": count(10)}
    ),
    "predicted-loss": _Method("predicted_loss", ("scores",)),
    "core-set": _Method("core_set", _BOTH),
    "badge": _Method("badge", _BOTH),
    "upal": _Method("upal", _WEIGHTED, {"decay": positive(1), **_SCALE}),
    **{
        f"swal-{name}": _Method("swal", _WEIGHTED, _SCALE, {"variant": name})
        for name in ("prop", "cora", "corb", "entropy")
    },
}
_DEBIASING = {
    "zhan": {
        "draw": one_of("sample", "top"),
        "density": one_of("pool", "naive-bayes"),
        "temperature": positive(None),
        "strength": share(1),
        **_SCALE,
        "cap": positive(None),
    },
    "tempered": {
        "sharpness": positive(3),
        "uniform": share(0.2),
        "strength": share(0.5),
        "scale": _SCALE["scale"]._replace(default="mean1"),
        "cap": positive(None),
    },
}
NAMES = tuple(_METHODS)
DEBIAS_NAMES = tuple(_DEBIASING)


def resolve(
    strategy: Choice, debias: str | Mapping[str, Any] | None = None, target: Target | None = None
) -> Strategy:
    """Build the strategy that the arguments of a `Learner` stand for.

    >>> resolve({"name": "committee", "members": 5}).training_weights is None
    True
    >>> resolve("entropy", {"name": "zhan", "cap": 10}).training_weights is None
    False
    """
    parts: dict[str, Any]
    if callable(strategy):
        name, parts = "", {"scores": partial(_users_scores, strategy)}
    else:
        name, parts = _parts(strategy)
    if target is not None and not target.exclusive:
        return _without_one_class(target, name, parts, debias)
    if debias is None:
        pick = parts.get("pick") or partial(_pick_highest, parts["scores"])
        if name == "auto":
            return Strategy(pick)
        weigh = parts.get("training_weights")
    else:
        score = _parts("margin")[1]["scores"] if name == "auto" else parts.get("scores")
        if score is None:
            raise InputError(f"{name} has weights of its own, so it cannot be used with debias.")
        method, given = _named("debias method", debias, DEBIAS_NAMES, default="zhan")
        options = {"score": partial(_finite, score), **checked(method, given, _DEBIASING[method])}
        pick = partial(_debiased, method, options, "pick")
        weigh = partial(_debiased, method, options, "training_weights")
    return Strategy(partial(_once_two_classes, pick, bool(weigh)), weigh)


def _without_one_class(target: Target, name: str, parts: dict[str, Any], debias: Any) -> Strategy:
    if debias is not None:
        target.require("debiasing")
    if name == "auto":
        return Strategy(partial(_call, target.module, "pick", {}))
    if name == "random":
        return Strategy(at_random)
    if name:
        raise InputError(
            f"The strategy {name!r} needs one class for each row, and here each has {target.noun}. "
            'Use "auto", "random" or a function of your own.'
        )
    return Strategy(partial(_once_labeled, partial(_pick_highest, parts["scores"])))


def _once_labeled(pick: Callable[[Round, int], Picks], round: Round, n: int) -> Picks:
    return pick(round, n) if len(round.labeled) else at_random(round, n)


def _named(
    what: str, choice: Any, names: tuple[str, ...], default: str | None = None
) -> tuple[str, dict[str, Any]]:
    options = dict(choice) if isinstance(choice, Mapping) else {"name": choice}
    name = options.pop("name", default)
    if not isinstance(name, str) or name not in names:
        raise unknown_name(what, name, names)
    return name, options


def _parts(choice: Any) -> tuple[str, dict[str, Any]]:
    name, given = _named("strategy", choice, NAMES)
    method = _METHODS[name]
    options = {**checked(name, given, method.options), **method.fixed}
    if name == "random":
        return name, {"pick": at_random, "scores": lambda round, rows: np.zeros(len(rows))}
    return name, {part: partial(_call, method.module, part, options) for part in method.has}


def _call(module: str, name: str, options: dict[str, Any], *arguments: Any) -> Any:
    """Call a function of a strategy's module, with those of the options that it takes."""
    function = getattr(import_module(f"fewlabels.strategies.{module}"), name)
    taken = signature(function).parameters
    return function(*arguments, **{key: value for key, value in options.items() if key in taken})


def _debiased(method: str, options: dict[str, Any], name: str, *arguments: Any) -> Any:
    scheme = getattr(import_module(f"fewlabels.strategies.{method}"), method.title())
    return getattr(scheme(**options), name)(*arguments)


def _once_two_classes(
    pick: Callable[[Round, int], Picks], weighted: bool, round: Round, n: int
) -> Picks:
    if weighted and round.trainer.model is not None:
        from fewlabels.models.training import weight_parameter

        weight_parameter(round.trainer.model)  # Refuses the model before any label is bought.
    return at_random(round, n) if len(round.classes) < 2 else pick(round, n)


def _pick_highest(score: Scorer, round: Round, n: int) -> Picks:
    return Picks(round.candidates[highest(score(round, round.candidates), n, round.rng)])


def _finite(score: Scorer, round: Round, rows: Ints) -> Floats:
    scores = score(round, rows)
    if not np.isfinite(scores).all():
        unfit = examples(scores[~np.isfinite(scores)], most=1)
        raise InputError(f"debias turns scores into chances, so they must be finite; got {unfit}.")
    return scores


def _users_scores(function: Callable[..., Any], round: Round, rows: Ints) -> Floats:
    given = function(round.model, round.trainer.inputs(rows))
    wanted = f"A strategy(model, X) must return one number for each of the {len(rows)} rows of X"
    try:
        scores = np.asarray(given, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{wanted}; this one returned a {type(given).__name__}.") from error
    if scores.shape != rows.shape:
        raise InputError(f"{wanted}; this one returned shape {scores.shape}.")
    if np.isnan(scores).any():
        raise InputError(f"{wanted}; this one returned NaN.")
    return scores
