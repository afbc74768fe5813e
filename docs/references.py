"""Write `commands.md` and `python.md` from the source: `python docs/references.py`."""

import inspect
import re
from collections import Counter
from collections.abc import Iterable, Iterator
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
from fewlabels.evaluation.targets.number import NumberAssessment
from fewlabels.evaluation.targets.tags import TagAssessment
from fewlabels.evaluation.thresholds import Threshold
from fewlabels.evaluation.triage import Triage
from fewlabels.experiments.results import Simulation
from fewlabels.io.options import Reading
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
    NumberAssessment,
    Pruned,
    RightGoal,
    Search,
    Simulation,
    Suspect,
    TagAssessment,
    Threshold,
    Triage,
    WidthGoal,
]
# Their methods serve the package; users only pass them back to it.
_OPAQUE = [Threshold]
_SECTIONS = [fewlabels.Estimate, fewlabels.Learner, Tabular, *RESULTS]
_READING = {"--no-header", *(f"--{name}".replace("_", "-") for name in Reading.__annotations__)}
_SHARED_BY = 3
_RANGE = re.compile(r"(?:; )?(?:[\d.]+<=?)?x[<>]=?[\d.]+")


def commands_page() -> str:
    """Every command's help. Options that several share are described once."""
    contexts = list(_contexts(click.Context(main, None, "fewlabels", **main.context_settings)))
    options = {context.command_path: _options(context) for context in contexts}
    uses = Counter(option for own in options.values() for option in own)
    # Of options that have one name, only the commonest is described at the end.
    commonest = {_name(option): option for option, count in reversed(uses.most_common())}
    shared = [o for o in uses if uses[o] >= _SHARED_BY and commonest[_name(o)] == o]
    reading = [o for o in shared if _name(o) in _READING]
    others = [o for o in shared if o not in reading]
    sections = [
        "# Commands",
        "`--help` gives each command's text with an example. An error prints one message and exits "
        "with a status other than 0.",
    ]
    for context in contexts:
        own, command = options[context.command_path], context.command
        usage = " ".join(command.collect_usage_pieces(context)[1:])
        text = inspect.cleandoc(command.help or "").partition("\b")[0].strip()
        sections += [f"## {context.command_path} {usage}".strip(), text]
        sections.append(_broken(_line(option) for option in own if option not in shared))
        names = [f"`{_name(option)}`" for option in own if option in others]
        if names := names + ["the reading options"] * set(reading).issubset(own):
            sections.append(f"Also {', '.join(names)}.")
    sections += ["## Shared options", _broken(map(_line, others))]
    sections += ["## Reading options", _broken(map(_line, reading))]
    return "\n\n".join(filter(None, sections)) + "\n"


def python_page() -> str:
    """Every public name, with its signature and docstring."""
    sections = [
        "# Python",
        "Import these names from `fewlabels`. From `Advice` on come the types that they return, "
        "which need no import. `help()` also gives examples.",
    ]
    names = {name: getattr(fewlabels, name) for name in sorted(fewlabels.__all__)}
    for name, thing in (names | {result.__name__: result for result in RESULTS}).items():
        members = [
            _described(attribute, getattr(thing, attribute))
            for attribute, member in _members(thing).items()
            if not re.match(r"_|set_.*_request", attribute) and _is_for_users(member)
        ]
        sections += [f"## {name}", _described(name, thing), *members]
    return "\n\n".join(sections) + "\n"


def _members(thing: Any) -> dict[str, Any]:
    """What a class defines, with what it inherits from classes that have no section."""
    if not inspect.isclass(thing) or thing in _OPAQUE:
        return {}
    members: dict[str, Any] = {}
    for base in thing.__mro__:
        if base is not thing and (base in _SECTIONS or not base.__module__.startswith("fewlabels")):
            break
        members = dict(vars(base)) | members
    return members


def _contexts(context: click.Context) -> Iterator[click.Context]:
    if not isinstance(group := context.command, click.Group):
        yield context
        return
    for name in group.list_commands(context):
        yield from _contexts(click.Context(group.get_command(context, name), context, name))


def _options(context: click.Context) -> list[tuple[str, str]]:
    records = (p.get_help_record(context) for p in context.command.params if p.opts[0][0] == "-")
    return [(name, _RANGE.sub("", help).removesuffix("[]")) for name, help in filter(None, records)]


def _name(option: tuple[str, str]) -> str:
    return option[0].split()[0].rstrip(",")


def _line(option: tuple[str, str]) -> str:
    name, help = option
    return f"`{re.sub(r' (INTEGER|FLOAT|TEXT)( RANGE)?', '', name)}`: {' '.join(help.split())}"


def _is_for_users(member: Any) -> bool:
    if not (inspect.isroutine(member) or isinstance(member, property)):
        return False
    return bool(member.__doc__) and "package's own use" not in member.__doc__


def _described(name: str, thing: Any) -> str:
    if callable(thing) and not (inspect.isclass(thing) and issubclass(thing, Exception)):
        parameters = inspect.signature(thing).parameters.values()
        plain = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
        if thing in RESULTS:  # Users read these, and never make one.
            plain = [p.replace(default=p.empty) for p in plain]
        name += str(inspect.Signature(plain))
    text = re.split(r"\n\n(?:Examples\n-{3,}|>>>)", inspect.getdoc(thing))[0]
    summary, *lists = re.split(r"\n\n(\w+)\n-{3,}\n", text)
    parts = [f"**`{name}`** {summary}"]
    for title, body in zip(lists[::2], lists[1::2], strict=True):
        items = re.findall(r"^(\S.*)\n((?: .*\n?)+)", body, re.M)
        lines = (f"`{names}`: {' '.join(meaning.split())}" for names, meaning in items)
        parts.append(_broken([f"*{title}*", *lines]))
    return "\n\n".join(parts)


def _broken(lines: Iterable[str]) -> str:
    return "\\\n".join(lines)


PAGES = {"commands.md": commands_page, "python.md": python_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        Path(__file__).with_name(file).write_text(page(), encoding="utf-8")
