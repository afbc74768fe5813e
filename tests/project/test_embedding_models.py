"""A project refuses another embedding model than the one that read its rows."""

import json
import zlib

import numpy as np
import pytest

from fewlabels import Project
from fewlabels.errors import EmbeddingError
from fewlabels.features.encoders import text

TEXTS = [f"my card number {n} was {end} today" for n in range(10) for end in ("lost", "charged")]


def model(seed):
    def embed(texts, name):
        seeds = ([seed, zlib.crc32(each.encode())] for each in texts)
        return np.array([np.random.default_rng(s).normal(size=16) / 4 for s in seeds], np.float32)

    return embed


@pytest.mark.parametrize("from_0_2", [False, True])
def test_another_model_is_refused_wherever_text_is_embedded(tmp_path, monkeypatch, from_0_2):
    monkeypatch.setattr(text, "embed", model(0))
    with Project.create(tmp_path / "p.fl", TEXTS, embedding="some/model") as project:
        project.tell([0, 1], [0, 1])
        if from_0_2:
            saved = json.loads(project.ledger.stored("featurizer"))
            del saved["columns"][0]["encoding"]["probe"]
            project.ledger.store("featurizer", json.dumps(saved).encode())
    with Project(project.path) as project:
        project.append(["a new text about the same card"])
        monkeypatch.setattr(text, "embed", model(1))
        assert len(project.ask(3)) == 3
        for use in (
            lambda: project.append(["one more text about that card"]),
            lambda: project.predict(["my card"]),
            lambda: project.export_predictions(["my card"], tmp_path / "new.csv"),
            lambda: project.pool.embedded(["lost card"]),
        ):
            with pytest.raises(EmbeddingError, match="not the one that read"):
                use()
