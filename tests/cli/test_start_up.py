"""Commands load no slow package that the default model does not need."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from fewlabels import Project

SLOW = {"sklearn", "numba", "scipy.stats", "scipy.optimize", "matplotlib", "onnxruntime", "flask"}
PROGRAM = """
import shlex, sys
from fewlabels.cli import main
for line in sys.argv[1:]:
    main(shlex.split(line), standalone_mode=False)
print(*sys.modules)
"""


def slow_modules(folder, *commands):
    line = [sys.executable, "-c", PROGRAM, *commands]
    done = subprocess.run(line, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    loaded = done.stdout.splitlines()[-1].split()
    assert "fewlabels.project" in loaded
    return SLOW.intersection(loaded)


@pytest.fixture
def rows(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 3)).round(2), columns=["a", "b", "c"])
    frame["town"] = rng.choice(["Ayr", "Ely", "Rye"], len(frame))
    frame.to_csv(tmp_path / "rows.csv", index=False)
    return frame


LABELS = {
    "class": lambda rows: np.where(rows.a > 0, "high", "low").tolist(),
    "tags": lambda rows: [["high"] * (row.a > 0) + [row.town] for row in rows.itertuples()],
    "number": lambda rows: (rows.a + rows.b).tolist(),
}


def test_init_loads_nothing_slow(tmp_path, rows):
    assert not slow_modules(tmp_path, "init p.fl rows.csv", "next p.fl -o first.csv")


@pytest.mark.parametrize("target", LABELS)
def test_the_main_job_loads_nothing_slow(tmp_path, rows, target):
    with Project.create(tmp_path / "p.fl", rows, target=target) as project:
        asked = project.ask(100)
        project.tell(asked, LABELS[target](rows.iloc[asked]))
    commands = "next p.fl -o batch.csv", "status p.fl", "export p.fl -o all.csv"
    assert not slow_modules(tmp_path, *commands, "predict p.fl rows.csv -o new.csv")
