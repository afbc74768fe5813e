import os

# Tests run side by side, where threads of their own only get in one another's way.
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(name, "1")

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402
import pytest  # noqa: E402
from click.testing import CliRunner  # noqa: E402

from fewlabels.cli import main  # noqa: E402


@pytest.fixture
def orders():
    """A mixed table with ids, and each row's true class."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "order": [f"{number:03}" for number in range(200)],
            "amount": rng.normal(50, 20, 200).round(2),
            "days": rng.integers(0, 30, 200),
            "region": rng.choice(["north", "south", "west"], 200),
        }
    )
    return frame, np.where(frame["amount"] > 50, "large", "small").astype(object)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in a scratch folder, and give what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*words, fails=False):
        result = CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result.output

    return run


@pytest.fixture
def loopback():
    """A real Dask cluster of two workers, which live in this process."""
    distributed = pytest.importorskip("distributed")
    local = dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0")
    local |= {"host": "127.0.0.1", "protocol": "tcp", "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, processes=False, **local
    ) as cluster:
        yield cluster


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    """Keep the tests' embeddings out of the user's cache."""
    os.environ["FEWLABELS_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI, a test that skips has failed."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report
