"""Block and grid sizes for CUDA launches, and a tuner for CUDA kernels."""

from . import _native, _programs
from ._errors import (
    ArgumentError,
    DeviceError,
    Error,
    ForkError,
    InputError,
    LaunchLimitError,
    MismatchWarning,
    SaveError,
    TuningError,
    UnknownKernelError,
)
from ._families import KernelChoice, KernelLibrary
from ._files import SHIPPED_PROFILES, Report, load_profile, load_results, report
from ._native import Kernel, Launch
from ._service import Service
from ._source_kernel import CompiledVariant, SourceKernel
from ._tuner import run_kernel, tune_kernel

__all__ = [
    "SHIPPED_PROFILES",
    "ArgumentError",
    "CompiledVariant",
    "DeviceError",
    "Error",
    "ForkError",
    "InputError",
    "Kernel",
    "KernelChoice",
    "KernelLibrary",
    "Launch",
    "LaunchLimitError",
    "MismatchWarning",
    "Report",
    "SaveError",
    "Service",
    "SourceKernel",
    "TuningError",
    "UnknownKernelError",
    "load_profile",
    "load_results",
    "report",
    "run_kernel",
    "tune_kernel",
]
__version__: str = _native.version

_programs.list_nvidia_wheels()
