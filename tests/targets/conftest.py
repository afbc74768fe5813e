from contextlib import ExitStack
from itertools import count

import pytest

from fewlabels import Project


@pytest.fixture
def new_project(tmp_path):
    """Make projects without features, and close them after the test."""
    paths = (tmp_path / f"{number}.fl" for number in count())
    with ExitStack() as stack:
        yield lambda data, **how: stack.enter_context(
            Project.create(next(paths), data, prepare=False, **how)
        )
