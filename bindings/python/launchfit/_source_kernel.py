"""Launches what `launchfit tune` has tuned."""

import numbers
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arrays import GpuArray, StreamWork
from ._errors import ArgumentError
from ._files import AnyPath
from ._service import Service

# Problem files count a complex number as a pair, and a flag as a byte.
_ALSO_FITS = {"float32": "complex64", "float64": "complex128", "uint8": "bool"}


class _Declared(NamedTuple):
    name: str
    is_array: bool
    type: str  # Empty for a struct or a custom type.
    size: int  # In bytes.

    def address_of(self, array: GpuArray) -> bytes:
        if self.type:
            array.require_type(self.type, _ALSO_FITS.get(self.type, ""))
        if array.size * array.item_bytes < self.size:
            raise ArgumentError(
                f"{self.name} has {array.size} elements, and needs "
                f"{self.size // array.item_bytes} at this size; pass a larger array"
            )
        return struct.pack("P", array.address)

    def value_of(self, value: Any) -> bytes:
        if isinstance(value, np.void | np.ndarray):
            value = value.tobytes()
        elif not isinstance(value, bytes):
            value = self._converted(value)
        if len(value) != self.size:
            raise TypeError(f"{self.name} has {len(value)} bytes; it must have {self.size}")
        return bytes(value)

    def _converted(self, value: Any) -> bytes:
        items = value if isinstance(value, tuple | list) else [value]
        is_real = "float" in self.type
        kind = numbers.Real if is_real else numbers.Integral
        if self.type not in np.sctypeDict or not all(isinstance(item, kind) for item in items):
            wanted = self.type if self.type in np.sctypeDict else "its bytes"
            raise TypeError(f"{self.name} is a {type(value).__name__}; pass {wanted}")
        if not is_real:
            limits = np.iinfo(self.type)
            if not all(limits.min <= item <= limits.max for item in items):
                raise ArgumentError(f"{self.name} is {value}, which {self.type} cannot hold")
        return np.array(items, self.type).tobytes()


class CompiledVariant:
    """A kernel that is ready to launch, on the GPU and for the size that it was asked for."""

    def __init__(
        self, native: _native.CompiledVariant, declared: list[tuple[str, bool, str, int]]
    ) -> None:
        self._native = native
        self._declared = [_Declared(*each) for each in declared]
        self.parameters = native.parameters()
        """The configuration that it was compiled with."""
        self.sizes = native.sizes()
        """The block and grid that it is launched with, and their origin."""

    def launch(self, *arguments: Any, stream: Any = None) -> None:
        """Queues the kernel, once its arguments agree with the problem file.

        Arrays are GPU arrays that have DLPack. Numbers are converted to their declared type. A
        struct is bytes or a NumPy record, and a texture is its handle.
        """
        if len(arguments) != len(self._declared):
            names = ", ".join(each.name for each in self._declared)
            raise TypeError(f"the kernel takes ({names}), and got {len(arguments)} arguments")
        given = list(zip(self._declared, arguments, strict=True))
        with StreamWork({own.name: each for own, each in given if own.is_array}, stream) as work:
            packed = [
                own.address_of(work.arrays[own.name]) if own.is_array else own.value_of(each)
                for own, each in given
            ]
            self._native.launch(work.stream, packed)

    def set_constant(self, name: str, values: Any, *, stream: Any = None) -> None:
        """Copies a NumPy or GPU array into a `__constant__` or `__device__` variable.

        It waits for the copy, so that a launch on any stream sees it.
        """
        if isinstance(values, np.ndarray | np.generic):
            values = np.ascontiguousarray(values)
            work, address, size = StreamWork({}, stream), values.ctypes.data, values.nbytes
        else:
            work = StreamWork({name: values}, stream)
            array = work.arrays[name]
            address, size = array.address, array.size * array.item_bytes
        self._native.set_constant(work.stream, name, address, size)
        _native.wait_for_stream(work.stream)


class SourceKernel:
    """The kernels of a problem file. Making one does not start CUDA."""

    def __init__(self, problem: AnyPath) -> None:
        self._native = _native.SourceKernel(problem)

    def sequence_for(
        self, service: Service, size: int | Sequence[int] | None = None
    ) -> list[CompiledVariant]:
        """Its kernels in order, with the best parameters in the service's profiles.

        They are for the current GPU and this size, by default the file's. With nothing tuned, it
        warns and gives the default configuration. It may take seconds, so keep the answer.
        """
        return [CompiledVariant(*each) for each in self._native.sequence_for(service._native, size)]

    def variant_for(
        self, service: Service, size: int | Sequence[int] | None = None
    ) -> CompiledVariant:
        """The same for a problem with one kernel."""
        first, *others = self.sequence_for(service, size)
        if others:
            raise ArgumentError("the problem has several kernels; call sequence_for")
        return first
