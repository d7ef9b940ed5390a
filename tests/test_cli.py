import os
import subprocess
import sys

import pytest
import typer.main

from lowlight import __version__
from lowlight.cli import app


def commands(group=None, path=()):
    group = group or typer.main.get_command(app)
    yield path
    for name, command in getattr(group, "commands", {}).items():
        yield from commands(command, (*path, name))


def imported_by(*arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "lowlight", *arguments], capture_output=True, text=True, check=True
    )
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize("command", list(commands()), ids=" ".join)
def test_every_help_has_an_example_and_no_colour(toolkit, command):
    done = toolkit(*command, "--help")
    assert done.status == 0
    assert f"Example: {' '.join(('toolkit', *command))}" in done.out
    assert "\x1b" not in done.out


def test_help_imports_nothing_heavy():
    assert not imported_by("--help") & {"numpy", "torch", "cv2", "pandas"}


def test_synth_does_not_import_torch():
    assert "torch" not in imported_by("synth", "--n", "10")


def test_version(toolkit):
    assert toolkit("--version").out == f"{__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "word"), [(["snyth"], "snyth"), (["synth", "--n", "many"], "--n"), (["enhance", "a.png"], "--out")]
)
def test_a_mistyped_command_is_one_line(toolkit, arguments, word):
    done = toolkit(*arguments)
    assert done.refused(word, "--help")
    assert len(done.err.splitlines()) == 1


def test_the_shell_completes_commands():
    asked = {"_TOOLKIT_COMPLETE": "complete_bash", "COMP_WORDS": "toolkit bench no", "COMP_CWORD": "2"}
    done = subprocess.run([sys.executable, "-m", "lowlight"], env=os.environ | asked, capture_output=True, text=True)
    assert done.stdout.split() == ["noise-est"]
