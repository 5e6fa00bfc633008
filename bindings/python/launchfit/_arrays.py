"""Takes other libraries' GPU arrays through DLPack, for work on one stream."""

import math
import sys
from dataclasses import dataclass
from typing import Any

from . import _native
from ._errors import ArgumentError

# These are DLPack's numbers.
_GPU_MEMORY = 2, 13
_LEGACY_STREAM = 1


@dataclass(frozen=True)
class GpuArray:
    name: str
    address: int
    type: str
    item_bytes: int
    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def require_type(self, *types: str) -> None:
        if self.type not in types:
            raise TypeError(f"{self.name} holds {self.type}; it must hold {types[0]}")

    def require_shape(self, shape: tuple[int, ...]) -> None:
        if self.shape != shape:
            raise ArgumentError(f"{self.name} has the shape {self.shape}; it must have {shape}")


def _current_stream(array: Any) -> int | None:
    """None for a library that does not tell, such as JAX."""
    cupy, torch = sys.modules.get("cupy"), sys.modules.get("torch")
    if cupy and isinstance(array, cupy.ndarray):
        return int(cupy.cuda.get_current_stream().ptr)
    if torch and isinstance(array, torch.Tensor):
        return int(torch.cuda.current_stream().cuda_stream)
    return None


def _stream_number(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    number = getattr(stream, "ptr", getattr(stream, "cuda_stream", stream))
    if not isinstance(number, int):
        raise TypeError(f"stream is a {type(stream).__name__}; pass a CUDA stream or its address")
    return number


def _check_device(name: str, array: Any, current: int) -> None:
    if not hasattr(array, "__dlpack__"):
        raise TypeError(f"{name} is a {type(array).__name__}; pass a GPU array that has DLPack")
    kind, ordinal = array.__dlpack_device__()
    if kind not in _GPU_MEMORY:
        raise ArgumentError(f"{name} is not in a GPU's memory; copy it there first")
    if ordinal != current:
        raise ArgumentError(
            f"{name} is on GPU {ordinal}, and the current one is {current}; make them agree"
        )


class StreamWork:
    """The arrays of one call. Queue the work inside a `with` block.

    The stream is the one given, or else the current one of the first array that has one. Each
    array's library makes that wait for its own work. A library without a current stream cannot be
    made to wait in turn, so the block then ends only when the work has. So it does for arrays whose
    current streams differ.
    """

    def __init__(self, arrays: dict[str, Any], stream: Any) -> None:
        current = _native.current_device()
        for name, array in arrays.items():
            _check_device(name, array, current)
        known = [own for own in map(_current_stream, arrays.values()) if own is not None]
        self.stream = next(iter(known), 0) if stream is None else _stream_number(stream)
        self._must_wait = len(known) < len(arrays) or (stream is None and len(set(known)) > 1)
        self.arrays = {name: self._take(name, array) for name, array in arrays.items()}

    def _take(self, name: str, array: Any) -> GpuArray:
        capsule = array.__dlpack__(stream=self.stream or _LEGACY_STREAM)
        address, type_name, item_bytes, shape, is_contiguous = _native.describe_array(capsule)
        if not is_contiguous:
            raise ArgumentError(f"{name} is not contiguous in C order; pass a copy that is")
        return GpuArray(name, address, type_name, item_bytes, shape)

    def __enter__(self) -> "StreamWork":
        return self

    def __exit__(self, *_: object) -> None:
        if self._must_wait:
            _native.wait_for_stream(self.stream)
