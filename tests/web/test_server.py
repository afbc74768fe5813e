"""The page's server, without a browser."""

import mimetypes
import random
import time

import pandas as pd
import pytest

from fewlabels import Project
from fewlabels.errors import InputError
from fewlabels.project.handouts import FILES
from fewlabels.web import app as routes
from fewlabels.web import jobs
from fewlabels.web.managing import Manager
from fewlabels.web.starting import Starter


def caller(site, token=None):
    """Post actions with a token: by default, the owner's."""
    client, token = site.app.test_client(), site.token if token is None else token

    def post(action, **body):
        body = {"tab": "one", "project": site.desk and site.desk.handle, **body}
        return client.post(f"/api/{action}?token={token}", json=body)

    return post


def until(post, action, wanted, **body):
    deadline = time.monotonic() + 120
    while not wanted(reply := post(action, **body).json):
        assert time.monotonic() < deadline, reply
        time.sleep(0.02)
    return reply


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:1"},
    ],
)
def test_other_hosts_and_origins_are_refused(site, project, headers):
    made = site(project)
    page, body = made.app.test_client(), {"tab": "t", "project": made.desk.handle, "row": 0}
    assert page.get("/", headers=headers).status_code == 403
    assert page.post("/api/skip", json=body, headers=headers).status_code == 403
    assert page.post("/api/skip", data=body).status_code == 415
    assert not project.counts.skipped


@pytest.mark.parametrize("shared", [True, False])
def test_all_but_the_owner_can_only_label(site, project, shared):
    [row] = project.ask(1).tolist()
    made = site(project, shared=shared)
    token = made.desk.token if shared else ""
    post, client = caller(made, token), made.app.test_client()
    for action in (*Manager.ACTIONS, *Starter.ACTIONS, "errand"):
        assert post(action, who="ben").status_code == 403
    assert client.post(f"/upload?name=a.csv&token={token}", data="a").status_code == 403
    errand = caller(made)("report").json["errand"]
    for path in ("/projects", f"/files/{errand}"):
        assert client.get(f"{path}?token={token}").status_code == 403
    made.thread.submit(int).result()
    unseen = min(set(range(200)) - set(project.pending))
    assert post("row", row=unseen).status_code == 400
    assert post("label", row=row, label="huge", new=True, who="ben").status_code == 400
    assert post("label", row=row, label="small").status_code == (400 if shared else 200)
    assert post("label", row=row, label="small", who="ben").status_code == 200


def test_a_link_without_its_token_gets_a_page_in_words(site, project):
    client = site(project, shared=True).app.test_client()
    for path in ("/", "/?token=old", "/?token=é", "/picture?row=0&column=file"):
        reply = client.get(path)
        assert (reply.status_code, reply.mimetype) == (403, "text/html")
        assert "Ask for the whole new link" in reply.text


def test_a_shared_link_opens_no_other_project(site, project, tmp_path, orders):
    Project.create(tmp_path / "other.fl", orders[0]).close()
    made = site(project, shared=True)
    other = caller(made)("open", path="other.fl").json["project"]
    assert caller(made)("status", project=other).json["name"] == "other.fl"
    assert caller(made, made.desk.token)("next", project=other).status_code == 409
    assert caller(made)("skip", project=None, row=0).status_code == 409


def test_scripts_are_scripts_whatever_the_system_says(site, project):
    mimetypes.add_type("text/plain", ".js")
    with site(project).app.test_client().get("/static/page.js") as reply:
        assert reply.mimetype == "text/javascript"


def test_only_pictures_within_the_folder_are_served(site, tmp_path):
    (folder := tmp_path / "images").mkdir()
    (folder / "in.png").write_bytes(b"inside")
    (tmp_path / "out.png").write_bytes(b"outside")
    (folder / "link.png").symlink_to(tmp_path / "out.png")
    files = ["in.png", "../out.png", str(tmp_path / "out.png"), "link.png"]
    frame = pd.DataFrame({"file": files, "x": [0.5, 1.5, 2.5, 3.5]})
    with Project.create(tmp_path / "p.fl", frame, ignore="file", strategy="random") as project:
        made, codes = site(project, images=folder), []
    for row in range(4):
        with made.app.test_client().get(
            f"/picture?row={row}&column=file&token={made.token}"
        ) as got:
            codes.append(got.status_code)
    assert codes == [200, 404, 404, 404]


def test_two_servers_never_give_out_one_row(site, project):
    project.ask(6)
    first, second = caller(site(project)), caller(site(project))
    rows = [
        post("next", tab=tab).json["row"]
        for post, tab in zip([first, second] * 2, "abcd", strict=True)
    ]
    assert len({row["row"] for row in rows}) == 4
    assert not {"purpose", "chance", "suggested"} & set(rows[0])
    first("leave", tab="a")
    assert second("next", tab="e").json["row"] == rows[0]


def test_holds_never_overlap(project):
    rng, handouts = random.Random(0), project.handouts
    for _ in range(120):
        holder, waiting = rng.choice("abc"), project.pending.tolist()
        match rng.randrange(5):
            case 0:
                handouts.ask(FILES, rng.randint(1, 4))
            case 1:
                project.ask(len(waiting) + 1)
                assert handouts.take(holder, 1, seconds=90)
            case 2:
                handouts.release(rng.choice([holder, FILES]))
            case 3 if waiting:
                handouts.keep(holder, rng.choice(waiting), 90)
            case 4 if waiting:
                project.tell([rng.choice(waiting)], ["small"])
        rows = [row for hold in handouts.holds().values() for row in hold.rows] + handouts.free()
        assert sorted(rows) == sorted(project.pending)


@pytest.mark.parametrize(
    "body",
    [
        {"row": 900, "label": "small"},
        {"row": "0", "label": "small"},
        {"row": 0},
        {"row": 0, "label": "c"},
        {"row": 0, "label": "Skip", "new": True},
        {"row": 0, "label": "?", "new": True},
    ],
)
def test_a_bad_answer_is_refused(site, project, body):
    reply = caller(site(project))("label", **body)
    assert reply.status_code == 400 and reply.json["error"] and project.labels == {}


def test_an_answer_that_one_has_changed_in_another_tab_counts_again(site, project):
    post = caller(site(project))
    for tab, label in [("a", "small"), ("a", "large"), ("b", "small")]:
        post("label", tab=tab, row=3, label=label)
    assert project.labels == {3: "small"}


def test_only_ones_own_answer_can_be_undone(site, project):
    post = caller(site(project))
    position = post("label", row=3, label="small").json["position"]
    assert post("undo", position=position, who="ben").status_code == 400
    assert post("undo", position=0).status_code == 400 and project.labels == {3: "small"}
    assert [post("undo", position=position).status_code for _ in range(2)] == [200, 200]
    assert not project.labels


def test_the_history_is_searched_and_its_pages_stay_put(site, project, orders):
    project.tell(range(150), orders[1][:150])
    post = caller(site(project))
    for search, wanted in [("", slice(None)), ("SOUTH", orders[0]["region"][:150] == "south")]:
        rows, reply = [], {"cursor": 10**6}
        before = orders[0].index[:150][wanted].tolist()[::-1]
        while reply["cursor"] is not None:
            reply = post("history", search=search, cursor=reply["cursor"]).json
            rows += [item["row"] for item in reply["items"]]
            project.tell([150 + len(project.labels) % 50], ["small"])
        assert rows[-len(before) :] == before and len(set(rows)) == len(rows)


def test_a_suspect_is_sent_back_blind_and_then_confirmed(site, project, orders):
    y = orders[1].copy()
    y[wrong := int(orders[0]["amount"].idxmax())] = "small"
    project.tell(range(200), y, who="ben")
    post = caller(site(project))
    suspect = until(post, "review", lambda reply: post("status") and reply["fresh"], most=5)[
        "suspects"
    ][0]
    assert (suspect["row"], suspect["suggested"]) == (wrong, "large")
    assert post("decide", row=wrong, seen=suspect["seen"], label=None).status_code == 200
    assert post("decide", row=wrong, seen=suspect["seen"], label="large").status_code == 400
    shown = post("next").json["row"]
    assert (shown["row"], shown["label"]) == (wrong, None)
    post("label", row=wrong, seen=shown["seen"], label="small", who="ben")
    assert wrong not in [suspect.row for suspect in project.suspects()]
    assert post("next").json["row"] is None


def test_a_failed_draw_is_told_and_tried_again(site, project, monkeypatch):
    def fail(*_):
        raise InputError("The disk is away.")

    with monkeypatch.context() as patch:
        patch.setattr(jobs, "draw", fail)
        post = caller(site(project))
        assert "The disk is away." in until(post, "next", lambda reply: reply["trouble"])["trouble"]
    until(post, "next", lambda reply: reply["row"] and not reply["trouble"])


def test_an_upload_has_a_limit_and_stays_in_its_folder(site, tmp_path, monkeypatch):
    monkeypatch.setattr(routes, "LARGEST_UPLOAD", 10)
    made = site()
    client, address = made.app.test_client(), f"/upload?token={made.token}&name=../../rows.csv"
    assert client.post(address, data="x" * 11).status_code == 413
    assert ".." not in client.post(address, data="a,b\n1,2\n").json["path"]
    assert caller(made)("create", source=".", name="../p").status_code == 400


def test_a_goal_that_is_refused_leaves_no_project(site, tmp_path, orders):
    orders[0].to_csv(tmp_path / "rows.csv", index=False)
    post = caller(site())
    started = post("create", source="rows.csv", name="p", goal={"kind": "right", "target": 9}).json
    assert "error" in until(post, "errand", lambda reply: "progress" not in reply, **started)
    assert not (tmp_path / "p.fl").exists()


def test_classes_that_only_guesses_name_can_be_managed(site, tmp_path, orders):
    frame = orders[0].assign(llm=["small", "large", "big", "tiny"] * 50)
    with Project.create(tmp_path / "p.fl", frame, guesses="llm") as project:
        post = caller(site(project))
        post("rename_class", name="big", to="large", merge=True)
        post("remove_class", name="tiny")
        post("add_class", name="other")
        assert project.classes == ["large", "other", "small"]


def test_tags_are_added_renamed_and_merged(site, tmp_path, orders):
    with Project.create(tmp_path / "p.fl", orders[0], target="tags", strategy="random") as project:
        rows = project.ask(3).tolist()
        made = site(project, shared=True)
        owner, guest = caller(made), caller(made, made.desk.token)
        for bad in ({}, {"label": "a"}, {"label": ["a"]}, {"label": ["?"], "new": ["?"]}):
            assert guest("label", row=rows[0], who="ben", **bad).status_code == 400
        for row, tags in zip(rows, (["a"], ["b", "A"], ["c;d"]), strict=True):
            assert guest("label", row=row, who="ben", label=tags, new=tags).status_code == 200
        assert project.unknown_tags == {rows[0]: ["b", "c;d"], rows[1]: ["c;d"]}
        owner("add_class", name="e")
        assert guest("label", row=rows[0], who="ben", label=["f"], new=["f"]).status_code == 400
        owner("rename_class", name="c;d", to="c")
        owner("rename_class", name="b", to="a", merge=True)
        listed = owner("remove_class", name="e").json["classes"]
        assert {tag["name"]: tag["count"] for tag in listed} == {"a": 2, "c": 1}
        assert list(project.labels.values()) == [["a"], ["a"], ["c"]]


def test_a_number_shows_no_prediction_and_has_no_classes(site, tmp_path, orders):
    frame = orders[0].assign(llm=777.25)
    with Project.create(tmp_path / "p.fl", frame, target="number", guesses="llm") as project:
        project.tell(project.ask(1, audit_only=True), [3])
        post = caller(site(project))
        until(post, "next", lambda reply: reply["row"] and reply["figures"])
        reply = post("next")
        assert "777.25" not in str(reply.json["row"]) and reply.json["row"]["label"] is None
        assert "NaN" not in reply.text and "Infinity" not in reply.text
        for bad in (None, True, [1], "", "?", "1e999"):
            assert post("label", row=0, label=bad).status_code == 400
        assert "each row has a number" in post("add_class", name="a").json["error"]
        goal = {"kind": "right", "target": 0.9}
        assert "each row has a number" in post("set_goal", goal=goal).json["error"]


@pytest.mark.parametrize(
    ("so_far", "usual", "wild"),
    [
        ([1, 2, 3], [1e6], []),
        ([100, 104, 110, 113, 120], [70, 150], [11.3, 1130, -110]),
        ([*range(1000, 9000, 300), 80_000], [500, 12_000], [3.5, 35_000]),
        ([0] * 30 + [1, 2, 5], [0, 4], [40]),
    ],
)
def test_a_wild_number_is_questioned_once(site, tmp_path, orders, so_far, usual, wild):
    options = {"target": "number", "strategy": "random"}
    with Project.create(tmp_path / "p.fl", orders[0], **options) as project:
        project.tell(range(len(so_far)), so_far)
        post = caller(site(project))
        for value in usual + wild:
            reply = post("label", row=99, label=str(value))
            assert reply.status_code == (200 if value in usual else 422)
            assert post("label", row=99, label=str(value), sure=True).status_code == 200
            assert project.labels[99] == value
            project.undo([99], who="ana")
