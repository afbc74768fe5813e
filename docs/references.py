"""Write `commands.md` and `python.md` from the source: `python docs/references.py`."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import fewlabels
from fewlabels._display import Tabular
from fewlabels.cli import main
from fewlabels.evaluation.advice import Advice
from fewlabels.evaluation.certification import Certificate
from fewlabels.evaluation.delivery import MachineLabels
from fewlabels.evaluation.figures import Assessment
from fewlabels.evaluation.goals.find_report import Search
from fewlabels.evaluation.goals.goal import Goal
from fewlabels.evaluation.goals.right import RightGoal
from fewlabels.evaluation.goals.width import WidthGoal
from fewlabels.evaluation.suspects import Suspect
from fewlabels.evaluation.thresholds import Threshold
from fewlabels.evaluation.triage import Triage
from fewlabels.experiments.results import Simulation
from fewlabels.stream.live import Decision, Decisions
from fewlabels.stream.pruning import Pruned

RESULTS = [
    Advice,
    Assessment,
    Certificate,
    Decision,
    Decisions,
    Goal,
    MachineLabels,
    Pruned,
    RightGoal,
    Search,
    Simulation,
    Suspect,
    Threshold,
    Triage,
    WidthGoal,
]
_SECTIONS = [fewlabels.Learner, Tabular, *RESULTS]


def commands_page() -> str:
    """Every command's help."""
    intro = "An error prints one message and exits with a status other than 0."
    sections = list(
        _helps(click.Context(main, None, "fewlabels", terminal_width=96, **main.context_settings))
    )
    return "\n\n".join(["# Commands", intro, *sections]) + "\n"


def python_page() -> str:
    """Every public name, with its signature and docstring."""
    sections = [
        "# Python",
        "Import these names from `fewlabels`. From `Advice` on come the types that they return, "
        "which need no import.",
    ]
    names = {name: getattr(fewlabels, name) for name in sorted(fewlabels.__all__)}
    for name, thing in (names | {result.__name__: result for result in RESULTS}).items():
        sections += [f"## {name}", *_described(name, thing)]
        for attribute, member in _members(thing).items():
            if not re.match(r"_|set_.*_request", attribute) and _is_for_users(member):
                sections += [f"### {name}.{attribute}"]
                sections += _described(attribute, getattr(thing, attribute))
    return "\n\n".join(sections) + "\n"


def _members(thing: Any) -> dict[str, Any]:
    """What a class defines, with what it inherits from classes that have no section."""
    if not inspect.isclass(thing):
        return {}
    members: dict[str, Any] = {}
    for base in thing.__mro__:
        if base is not thing and (base in _SECTIONS or not base.__module__.startswith("fewlabels")):
            break
        members = dict(vars(base)) | members
    return members


def _helps(context: click.Context) -> Iterator[str]:
    yield f"## {context.command_path}\n\n```text\n{context.get_help()}\n```"
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            command = group.get_command(context, name)
            yield from _helps(click.Context(command, context, name))


def _is_for_users(member: Any) -> bool:
    if not (inspect.isroutine(member) or isinstance(member, property)):
        return False
    return bool(member.__doc__) and "package's own use" not in member.__doc__


def _described(name: str, thing: Any) -> list[str]:
    parts = []
    if callable(thing) and not (inspect.isclass(thing) and issubclass(thing, Exception)):
        parameters = inspect.signature(thing).parameters.values()
        plain = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
        parts.append(f"`{name}{inspect.Signature(plain)}`")
    summary, *rest = re.split(r"\n\n(?=\w+\n-{3,}|>>>)", inspect.getdoc(thing), maxsplit=1)
    return [*parts, summary, *(f"```text\n{text}\n```" for text in rest)]


PAGES = {"commands.md": commands_page, "python.md": python_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        Path(__file__).with_name(file).write_text(page(), encoding="utf-8")
