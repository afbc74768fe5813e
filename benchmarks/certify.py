"""Whether `certify` holds under optional stopping, and how many labels it needs.

The default model is frozen after 300 labels, and its labels for the rest of each set are checked
many times over, by the functions that `Learner.certify` uses.
"""

from functools import cache
from itertools import islice

import numpy as np
import pandas as pd
from coverage_runs import SETS, arguments, label_until, loaded, results, show
from scipy.optimize import brentq
from scipy.special import betaln, rel_entr

from fewlabels import Learner
from fewlabels.estimates import strata as stratified
from fewlabels.estimates.betting import Bets, Checks, error_bounds
from fewlabels.estimates.estimate import TAIL
from fewlabels.estimates.proportions import wilson
from fewlabels.evaluation.freezing import frozen

MOST_ROWS, BATCH = 12_000, 50
WATCHED, WIDTH_AT = 1_000, 300
MARGINS = 0.01, 0.02, 0.04
COUNTED_RUNS = 40


@cache
def population(name: str, folder: str) -> tuple[np.ndarray, np.ndarray, dict]:
    """Each covered row's stratum and error, and what the freeze recorded."""
    rows, labels = loaded(name, folder)
    kept = np.random.default_rng(0).permutation(len(rows))[:MOST_ROWS]
    learner, truth = Learner(rows.iloc[kept]), labels[kept]
    label_until(learner, truth, range(20, 301, 20))
    learner.certify()
    strata, detail = frozen(learner.state)[1], learner.state.history.freezes[-1].detail
    wrong = learner.machine_labels().labels != truth
    return strata[strata >= 0].astype(int), wrong[strata >= 0], detail


def check(strata, wrong, detail, n: int, rng: np.random.Generator) -> Checks:
    sizes = np.bincount(strata)
    left, queues = (
        sizes.copy(),
        [list(rng.permutation(wrong[strata == k])) for k in range(len(sizes))],
    )
    doubts, checked, errors = (
        np.array(detail[key], float) for key in ("_doubts", "_checked", "_errors")
    )
    drawn, plans, found = [], [], []
    while len(drawn) < n and left.any():
        plan = stratified.plan(sizes, doubts, checked, errors, len(drawn))
        for stratum, _ in list(islice(stratified.draws(left, plan.weights, rng), BATCH)):
            drawn.append(stratum)
            plans.append(plan)
            found.append(queues[stratum].pop())
            left[stratum] -= 1
            checked[stratum] += 1
            errors[stratum] += found[-1]
    risks, weights = np.array(plans).swapaxes(0, 1)
    return Checks(sizes, np.array(drawn), risks, weights, np.array(found, float))


def published(wrong: np.ndarray, rows: int, count: int) -> np.ndarray:
    """When uniform draws rule out `count` errors, by the ratio of a flat prior to its posterior."""
    drawn, found = np.arange(1, len(wrong) + 1), np.cumsum(wrong)
    chance = np.clip((count - found + wrong) / (rows - drawn + 1), 1e-300, 1)
    likelihood = np.cumsum(np.log(np.maximum(np.where(wrong, chance, 1 - chance), 1e-300)))
    ratio = betaln(found + 1, drawn - found + 1) - likelihood
    return (ratio >= -np.log(2 * TAIL)) & (found / drawn < count / rows)


def run(name: str, folder: str, seed: int) -> list[dict]:
    strata, wrong, detail = population(name, folder)
    rng, rows, errors = np.random.default_rng(seed), len(wrong), int(wrong.sum())
    pooled = {"_doubts": [np.mean(np.array(detail["_doubts"])[strata])]}
    pooled |= {key: [sum(detail[key])] for key in ("_checked", "_errors")}
    designs = {
        "ours": (strata, wrong, detail),
        "useless": (rng.permutation(strata), wrong, detail),
        "uniform": (np.zeros_like(strata), wrong, pooled),
    }
    records = []
    for design, given in designs.items():
        if design != "uniform":
            # Bounds only tighten, so the last ones are as flattering as those of any stop before.
            least, most = error_bounds(check(*given, WATCHED, rng))
            records.append({"design": design, "held": float(least <= errors <= most)})
        if seed < COUNTED_RUNS:
            width = np.ptp(error_bounds(check(*given, WIDTH_AT, rng))) / rows
            records.append({"design": design, "width": width})
        if seed < COUNTED_RUNS and errors <= 0.1 * rows and design != "useless":
            records += labels_to_prove(design, given, rng)
    return records + (limits(strata, wrong) if seed == 0 else [])


def labels_to_prove(design: str, given: tuple, rng: np.random.Generator) -> list[dict]:
    """For targets some margin below the true share, the first draw at which each is proved."""
    rows, errors = len(given[1]), given[1].sum()
    checks = check(*given, min(rows, 7_000), rng)
    bets, records = Bets(checks), []
    for margin in MARGINS:
        count = int(errors + margin * rows) + 1
        proved = {design: bets.rules_out(count)}
        if design == "uniform":
            proved["published"] = published(checks.wrong, rows, count)
        for name, when in proved.items():
            labels = when.argmax() + 1 if when.any() else len(when)
            records.append({"design": name, "margin": margin, "labels": labels})
    return records


def limits(strata: np.ndarray, wrong: np.ndarray) -> list[dict]:
    """Figures that need no runs: Wilson's, and the most that any choice of chances could gain.

    Evidence against a target grows no faster than the divergence to the nearest error rates that
    miss it. The ceiling is that rate under the best chances, with every stratum's errors known and
    with replacement, over the rate under uniform draws.
    """
    rows, rate, sizes = len(wrong), wrong.mean(), np.bincount(strata)
    rates, n = np.bincount(strata, wrong) / sizes, np.arange(1, rows)
    effective = n / (1 - n / rows)
    low, high = wilson(rate * effective, effective)

    def divergence(true: float, claimed: float) -> float:
        return rel_entr(true, claimed) + rel_entr(1 - true, 1 - claimed)

    def nearest(true: float, growth: float) -> float:
        top = 1 - 1e-12
        far = true < top and divergence(true, top) > growth
        return brentq(lambda claimed: divergence(true, claimed) - growth, true, top) if far else 1

    def excess(growth: float, margin: float) -> float:
        return sizes @ [nearest(true, growth) for true in rates] / rows - rate - margin

    records = [
        {"design": "Wilson", "width": (high - low)[WIDTH_AT - 1], "rows": rows, "rate": rate}
    ]
    for margin in MARGINS if rate <= 0.1 else ():
        ceiling = brentq(excess, 1e-7, 1, args=(margin,)) / divergence(rate, rate + margin)
        labels = n[np.argmax(high <= rate + margin)]
        records.append({"design": "Wilson", "margin": margin, "labels": labels, "ceiling": ceiling})
    return records


def main() -> None:
    sets = [*SETS, "mnist_3_vs_5", "streams/splice"]
    found = results("certify", run, arguments(__doc__, runs=400, sets=sets))
    held, widths = (100 * found.pivot_table(c, "set", "design") for c in ("held", "width"))
    facts = found.groupby("set")[["rows", "rate"]].max()
    table = pd.DataFrame({"rows": facts["rows"].astype(int), "right": 100 - 100 * facts["rate"]})
    table = table.join(held[["ours", "useless"]].add_prefix("held, ").astype(float))
    show(
        "Validity",
        table.join(widths[["ours", "useless", "uniform", "Wilson"]].add_prefix("width, ")),
    )
    labels = found.pivot_table("labels", ["margin", "set"], "design", aggfunc="median")
    labels = labels[["ours", "uniform", "published", "Wilson"]]
    ratios = labels[["uniform", "published", "Wilson"]].div(labels["ours"], axis=0)
    ratios["ceiling"] = found.groupby(["margin", "set"])["ceiling"].max()
    show("Median labels to prove a target", labels.round().astype(int), 2)
    means = np.exp(np.log(ratios).groupby("margin").mean())
    means.loc["all"] = np.exp(np.log(ratios).mean())
    show("Their labels over ours, as geometric means", means, 2)


if __name__ == "__main__":
    main()
