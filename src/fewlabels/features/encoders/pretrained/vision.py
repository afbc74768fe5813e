"""Run the picture model, through transformers."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from fewlabels._arrays import Floats, blocks
from fewlabels.features.encoders.pretrained import hub
from fewlabels.features.encoders.pretrained.sentence import unit

SIDE, WIDTH = 224, 384
"""The pixels along each side of the model's input, and the length of its vectors."""


class PictureModel:
    """Turns square RGB pictures into vectors of length one, on a GPU where there is one."""

    def __init__(self) -> None:
        import torch
        from transformers import AutoModel
        from transformers.utils import logging

        folder = hub.model_folder(hub.PICTURES)
        settings = json.loads((folder / "preprocessor_config.json").read_bytes())
        self._mean, self._deviation = (np.float32(settings[f"image_{k}"]) for k in ("mean", "std"))
        self._device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        bars = logging.is_progress_bar_enabled()
        logging.disable_progress_bar()
        try:
            self._model = AutoModel.from_pretrained(folder).to(self._device).eval()
        finally:
            if bars:
                logging.enable_progress_bar()

    def __call__(self, pictures: Sequence[Any]) -> Floats:
        import torch

        # On a CPU, small batches stay in the cache.
        size, vectors = 2 if self._device == "cpu" else len(pictures), []
        for block in blocks(len(pictures), size):
            pixels = (np.array(pictures[block], np.float32) / 255 - self._mean) / self._deviation
            with torch.inference_mode():
                batch = torch.from_numpy(pixels).permute(0, 3, 1, 2).to(self._device)
                vectors.append(self._model(pixel_values=batch).pooler_output.float().cpu().numpy())
        return unit(np.concatenate(vectors))
