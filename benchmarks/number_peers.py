"""Scikit-activeml's regression strategies and models, and a forest on random rows. All cached."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from curves import cached, peer_features
from datasets import Split, load_numbers, split_rows
from sklearn.ensemble import RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.linear_model import BayesianRidge
from sklearn.tree import DecisionTreeRegressor

BUDGET, BATCH = 200, 20
CANDIDATES = 500
"""Drawn afresh for each batch, as several strategies take their square or cube."""
STRATEGIES = ["random", "GSx", "GSi", "tree", "committee", "model change"]
# These refit the model for each candidate, so only the peer's own quick model has them.
LOOKING_AHEAD = ["variance reduction", "output change", "KL divergence"]
MODELS = ["GP", "GP with ARD", "forest", "Bayesian ridge", "NIC kernel"]
# The two best models on random rows are tried with each strategy. The best of those pairs are
# then measured on other splits, beside the best model on random rows.
RANKING_SEEDS, FINALISTS = (100, 101), 3

loaded = cache(load_numbers)


def cut(name: str, folder: str, seed: int) -> Split:
    """A pool of up to 3,000 rows, and up to 1,500 others to test on."""
    rows, y = loaded(name, folder)
    pool, test = split_rows(len(y), seed)
    frames = (rows.iloc[part].reset_index(drop=True) for part in (pool, test))
    return Split(next(frames), y[pool], next(frames), y[test])


def forest_error(name: str, folder: str, seed: int, labels: int = 400) -> float:
    """A random forest at its defaults, on random rows."""

    def compute() -> list:
        parts = cut(name, folder, seed)
        pool, test = peer_features(parts, "columns")
        forest = RandomForestRegressor(random_state=seed).fit(pool[:labels], parts.pool_y[:labels])
        return [float(np.abs(forest.predict(test) - parts.test_y).mean())]

    return cached(("number", name, "forest on", labels, seed), compute)[0]


def _model(name: str, width: int, seed: int):
    from skactiveml.regressor import NICKernelRegressor, SklearnNormalRegressor, SklearnRegressor

    if name == "NIC kernel":
        return NICKernelRegressor(metric_dict={"gamma": 3 / width}, random_state=seed)
    if name == "forest":
        return SklearnRegressor(RandomForestRegressor(random_state=seed), random_state=seed)
    if name == "Bayesian ridge":
        return SklearnNormalRegressor(BayesianRidge(), random_state=seed)
    lengths = np.full(width if name == "GP with ARD" else 1, np.sqrt(width))
    kernel = ConstantKernel(1, (1e-2, 1e3)) * RBF(lengths, (0.1, 100)) + WhiteKernel(0.1, (1e-4, 2))
    return SklearnNormalRegressor(GaussianProcessRegressor(kernel), random_state=seed)


def _query(strategy: str, model, X: np.ndarray, y: np.ndarray, seed: int) -> np.ndarray:
    from skactiveml import pool
    from skactiveml.regressor import SklearnRegressor

    how, options = {"random_state": seed}, {"batch_size": BATCH}
    fitted = getattr(model, "estimator_", None)
    if strategy == "GSx" or (strategy == "GSi" and np.isnan(y).all()):
        return pool.GreedySamplingX(**how).query(X, y, **options)
    if strategy == "random" or np.isnan(y).all():
        return pool.RandomSampling(**how).query(X, y, **options)
    if strategy == "GSi":
        return pool.GreedySamplingTarget(**how).query(X, y, model, fit_reg=False, **options)
    if strategy == "tree":
        tree = SklearnRegressor(DecisionTreeRegressor(min_samples_leaf=5, **how))
        return pool.RegressionTreeBasedAL("diversity", **how).query(X, y, tree, **options)
    if strategy == "committee" and isinstance(fitted, RandomForestRegressor):
        return pool.QueryByCommittee(**how).query(X, y, model, fit_ensemble=False, **options)
    if strategy == "committee":
        how |= {"sample_predictions_method_name": "sample_y"}
        how |= {"sample_predictions_dict": {"n_samples": 30, "random_state": seed}}
        return pool.QueryByCommittee(**how).query(X, y, model, fit_ensemble=False, **options)
    if strategy == "model change":
        if isinstance(fitted, GaussianProcessRegressor):
            model = SklearnRegressor(GaussianProcessRegressor(fitted.kernel_, optimizer=None))
        if isinstance(fitted, RandomForestRegressor):
            model = SklearnRegressor(RandomForestRegressor(20, **how))
        # In 1.0.1 the default draws half the square of the rows; this draws as many as there are.
        return pool.ExpectedModelChangeMaximization(n_train=1, **how).query(X, y, model, **options)
    inner = {
        "variance reduction": pool.ExpectedModelVarianceReduction,
        "output change": pool.ExpectedModelOutputChange,
        "KL divergence": pool.KLDivergenceMaximization,
    }[strategy](**how)
    sampled = pool.SubSamplingWrapper(inner, 60, exclude_non_subsample=True, **how)
    return sampled.query(X, y, reg=model, **options)


def peer_curve(name: str, folder: str, seed: int, model: str, strategy: str) -> pd.Series:
    """The mean absolute error after each batch. The labels so far are standardised."""

    def compute() -> list:
        parts = cut(name, folder, seed)
        X, test = peer_features(parts, "columns")
        regressor, errors = _model(model, X.shape[1], seed), []
        (y, z), rng = np.full((2, len(X)), np.nan), np.random.default_rng(seed)
        for turn in range(BUDGET // BATCH):
            fresh = rng.choice(np.flatnonzero(np.isnan(y)), CANDIDATES, replace=False)
            shown = np.append(np.flatnonzero(~np.isnan(y)), fresh)
            rows = shown[_query(strategy, regressor, X[shown], z[shown], 1000 * seed + turn)]
            y[rows] = parts.pool_y[rows]
            mean, spread = np.nanmean(y), np.nanstd(y) or 1
            z = (y - mean) / spread
            predicted = regressor.fit(X[~np.isnan(z)], z[~np.isnan(z)]).predict(test)
            errors.append(float(np.abs(mean + spread * predicted - parts.test_y).mean()))
        return errors

    errors = cached(("number", name, model, strategy, BUDGET, BATCH, seed), compute)
    return pd.Series(errors, np.arange(BATCH, BUDGET + 1, BATCH))


def finalists(name: str, folder: str, seeds: int) -> dict[str, pd.Series]:
    """The mean curves of the best few pairs, the one with the least mean error first."""

    def curve(pair: tuple[str, str], seeds) -> pd.Series:
        return sum(peer_curve(name, folder, seed, *pair) for seed in seeds) / len(seeds)

    def best(pairs, seeds, count: int) -> list[tuple[str, str]]:
        return sorted(pairs, key=lambda pair: curve(pair, seeds).mean())[:count]

    models = [model for model, _ in best(product(MODELS, ["random"]), RANKING_SEEDS, 2)]
    pairs = [*product(models, STRATEGIES), *product(["NIC kernel"], LOOKING_AHEAD)]
    ranked = best([pair for pair in pairs if pair[0] in models], RANKING_SEEDS[:1], FINALISTS)
    curves = {
        ", ".join(pair): curve(pair, range(seeds)) for pair in [*ranked, (models[0], "random")]
    }
    return dict(sorted(curves.items(), key=lambda item: item[1].mean()))
