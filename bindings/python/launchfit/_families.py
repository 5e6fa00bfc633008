"""The kernel families, on any GPU arrays that have DLPack."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _native
from ._arrays import StreamWork
from ._errors import ArgumentError
from ._service import Service

# NumPy's `axes` for each `Permutation`, in its order.
_PERMUTATIONS = [(0, 2, 1), (1, 2, 0), (2, 0, 1), (2, 1, 0)]


class KernelChoice(NamedTuple):
    """What a call ran with, or what won a tuning."""

    parameters: dict[str, bool | int | float | str]
    """The family's configuration."""
    origin: str
    """Such as `tuned`, or `borrowed` for the result of a nearby size."""


def _axes_for(shape: Sequence[int], axes: Sequence[int] | None) -> tuple[int, ...]:
    order = tuple(reversed(range(len(shape))) if axes is None else axes)
    if len(order) != len(shape) or order not in [(1, 0), *_PERMUTATIONS]:
        raise ArgumentError(
            f"the shape {tuple(shape)} cannot be transposed to the axes {order}; a matrix takes "
            f"(1, 0), and three axes take one of {_PERMUTATIONS}"
        )
    return order


def _permutation_of(axes: tuple[int, ...]) -> int:
    return _PERMUTATIONS.index(axes) if len(axes) == 3 else 0


class KernelLibrary:
    """Holds the compiled kernels, so keep it while their work or graphs may run.

    Arrays are contiguous in C order, on the current GPU, and are never copied. The work is queued
    on `stream`, by default the current one of CuPy or PyTorch. The first call for a shape may take
    seconds.
    """

    def __init__(self, service: Service) -> None:
        self._native = _native.KernelLibrary(service._native)

    def transpose(
        self, input: Any, output: Any, axes: Sequence[int] | None = None, *, stream: Any = None
    ) -> KernelChoice:
        """Does `output[...] = input.transpose(axes)`, for two or three axes."""
        with StreamWork({"input": input, "output": output}, stream) as work:
            source, target = work.arrays.values()
            order = _axes_for(source.shape, axes)
            target.require_type(source.type)
            target.require_shape(tuple(source.shape[axis] for axis in order))
            return KernelChoice(
                *self._native.transpose(
                    source.shape[::-1],
                    source.item_bytes,
                    _permutation_of(order),
                    source.address,
                    target.address,
                    work.stream,
                )
            )

    def helmholtz(
        self,
        w: Any,
        u: Any,
        dx: Any,
        dy: Any,
        dz: Any,
        h1: Any,
        g11: Any,
        g22: Any,
        g33: Any,
        g12: Any,
        g13: Any,
        g23: Any,
        *,
        stream: Any = None,
    ) -> KernelChoice:
        """Does `w = D^T h1 G D u` in each element. An untuned shape is tuned first.

        The arrays are all float64, or all float32. Fields have the shape (elements, lx, lx, lx),
        with x last. The derivative matrices are column-major, so `dx[l, i]` is D(i, l).
        """
        arrays = dict(w=w, u=u, dx=dx, dy=dy, dz=dz, h1=h1)
        arrays |= dict(g11=g11, g22=g22, g33=g33, g12=g12, g13=g13, g23=g23)
        with StreamWork(arrays, stream) as work:
            shape = work.arrays["u"].shape
            if len(shape) != 4 or len(set(shape[1:])) != 1:
                raise ArgumentError(f"u has the shape {shape}; it must have (elements, lx, lx, lx)")
            is_fp32 = work.arrays["u"].type == "float32"
            for name, array in work.arrays.items():
                array.require_type("float32" if is_fp32 else "float64")
                array.require_shape(shape[2:] if name in ("dx", "dy", "dz") else shape)
            addresses = [array.address for array in work.arrays.values()]
            apply = self._native.helmholtz_fp32 if is_fp32 else self._native.helmholtz
            return KernelChoice(*apply(shape[1], shape[0], addresses, work.stream))

    def smm(
        self, m: int, n: int, k: int, triples: Any, a: Any, b: Any, c: Any, *, stream: Any = None
    ) -> KernelChoice:
        """Does `C += A B` for each row of `triples`, in float64 and in DBCSR's layout.

        A row has the int32 offsets of its A, B and C, counted from 1. They are not checked.
        """
        with StreamWork(dict(triples=triples, a=a, b=b, c=c), stream) as work:
            stack, *matrices = work.arrays.values()
            stack.require_type("int32")
            count = stack.size // 3
            stack.require_shape((count, 3))
            for array, least in zip(matrices, (m * k, k * n, m * n), strict=True):
                array.require_type("float64")
                if count > 0 and array.size < least:
                    raise ArgumentError(
                        f"{array.name} has {array.size} elements, and one matrix takes {least}; "
                        "check m, n and k"
                    )
            first, second, sums = (array.address for array in matrices)
            return KernelChoice(
                *self._native.smm(m, n, k, stack.address, count, first, second, sums, work.stream)
            )

    def tune_transpose(
        self, shape: Sequence[int], element_bytes: int, axes: Sequence[int] | None = None
    ) -> KernelChoice:
        """Tunes now, on random data of its own. The service saves and serves the winner."""
        permutation = _permutation_of(_axes_for(shape, axes))
        return KernelChoice(*self._native.tune_transpose(shape[::-1], element_bytes, permutation))

    def tune_helmholtz(self, lx: int, elements: int) -> KernelChoice:
        """Tunes now, on random data of its own. The service saves and serves the winner."""
        return KernelChoice(*self._native.tune_helmholtz(lx, elements))

    def tune_helmholtz_fp32(self, lx: int, elements: int) -> KernelChoice:
        """The same for float32."""
        return KernelChoice(*self._native.tune_helmholtz_fp32(lx, elements))

    def tune_smm(self, m: int, n: int, k: int) -> KernelChoice:
        """Tunes now, on random data of its own. The service saves and serves the winner."""
        return KernelChoice(*self._native.tune_smm(m, n, k))
