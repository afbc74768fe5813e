"""`fewlabels reproduce`: the experiments of the two papers."""

from dataclasses import replace
from pathlib import Path

import click

from fewlabels.cli import comparisons, options
from fewlabels.cli.comparisons import COUNT, markdown, split_names

_sets_option = click.option(
    "--sets", metavar="A,B", multiple=True, callback=split_names, help="Only these sets."
)


def _data_option(paper: str, count: str) -> options.Decorator:
    return click.option(
        "--data",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        required=True,
        help=f"The folder with the paper's {count} sets; see docs/papers/{paper}.md.",
    )


def _run_options(paper: str, about_output: str) -> options.Decorator:
    output = click.option(
        "-o",
        "--output",
        type=comparisons.FOLDER,
        default=f"reproduce-{paper}",
        show_default=True,
        help=about_output,
    )
    return options.together(
        output, comparisons.force_option, comparisons.jobs_option, options.dask_option
    )


def _publish(parts: list[str], output: Path) -> None:
    click.echo(text := "\n\n".join(parts))
    (output / "tables.md").write_text(text + "\n", encoding="utf-8")


@click.group("reproduce")
def reproduce_command() -> None:
    """Run the experiments of the papers behind this package.

    \b
    Example:
      fewlabels reproduce pool --data FOLDER --quick
    """


@reproduce_command.command("pool")
@_data_option("pool", "eight")
@click.option("--quick", is_flag=True, help="Three trials of 100 labels: a few minutes.")
@_sets_option
@click.option("--arms", metavar="A,B", multiple=True, callback=split_names, help="Only these arms.")
@click.option("--trials", type=COUNT, help="Random splits.  [default: 10]")
@click.option("--slow-trials", type=COUNT, help="Fewer trials for expected error and our defaults.")
@click.option("--batch-size", type=COUNT, help="Labels in each round.  [default: 10]")
@click.option("--budget", type=COUNT, help="Labels to buy.  [default: the whole pool]")
@click.option("--tried", type=COUNT, help="Rows that expected error tries.  [default: all]")
@_run_options("pool", "The folder for tables and figures. An interrupted run resumes from it.")
def pool_command(
    data: Path,
    quick: bool,
    sets: list[str],
    arms: list[str],
    output: Path,
    force: bool,
    jobs: int | None,
    **limits: int | None,
) -> None:
    """Figures 1 and 2 and Table 1 of Zhan, Wang and Chan (2022), beside the published numbers.

    The full protocol refits a support vector machine for every row and class in every round of
    expected error, which takes days; --tried 30 brings it to about an hour on one core.

    \b
    Example:
      fewlabels reproduce pool --data FOLDER --quick
    """
    import pandas as pd

    from fewlabels.experiments import pool_paper

    names = ["tables.md", "curves.csv", "aubc.csv", "figure-1.png", "figure-2.png"]
    comparisons.refuse_overwrite(output, names, force)
    protocol = pool_paper.QUICK if quick else pool_paper.Protocol()
    protocol = replace(protocol, **{name: value for name, value in limits.items() if value})
    found = pool_paper.reproduce(
        data, protocol, sets=sets, arms=arms, jobs=jobs or -1, folder=output / "runs"
    )
    parts = [protocol.describe(), "Figures 1 and 2: mean AUBC of accuracy."]
    parts.append(markdown(found.areas().reset_index()))
    if len(table := found.table_1()):
        parts.append(
            "Table 1. Stars: a paired t-test against bmdr+zhan (* p < 0.05, ** 0.01, *** 0.001)."
        )
        parts.append(markdown(table.reset_index()))
    _publish(parts, output)
    for name, tables in {
        "curves.csv": {name: result.curves for name, result in found.simulations.items()},
        "aubc.csv": {name: result.aubc() for name, result in found.simulations.items()},
    }.items():
        pd.concat(tables, names=["set", None]).droplevel(1).to_csv(output / name)
    found.figure_1().savefig(output / "figure-1.png")
    found.figure_2().savefig(output / "figure-2.png")
    click.echo(f"\nWrote {', '.join(names)} to {output}.")


@reproduce_command.command("stream")
@_data_option("stream", "six")
@click.option("--quick", is_flag=True, help="One trial of at most 1,000 rows.")
@_sets_option
@click.option("--trials", type=COUNT, help="Random splits.  [default: 5]")
@_run_options("stream", "The folder for tables and figures.")
def stream_command(
    data: Path,
    quick: bool,
    sets: list[str],
    trials: int | None,
    output: Path,
    force: bool,
    jobs: int | None,
) -> None:
    """The stream paper's arms at matched rates, with true, predicted and noisy losses.

    \b
    Example:
      fewlabels reproduce stream --data FOLDER --quick
    """
    from fewlabels.experiments.stream_paper import reproduce
    from fewlabels.experiments.stream_plots import FIGURES, plot_losses
    from fewlabels.io.writing import check_target, write_table

    names = ["tables.md", "runs.csv", "curves.csv", *(f"{name}.png" for name in FIGURES)]
    output.mkdir(parents=True, exist_ok=True)
    for name in names:
        check_target(output / name, force=force)
    trials, rows = trials or (1 if quick else 5), 1000 if quick else 20_000
    found = reproduce(data, sets=sets, trials=trials, rows=rows, jobs=jobs or -1)
    splits = options.plural(trials, "random split")
    parts = [f"Means over {splits}. Arms that use the true loss save no labels."]
    for figure, values in found.means().items():
        table = values.unstack("set", sort=False).map("{:.3f}".format)
        parts += [f"{str(figure).capitalize()}:", markdown(table.reset_index())]
    _publish(parts, output)
    write_table(found.runs, output / "runs.csv", force=force)
    write_table(found.curves, output / "curves.csv", force=force)
    for name, arms in FIGURES.items():
        plot_losses(found.curves, arms).savefig(output / f"{name}.png")
    click.echo(f"\nWrote {', '.join(names)} to {output}.")
