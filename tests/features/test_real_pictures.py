import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

from fewlabels import Featurizer
from fewlabels.features.encoders.pretrained import hub

torch = pytest.importorskip("torch", reason="It needs the extra `pictures`.")
transformers = pytest.importorskip("transformers", reason="It needs the extra `pictures`.")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


def test_the_vectors_are_the_librarys_and_tell_shapes_apart(tmp_path):
    images, paths = [], [tmp_path / f"{number}.png" for number in range(3)]
    for path, shape, colour in zip(
        paths, ["ellipse", "ellipse", "rectangle"], ["red", "blue", "red"], strict=True
    ):
        images.append(Image.new("RGB", (90, 60), "white"))
        getattr(ImageDraw.Draw(images[-1]), shape)((10, 10, 70, 50), colour)
        images[-1].save(path)
    vectors = Featurizer().fit_transform(paths)
    assert vectors[0] @ vectors[1] > vectors[1] @ vectors[2]
    folder = hub.model_folder(hub.PICTURES)
    whole = {"size": {"height": 224, "width": 224}, "do_center_crop": False}
    pixels = transformers.BitImageProcessorPil.from_pretrained(folder, **whole)(
        images, return_tensors="pt"
    )
    with torch.inference_mode():
        expected = transformers.AutoModel.from_pretrained(folder)(**pixels).pooler_output
    np.testing.assert_allclose(vectors, torch.nn.functional.normalize(expected), atol=1e-4)


def test_the_manuals_recipe_fine_tunes_a_network(tmp_path):
    rng, paths = np.random.default_rng(0), [tmp_path / f"{number}.png" for number in range(36)]
    shapes = np.array(["ellipse", "rectangle"] * 18)
    for path, shape in zip(paths, shapes, strict=True):
        image, box = (
            Image.new("RGB", (90, 60), "white"),
            rng.integers([3, 3, 70, 45], [15, 15, 82, 57]),
        )
        getattr(ImageDraw.Draw(image), shape)(box.tolist(), tuple(rng.integers(200, size=3)))
        image.save(path)
    page = (Path(__file__).parents[2] / "docs" / "pictures.md").read_text(encoding="utf-8")
    names = {"paths": paths[:28], "people": shapes.take}
    exec(re.search(r"^```py\n(.*?)^```", page, re.M | re.S)[1], names)
    learner = names["learner"]
    assert np.mean(learner.predict(paths[28:]) == shapes[28:]) > 0.8
    tuned = learner.fitted().estimator.model.body.encoder.layer[-1].mlp.fc1.weight
    before = transformers.AutoModel.from_pretrained(hub.model_folder(hub.PICTURES))
    assert not torch.equal(tuned, before.encoder.layer[-1].mlp.fc1.weight)
