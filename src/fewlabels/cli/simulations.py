"""`fewlabels simulate`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fewlabels.cli import comparisons, options
from fewlabels.cli.comparisons import COUNT, split_names
from fewlabels.cli.rows import answer_options
from fewlabels.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from fewlabels.experiments.results import Simulation
    from fewlabels.labels.context import Context
    from fewlabels.labels.target import TargetName

_RESULTS = ("summary.csv", "aubc.csv", "tests.csv", "curves.csv", "curves.png")


def _sizes(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[int]:
    return [COUNT(text, option, context) for text in split_names(context, option, values)]


@click.command("simulate")
@click.argument("data", type=options.EXISTING)
@click.option("--label", metavar="COL", required=True, help="The true labels; for tags, maybe A,B.")
@click.option(
    "--target",
    type=click.Choice(["class", "tags", "number"], case_sensitive=False),
    default="class",
    help="What each row has, as in init.",
)
@answer_options
@options.expected_classes_option
@options.column_options
@options.embedding_option
@click.option(
    "--strategy",
    "--strategies",
    "strategies",
    metavar="A,B",
    multiple=True,
    callback=split_names,
    help="What to compare with random picks. Add +zhan or +tempered to debias one.  "
    "[default: auto and, for classes, margin]",
)
@click.option(
    "--model",
    "--models",
    "models",
    metavar="A,B",
    multiple=True,
    default=["default"],
    show_default=True,
    callback=split_names,
    help="Any of default, logistic (for a number, linear), svm, forest and boosting.",
)
@click.option(
    "--batch-size",
    "batch_sizes",
    metavar="N,M",
    multiple=True,
    default=["10"],
    show_default=True,
    callback=_sizes,
    help="Labels between one fit and the next.",
)
@click.option("--trials", type=COUNT, default=5, show_default=True, help="Random splits.")
@click.option("--budget", type=COUNT, default=200, show_default=True, help="Labels to buy.")
@click.option("--initial", type=click.IntRange(0), default=0, help="Random labels to start with.")
@click.option("--test-size", type=COUNT, help="Rows to test on.  [default: 40%, at most 5,000]")
@click.option("--seed", type=click.IntRange(0), default=0, help="Fixes the splits and the draws.")
@click.option(
    "-o",
    "--output",
    type=comparisons.FOLDER,
    help="A folder for tables and curves. An interrupted simulation resumes from it.",
)
@comparisons.force_option
@comparisons.jobs_option
@options.reading_options
@options.dask_option
def simulate_command(
    data: Path,
    label: str,
    target: TargetName,
    decimal: str | None,
    empty: str | None,
    classes: str,
    ignore: tuple[str, ...],
    kinds: dict[str, str],
    embedding: str | None,
    output: Path | None,
    force: bool,
    jobs: int | None,
    **given: Any,
) -> None:
    """See which strategy and model need the fewest labels, on a table that has them all.

    \b
    Example:
      fewlabels simulate tickets.csv --label topic --strategy auto,margin+tempered -o trial
    """
    from fewlabels.experiments.simulation import simulate
    from fewlabels.features.encoders.text import DEFAULT_EMBEDDING
    from fewlabels.features.featurizer import Featurizer
    from fewlabels.io.names import column_named
    from fewlabels.io.reading import exact_columns
    from fewlabels.labels.context import Context

    if output:
        comparisons.refuse_overwrite(output, _RESULTS, force)
        for name in _RESULTS:
            options.check_output(output / name, data)
    frame = options.read_rows(data, **options.pop_reading(given))
    known = options.listed(classes)
    context = Context(known, bool(known), decimal=decimal, empty=empty, in_file=True)
    context.separator, context.exact = frame.attrs["separator"], exact_columns(frame)
    rows, labels = _labelled(frame, label, ignore, target, context)
    given |= {"target": target, "strategies": given["strategies"] or None}
    kinds = {column_named(name, rows): kind for name, kind in kinds.items()}
    given["featurizer"] = Featurizer(kinds=kinds, embedding=embedding or DEFAULT_EMBEDDING)
    result = simulate(rows, labels, jobs=jobs or -1, folder=output and output / "runs", **given)
    summary = result.summary()
    _print_summary(summary, result)
    if output:
        _write(result, summary, output)
        click.echo(f"Wrote {', '.join(_RESULTS)} to {output}.")


def _labelled(
    frame: pd.DataFrame, label: str, ignore: tuple[str, ...], target: TargetName, context: Context
) -> tuple[Any, list[Any]]:
    """The rows that have a label, without the ignored columns, and their labels."""
    from fewlabels.io.layout import Layout
    from fewlabels.io.names import column_named
    from fewlabels.labels.target import target_named
    from fewlabels.project import intake
    from fewlabels.project.creation import label_columns, label_uses

    names = options.listed_columns(ignore, frame)
    names, kind = [column_named(name, list(frame)) for name in names], target_named(target)
    columns = label_columns(options.listed_columns((label,), frame), frame, kind)
    context.check_options(target)
    if context.classes:
        kind.require("list of classes")
    layout = Layout(list(frame), **label_uses(columns))
    labels = intake.labels_in(intake.as_table(frame), list(frame), layout, kind, context)
    for note in context.notes:
        click.echo(note)
    if blank := len(frame) - len(labels):
        click.echo(f"Left out {options.plural(blank, 'row')} with no {label!r}.")
    rows = frame.iloc[list(labels)].drop(columns=[*columns, *names])
    if not len(rows.columns):
        raise InputError(f"No column is left to learn from, besides {label!r}.")
    return rows, list(labels.values())


def _print_summary(summary: pd.DataFrame, result: Simulation) -> None:
    from fewlabels.estimates.amount import amount_text
    from fewlabels.experiments.metrics import TITLES
    from fewlabels.experiments.results import stars

    def shown(column: str, form: str = ".3f") -> pd.Series:
        text = amount_text if column.endswith(("error", "rmse")) else f"{{:{form}}}".format
        return summary[column].map(text, na_action="ignore").fillna("")

    table = summary[["strategy", "model"]].assign(batch=summary["batch_size"])
    table = table.assign(**{TITLES[name]: shown(name) for name in result.metrics if name in TITLES})
    curves, main = result.curves, TITLES[result.metrics[0]]
    table[main] += summary["p"].map(stars)
    table["at the end"] = shown(f"final_{result.metrics[0]}")
    table["saved"] = shown("labels_saved", ".0%").where(summary["strategy"] != "random", "")
    click.echo(comparisons.markdown(table))
    trials = options.plural(curves["trial"].nunique(), "trial")
    click.echo(
        f"Figures are means from {curves['labels'].min():,} to {curves['labels'].max():,} labels, "
        f"over {trials}; 'at the end' is the last {main}.\n"
        "Against random picks: stars mark a paired t-test (* p < 0.05, ** 0.01, *** 0.001),\n"
        f"and 'saved' is the share of labels spared for the same {main}."
    )


def _write(result: Simulation, summary: pd.DataFrame, output: Path) -> None:
    tables = summary, result.aubc(), result.compare(), result.curves
    for name, table in zip(_RESULTS, tables, strict=False):
        table.to_csv(output / name, index=False)
    result.plot(output / _RESULTS[-1])
