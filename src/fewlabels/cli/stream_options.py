"""What `stream` and `prune` share."""

from __future__ import annotations

import gc
from pathlib import Path
from typing import Any, BinaryIO

import click

from fewlabels.cli import options

SHARE = click.FloatRange(0, 1, min_open=True)
label_option = click.option("--label", metavar="COL", help="A table's column of labels.")
seed_option = click.option("--seed", type=click.IntRange(0), help="Fixes the draws.  [default: 0]")


def class_names(classes: str) -> list[str]:
    from fewlabels.labels.gaps import spelled

    return [name for name in map(spelled, options.listed(classes)) if name]


def opened(data: Path) -> BinaryIO:
    return click.get_current_context().with_resource(click.open_file(data, "rb"))  # type: ignore[return-value]


def check_outputs(outputs: list[Path], force: bool, *inputs: Path | None) -> None:
    from fewlabels.io.writing import check_target

    for output in outputs:
        options.check_output(output, *inputs)
        check_target(output, force=force)


def load_compiled_code() -> None:
    """Numba makes so many lasting objects that collecting garbage among them slows the start."""
    gc.disable()
    try:
        import numpy as np

        from fewlabels.stream.engine import Engine
        from fewlabels.stream.settings import Settings

        Engine(Settings(), 1).run(np.zeros((1, 1)))
    finally:
        gc.freeze()
        gc.enable()


def given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}
