"""What a paper calls each built-in method, dataset and metric, and how it cites the methods."""

import functools
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from ..datasets import Dataset
from ..methods import Method


@functools.cache
def _names() -> dict[str, Any]:
    return yaml.load(Path(__file__).with_name("names.yaml").read_bytes(), yaml.CBaseLoader)


def method_name(label: str, method: Method) -> str:
    """A label that the user chose stays. What is not its paper's method says so, as in `NAI2 (tuned here)`."""
    known = _names()["methods"].get(method.family)
    if not known or label != method.name:
        return label
    variant = method.name.partition(":")[2]
    words = [_names()["variants"].get(variant, variant)]
    if method.own_weights:
        words.append("retrained")
    elif not (method.as_published or words[0]):
        words.append("tuned here")
    qualifier = ", ".join(filter(None, words))
    return f"{known['name']} ({qualifier})" if qualifier else known["name"]


def dataset_name(dataset: Dataset) -> str:
    named = dataset.entry and dataset.entry.name == dataset.name  # and not a user's folder that was recognised
    name = _names()["datasets"].get(dataset.name, dataset.name.upper()) if named else dataset.name
    return name if dataset.split == "test" else f"{name} ({dataset.split})"


def metric_name(name: str) -> str:
    return _names()["metrics"].get(name, name.upper())


def citation(method: Method) -> str:
    """Its BibTeX key, if it has a paper. The prefix keeps it apart from the keys of the user's own bibliography."""
    known = _names()["methods"].get(method.family, {})
    return f"llie:{known.get('cites', method.family)}" if {"type", "cites"} & known.keys() else ""


def bibliography(methods: Iterable[Method]) -> str:
    """The BibTeX entries of these methods' papers."""
    entries = ["% The papers that paper.tex cites. Check each against its publisher's page: some fields are missing.\n"]
    for key in filter(None, dict.fromkeys(map(citation, methods))):
        known = _names()["methods"][key.partition(":")[2]]
        fields = "".join(f"  {field} = {{{text}}},\n" for field, text in known.items() if field not in ("name", "type"))
        entries.append(f"@{known['type']}{{{key},\n{fields}}}\n")
    return "\n".join(entries)
