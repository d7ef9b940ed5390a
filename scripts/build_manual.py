"""Hooks for mkdocs. They add the pages that live outside docs/, and write the reference of the commands."""

import posixpath
import re
from pathlib import Path

import typer
import typer.main
from mkdocs.structure.files import File
from mkdocs.utils import get_relative_url

from lowlight.cli import app

# From a file's path in the repository to its path in the site.
OUTSIDE = {
    "README.md": "index.md",
    "CHANGELOG.md": "changelog.md",
    "CONTRIBUTING.md": "contributing.md",
    "CITATION.cff": "CITATION.cff",
    "examples/segment_at_night.py": "segment_at_night.py",
    "src/lowlight/datasets.yaml": "datasets.yaml",
    "src/lowlight/models/weights/README.md": "weights.md",
}


def on_files(files, config):
    root = Path(config.config_file_path).parent
    for source, name in OUTSIDE.items():
        files.append(File.generated(config, name, abs_src_path=str(root / source)))
    return files


def on_page_markdown(markdown, page, **_):
    """Links are written for the repository, so that they work there too. This points them into the site."""
    name = page.file.src_uri
    source = next((path for path in OUTSIDE if OUTSIDE[path] == name), f"docs/{name}")

    def relink(link):
        target = posixpath.normpath(posixpath.join(posixpath.dirname(source), link[0]))
        return get_relative_url(OUTSIDE.get(target, target.removeprefix("docs/")), name)

    markdown = re.sub(r"(?<=\]\()(?!https?:)[^)#]+", relink, markdown)
    root = typer.Context(typer.main.get_command(app), info_name="toolkit")
    return re.sub("<!-- commands -->", lambda _: "\n".join(describe(root)), markdown)


def describe(context):
    command = context.command
    if hasattr(command, "commands"):
        for name, child in command.commands.items():
            yield from describe(typer.Context(child, context, info_name=name))
        return
    yield f"## {context.command_path}\n\n{command.help}\n\n```sh\n{command.epilog.removeprefix('Example: ')}\n```\n"
    if command.params:
        yield "| Argument or option | Meaning |\n|---|---|"
        for parameter in command.params:
            usage, meaning = parameter.get_help_record(context)
            yield f"| `{usage}` | {meaning.replace('[', '(').replace(']', ')')} |"
    yield ""
