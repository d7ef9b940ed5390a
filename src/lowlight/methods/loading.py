"""From a Method to the function or network that it names, with its weights, on a device."""

import copy
import functools
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import torch
from torch import nn

from ..support.devices import CPU, announce_device, describe_device, has_float64, pick_device
from ..support.errors import UserError, explain
from ..support.progress import note
from ..support.tensors import seeded
from ..training import weights
from .method import Method, importable

_networks: dict[tuple, nn.Module] = {}
MOST_NETWORKS = 8


def load_method(method: Method, device: torch.device) -> Callable[..., Any]:
    """The method's bare function or network, ready to call."""
    function, path = method.load(), method.weights()
    if path is None:
        if isinstance(function, type) and issubclass(function, nn.Module):
            raise UserError(f"{method.name} is a network with no weights: add them, as in {method.name}@FILE")
        return function.to(device) if isinstance(function, nn.Module) else functools.partial(function, **method.options)
    status = _existing(path).stat()
    version = status.st_ino, status.st_ctime_ns, status.st_mtime_ns
    key = function, *method.options.items(), path.resolve(), version, device
    if key not in _networks:
        with seeded(0):  # building a network draws its first weights
            _networks[key] = _restore(method, function, path).to(device).eval().requires_grad_(False)
        for oldest in list(_networks)[:-MOST_NETWORKS]:
            _networks.pop(oldest, None)
    return _networks[key]


def takes_tensors(method: Method) -> bool:
    """Any torch module does, and a user's method that has weights is one."""
    return method.tensors or (not method.family and bool(method.own_weights or isinstance(method.load(), nn.Module)))


def working_device(method: Method, device: torch.device) -> torch.device:
    """Where the method really runs when this device is asked for."""
    able = takes_tensors(method) and method.on_host != "wholly" and (has_float64(device) or not method.float64)
    return device if able else CPU


def announce_place(method: Method, name: str | torch.device) -> None:
    """Tell the user where the method will run, and why."""
    if working_device(method, device := pick_device(name)) == device:
        announce_device(name)
    else:
        note(f"Device: {describe_device(CPU)}, as {method.name} cannot run on the {describe_device(device)}.")


def describe_place(method: Method, device: torch.device) -> str:
    """The hardware behind the method's timing."""
    place = working_device(method, device)
    return " and ".join(map(describe_device, dict.fromkeys([place, CPU] if method.on_host else [place])))


def build_network(method: Method) -> nn.Module:
    """The network to train: a user's module itself, or a new one. It starts from any weights that the user named."""
    if method.own_weights:
        return _restore(method, method.load(), _existing(method.own_weights))
    return _build(method, resolve_name(method.network) if method.network else method.load())


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise UserError(f"the weights {path} are not a file: check the path")
    return path


def _restore(method: Method, function: Callable[..., Any], path: Path) -> nn.Module:
    if not method.family:
        network = copy.deepcopy(function) if isinstance(function, nn.Module) else _build(method, function)
        return weights.fill(network, path)
    if method.network and weights.is_ours(path):
        return weights.restore(path, method.family, resolve_name(method.network))
    return function(path, **method.options)


def _build(method: Method, build: Callable[..., Any]) -> nn.Module:
    cure = "name a torch module, or a class or function that builds one with no arguments"
    try:
        with importable(method.home):
            network = build if isinstance(build, nn.Module) else build()
    except TypeError as error:
        raise UserError(f"{method.name} cannot be built ({explain(error)}): {cure}") from error
    if not isinstance(network, nn.Module):
        raise UserError(f"{method.name} does not give a network: {cure}")
    return network
