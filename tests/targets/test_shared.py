"""What holds for every target."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression, Ridge

from fewlabels import FewLabelsError, Learner, Project, load_model, simulate
from fewlabels.labels.target import NAMES, target_named

ROWS = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=["u", "v", "w"])
POOL, NEW = ROWS[:200], ROWS[200:]


class Case(NamedTuple):
    target: str
    labels: list
    own_model: Any
    any_label: st.SearchStrategy
    width: float

    def of(self, rows):
        return [self.labels[row] for row in rows]

    def loss(self, predicted, rows):
        pairs = list(zip(predicted, self.of(rows), strict=True))
        return np.mean([abs(a - b) if self.target == "number" else a != b for a, b in pairs])


TAGS = [[tag for tag in "uv" if row[tag] > 0] for row in ROWS.to_dict("records")]
CASES = [
    Case(
        "class",
        np.where(ROWS.u > 0, "up", "down").tolist(),
        LogisticRegression(),
        st.sampled_from(["up", "down"]),
        0.3,
    ),
    Case("tags", TAGS, LogisticRegression(), st.lists(st.sampled_from("uvw")), 0.3),
    Case("number", (10 + 3 * ROWS.u - ROWS.v).tolist(), Ridge(), st.floats(-1e12, 1e12), 1.5),
]
pytestmark = pytest.mark.parametrize("case", CASES, ids=lambda case: case.target)


def label(learner, case, batches=3):
    for _ in range(batches):
        rows = learner.ask(20)
        learner.tell(rows, case.of(rows))
    return learner


def test_every_target_has_a_case(case):
    assert [other.target for other in CASES] == list(NAMES)
    assert Learner(POOL, target=case.target).target == case.target


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.data())
def test_a_label_survives_being_given_back_or_written(case, data):
    target = target_named(case.target)
    [stored] = target.checked([data.draw(case.any_label)], [])
    known = target.classes_in(stored)
    assert target.checked([target.given(stored)], known) == [stored]
    assert target.checked([target.text(stored)], known) == [stored]


def test_answers_can_be_skipped_corrected_and_undone(case):
    learner = Learner(POOL, target=case.target)
    a, b, c = learner.ask(3).tolist()
    other = next(label for label in case.labels if label != case.labels[a])
    learner.tell([a, b, c], [other, "?", case.labels[c]])
    learner.tell([a], case.of([a]))
    learner.undo([c])
    assert learner.labels == {a: case.labels[a]}
    assert learner.pending.tolist() == [c]


def test_a_bad_answer_records_none_of_its_batch(case):
    learner = Learner(POOL, target=case.target)
    for bad in (None, np.nan, "", {"a": 1}):
        with pytest.raises(FewLabelsError):
            learner.tell([0, 1], [case.labels[0], bad])
    assert not learner.labels


@pytest.mark.parametrize("own", [False, True], ids=["ours", "own"])
def test_it_learns(case, own):
    learner = label(Learner(POOL, case.own_model if own else None, target=case.target), case)
    rows = range(200, 300)
    constant = min(case.loss([label] * 100, rows) for label in case.labels[:20])
    assert case.loss(learner.predict(NEW), rows) < constant / 2
    assert learner.machine_labels().labels.tolist() == learner.predict(POOL).tolist()


@pytest.mark.parametrize("count", [0, 1, 2])
def test_figures_exist_from_the_start(case, count):
    learner = Learner(POOL, target=case.target)
    learner.tell(rows := learner.ask(count), case.of(rows))
    assert not any(estimate.informative for _, estimate in learner.assess().headline)
    assert learner.advice().stage == "too early"
    assert not learner.suspects()
    assert len(learner.ask(5)) == 5


def test_the_learning_curve_ends_at_the_score(case):
    learner = label(Learner(POOL, target=case.target), case)
    (_, score), *_ = learner.assess().headline
    assert score.low <= score.value <= score.high
    assert learner.learning_curve()[60] == score


def test_audit_labels_never_steer(case):
    honest, lying = (Learner(POOL, target=case.target) for _ in range(2))
    for _ in range(3):
        rows = honest.ask(15)
        assert lying.ask(15).tolist() == rows.tolist()
        audit = honest.state.history.drawn_for("audit")
        honest.tell(rows, case.of(rows))
        lying.tell(rows, case.of(row + 1 if row in audit else row for row in rows))


def test_the_goal_width_is_met(case):
    learner = Learner(POOL, target=case.target)
    learner.set_goal(width=case.width)
    while not learner.goal.met:
        label(learner, case, 1)
    assert learner.assess().headline[0][1].width <= case.width
    assert len(learner.labels) < len(POOL)


def test_right_guesses_give_right_labels_before_any_answer(case):
    learner = Learner(POOL, target=case.target, guesses=case.labels[:200])
    assert case.loss(learner.machine_labels().labels, range(200)) < 0.05


def test_guesses_can_be_certified_before_any_answer(case):
    learner = Learner(POOL, target=case.target, guesses=case.labels[:200])
    if case.target == "number":
        with pytest.raises(FewLabelsError, match="There is no certification"):
            learner.certify(0.7)
        return
    while learner.certify(0.7).verdict == "undecided":
        label(learner, case, 1)
    assert learner.certificate.verdict == "proved"


def test_a_project_is_a_learner_that_can_be_reopened_and_exported(case, tmp_path):
    learner = label(Learner(POOL, target=case.target), case, 2)
    Project.create(tmp_path / "p.fl", POOL, target=case.target).close()
    for _ in range(2):
        with Project(tmp_path / "p.fl") as project:
            label(project, case, 1)
    with Project(tmp_path / "p.fl") as project:
        assert project.labels == learner.labels
        project.export_model(tmp_path / "model.flm")
        predicted = load_model(tmp_path / "model.flm").predict(NEW)
        assert predicted.tolist() == project.predict(NEW).tolist()


def test_new_rows_bring_their_guesses_to_every_way_of_predicting(case, tmp_path):
    text = target_named(case.target).text
    rows = pd.DataFrame({"llm": list(map(text, case.labels)), "noise": ROWS.w})
    new = rows[200:].rename(columns=str.upper)
    with Project.create(tmp_path / "p.fl", rows[:200], target=case.target, guesses="llm") as p:
        p.tell(range(30), case.labels[:30])
        p.export_model(tmp_path / "model.flm")
        model = load_model(tmp_path / "model.flm")
        wanted = p.predict(new[["NOISE"]], guesses=new["LLM"]).tolist()
        assert p.predict(new[["NOISE"]]).tolist() != wanted
        for predictor in p, model:
            assert predictor.predict(new).tolist() == wanted
            assert predictor.predict(new[::-1], guesses=new["LLM"]).tolist() != wanted[::-1]
        more = "predict_interval" if case.target == "number" else "predict_proba"
        assert getattr(model, more)(new) == pytest.approx(getattr(p, more)(new))


def test_answers_may_be_arrays_and_headers_may_have_levels(case, tmp_path):
    rows = pd.concat({"top": POOL}, axis=1)
    with Project.create(tmp_path / "p.fl", rows, target=case.target) as project:
        project.tell(range(9), [np.array(label) for label in case.labels[:9]])
        assert project.labels == dict(enumerate(case.labels[:9]))
        project.export_predictions(rows, tmp_path / "new.csv")
    assert len(pd.read_csv(tmp_path / "new.csv")) == len(rows)


@pytest.mark.parametrize("seed", range(3))
def test_the_export_has_the_latest_answers_after_any_steps(case, seed, tmp_path):
    rng, path, target = np.random.default_rng(seed), tmp_path / "p.fl", target_named(case.target)
    Project.create(path, ROWS[:20], target=case.target, strategy="random").close()
    count, said, withdrawn = 20, {}, set()
    steps = ["add", "add", "tell", "skip", "withdraw", "restore", "append", "rename"] * 2
    for number, step in enumerate(["add", *rng.permutation(steps), "add"]):
        with Project(path) as project:
            rows = rng.choice(sorted(set(range(count)) - withdrawn), 3, replace=False).tolist()
            if step == "add":
                rows, file = project.ask(4).tolist(), tmp_path / f"{number}.csv"
                project.write_batch(rows, file)
                texts = [target.text(label) for label in case.of(rows)]
                pd.read_csv(file).assign(label=texts).to_csv(file, index=False)
                project.add_batch(file, who="first")
                said |= zip(rows, case.of(rows), strict=True)
            elif step == "tell":
                others = case.of(rng.integers(300, size=3))
                project.tell(rows, others, who="second")
                said |= zip(rows, others, strict=True)
            elif step == "skip":
                project.skip([row for row in rows if row not in said])
            elif step == "withdraw":
                project.withdraw(rows)
                withdrawn.update(rows)
            elif step == "restore":
                project.restore(sorted(withdrawn))
                withdrawn.clear()
            elif step == "append":
                count += len(project.append(ROWS[count - 2 : count + 5]))
            elif case.target != "number":
                project.rename_class(name := project.classes[0], "other")
                project.rename_class("other", name)
    with Project(path) as project:
        project.export(tmp_path / "out.jsonl")
    out = pd.read_json(tmp_path / "out.jsonl", lines=True, precise_float=True).set_index("row_id")
    assert out.index.tolist() == sorted(set(range(count)) - withdrawn)
    wanted = {row: label for row, label in said.items() if row not in withdrawn}
    assert out["label"][out["source"] == "person"].to_dict() == wanted


def test_people_who_differ_are_listed_until_it_is_settled(case, tmp_path):
    one = case.labels[0]
    other = next(label for label in case.labels if label != one)
    with Project.create(tmp_path / "p.fl", POOL, target=case.target) as project:
        project.tell([0, 1], [one, one], who="first")
        project.tell([0, 1], [other, one], who="second")
        assert project.disagreements() == {0: {"first": one, "second": other}}
        project.settle([0], [one])
        assert not project.disagreements()


def test_it_can_be_simulated(case):
    result = simulate(ROWS, case.labels, target=case.target, trials=1, budget=20)
    assert set(result.curves["strategy"]) >= {"auto", "random"}
    assert result.curves["labels"].max() == 20


def test_a_figure_of_another_target_is_refused_by_name(case):
    learner = Learner(POOL, target=case.target)
    for name in ["accuracy", "prevalence"] if case.target == "number" else ["error", "mean"]:
        with pytest.raises(FewLabelsError, match=f"There is no .*{name} where each row has"):
            getattr(learner, name)()
