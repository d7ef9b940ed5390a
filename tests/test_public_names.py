"""Every public name is documented for the API reference, and all that 0.1.0 released can still be called."""

import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest
import typer.main

import lowlight
from lowlight.cli import app
from lowlight.data.catalogue import entries
from lowlight.methods import ENHANCERS, ESTIMATORS

PACKAGES = ("lowlight", "lowlight.synth", "lowlight.metrics", "lowlight.baselines.denoise")
METHODS = (
    "lowlight.synth.PatchSampler.batch",
    "lowlight.synth.PatchStream.set_epoch",
    "lowlight.synth.RandomLowLight.forward",
    "lowlight.metrics.Metric.score",
    "lowlight.datasets.Item.read",
)
NAMES = [
    *(f"{package}.{name}" for package in PACKAGES for name in resolve_name(package).__all__),
    "lowlight.bench.llie.figure.draw_figure",
    "lowlight.data.chatter.allow_muting",
]
CALLABLES = [name for name in NAMES if callable(resolve_name(name))]
RELEASED = (Path(__file__).parent / "fixtures" / "names-0.1.0.txt").read_text().splitlines()


def section(name, title):
    found = re.search(rf"^{title}:\n((?:(?:    .*)?\n)+)", inspect.getdoc(resolve_name(name)) + "\n", re.M)
    return found[1] if found else ""


def released(kind):
    return [line.removeprefix(f"{kind} ") for line in RELEASED if line.startswith(f"{kind} ")]


@pytest.mark.parametrize("name", [name for name in (*CALLABLES, *METHODS) if name != "lowlight.UserError"])
def test_every_parameter_and_result_is_documented(name):
    target = resolve_name(name)
    signature = inspect.signature(target)
    documented = re.findall(r"^    \*{0,2}(\w+): ", section(name, "Args"), re.M)
    assert sorted(documented) == sorted(signature.parameters.keys() - {"self"})
    if not inspect.isclass(target) and signature.return_annotation is not None:
        assert section(name, "Returns")


@pytest.mark.parametrize("name", CALLABLES)
def test_every_function_and_class_has_an_example(name):
    assert ">>> " in section(name, "Examples")  # test_docs.py runs them


@pytest.mark.parametrize("line", released("python"), ids=lambda line: line.partition("(")[0])
def test_a_released_call_still_binds(line):
    name, _, parameters = line.removesuffix(")").partition("(")
    target = resolve_name(name)
    if parameters:
        positional, _, keywords = (re.findall(r"\w+", part) for part in parameters.partition("*"))
        signature = inspect.signature(target)
        assert list(signature.parameters)[: len(positional)] == positional
        signature.bind(*positional, **dict.fromkeys(keywords))  # it raises if one is gone, or a new one is needed


@pytest.mark.parametrize("line", released("toolkit"), ids=lambda line: line.partition(" -")[0])
def test_a_released_command_keeps_its_options(line):
    command = typer.main.get_command(app)
    for word in re.findall(r"(?<!\S)\w\S*", line):
        command = command.commands[word]
    assert set(re.findall(r"--\S+", line)) <= {option for parameter in command.params for option in parameter.opts}


def test_the_released_methods_metrics_and_datasets_keep_their_names():
    known = {"enhancers": ENHANCERS, "estimators": ESTIMATORS, "metrics": lowlight.metrics.METRICS, "data": entries()}
    for kind, names in known.items():
        assert set(*map(str.split, released(kind))) <= names.keys()


@pytest.mark.parametrize(
    "command", ["synth", "darken", "calibrate", "noise", "enhance", "train", "bench llie", "bench noise-est"]
)
def test_every_command_that_reads_photos_takes_their_depth(toolkit, command):
    assert "--bits" in toolkit(*command.split(), "--help").out
