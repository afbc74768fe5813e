"""The commands and the page use a project's public names only."""

import ast
from pathlib import Path

import pytest

import fewlabels

SOURCE = Path(fewlabels.__file__).parent
INNER = {"state", "_state", "pool", "ledger"}


@pytest.mark.parametrize("package", ["cli", "web"])
def test_no_front_end_reaches_into_a_project(package):
    found = [
        f"{file.name}:{node.lineno}"
        for file in sorted((SOURCE / package).rglob("*.py"))
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.Attribute) and node.attr in INNER
    ]
    assert not found
