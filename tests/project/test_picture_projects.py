"""Projects whose rows are pictures. A picture's mean colour stands in for the pretrained model."""

import base64
import io
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from fewlabels import Project
from fewlabels.errors import FewLabelsError
from fewlabels.features.encoders import pictures

Image = pytest.importorskip("PIL.Image")


@pytest.fixture(autouse=True)
def colours(monkeypatch, tmp_path):
    def model(batch):
        return np.tile(np.mean(batch, axis=(1, 2)) / 255, 128)

    monkeypatch.setenv("FEWLABELS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(pictures, "_model", lambda: model)
    monkeypatch.setattr(pictures, "find_spec", bool)


def paint(folder, even, count=8):
    """Pictures called 0.png, 1.png...: the `even` ones of that colour, the others of the other."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    truth = [("red", "blue")[(n + (even == "blue")) % 2] for n in range(count)]
    for n, name in enumerate(truth):
        colour = (200 + n, 9, 9) if name == "red" else (9, 9, 200 + n)
        Image.new("RGB", (8, 8), colour).save(f"{folder}/{n}.png")
    return truth


def labels_in(name):
    return pd.read_csv(name)["label"].tolist()


def test_a_folder_of_pictures_grows_moves_and_predicts(run):
    first = paint("work/photos", "red")
    Path("work/photos/cut.jpg").write_bytes(b"\xff\xd8\xff")
    Path("work/photos/phone.HEIC").write_bytes(b"\0\0\0\x18ftypheic")
    said = run("init", "work/p.fl", "work/photos")
    assert "'cut.jpg' (damaged" in said and "'phone.HEIC' (HEIC: save it as JPEG)" in said
    with Project("work/p.fl") as project:
        project.tell(project.positions([f"{n}.png" for n in range(4)]), first[:4])
    first = paint("work/photos", "red", 10)
    assert "Added 2 rows" in run("append", "work/p.fl", "work/photos")
    second = paint("work/more", "blue")
    assert "Added 8 rows" in run("append", "work/p.fl", "work/more")
    assert "Added 0 rows" in run("append", "work/p.fl", "work/more")
    shutil.move("work", "moved")
    third = paint("moved/photos/late", "blue")
    assert "Added 8 rows" in run("append", "moved/p.fl", "moved/photos/late")
    run("export", "moved/p.fl", "-o", "out.csv")
    assert labels_in("out.csv") == first + second + third
    ids = pd.read_csv("out.csv")["row_id"]
    assert ids[[0, 10, 18]].tolist() == ["0.png", "../more/0.png", "late/0.png"]
    new = paint("new", "blue")
    run("predict", "moved/p.fl", "new", "-o", "new.csv")
    assert labels_in("new.csv") == new


@pytest.mark.parametrize(
    ("table", "options"), [("pics/t.csv", []), ("t.csv", ["--images", "pics"])]
)
def test_a_table_names_its_pictures(run, table, options):
    truth, names = paint("pics", "red"), [f"{n}.png" for n in range(8)]
    pd.DataFrame({"photo": names, "seen": truth[:4] + [""] * 4}).to_csv(table, index=False)
    assert "picture" in run("init", "p.fl", table, "--label", "seen", *options)
    other = paint("other", "blue")
    pd.DataFrame({"photo": [*names, "gone.png"]}).to_csv("other/t.csv", index=False)
    assert "gone.png" in run("predict", "p.fl", "other/t.csv", "-o", "new.csv")
    assert labels_in("new.csv")[:8] == other
    with Project("p.fl") as project:
        assert project.picture_folder.samefile("pics")
        assert project.machine_labels().labels.tolist() == truth


def test_label_studio_shows_the_pictures(run):
    truth = paint("photos", "red")
    run("init", "p.fl", "photos", "--classes", "red,blue")
    run("next", "p.fl", "-o", "tasks.json")
    field = ElementTree.fromstring(Path("tasks.xml").read_text()).find("Image").get("value")[1:]
    tasks = json.loads(Path("tasks.json").read_text())
    for number, task in enumerate(tasks):
        jpeg = base64.b64decode(task["data"][field].removeprefix("data:image/jpeg;base64,"))
        seen = "red" if Image.open(io.BytesIO(jpeg)).getpixel((0, 0))[0] > 100 else "blue"
        task["annotations"] = [{"id": number, "result": [{"value": {"choices": [seen]}}]}]
    Path("export.json").write_text(json.dumps(tasks))
    run("add", "p.fl", "export.json")
    run("export", "p.fl", "-o", "out.csv", "--people-only")
    assert labels_in("out.csv") == truth


def test_a_folder_that_was_moved_away_is_named(run):
    paint("photos", "red")
    run("init", "p.fl", "photos")
    shutil.move("photos", "renamed")
    for words in ("append", "p.fl", "renamed"), ("next", "p.fl", "-o", "tasks.json"):
        assert "photos. Move that folder back" in run(*words, fails=True)


def test_a_project_that_could_never_be_prepared_is_not_made(run, monkeypatch):
    paint("photos", "red")
    with Project.create("p.fl", "photos", prepare=False) as project:
        assert not project.prepared and project.columns[0].kind == "picture"
    monkeypatch.setattr(pictures, "find_spec", lambda name: None)
    with pytest.raises(FewLabelsError, match=r"fewlabels\[pictures\]"):
        Project.create("q.fl", "photos", prepare=False)
    assert not Path("q.fl").exists()
