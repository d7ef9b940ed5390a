"""numba, as a command that must start quickly needs it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit, types
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import intrinsic


class _QuickCache(FunctionCache):
    """numba's own cache first imports its whole compiler, and SciPy with it, which takes a third of a second."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with suppress(OSError):
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk costs only another compilation
            super().save_overload(sig, data)


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a kernel that runs without the GIL, and keep its machine code between runs."""
    kernel: Any = njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache is writable
        kernel._cache = _QuickCache(function)
    return kernel


def _copy_items(typing: Any, source: Any, start: Any, target: Any, place: Any, count: Any) -> Any:
    """`target.flat[place : place + count] = source.flat[start : start + count]`, for contiguous arrays of one type.

    A loop as short as a patch's row spends most of its time outside its vectorised part.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        origin, goal = (context.make_array(signature.args[k])(context, builder, values[k]) for k in (0, 2))
        addresses = builder.gep(goal.data, [values[3]]), builder.gep(origin.data, [values[1]])
        cgutils.raw_memcpy(builder, *addresses, values[4], origin.itemsize)

    if source.dtype == target.dtype and source.layout == target.layout == "C":
        return types.void(source, types.intp, target, types.intp, types.intp), generate
    return None


copy_items: Callable[..., None] = intrinsic(_copy_items)
