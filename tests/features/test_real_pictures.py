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
