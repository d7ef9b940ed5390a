"""How a name, a spec or an object becomes a Method."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from ..support.errors import UserError, check_names, unknown_name
from .method import Method, MethodLike, importable
from .registry import ENHANCERS, ESTIMATORS, enhancers


def get_estimator(spec: str | Method) -> Method:
    """The estimator of this name, or of `name@weights`."""
    if isinstance(spec, Method):
        return spec
    name, _, weights = spec.partition("@")
    check_names("estimator", [name], ESTIMATORS)
    return ESTIMATORS[name].with_weights(weights or None)


def label_estimators(specs: Iterable[str]) -> dict[str, Method]:
    """Each estimator under its label in a table, which is its spec unless that starts with LABEL=."""
    divided = [re.fullmatch(r"(?:([^=@]+)=)?(.*)", spec, re.S).groups() for spec in specs]  # type: ignore[union-attr]
    return _distinct([((label or spec).strip(), get_estimator(spec.strip())) for label, spec in divided])


def get_enhancer(method: MethodLike) -> Method:
    """The enhancer of this name or `module:attribute`, either with `@weights`; or of this function or torch module."""
    if isinstance(method, Method):
        return method
    if callable(method):
        return Method(getattr(method, "__name__", type(method).__name__), method)
    if found := _registered(str(method)) or _imported(str(method)):
        return found
    name = str(method).partition("@")[0]
    if ":" in name and name.partition(":")[0] not in ENHANCERS:
        raise UserError(f"{name} is no method, and no module that imports from here: run from its folder")
    raise unknown_name("method", name, enhancers())


def label_methods(methods: MethodLike | Iterable[MethodLike] | Mapping[str, MethodLike | Path]) -> dict[str, Method]:
    """Each method under its label in a table. Text is a name, `name@weights` or `module:Class@weights`; or LABEL= and
    then one of those, a folder or `module:function`. In a dict, the key is the label.

    A listed method that we have tuned brings its paper's own version with it.
    """
    if isinstance(methods, Mapping):
        return _distinct([(label, _interpret(label, source) or _refuse(source)) for label, source in methods.items()])
    alone = isinstance(methods, str | Method) or callable(methods)
    listed = _distinct([_parse(spec) for spec in ([methods] if alone else methods)])  # type: ignore[arg-type, union-attr]
    found: dict[str, Method] = {}
    for label, method in listed.items():
        if (paper := f"{label}:paper") in ENHANCERS and paper not in listed and method == ENHANCERS[label]:
            found[paper] = ENHANCERS[paper]
        found[label] = method
    return found


def _distinct(pairs: Iterable[tuple[str, Method]]) -> dict[str, Method]:
    found: dict[str, Method] = {}
    for label, method in pairs:
        if label in found:
            raise UserError(f"two methods are called {label!r}: give each its own name, as in other={label}")
        found[label] = method
    if not found:
        raise UserError("there is no method to run: give at least one")
    return found


def _parse(spec: MethodLike) -> tuple[str, Method]:
    if not isinstance(spec, str):
        return (method := get_enhancer(spec)).name, method
    if registered := _registered(spec):
        return spec, registered
    if "@" in spec and (network := _imported(spec)):
        return network.name.rpartition(":")[2], network
    # Both a label and a path may hold "=", so each is tried as the divider.
    divisions = [(spec[: sign.start()].strip(), spec[sign.end() :].strip()) for sign in re.finditer("=", spec)]
    for label, source in divisions:
        if label and source and (found := _interpret(label, source)):
            return label, found
    if not divisions:
        if _interpret(spec, spec):
            raise UserError(f"give {spec} a name for the table: write mine={spec}")
        get_enhancer(spec.partition("@")[0])  # raises, with the list of names
    return spec, _refuse(divisions[-1][1])


def _refuse(source: object) -> Method:
    forms = "NAME=DIR, NAME=module:function or NAME=method@weights"
    raise UserError(f"{str(source)!r} is no folder, method or module that imports from here: use {forms}")


def _interpret(label: str, source: MethodLike | Path) -> Method | None:
    if not isinstance(source, str | Path):
        method = get_enhancer(source)
        return method if method.family else replace(method, name=label)
    folder, registered = Path(source).expanduser(), _registered(source) if isinstance(source, str) else None
    if registered and folder.is_dir():
        raise UserError(f"{source} names both a method and a folder: write ./{source} for the folder, or rename it")
    if folder.is_dir():
        return Method(label, "", outputs=folder.resolve(), note="finished outputs, so not timed")
    return registered or _imported(str(source))


def _imported(source: str) -> Method | None:
    """`module:attribute` or `folder/file.py:attribute`, with any `@weights`. None of the module's code is run."""
    name, _, weights = source.partition("@")
    place, _, attribute = name.rpartition(":")
    file = Path(place).expanduser().absolute()
    home, module = (file.parent, file.stem) if place.endswith(".py") and file.is_file() else (Path.cwd(), place)
    if not re.fullmatch(r"[^\W\d][\w.]*:[^\W\d][\w.]*", target := f"{module}:{attribute}"):
        return None
    with importable(home):
        found = find_spec(module.partition(".")[0])
    return Method(name, target, home=home).with_weights(weights or None) if found else None


def _registered(source: str) -> Method | None:
    name, _, weights = source.partition("@")
    method = ENHANCERS.get(name) or enhancers().get(name)
    return method and method.with_weights(weights or None)
