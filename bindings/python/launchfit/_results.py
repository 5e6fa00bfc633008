"""The engine's results in the form that Kernel Tuner returns and caches them."""

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import _native
from ._configurations import Point, Space, value_of
from ._files import AnyPath

Result = dict[str, Any]

WRONG = "WrongOutputConfig"
_ERRORS = {"compile": "CompilationFailedConfig", "correctness": WRONG}
TIMINGS = {
    "compile_time": "compilation",
    "verification_time": "validation",
    "strategy_time": "search_algorithm",
    "framework_time": "framework",
}


def results_in(t4: Mapping[str, Any], space: Space) -> dict[Point, Result]:
    results = {}
    for record in t4["results"]:
        point = space.point_of(record["configuration"])
        measured = {each["name"]: each["value"] for each in record["measurements"]}
        result = results[point] = space.configuration_at(point)
        runtimes = record["times"]["runtimes"]
        if record["correctness"]:
            result |= {"time": measured["time"], "times": runtimes}
        else:
            result["__error__"] = _ERRORS.get(record["invalidity"], "RuntimeFailedConfig")
            result["__reason__"] = measured.get("reason", "")
        result |= {name: record["times"][key] for name, key in TIMINGS.items()}
        result |= {"benchmark_time": sum(runtimes), "timestamp": record["timestamp"]}
    return results


def add_metrics(result: Result, metrics: Mapping[str, Any]) -> None:
    """Each may read those before it."""
    if "time" in result:
        for name, formula in metrics.items():
            result[name] = value_of(formula, result)


def text_of(result: Result, keys: Sequence[str]) -> str:
    def shown(key: str) -> str:
        value = result[key]
        return (f"{value:.4g}" if isinstance(value, float) else str(value)) + "ms" * (key == "time")

    return ", ".join(f"{key}={shown(key)}" for key in keys if key in result)


def _as_json(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _replace(file: Path, text: str) -> None:
    draft = file.with_name(f".{file.name}.{os.getpid()}.tmp")
    draft.write_text(text, encoding="utf-8")
    draft.replace(file)


class Cache:
    """The files of the `cache` argument: the results as Kernel Tuner saves them, and journals."""

    def __init__(self, name: AnyPath) -> None:
        self.file = Path(os.fspath(name).removesuffix(".json") + ".json").resolve()
        self.journal = self.file.with_suffix(".journal")
        self.unchecked_journal = self.file.with_suffix(".unchecked.journal")
        self.is_foreign = self.file.exists() and self.file.stat().st_size > 0
        if self.is_foreign:
            with self.file.open("rb") as stored:
                self.is_foreign = b'"launchfit_version"' not in stored.read(64)
        if self.is_foreign:
            warnings.warn(
                f"{self.file} is another program's, so it is left as it is. Its configurations are "
                f"measured again, and the results are kept in {self.journal}",
                stacklevel=3,
            )

    def save(self, results: Sequence[Result], space: Space, about: Mapping[str, Any]) -> None:
        if self.is_foreign:
            return
        whole = {
            "launchfit_version": _native.version,
            **about,
            "tune_params_keys": list(space.values),
            "tune_params": space.values,
            "cache": {",".join(str(each[name]) for name in space.values): each for each in results},
        }
        _replace(self.file, json.dumps(whole, indent=0, default=_as_json) + "\n")

    def forget_wrong_results(self) -> None:
        """The mistake may be in `answer` or `verify`, whose changes a journal cannot see."""
        lines = self.journal.read_text(encoding="utf-8", errors="replace").splitlines(keepends=True)
        _replace(self.journal, "".join(line for line in lines if '"fate":"wrong"' not in line))
