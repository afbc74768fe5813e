"""The page's server, without a browser."""

from contextlib import closing

import pandas as pd
import pytest

from fewlabels import Project
from fewlabels.web import queue
from fewlabels.web.app import create_app
from fewlabels.web.background import Background


class Idle(Background):
    """Leaves the drawing of rows to the test."""

    def draw(self, n):
        return None

    def estimate(self):
        return None


@pytest.fixture
def project(tmp_path):
    (tmp_path / "images").mkdir()
    (tmp_path / "images" / "in.png").write_bytes(b"inside")
    (tmp_path / "out.png").write_bytes(b"outside")
    (tmp_path / "images" / "link.png").symlink_to(tmp_path / "out.png")
    files = ["in.png", "../out.png", str(tmp_path / "out.png"), "link.png"]
    frame = pd.DataFrame({"file": files, "x": [0.5, 1.5, 2.5, 3.5]})
    with Project.create(tmp_path / "p.fl", frame, classes=["a", "b"], strategy="random") as project:
        project.ask(4)
        yield project


def client(project, **options):
    with closing(Idle(project.path)) as background:
        return create_app(project, background, **options).test_client()


def post(client, action, tab="one", **body):
    return client.post(f"/api/{action}", json={"tab": tab, **body})


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:1"},
    ],
)
def test_other_hosts_and_origins_are_refused(project, headers):
    page = client(project)
    assert page.get("/", headers=headers).status_code == 403
    body = {"tab": "t", "row": 0, "label": "a"}
    assert page.post("/api/label", json=body, headers=headers).status_code == 403
    assert page.post("/api/label", data=body).status_code == 415
    assert project.labels == {}


def test_sharing_needs_the_token_and_a_name(project):
    page, body = client(project, token="secret"), {"tab": "t", "row": 0, "label": "a"}
    for path in ("/", "/?token=wrong", "/?token=é", "/picture?row=0&column=file"):
        assert page.get(path).status_code == 403
    assert page.post("/api/label", json=body | {"who": "second"}).status_code == 403
    assert page.post("/api/label?token=secret", json=body).status_code == 400
    shared = {"json": body | {"who": "second"}, "headers": {"Host": "desk.example"}}
    assert page.post("/api/label?token=secret", **shared).status_code == 200
    assert project.history()["who"].dropna().tolist() == ["second"]


def test_only_pictures_within_the_folder_are_served(project, tmp_path):
    page = client(project, images=tmp_path / "images")
    codes = []
    for row in range(4):
        with page.get(f"/picture?row={row}&column=file") as reply:
            codes.append(reply.status_code)
    assert codes == [200, 404, 404, 404]
    assert client(project).get("/picture?row=0&column=file").status_code == 404


def test_a_silent_tabs_row_comes_back(project, monkeypatch):
    page = client(project)
    held = post(page, "next").json["row"]
    assert post(page, "next").json["row"] == held
    assert post(page, "next", "two").json["row"] != held
    monkeypatch.setattr(queue, "LEASE_SECONDS", -1)
    assert post(page, "next", "three").json["row"] == held


def test_a_row_says_nothing_of_the_model_or_the_audit(project):
    project.tell(project.pending[:2], ["a", "b"])
    row = post(client(project), "next").json["row"]
    assert set(row) == {"row", "id", "fields", "label", "who", "skipped"} and row["label"] is None


@pytest.mark.parametrize(
    "body",
    [{"row": 9, "label": "a"}, {"row": "0", "label": "a"}, {"row": 0}, {"row": 0, "label": "c"}],
)
def test_a_bad_answer_is_refused(project, body):
    reply = post(client(project), "label", **body)
    assert reply.status_code == 400 and reply.json["error"] and project.labels == {}


def test_the_history_is_paged_newest_first_and_searched(tmp_path):
    rows = pd.DataFrame({"x": [n / 2 for n in range(1_200)]})
    with Project.create(tmp_path / "long.fl", rows, strategy="random") as project:
        project.tell(range(1_200), ["rare"] * 31 + ["usual"] * 1_169)
        page = client(project)

        def listed(**body):
            found = post(page, "history", **body).json
            return [item["row"] for item in found["items"]], found["more"]

        assert listed(start=30) == (list(range(1_169, 1_139, -1)), True)
        assert listed(search="Rare") == (list(range(30, 0, -1)), True)
        assert listed(search="rare", start=30) == ([0], False)
        assert listed(start=10**30) == ([], False)
