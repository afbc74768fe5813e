"""Compiled code after an upgrade in place, and with nowhere to keep it."""

import os
import shutil
import subprocess
import sys

import pytest

from fewlabels import _compiled

HELPER = "from numba.extending import register_jitable\nstep = register_jitable(lambda: {})\n"
ENTRY = """
from fewlabels._compiled import compiled
from fewlabels.helper import step

@compiled(nogil=True)
def answer():
    return step()
"""


@pytest.fixture
def package(tmp_path):
    """An install with one compiled function, which calls a helper in another file."""
    folder = tmp_path / "fewlabels"
    folder.mkdir()
    shutil.copy(_compiled.__file__, folder)
    for name, text in {"__init__": "", "entry": ENTRY, "helper": HELPER.format(1)}.items():
        (folder / f"{name}.py").write_text(text)
    return folder


def answer(package, **variables):
    code = "from fewlabels.entry import answer as f; print(f(), sum(f.stats.cache_hits.values()))"
    variables = os.environ | {"PYTHONPATH": str(package.parent)} | variables
    variables.pop("NUMBA_CACHE_DIR", None)
    return subprocess.check_output([sys.executable, "-Bc", code], env=variables, text=True).split()


def test_the_cache_is_used_until_a_helper_changes(package):
    assert answer(package) == ["1", "0"]
    assert answer(package) == ["1", "1"]
    (package / "helper.py").write_text(HELPER.format(2))
    assert answer(package) == ["2", "0"]


def test_it_runs_with_no_folder_to_write_to(package):
    # A file in a folder's place stops root too.
    (blocked := package / "__pycache__").touch()
    assert answer(package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == ["1", "0"]
