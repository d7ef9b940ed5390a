"""The manual's examples run, its commands parse, and its links lead somewhere."""

import doctest
import importlib
import inspect
import pkgutil
import re
import runpy
from pathlib import Path

import pytest
import typer.main

import lowlight
from lowlight.cli import app

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("src/**/*.md")])
PACKAGE = Path(lowlight.__file__).parent


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=name)
def test_python_examples_run(page):
    Path("example.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    assert runpy.run_path("example.py", run_name="__main__")


# The commands of CONTRIBUTING.md exist only once its recipes are applied, and test_contributing.py runs them.
@pytest.mark.parametrize("page", [page for page in PAGES if page.stem != "CONTRIBUTING"], ids=name)
def test_commands_name_real_options(page):
    text = page.read_text(encoding="utf-8").replace("\\\n", " ")
    for line in re.findall(r"(?:^ *|`|bin/)toolkit ((?:[^`\n#|> ]| (?! ))+)", text, re.M):
        command, words = typer.main.get_command(app), line.split()
        while words and hasattr(command, "commands") and re.fullmatch(r"[a-z][a-z-]*", words[0]):
            command = command.commands[words.pop(0)]
        known = {option for parameter in command.params for option in (*parameter.opts, *parameter.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= known | {"--help"}, line


def every_option(command):
    own = {option for parameter in command.params for option in parameter.opts}
    return own.union(*map(every_option, getattr(command, "commands", {}).values()))


def test_options_and_names_in_the_text_exist():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert set(re.findall(r"`(--[a-z-]+)", text)) <= every_option(typer.main.get_command(app)) | {"--help"}
    for dotted in set(re.findall(r"`(lowlight(?:\.\w+)+)", text)) - {"lowlight.enhancers"}:  # an entry-point group
        pkgutil.resolve_name(dotted)


@pytest.mark.parametrize("module", ["lowlight", "lowlight.synth", "lowlight.metrics", "lowlight.baselines.denoise"])
def test_the_api_page_lists_every_public_name(module):
    listed = set(re.findall(r"^::: (\S+)", (ROOT / "docs/reference/api.md").read_text(encoding="utf-8"), re.M))
    public = {f"{module}.{name}" for name in importlib.import_module(module).__all__}
    assert {name for name in public if not inspect.ismodule(pkgutil.resolve_name(name))} <= listed


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(PACKAGE.rglob("*.py")) if ">>> " in path.read_text(encoding="utf-8")],
    ids=lambda path: path.stem,
)
def test_docstring_examples_run(path):
    module = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    result = doctest.testmod(importlib.import_module(module))
    assert result.attempted
    assert not result.failed
