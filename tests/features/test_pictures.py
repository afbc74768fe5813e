"""Finding and opening pictures. A stand-in takes the model's place: it gives the mean colour."""

import unicodedata

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image

from fewlabels import Featurizer, Learner, Project
from fewlabels.cli import main
from fewlabels.errors import FewLabelsError, InputError
from fewlabels.features.columns import pictures as files
from fewlabels.features.encoders import pictures


@pytest.fixture
def seen(monkeypatch, tmp_path):
    """Counts the pictures that reach the model."""
    counts = []

    def model(batch):
        counts.append(len(batch))
        return np.tile(np.mean(batch, axis=(1, 2)) / 255, 128)

    monkeypatch.setenv("FEWLABELS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(pictures, "_model", lambda: model)
    monkeypatch.setattr(pictures, "find_spec", bool)
    return counts


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "photos"
    (folder / "sub").mkdir(parents=True)
    Image.new("RGB", (30, 20), "red").save(folder / "a.png")
    Image.new("RGB", (9, 900), "blue").save(folder / "sub" / unicodedata.normalize("NFD", "é.PNG"))
    (folder / "cut.jpg").write_bytes(b"\xff\xd8\xff")
    (folder / "._a.png").write_bytes(b"a Mac's")
    (folder / "notes.txt").touch()
    return folder


def table(folder, names, **others):
    frame = pd.DataFrame({"photo": names, **others})
    frame.attrs["folder"] = str(folder)
    return frame


def test_a_folder_lists_its_pictures_and_names_the_others(folder):
    frame, notes = files.picture_table(folder)
    assert frame["file"].str.normalize("NFC").tolist() == ["a.png", "sub/é.PNG"]
    assert notes == ["Passed over 'cut.jpg' (damaged, or of another format)."]
    assert files.picture_columns(frame.assign(n=1, word="x")) == ["file"]
    (folder / "a.png").rename(folder / "sub" / ".a.png")
    next((folder / "sub").glob("*.PNG")).unlink()
    with pytest.raises(InputError, match=r"no picture that can be read.*cut\.jpg"):
        files.picture_table(folder)


def test_a_link_to_a_folder_is_named_as_passed_over(folder):
    (folder / "more").symlink_to(folder / "sub", target_is_directory=True)
    frame, [note] = files.picture_table(folder)
    assert len(frame) == 2 and "'more' (a link to a folder)" in note


@pytest.mark.filterwarnings("default::UserWarning")
def test_append_names_a_missing_picture_in_a_plain_line(folder, seen):
    Project.create(path := folder / "p.fl", table(folder, ["a.png", "sub/é.PNG"])).close()
    (folder / "new.csv").write_text("photo\ngone.png\n")
    result = CliRunner().invoke(main, ["append", str(path), str(folder / "new.csv")])
    assert "Warning: Column 'photo' counts as empty for 'gone.png' (missing).\n" in result.stderr


def test_pixels_are_learnt_from_beside_other_columns(folder, seen):
    names = ["a.png", "sub\\é.PNG", "cut.jpg", "gone.png", None]
    rows = table(folder, names, size=[0, 1, 0, 1, 1])
    featurizer = Featurizer()
    features = featurizer.fit_transform(rows)
    assert features[:, :3].tolist() == [[1, 0, 0], [0, 0, 1], *[[0, 0, 0]] * 3]
    assert (
        "'cut.jpg' (damaged, or of another format), 'gone.png' (missing)"
        in featurizer.columns_[0].reason
    )
    assert "gone" not in featurizer.to_json() and folder.name not in featurizer.to_json()
    assert featurizer.typed(rows)["photo"][0] == str(folder / "a.png")
    with pytest.warns(UserWarning, match="gone.png"):
        np.testing.assert_array_equal(featurizer.transform(rows), features)
    assert seen == [2]


def test_the_cache_goes_by_content_and_new_rows_by_their_own_folder(folder, seen):
    featurizer = Featurizer().fit(table(folder, ["a.png"]))
    (folder / "a.png").rename(folder / "b.png")
    Image.new("RGB", (5, 5), "lime").save(folder / "sub" / "b.png")
    assert featurizer.transform(table(folder, ["b.png"]))[0, :3].tolist() == [1, 0, 0]
    assert featurizer.transform(table(folder / "sub", ["b.png"]))[0, :3].tolist() == [0, 1, 0]
    assert seen == [1, 1] and featurizer.transform(table(folder, ["a.png"])[:0]).shape == (0, 384)
    with pytest.raises(InputError, match=r"No picture.*'a.png' \(missing\)"):
        featurizer.transform(table(folder, ["a.png"]))


def test_a_learner_takes_paths(tmp_path, seen):
    paths = [tmp_path / f"{number}.png" for number in range(20)]
    for number, path in enumerate(paths):
        Image.new("RGB", (4, 4), (200 * (number % 2), number, 99)).save(path)
    learner = Learner(paths)
    learner.tell(range(10), ["blue", "red"] * 5)
    assert learner.predict(paths[10:]).tolist() == ["blue", "red"] * 5


class Redness:
    """A model of the user's own, which opens the files itself."""

    def fit(self, paths, y):
        self.means = [self.reds(paths)[y == code].mean() for code in (0, 1)]

    def predict_proba(self, paths):
        return np.eye(2)[abs(self.reds(paths)[:, None] - self.means).argmin(axis=1)]

    def reds(self, paths):
        return np.array([Image.open(path).getpixel((0, 0))[0] for path in paths])


@pytest.mark.parametrize("as_table", [False, True])
def test_a_users_model_gets_paths_that_open(tmp_path, seen, as_table):
    names, truth = [f"{number}.png" for number in range(20)], np.array(["blue", "red"] * 10)
    for number, name in enumerate(names):
        Image.new("RGB", (4, 4), (200 * (number % 2), number, 99)).save(tmp_path / name)
    rows = table(tmp_path, names) if as_table else [tmp_path / name for name in names]
    learner = Learner(rows, Redness())
    for _ in range(2):
        asked = learner.ask(6)
        learner.tell(asked, truth[asked])
    assert learner.predict(rows).tolist() == truth.tolist()


def test_file_names_are_never_learnt_from(tmp_path):
    names = [f"my {kind} photo from trip {n}.jpg" for n, kind in enumerate(["cat", "dog"] * 9)]
    column = Featurizer().fit(table(tmp_path, names, size=[1, 2] * 9)).columns_[0]
    assert column.kind == "ignore" and "not found" in column.reason
    with pytest.raises(InputError, match="not found"):
        Featurizer().fit(names)


def test_without_the_extra_the_error_gives_the_command(folder, monkeypatch):
    monkeypatch.setattr(pictures, "find_spec", lambda name: None)
    with pytest.raises(FewLabelsError, match=r'pip install "fewlabels\[pictures\]"'):
        Featurizer().fit(table(folder, ["a.png"]))


def test_rotation_transparency_and_greys(tmp_path):
    def opened(image, name, **options):
        image.save(tmp_path / name, **options)
        return np.asarray(files.open_picture(tmp_path / name, 224))

    exif = Image.Exif()
    exif[0x0112] = 6
    assert opened(Image.new("CMYK", (40, 10)), "turned.jpg", exif=exif).shape == (40, 10, 3)
    assert opened(Image.new("RGBA", (2, 2)), "clear.png").min() == 255
    assert opened(Image.new("P", (2, 2)), "clear.gif", transparency=0).min() == 255
    assert opened(Image.new("L", (1, 1), 7), "grey.bmp").tolist() == [[[7, 7, 7]]]
    deep = Image.fromarray(np.array([[1_000, 2_000, 6_000]], np.uint16))
    assert opened(deep, "deep.tif")[0, :, 0].tolist() == [0, 51, 255]
    with pytest.raises(files.PictureError, match="too large"):
        opened(Image.new("1", (9_000, 9_000)), "huge.png")
