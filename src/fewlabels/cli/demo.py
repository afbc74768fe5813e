"""`fewlabels demo`."""

import click


@click.command("demo")
@click.option(
    "--labels", type=click.IntRange(10, 1000), default=150, show_default=True, help="The budget."
)
@click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="Another split and draw."
)
def demo_command(labels: int, seed: int) -> None:
    """Do the whole job on handwritten digits, and check it against the truth.

    The data comes with scikit-learn, so nothing is downloaded.

    \b
    Example:
      fewlabels demo
    """
    from fewlabels.experiments.demo import run_demo

    click.echo(
        f"Handwritten digits: 10 classes, no labels to start with, and a budget of {labels}."
    )
    outcomes = run_demo(labels, seed)
    lines = {
        "": list(outcomes),
        "True accuracy, on unseen rows": [f"{o.truth:.1%}" for o in outcomes.values()],
        "Our estimate (95% interval)": [
            f"{e.value:.1%} ({e.low:.0%} to {e.high:.0%})"
            for e in (outcome.estimate for outcome in outcomes.values())
        ],
        "Cross-validation would say": [f"{o.cross_validation:.1%}" for o in outcomes.values()],
    }
    click.echo()
    for title, cells in lines.items():
        click.echo(f"{title:<32}{cells[0]:<24}{cells[1]}")
    click.echo(
        "\nfewlabels asks for the hard rows, so cross-validation on them misleads. Our estimate\n"
        "uses only the fifth of each batch that was drawn at random.\n\n"
        "Now on your own table: fewlabels init --help"
    )
