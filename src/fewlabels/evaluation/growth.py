"""The model as it was with fewer labels."""

from dataclasses import replace

from fewlabels._progress import track
from fewlabels.estimates.estimate import Estimate
from fewlabels.estimates.forecast import likely_gain
from fewlabels.evaluation import targets
from fewlabels.evaluation.scoring import scored_rest, trained_on
from fewlabels.state.arrival import arrival_order
from fewlabels.state.state import State

_CURVE_SHARES = (0.1, 0.2, 0.35, 0.5, 0.75)
# Many of users' models cannot be fitted to fewer rows than this.
_LEAST_LABELS = 20


def learning_curve(state: State) -> dict[int, Estimate]:
    """The score after so many labels, each judged by the whole of today's audit."""
    if not (total := len(state.history.labels)):
        return {}
    sizes = [size for share in _CURVE_SHARES if (size := round(share * total)) >= _LEAST_LABELS]

    def trace() -> list[tuple[float, ...]]:
        order = arrival_order(state, state.training.rows)
        points = (
            targets.of(state).score_of(state, trained_on(state, order[:size]))
            for size in track(sizes, "Tracing the learning curve")
        )
        return [(point.value, point.low, point.high) for point in points]

    now = targets.of(state).score(state)
    points = (point.tolist() for point in state.kept("curve", trace))
    return {
        size: replace(now, value=value, low=low, high=high)
        for size, (value, low, high) in zip(sizes, points, strict=True)
    } | {total: now}


def forecast(state: State, more: int) -> float:
    """What so many more labels would likely add to the score, or take off the error as a share."""

    def signs() -> tuple[float, float]:
        order, (rows, now) = arrival_order(state, state.training.rows), scored_rest(state)
        earlier = trained_on(state, order[: len(order) // 2]).model
        return targets.of(state).progress_signs(state.trainer.outputs(earlier, rows), now)

    last_doubling, uncertainty = map(float, state.kept("forecast", signs))
    return likely_gain(last_doubling, uncertainty, len(state.history.labels), more)
