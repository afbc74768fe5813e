"""Running a command line, whose output may be data."""

import json

from click.testing import CliRunner

from fewlabels.cli import main


def run(line, status=0, input=None):
    result = CliRunner().invoke(main, line.split(), input=input, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output if status else result.stdout


def summary(line, **options):
    return json.loads(run(f"stream {line} --json", **options))
