"""How a name, a spec or an object becomes a Method."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from ..support.errors import UserError, unknown_name
from .method import Method, MethodLike, importable
from .registry import ENHANCERS, ESTIMATORS, enhancers


def get_estimator(name: str) -> Method:
    """The estimator of this name."""
    if name not in ESTIMATORS:
        raise unknown_name("estimator", name, ESTIMATORS)
    return ESTIMATORS[name]


def get_enhancer(method: MethodLike) -> Method:
    """The enhancer of this name, or one that calls this function or torch module."""
    if isinstance(method, Method):
        return method
    if callable(method):
        return Method(getattr(method, "__name__", type(method).__name__), method)
    known = ENHANCERS if method in ENHANCERS else enhancers()
    if method not in known:
        raise unknown_name("method", str(method), known)
    return known[method]


def label_methods(methods: MethodLike | Iterable[MethodLike] | Mapping[str, MethodLike | Path]) -> dict[str, Method]:
    """Each method under its label in a table. Text is a name, or LABEL= and then a folder, `module:function` or
    `name@weights`. In a dict, the key is the label."""
    found: dict[str, Method] = {}
    if isinstance(methods, Mapping):
        pairs = [(label, _interpret(label, source) or _refuse(source)) for label, source in methods.items()]
    else:
        alone = isinstance(methods, str | Method) or callable(methods)
        pairs = [_parse(spec) for spec in ([methods] if alone else methods)]  # type: ignore[arg-type, union-attr]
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
        return replace(method, name=label) if not (method := get_enhancer(source)).family else method
    folder, registered = Path(source).expanduser(), _registered(source) if isinstance(source, str) else None
    if registered and folder.is_dir():
        raise UserError(f"{source} names both a method and a folder: write ./{source} for the folder, or rename it")
    if folder.is_dir():
        return Method(label, "", outputs=folder.resolve(), note="finished outputs, so not timed")
    if not registered and re.fullmatch(r"[^\W\d][\w.]*:[^\W\d][\w.]*", str(source)):
        with importable(Path.cwd()):  # only its top package is looked for, so none of its code is run
            return Method(label, str(source), home=Path.cwd()) if find_spec(re.split("[.:]", str(source))[0]) else None
    return registered


def _registered(source: str) -> Method | None:
    name, _, weights = source.partition("@")
    method = ENHANCERS.get(name) or enhancers().get(name)
    return method and method.with_weights(weights or None)
