"""`fewlabels prune`."""

from __future__ import annotations

from pathlib import Path

import click

from fewlabels.cli import options
from fewlabels.cli import stream_options as shared
from fewlabels.cli.options import plural
from fewlabels.errors import InputError


@click.command("prune")
@click.argument("data", type=click.Path(exists=True, allow_dash=True, path_type=Path))
@shared.label_option
@click.option(
    "--share", type=shared.SHARE, default=0.1, show_default=True, help="The share to keep."
)
@options.output_options
@options.expected_classes_option
@options.column_options
@click.option("--rule", help="Any sampling rule.  [default: variance]")
@shared.seed_option
@options.reading_options
@options.dask_option
def prune_command(
    data: Path,
    label: str | None,
    share: float,
    output: Path,
    force: bool,
    classes: str,
    ignore: tuple[str, ...],
    kinds: dict[str, str],
    rule: str | None,
    seed: int | None,
    **reading: str | None,
) -> None:
    """Keep the share of labelled rows that teaches most, with their weights.

    DATA is CSV, Parquet or libsvm text, - for a pipe, or a folder of Parquet files, which --dask
    can spread. A table gains the columns row_id, chance and sample_weight. For libsvm text, the
    weights go to a second file that ends in .weight.

    \b
    Example:
      fewlabels prune orders.parquet --label returned --share 0.05 -o small.parquet
    """
    shared.load_compiled_code()
    from fewlabels.labels.column import LabelColumn
    from fewlabels.stream.files.answers import check_no_answers
    from fewlabels.stream.files.pruning import Pruner
    from fewlabels.stream.files.source import Source
    from fewlabels.stream.settings import Settings

    labels = LabelColumn(label, shared.class_names(classes), closed=bool(classes))
    kinds |= dict.fromkeys(ignore, "ignore")
    pruner = Pruner(labels, kinds, **shared.given(share=share, rule=rule, seed=seed))
    source = None if data.is_dir() else Source(shared.opened(data), **reading)
    where: object = "the column sample_weight"
    shared.check_outputs([output], force, data)
    check_no_answers(output)
    if source and source.is_libsvm:
        where = weights = output.with_name(f"{output.name}.weight")
        shared.check_outputs([weights], force, data)
        pruner.write_libsvm(source, output, weights, force)
    elif label is None:
        raise InputError("Name the column of labels with --label.")
    elif source:
        pruner.write_table(source, output, force)
    elif output.resolve().is_relative_to(data.resolve()):
        raise InputError(f"{output} is inside the folder being read. Choose another place.")
    else:
        pruner.write_folder(data, output, force)
    click.echo(f"Kept {pruner.kept:,} of {plural(pruner.seen, 'row')} in {output}.")
    if pruner.unlabeled:
        click.echo(f"Left out {plural(pruner.unlabeled, 'row')} with no label.")
    use = "for any estimate"
    if rule and Settings(rule=rule, simulate=True).reads_label:
        use = "in training too"
    click.echo(f"They are harder than the rest, so use the weights in {where} {use}.")
