"""The `goal` command."""

from __future__ import annotations

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fewlabels.cli import options

if TYPE_CHECKING:
    from fewlabels.evaluation.goals.goal import Goal


@click.command("goal")
@options.project_argument
@click.option("--right", type=float, help="Label every row, at least this share rightly: 0.95.")
@click.option("--find", metavar="CLASS", help="Find the rows of this class, as in screening.")
@click.option("--recall", type=float, help="The share of them to find.  [default: 0.95]")
@click.option("--about", metavar="TEXT", help="With --find: a sentence on what is wanted.")
@click.option(
    "--width", type=float, help="Know the figures to this width: 0.1, or a number's units."
)
@click.option("--clear", is_flag=True, help="End the goal, so that batches only teach the model.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
@options.dask_option
def goal_command(path: Path, clear: bool, as_json: bool, **asked: Any) -> None:
    """Say what "done" means; or, with no option, see where the goal stands.

    Then label what `next` or the page gives you, until the goal is met.

    \b
    Example:
      fewlabels goal tickets.fl --right 0.95
    """
    from fewlabels.labels.spelling import as_class

    setting = any(value is not None for value in asked.values())
    if clear and setting:
        raise click.UsageError("--clear goes with no new goal.")
    project = options.open_project(path)
    if clear:
        project.clear_goal()
    if asked["find"] is not None:
        asked["find"] = as_class(asked["find"], project.classes)
    goal = project.set_goal(**asked) if setting else project.goal
    if as_json:
        click.echo(options.as_json(goal and asdict(goal)))
    elif goal is None and project.target == "number":
        click.echo("No goal is set. Set one with --width, in the number's own units.")
    elif goal is None:
        click.echo("No goal is set. Set one with --right 0.95, --find CLASS or --width 0.1.")
    else:
        show_goal(goal, path)


def show_goal(goal: Goal, path: Path) -> None:
    """Print where a goal stands, and the command that comes next."""
    from fewlabels.evaluation.goals.find_report import Search
    from fewlabels.evaluation.goals.width import WidthGoal

    click.echo(f"{click.wrap_text(goal.text)}\n\n{click.wrap_text(goal.advice)}")
    if isinstance(goal, Search) and (goal.met or goal.likely_met):
        click.echo(f"\nFor a methods section:\n{click.wrap_text(goal.methods)}")
    project = shlex.quote(str(path))
    if goal.met:
        click.echo(f"Next: fewlabels export {project} -o labelled.csv")
    elif not isinstance(goal, WidthGoal) or goal.possible:
        click.echo(f"Next: fewlabels label {project}, or fewlabels next {project} -o batch.csv")
