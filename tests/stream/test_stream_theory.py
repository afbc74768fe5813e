"""Each bound is on an expectation, so each test averages over seeds."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.optimize import minimize
from scipy.special import expit

from fewlabels.errors import InputError
from fewlabels.stream import theory
from fewlabels.stream.compiled.losses import loss_and_pull
from fewlabels.stream.engine import Engine
from fewlabels.stream.primitives import NAMES, LossMap
from fewlabels.stream.settings import Loss, Settings

GEOMETRY = {"radius": 1, "distance": 8, "separation": 2}
SEEDS = range(20)


def separable(seed, rows=2000, classes=2):
    """Unit rows, and weights of length 8 that give each of them a margin of 2."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(6 * rows, 5))
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    scores = X[:, :1] * [-4, 4] if classes == 2 else X[:, :classes] * 8 / classes**0.5
    keep = np.diff(np.sort(scores, axis=1))[:, -1] >= 2
    return X[keep][:rows], scores[keep][:rows].argmax(axis=1)


def simulate(options, X, y, seed):
    engine = Engine(Settings(seed=seed, **options), X.shape[1])
    engine.declare(range(y.max() + 1))
    chances, guesses, losses = engine.run(X, y, trace=True).trace.T
    return engine, chances, np.sum(guesses != y), losses


def mean_total_loss(options, classes=2):
    runs = [simulate(options, *separable(seed, classes=classes), seed) for seed in SEEDS]
    return np.mean([losses.sum() for *_, losses in runs])


@pytest.mark.parametrize("absolute_error", [False, True])
@pytest.mark.parametrize(("loss", "classes"), [("logistic", 2), ("hinge", 2), ("smooth-hinge", 3)])
def test_theorem_1_bounds_the_mistakes(loss, classes, absolute_error):
    options, bound = theory.mistakes(
        **GEOMETRY, omega=0.5, loss=loss, absolute_error=absolute_error, classes=classes
    )
    counts = [simulate(options, *separable(seed, classes=classes), seed)[2] for seed in SEEDS]
    assert 1 < np.mean(counts) <= bound


def test_the_doubled_step_of_the_slides_breaks_theorem_1():
    start = np.array([0.9, 0.1])
    options, bound = theory.mistakes(
        radius=101**0.5,
        distance=0.02**0.5,
        separation=1,
        omega=0.5,
        loss="hinge",
        absolute_error=True,
    )

    def mistakes(step_size, seed):
        X = np.column_stack([np.ones(300), np.random.default_rng(seed).choice([-10, 10], 300)])
        engine = Engine(Settings(seed=seed, **options | {"step_size": step_size}), 2)
        engine.declare([0, 1])
        engine.model.weights[0, 1:] = start
        return np.sum(engine.run(X, np.ones(300), trace=True).trace[:, 2] >= 1)

    ours, doubled = (
        np.mean([mistakes(k * options["step_size"], seed) for seed in SEEDS]) for k in (1, 2)
    )
    assert ours <= bound < doubled


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("beta", [0.5, 2])
def test_theorem_2_bounds_the_squared_hinge_loss(beta, classes):
    options, bound = theory.squared_hinge(**GEOMETRY, beta=beta, classes=classes)
    assert bound / 20 < mean_total_loss(options, classes) <= bound


def test_theorem_2_holds_for_the_averaged_iterate_on_new_rows():
    options, bound = theory.squared_hinge(**GEOMETRY)
    X, y = separable(99)
    engines = [simulate(options, *separable(seed, 200), seed)[0] for seed in SEEDS]
    margins = [(2 * y - 1) * (X @ engine.weights(average=True)[0, 1:]) for engine in engines]
    assert 0 < np.mean(np.maximum(1 - np.array(margins), 0) ** 2 / 2) <= bound / 200


def test_the_label_count_grows_no_faster_than_the_square_root():
    options = theory.squared_hinge(**GEOMETRY).settings
    runs = [simulate(options, *separable(seed, 6400), seed)[1].cumsum() for seed in range(8)]
    rows = np.array([100, 400, 1600, 6400])
    labels = np.mean(runs, axis=0)[rows - 1]
    bounds = np.array([theory.squared_hinge_labels(n, **GEOMETRY) for n in rows])
    assert np.all(labels <= bounds)
    assert np.all(labels[1:] <= 2 * labels[:-1])
    np.testing.assert_allclose(bounds[2:], 2 * bounds[1:-1])


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("smoothness", [1, 3])
def test_theorem_3_bounds_the_smooth_hinge_loss(smoothness, classes):
    options, bound = theory.smooth_hinge(**GEOMETRY, smoothness=smoothness, classes=classes)
    assert bound / 20 < mean_total_loss(options, classes) <= bound


def test_the_lemma_covers_a_rule_that_no_theorem_names():
    margins = np.linspace(-50, 0.999, 5000)
    loss, pull = np.transpose([loss_and_pull(Loss.SQUARED_HINGE, u, 1) for u in margins])
    chance = np.minimum(loss**0.25, 1)
    options, bound = theory.lemma(
        alpha=np.max(chance * pull**2 / loss),
        beta=np.min(chance * pull * (2 - margins) / loss),
        distance=8,
    )
    options |= {"loss": "squared-hinge", "rule": "power", "rule_options": {"a": 0.25}}
    assert bound / 20 < mean_total_loss(options) <= bound


@pytest.mark.parametrize("name", NAMES)
def test_theorem_4_bounds_the_loss_under_noisy_labels(name):
    """The chance follows the expected loss, which only the maker of the labels knows."""
    rng, loss_map, rows = np.random.default_rng(0), LossMap(name), 1000
    X = separable(0, 40)[0]
    truth = expit(8 * X[:, 0])
    chance, primitive = np.vectorize(loss_map.chance), np.vectorize(loss_map.primitive)

    def expected(margins, truth):
        return np.logaddexp(0, margins) - truth * margins

    best = minimize(
        lambda theta: primitive(expected(X @ theta, truth)).mean(), np.zeros(5), tol=1e-3
    )
    # Π(ℓ)'' = π' ℓ'² + π ℓ'', which is below 1.25 for all five maps on these rows.
    options, bound = theory.convex(
        rows, loss_map, curvature=1.25, deviation=1, distance=np.linalg.norm(best.x), least=best.fun
    )
    thetas, total = np.zeros((10, 5)), 0
    for i in rng.integers(len(X), size=(rows, 10)):
        margins = np.sum(X[i] * thetas, axis=1)
        losses = expected(margins, truth[i])
        slopes = (expit(margins) - (rng.random(10) < truth[i])) * (rng.random(10) < chance(losses))
        thetas -= options["step_size"] * slopes[:, None] * X[i]
        total += losses.mean()
    assert total / rows < min(bound, 0.4)


@pytest.mark.parametrize("flipped", [0, 0.1])
@pytest.mark.parametrize("rule", ["polyak", "worst-label", "absolute-error", "uncertainty"])
def test_theorem_5_bounds_the_logistic_loss(rule, flipped):
    losses, bounds, weight = [], [], 4 if flipped else 12
    for seed in SEEDS:
        X, y = separable(seed)
        y ^= np.random.default_rng(seed).random(len(y)) < flipped
        best = np.logaddexp(0, (1 - 2 * y) * weight * X[:, 0]).mean()
        options, bound = theory.polyak(len(y), radius=1, distance=weight, best_loss=best, rule=rule)
        losses.append(simulate(options, X, y, seed)[3].mean())
        bounds.append(bound)
    assert np.mean(bounds) / 20 < np.mean(losses) <= np.mean(bounds)


@pytest.mark.parametrize("a", [0.05, 0.5])
def test_the_label_free_rules_never_ask_less_than_theorem_5_needs(a):
    X = np.linspace(-1, 1, 401)[:, None]

    def chances(rule, y, **options):
        engine = Engine(
            Settings(
                rate=None,
                step="constant",
                step_size=1e-99,
                cap=0.5,
                rule=rule,
                simulate=True,
                fit_intercept=False,
                **options,
            ),
            1,
        )
        engine.declare([0, 1])
        engine.model.weights[0, 1] = 12
        return engine.run(X, np.full(401, y), trace=True).trace[:, 0]

    needed = np.maximum(chances("polyak", 0), chances("polyak", 1))
    np.testing.assert_allclose(chances("worst-label", 0), needed)
    assert np.all(chances("uncertainty", 0, rule_options={"a": a}) >= needed)


@pytest.mark.parametrize("name", NAMES)
def test_the_compiled_rules_are_the_loss_maps(name):
    options = {"power": {"a": 2, "b": 0.9}, "ratio": {"mu": 3}, "root-ratio": {"mu": 3}}.get(
        name, {}
    )
    base = {
        "rate": None,
        "step": "constant",
        "simulate": True,
        "rule": name,
        "rule_options": options,
    }
    _, chances, _, losses = simulate(base, *separable(0, 200), 0)
    np.testing.assert_allclose(chances, [LossMap(name, **options).chance(loss) for loss in losses])


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(NAMES), st.floats(-12, 2), *[st.floats(0.2, 4)] * 3)
def test_primitives_integrate_their_maps_and_inverses_undo_them(name, power, a, b, mu):
    loss_map, loss = LossMap(name, a=a, b=b, mu=mu), 10**power
    corners = [point / loss for point in (1, b) if point < loss]
    area = loss * quad(lambda t: loss_map.chance(t * loss), 0, 1, epsabs=0, points=corners)[0]
    assert loss_map.primitive(loss) == pytest.approx(area, rel=1e-6, abs=0)
    assert loss_map.inverse(loss_map.primitive(loss)) == pytest.approx(loss, rel=1e-9, abs=0)


@settings(derandomize=True, deadline=None)
@given(
    st.sampled_from(Loss), st.floats(-20, 20).filter(lambda u: abs(u - 1) > 1e-4), st.floats(1, 5)
)
def test_pulls_are_the_slopes_of_the_losses(loss, margin, smoothness):
    below, above = (loss_and_pull(loss, margin + h, smoothness)[0] for h in (-1e-6, 1e-6))
    assert loss_and_pull(loss, margin, smoothness)[1] == pytest.approx(
        (below - above) / 2e-6, abs=1e-5
    )


def test_settings_outside_a_theorem_are_refused():
    for call in [
        lambda: theory.mistakes(**GEOMETRY, loss="squared-hinge"),
        lambda: theory.squared_hinge(**GEOMETRY, mu=1),
        lambda: theory.smooth_hinge(**GEOMETRY | {"separation": 1}),
        lambda: theory.polyak(10, radius=1, distance=1, best_loss=0, beta=1.5),
    ]:
        with pytest.raises(InputError):
            call()
