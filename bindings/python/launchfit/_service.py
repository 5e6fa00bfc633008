"""The service, for kernels that have a `CUfunction`."""

import ctypes
import json
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _native
from ._errors import ArgumentError


def _address_of(function: Any) -> int:
    # These lead from CuPy's kernels and functions, and from those of cuda.core, to the handle.
    for name in "kernel", "ptr", "handle":
        function = getattr(function, name, function)
    if isinstance(function, ctypes.c_void_p):
        return function.value or 0
    if not hasattr(function, "__int__"):
        raise TypeError(
            f"the function is a {type(function).__name__}; pass a cupy.RawKernel or a CUfunction"
        )
    return int(function)


def _as_json(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else os.fspath(value)


def _three_axes(extents: int | Sequence[int]) -> list[int]:
    given: list[int] = np.ravel(extents).tolist()
    if len(given) > 3:
        raise ArgumentError(f"{extents} has over three axes; give x, y and z")
    return given + [0] * (3 - len(given))


class Service:
    """Serves and learns launch sizes. Any thread may use it. Making one does not start CUDA.

    The options are those of an options file in snake case, such as `learn=True` or
    `kernel_size_input=["sizes.json"]`, and `LAUNCHFIT_*` variables apply on top. `profile` is the
    text of one more input profile. Leaving a `with` block calls `finalize`.
    """

    def __init__(self, *, profile: str = "", **options: Any) -> None:
        keys = {name.title().replace("_", ""): value for name, value in options.items()}
        self._native = _native.Service(
            json.dumps(keys, default=_as_json, ensure_ascii=False), profile
        )

    def __enter__(self) -> "Service":
        return self

    def __exit__(self, *_: object) -> None:
        self.finalize()

    def add_kernel(
        self,
        tool: str,
        index: int,
        function: Any,
        *,
        block_multiple: int = 32,
        max_block: int = 0,
        shared_bytes_per_thread: int = 0,
        thread_per_item: bool = False,
        dimensions: int = 1,
        cooperative: bool = False,
        max_grid: int = 0,
        power_of_two_blocks: bool | None = None,
        own_grid: int | Sequence[int] = (),
        own_block: int | Sequence[int] = (),
    ) -> _native.Kernel:
        """Registers a `cupy.RawKernel` or a `CUfunction` of the current GPU.

        The limits say at which launches it is correct. By default it must be a 1-D grid-stride
        kernel that is right with any multiple of 32 threads. The program's own sizes, if given, are
        served in place of the occupancy size.
        """
        limits = _native.Limits(
            block_multiple,
            max_block,
            shared_bytes_per_thread,
            thread_per_item,
            dimensions,
            cooperative,
            max_grid,
            power_of_two_blocks,
        )
        own = _three_axes(own_grid) + _three_axes(own_block)
        return self._native.add_function(
            tool, index, _address_of(function), function, limits, own if any(own) else None
        )

    def find_kernel(self, tool: str, index: int = 0) -> _native.Kernel:
        """A kernel that has been registered. Raises UnknownKernelError for any other."""
        return self._native.find_kernel(tool, index)

    def finalize(self) -> bool:
        """Ends the learning in progress, and saves the sizes. False if they could not be saved."""
        return self._native.finalize()

    def profile(self) -> str:
        """One profile with all that it has read and tuned, and had learned by the last `finalize`.

        Ranks that pass it to a service with `frozen=True` launch alike.
        """
        return self._native.profile()

    def digest(self) -> str:
        """A hash of what the current GPU is served."""
        return self._native.digest()

    def set_usage(self, percent: int) -> None:
        """Sets the share of the GPU that other work is taking, in place of the `usage` option."""
        self._native.set_usage(percent)
