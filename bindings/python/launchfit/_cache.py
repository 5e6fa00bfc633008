"""The files of `tune_kernel`'s `cache`: the results as Kernel Tuner saves them, and journals."""

import itertools
import json
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import _native
from ._configurations import Space
from ._errors import InputError
from ._files import AnyPath
from ._results import Result


def _as_json(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _replace(file: Path, data: bytes) -> None:
    draft = file.with_name(f".{file.name}.{os.getpid()}.tmp")
    draft.write_bytes(data)
    draft.replace(file)


class Cache:
    """A tuning goes on from the journals, which count only while the named file is there."""

    def __init__(self, name: AnyPath) -> None:
        self.file = Path(os.fspath(name).removesuffix(".json") + ".json").resolve()
        self.journal = self.file.with_suffix(".journal")
        self.unchecked_journal = self.file.with_suffix(".unchecked.journal")
        try:
            if not self.file.exists() or self.file.stat().st_size == 0:
                for journal in self.journal, self.unchecked_journal:
                    journal.unlink(missing_ok=True)
                self._write({"cache": {}})
            with self.file.open("rb") as stored:
                self.is_foreign = b'"launchfit_version"' not in stored.read(64)
        except OSError as error:
            raise InputError(f"{self.file}: {error.strerror}; name another cache") from error
        self.has_earlier_results = self.journal.exists()
        if self.is_foreign:
            warnings.warn(
                f"{self.file} is another program's, so it is left as it is. Its configurations are "
                f"measured again, and the results are kept in {self.journal}",
                stacklevel=3,
            )

    def _write(self, content: Mapping[str, Any]) -> None:
        whole = {"launchfit_version": _native.version, **content}
        _replace(self.file, json.dumps(whole, indent=0, default=_as_json).encode() + b"\n")

    def _holds_only(self, timestamps: Mapping[str, str]) -> bool:
        try:
            stored = json.loads(self.file.read_bytes())["cache"]
            return all(each["timestamp"] == timestamps.get(key) for key, each in stored.items())
        except (ValueError, KeyError):
            return False

    def save(self, results: Sequence[Result], space: Space, about: Mapping[str, Any]) -> None:
        """A file that has other results than these is kept as NAME.1.json, or a higher number."""
        if self.is_foreign:
            return
        keyed = {",".join(str(each[name]) for name in space.values): each for each in results}
        if not self._holds_only({key: each["timestamp"] for key, each in keyed.items()}):
            names = (self.file.with_suffix(f".{number}.json") for number in itertools.count(1))
            _replace(next(name for name in names if not name.exists()), self.file.read_bytes())
        described = {"tune_params_keys": list(space.values), "tune_params": space.values}
        self._write({**about, **described, "cache": keyed})

    def forget_wrong_results(self) -> None:
        """The mistake may be in `answer` or `verify`, whose changes a journal cannot see."""
        lines = self.journal.read_bytes().splitlines(keepends=True)
        _replace(self.journal, b"".join(line for line in lines if b'"fate":"wrong"' not in line))
