"""The engine's results in the form that Kernel Tuner returns them."""

from collections.abc import Mapping, Sequence
from typing import Any

from ._configurations import Point, Space, value_of
from ._tuning_run import in_script_terms


class Result(dict[str, Any]):
    """It knows which of its keys are parameters, so that `run_kernel` can take it."""

    parameter_names: tuple[str, ...] = ()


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
        result = results[point] = Result(space.configuration_at(point))
        result.parameter_names = tuple(space.values)
        runtimes = record["times"]["runtimes"]
        if record["correctness"]:
            result |= {"time": measured["time"], "times": runtimes}
        else:
            result["__error__"] = _ERRORS.get(record["invalidity"], "RuntimeFailedConfig")
            result["__reason__"] = in_script_terms(measured.get("reason", ""))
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
