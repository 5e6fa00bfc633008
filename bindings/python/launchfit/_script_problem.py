"""Writes a script's kernel and arguments as a problem that `launchfit tune` reads."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._configurations import Geometry, Point, Space, plain
from ._errors import InputError

Entry = dict[str, Any]

_TYPE_NAMES = {
    "float16": "half",
    "float32": "float",
    "float64": "double",
    "complex64": "float2",
    "complex128": "double2",
    "float8_e4m3fn": "fp8_e4m3",
    "float8_e5m2": "fp8_e5m2",
}
# What numpy.allclose adds to `atol`.
_RELATIVE_TOLERANCE = 1e-5


def on_host(value: Any, name: str) -> NDArray[Any] | np.generic:
    """An array that is contiguous in some order of its axes, or a NumPy scalar."""
    if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
        value = value.detach().cpu() if hasattr(value, "detach") else value
        value = np.asarray(value.get() if hasattr(value, "get") else value)
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError(
            f"{name} is a {type(value).__name__}; pass a NumPy array, or a scalar such as "
            "numpy.int32(n), whose type the kernel's parameter has"
        )
    if value.dtype.kind in "OUSMm" or not value.dtype.isnative:
        raise TypeError(f"{name} has the type {value.dtype}, which no kernel takes; convert it")
    if isinstance(value, np.generic) or value.flags.forc:
        return value
    return value.copy(order="K")


def _looks_like_a_file(source: str) -> bool:
    return not any(mark in source for mark in ("\n", "__global__", ";"))


def _texture_settings(name: str, given: Mapping[str, Any], array: Any) -> Entry:
    if unknown := set(given) - {"array", "address_mode", "filter_mode", "normalized_coordinates"}:
        raise InputError(f"texmem_args[{name!r}] has the unknown key {min(unknown)!r}; remove it")
    address = given.get("address_mode")
    modes = {mode or "clamp" for mode in (address if isinstance(address, list) else [address])}
    if len(modes) != 1:
        raise InputError(f"texmem_args[{name!r}] has several address modes; give all axes one")
    is_normalized = bool(given.get("normalized_coordinates"))
    (mode,) = modes
    return {
        "extents": list(array.shape[::-1]),
        # CUDA clamps, unless the coordinates are normalized.
        "address": "clamp" if mode in ("wrap", "mirror") and not is_normalized else mode,
        "filter": given.get("filter_mode") or "point",
        "normalized": is_normalized,
    }


class ScriptProblem:
    """Its files are in `folder`. Until `expect` or `judge` is called, every array is an output."""

    def __init__(
        self,
        folder: Path,
        kernel_name: str,
        kernel_source: Any,
        arguments: Sequence[Any],
        space: Space,
        geometry: Geometry,
        compiler_options: Sequence[str],
    ) -> None:
        if not isinstance(arguments, list | tuple):
            raise TypeError("arguments must be a list, in the order of the kernel's parameters")
        self.folder = folder
        self.space = space
        self.arguments = [on_host(each, f"arguments[{i}]") for i, each in enumerate(arguments)]
        self.judged: list[int] = []
        self._entries = {
            f"arguments[{i}]": self._entry_for(each) for i, each in enumerate(self.arguments)
        }
        self._textures: list[str] = []
        self._source = self._source_file(kernel_source)
        options = self._with_absolute_paths(compiler_options)
        self._options = [*options, "-I", os.getcwd()]
        block = []
        for name, extent in geometry.default_block.items():
            block.append(name if name in space.values else extent)
            # The engine defines the usual names.
            is_defined = name in space.values or re.fullmatch("block_size_[xyz]", name)
            if not is_defined and not re.search(rf"-D\s*{re.escape(name)}\b", " ".join(options)):
                self._options.append(f"-D{name}={extent}")
        self._call = {"kernel": kernel_name, "block": block, "grid": 1}

    @staticmethod
    def _with_absolute_paths(options: Sequence[str]) -> list[str]:
        """The problem file lies elsewhere than the script."""
        words = []
        for before, word in zip(["", *options], options, strict=False):
            if before in ("-I", "--include-path"):
                word = os.path.abspath(word)
            elif found := re.fullmatch(r"(-I\s*|--include-path=)(\S.*)", word):
                words.append("-I")
                word = os.path.abspath(found[2])
            words.append(word)
        return words

    def _source_file(self, source: Any) -> Path:
        if not isinstance(source, str | os.PathLike):
            raise TypeError("kernel_source must be the kernel's text, or the name of its file")
        if not isinstance(source, str) or _looks_like_a_file(source):
            return Path(source).absolute()
        file = self.folder / "kernel.cu"
        file.write_text(source, encoding="utf-8")
        return file

    def _saved(self, values: NDArray[Any] | np.generic) -> Entry:
        """In the order of its memory, which is what the kernel sees."""
        file = self.folder / f"{len(list(self.folder.iterdir()))}.bin"
        np.ravel(values, order="K").tofile(file)
        return {"file": file.name}

    def _entry_for(self, value: NDArray[Any] | np.generic, access: str = "read_write") -> Entry:
        entry: Entry = {"type": _TYPE_NAMES.get(value.dtype.name, value.dtype.name)}
        if value.dtype.name.startswith("void"):
            entry = {"type": "custom", "bytes": value.dtype.itemsize}
        if isinstance(value, np.generic):
            return entry | {"value": self._saved(value)}
        return entry | {"size": value.size, "fill": self._saved(value), "access": access}

    def add_variables(self, constants: Mapping[str, Any], textures: Mapping[str, Any]) -> None:
        for name, values in constants.items():
            array = np.atleast_1d(on_host(values, f"cmem_args[{name!r}]"))
            self._entries[name] = self._entry_for(array, "read") | {"memory": "constant"}
        for name, texture in textures.items():
            given = texture if isinstance(texture, Mapping) else {"array": texture}
            array = np.ascontiguousarray(on_host(given.get("array"), f"texmem_args[{name!r}]"))
            settings = _texture_settings(name, given, array)
            self._entries[name] = self._entry_for(array, "read") | {"texture": settings}
            self._textures.append(name)
        if textures and re.search(rb"\btexture\s*<", self._source.read_bytes()):
            self._options += [
                "-I",
                str(Path(__file__).parent),
                "-include",
                "texture_references.cuh",
            ]

    def judge(self, positions: Sequence[int]) -> None:
        """Leaves all checking to the script, which is shown these arguments."""
        for position, argument in enumerate(self.arguments):
            if isinstance(argument, np.ndarray):
                self._entries[f"arguments[{position}]"]["access"] = "scratch"
        self.judged = [i for i in positions if isinstance(self.arguments[i], np.ndarray)]

    def expect(self, answer: Sequence[Any], atol: float) -> None:
        """Checks the arrays that have an answer, and no others."""
        self.judge([])
        for position, (argument, given) in enumerate(zip(self.arguments, answer, strict=True)):
            if given is None or isinstance(argument, np.generic):
                continue
            values = on_host(given, f"answer[{position}]")
            if values.size != argument.size or not np.can_cast(argument.dtype, values.dtype):
                raise InputError(
                    f"answer[{position}] has {values.size} of {values.dtype}, and its argument "
                    f"{argument.size} of {argument.dtype}; make them agree, or pass verify"
                )
            expected = np.empty_like(argument)
            expected[...] = values.reshape(argument.shape)
            self._entries[f"arguments[{position}]"] |= {
                "access": "read_write",
                "reference": self._saved(expected),
                "tolerance": {"absolute": float(atol), "relative": _RELATIVE_TOLERANCE},
            }

    def outputs_in(self, folder: Path) -> list[Any]:
        """For each argument, what a launch left in it, or None if it is not judged."""
        outputs: list[Any] = [None] * len(self.arguments)
        for position in self.judged:
            values = np.load(folder / f"{position}.npy")
            output = outputs[position] = np.empty_like(self.arguments[position])
            flat = output.ravel(order="K")
            # The types that NumPy lacks come as float32, and complex and custom ones in parts.
            flat[:] = values.view(flat.dtype) if values.nbytes == flat.nbytes else values
        return outputs

    def write(self, table: Mapping[Point, list[int]], verify_command: Sequence[str]) -> Path:
        values = {name: list(map(plain, each)) for name, each in self.space.values.items()}
        # A problem needs a parameter, and every kernel gets this macro anyway.
        padding = [] if values else [0]
        rows = [[*point, *padding, *sizes] for point, sizes in table.items()]
        np.array(rows, np.int32).tofile(self.folder / "table")
        problem = self._call | {
            "source": str(self._source),
            "options": self._options,
            "parameters": values or {"kernel_tuner": [1]},
            "arguments": self._entries,
            "script": {
                "table": "table",
                "verify": list(verify_command) if self.judged else [],
                "outputs": [f"arguments[{position}]" for position in self.judged],
                "textures": self._textures,
            },
        }
        file = self.folder / "problem.launchfit-script"
        file.write_text(json.dumps(problem, ensure_ascii=False), "utf-8", "surrogateescape")
        return file
