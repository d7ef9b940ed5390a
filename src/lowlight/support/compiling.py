"""Compiling kernels with numba."""

import inspect
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a kernel that runs without the GIL, and keep its machine code between runs.

    numba watches only the kernel's own file, so the name that it is kept under carries a digest of the files beside
    it. Whatever a kernel calls must lie in its folder.
    """
    function.__qualname__ += f"_{_folder_digest(Path(inspect.getfile(function)).parent)}"
    try:
        return njit(nogil=True, error_model="numpy", cache=True)(function)
    except RuntimeError:  # neither the package's folder nor the user's cache is writable
        return njit(nogil=True, error_model="numpy")(function)


@cache
def _folder_digest(folder: Path) -> str:
    return f"{zlib.crc32(b''.join(path.read_bytes() for path in [*sorted(folder.glob('*.py')), Path(__file__)])):08x}"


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
