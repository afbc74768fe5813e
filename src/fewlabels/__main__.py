"""The `fewlabels` program, also run as `python -m fewlabels`."""

import atexit
import gc

from fewlabels.cli import main


def run() -> None:
    """Run a command, in a process that is ours to tune."""
    # Importing pandas and scikit-learn makes a great many objects that never become garbage.
    # Searching them again and again, and once more at exit, took a third of a command's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Once glibc has freed a block this large, it reuses smaller ones instead of mapping fresh
    # pages for every temporary array.
    bytes(30 * 2**20)
    main(prog_name="fewlabels")


if __name__ == "__main__":
    run()
