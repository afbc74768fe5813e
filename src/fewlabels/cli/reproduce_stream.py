"""`fewlabels reproduce stream`."""

from pathlib import Path

import click

from fewlabels.cli.comparisons import COUNT, FOLDER, markdown, split_names


@click.command("stream")
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    required=True,
    help="The folder with the paper's six sets; see docs/papers/stream.md.",
)
@click.option("--quick", is_flag=True, help="One trial of at most 1,000 rows.")
@click.option("--sets", metavar="A,B", multiple=True, callback=split_names, help="Only these sets.")
@click.option("--trials", type=COUNT, help="Random splits.  [default: 5]")
@click.option(
    "-o",
    "--output",
    type=FOLDER,
    default="reproduce-stream",
    show_default=True,
    help="The folder for tables and figures.",
)
@click.option("--force", is_flag=True, help="Overwrite earlier results.")
def stream_command(
    data: Path, quick: bool, sets: list[str], trials: int | None, output: Path, force: bool
) -> None:
    """The stream paper's arms at matched rates, with true, predicted and noisy losses.

    \b
    Example:
      fewlabels reproduce stream --data FOLDER --quick
    """
    from fewlabels.experiments.stream_paper import reproduce
    from fewlabels.experiments.stream_plots import FIGURES, plot_losses
    from fewlabels.tables.writing import check_target, write_table

    names = ["tables.md", "runs.csv", "curves.csv", *(f"{name}.png" for name in FIGURES)]
    output.mkdir(parents=True, exist_ok=True)
    for name in names:
        check_target(output / name, force=force)
    trials, rows = trials or (1 if quick else 5), 1000 if quick else 20_000
    found = reproduce(data, sets=sets, trials=trials, rows=rows)
    means = found.means()
    parts = [f"Means over {trials} random splits. Arms that use the true loss save no labels."]
    for figure, values in means.items():
        table = values.unstack("set", sort=False).map("{:.3f}".format)
        parts += [f"{str(figure).capitalize()}:", markdown(table.reset_index())]
    click.echo(text := "\n\n".join(parts))
    (output / "tables.md").write_text(text + "\n", encoding="utf-8")
    write_table(found.runs, output / "runs.csv", force=force)
    write_table(found.curves, output / "curves.csv", force=force)
    for name, arms in FIGURES.items():
        plot_losses(found.curves, arms).savefig(output / f"{name}.png")
    click.echo(f"\nWrote {', '.join(names)} to {output}.")
