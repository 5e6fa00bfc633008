import os
from collections.abc import Sequence
from typing import SupportsIndex, TypeAlias

_Path: TypeAlias = str | os.PathLike[str]
_Size: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None
_Parameters: TypeAlias = dict[str, bool | int | float | str]
_Choice: TypeAlias = tuple[_Parameters, str]

version: str

def profile_text(file: _Path, /) -> str: ...
def read_history(file: _Path, /) -> list[tuple[_Parameters, float | None]]: ...
def describe_array(capsule: object, /) -> tuple[int, str, int, tuple[int, ...], bool]: ...
def current_device() -> int: ...
def wait_for_stream(stream: int, /) -> None: ...

class Launch:
    """The sizes of one launch, and where they came from."""

    @property
    def grid(self) -> tuple[int, int, int]: ...
    @property
    def block(self) -> tuple[int, int, int]: ...
    @property
    def shared_bytes(self) -> int: ...
    @property
    def origin(self) -> str: ...

class Kernel:
    """A registered kernel. Any thread may use it."""

    def lookup(self, size: _Size = None, shared_bytes: int = 0) -> Launch:
        """A legal launch. While the kernel is being learned, it may be a candidate."""

    def best(self, size: _Size = None, shared_bytes: int = 0) -> Launch:
        """The fastest launch known so far, for sizes that will be kept, as in a graph."""

class Limits:
    def __init__(
        self,
        block_multiple: int,
        max_block: int,
        shared_bytes_per_thread: int,
        thread_per_item: bool,
        dimensions: int,
        cooperative: bool,
        max_grid: int,
        power_of_two_blocks: bool | None,
        /,
    ) -> None: ...

class Service:
    def __init__(self, options: str, profile: str, /) -> None: ...
    def add_function(
        self,
        tool: str,
        index: int,
        function: int,
        owner: object,
        limits: Limits,
        own: Sequence[int] | None,
        /,
    ) -> Kernel: ...
    def find_kernel(self, tool: str, index: int, /) -> Kernel: ...
    def finalize(self) -> bool: ...
    def profile(self) -> str: ...
    def digest(self) -> str: ...
    def set_usage(self, percent: int, /) -> None: ...

class KernelLibrary:
    def __init__(self, service: Service, /) -> None: ...
    def transpose(
        self,
        size: _Size,
        element_bytes: int,
        permutation: int,
        input: int,
        output: int,
        stream: int,
        /,
    ) -> _Choice: ...
    def helmholtz(
        self, lx: int, elements: int, arrays: Sequence[int], stream: int, /
    ) -> _Choice: ...
    def helmholtz_fp32(
        self, lx: int, elements: int, arrays: Sequence[int], stream: int, /
    ) -> _Choice: ...
    def smm(
        self,
        m: int,
        n: int,
        k: int,
        triples: int,
        count: int,
        a: int,
        b: int,
        c: int,
        stream: int,
        /,
    ) -> _Choice: ...
    def tune_transpose(self, size: _Size, element_bytes: int, permutation: int, /) -> _Choice: ...
    def tune_helmholtz(self, lx: int, elements: int, /) -> _Choice: ...
    def tune_helmholtz_fp32(self, lx: int, elements: int, /) -> _Choice: ...
    def tune_smm(self, m: int, n: int, k: int, /) -> _Choice: ...

class CompiledVariant:
    def parameters(self) -> _Parameters: ...
    def sizes(self) -> Launch: ...
    def launch(self, stream: int, arguments: Sequence[bytes], /) -> None: ...
    def set_constant(self, stream: int, name: str, data: int, size: int, /) -> None: ...

class SourceKernel:
    def __init__(self, problem: _Path, /) -> None: ...
    def sequence_for(
        self, service: Service, size: _Size, /
    ) -> list[tuple[CompiledVariant, list[tuple[str, bool, str, int]]]]: ...
