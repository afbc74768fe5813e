"""`fewlabels demo`."""

import click

_RUNS = 3
_TARGET = 0.98
_LINE = "{:<5}{:<30}{:<19}{:<16}{}"


@click.command("demo")
@click.option(
    "--labels", type=click.IntRange(10, 1000), default=150, show_default=True, help="The budget."
)
@click.option("--seed", type=click.IntRange(0, 2**31), default=0, help="Other splits and draws.")
def demo_command(labels: int, seed: int) -> None:
    """Do the whole job on handwritten digits, and check it against the truth.

    The data comes with scikit-learn, so nothing is downloaded.

    \b
    Example:
      fewlabels demo
    """
    click.echo(
        f"Handwritten digits: 10 classes, no labels at the start, and a budget of {labels}.\n"
        "The first use after installing also compiles a few loops.\n"
    )
    from fewlabels._progress import quiet
    from fewlabels.experiments.demo import run_demo, run_to_a_finish

    titles = "Our estimate (95% interval)", "Cross-validation", "True accuracy", "Random labelling"
    click.echo(_LINE.format("Run", *titles))
    for run in range(_RUNS):
        with quiet():
            found = run_demo(labels, seed + run)
        figures = (f"{x:.1%}" for x in (found.cross_validation, found.truth, found.at_random))
        click.echo(_LINE.format(run + 1, str(found.estimate), *figures))
    click.echo(
        "\nThe last two columns are measured on unseen rows; the last is the same model trained\n"
        "on as many random rows. fewlabels asks for the hard rows, so cross-validation on them\n"
        "misleads. Our estimate uses only the part of each batch that is drawn at random.\n\n"
        f"Now with no budget, but a goal: the whole table labelled, {_TARGET:.0%} of it rightly."
    )
    with quiet():
        finish = run_to_a_finish(_TARGET, seed)
    click.echo(f"{click.wrap_text(finish.text)}\nIn truth, {finish.truth:.1%} are right.\n")
    click.echo("Now on your own table: fewlabels init --help")
