"""`tune_kernel` and `run_kernel`, which take the arguments of Kernel Tuner's."""

import inspect
import math
import tempfile
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ._configurations import Geometry, Point, Space
from ._errors import InputError, MismatchWarning, TuningError
from ._files import AnyPath
from ._results import TIMINGS, WRONG, Cache, Result, add_metrics, results_in, text_of
from ._script_problem import ScriptProblem
from ._tuning_run import Judge, run_tuning

# Kernel Tuner's other strategies, for which the model-based search stands in.
_MODEL_STRATEGIES = [
    "model",
    "basinhopping",
    "bayes_opt",
    "diff_evo",
    "dual_annealing",
    "firefly_algorithm",
    "genetic_algorithm",
    "greedy_ils",
    "greedy_mls",
    "minimize",
    "mls",
    "ordered_greedy_mls",
    "pso",
    "simulated_annealing",
    "skopt",
]
_HIGHER_IS_BETTER = {"time": False, "gflop/s": True, "tflop/s": True, "gb/s": True, "tb/s": True}


def _check_call(function: str, others: Mapping[str, Any], lang: str | None) -> None:
    if others:
        raise TypeError(f"{function} does not take {', '.join(others)}; leave that out")
    if lang is not None and lang.upper() not in ("CUDA", "CUPY", "NVCUDA", "PYCUDA"):
        raise InputError(f"lang is {lang!r}, and only CUDA kernels can be tuned")


def _search_flags(strategy: str | None, options: Mapping[str, Any], count: int) -> list[str | Path]:
    if strategy in (None, "brute_force"):
        search, budget = "exhaustive", count
    elif strategy == "random_sample":
        search, budget = "random", math.ceil(count * options.get("fraction", 0.1))
    elif strategy in _MODEL_STRATEGIES:
        search, budget = "model", 100
    else:
        known = ", ".join(["brute_force", "random_sample", *_MODEL_STRATEGIES])
        raise InputError(f"strategy is {strategy!r}; give one of {known}")
    if unused := set(options) - {"fraction", "max_fevals", "time_limit"}:
        warnings.warn(f"strategy_options: {', '.join(sorted(unused))} is not used", stacklevel=3)
    if options.get("max_fevals") is not None:
        budget = int(options["max_fevals"])
    flags: list[str | Path] = ["--search", search, "--budget", str(budget)]
    if options.get("time_limit") is not None:
        flags += ["--time", str(options["time_limit"])]
    return flags


def _is_maximised(objective: str, given: bool | None, metrics: Mapping[str, Any]) -> bool:
    if objective != "time" and objective not in metrics:
        raise InputError(f"objective is {objective!r}; give 'time', or a name in metrics")
    if given is None and objective.lower() not in _HIGHER_IS_BETTER:
        raise InputError(f"pass objective_higher_is_better, which is not known for {objective!r}")
    return _HIGHER_IS_BETTER[objective.lower()] if given is None else given


def _set_checks(
    problem: ScriptProblem,
    answer: Sequence[Any] | None,
    atol: float,
    verify: Callable[..., Any] | None,
) -> Judge:
    count = len(problem.arguments)
    if answer is not None and len(answer) != count:
        raise InputError(
            f"answer has {len(answer)} items for {count} arguments; give None for each input"
        )
    if verify is None:
        if answer is not None:
            problem.expect(answer, atol)
        return lambda _: True
    problem.judge([i for i in range(count) if answer is None or answer[i] is not None])
    if not problem.judged:
        raise InputError("answer marks no array as an output, so verify would get none; mark one")
    taken = inspect.signature(verify).parameters
    takes_atol = "atol" in taken or any(each.kind == each.VAR_KEYWORD for each in taken.values())
    return lambda outputs: bool(verify(answer, outputs, **({"atol": atol} if takes_atol else {})))


def _failure_text(result: Result, space: Space) -> str:
    return f"{text_of(result, list(space.values))}: {result['__reason__']}"


def _best_of(
    results: Mapping[Point, Result], winner: Point | None, objective: str, is_maximised: bool
) -> Result:
    # The winner by time has been raced against the next best.
    if winner is not None and objective == "time" and not is_maximised:
        return results[winner]
    # With no winner, most outputs differ from the first's, and nothing says which are right.
    trusted = [
        result
        for result in results.values()
        if "time" in result and (winner is None or "__mismatch__" not in result)
    ]
    return (max if is_maximised else min)(trusted, key=lambda result: result[objective])


def tune_kernel(
    kernel_name: str,
    kernel_source: AnyPath,
    problem_size: Any,
    arguments: Sequence[Any],
    tune_params: Mapping[str, Any],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    restrictions: Any = None,
    answer: Sequence[Any] | None = None,
    atol: float = 1e-6,
    verify: Callable[..., Any] | None = None,
    verbose: bool = False,
    lang: str | None = None,
    device: int = 0,
    *,
    smem_args: Mapping[str, Any] | None = None,
    cmem_args: Mapping[str, Any] | None = None,
    texmem_args: Mapping[str, Any] | None = None,
    compiler_options: Sequence[str] | None = None,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    strategy: str | None = None,
    strategy_options: Mapping[str, Any] | None = None,
    cache: AnyPath | None = None,
    metrics: Mapping[str, Any] | None = None,
    objective: str | None = None,
    objective_higher_is_better: bool | None = None,
    **others: Any,
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """Tunes a CUDA kernel, and returns each configuration's result and the environment.

    The arguments mean what they do for Kernel Tuner's `tune_kernel`. Times are in milliseconds, and
    the environment has the `best_config`. A configuration that crashes or hangs fails alone.

    An output that misses `answer` or fails `verify` raises TuningError. With neither, outputs are
    compared with the first configuration's, and a difference gives a MismatchWarning.
    """
    started = time.perf_counter()
    _check_call("tune_kernel", others, lang)
    metrics, objective = metrics or {}, objective or "time"
    is_maximised = _is_maximised(objective, objective_higher_is_better, metrics)
    space = Space(tune_params)
    divisors = grid_div_x, grid_div_y, grid_div_z
    geometry = Geometry(problem_size, divisors, block_size_names, (smem_args or {}).get("size", 0))
    table = space.table(restrictions, geometry)
    flags = _search_flags(strategy, strategy_options or {}, len(table))
    # A mistake in a metric should show now, and not when the tuning is over.
    trial = space.configuration_at(next(iter(table))) | dict.fromkeys(TIMINGS, 1.0)
    add_metrics(trial | {"time": 1.0, "times": [1.0], "benchmark_time": 1.0}, metrics)

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name).absolute()
        stored = Cache(cache or folder / "cache")
        problem = ScriptProblem(
            folder, kernel_name, kernel_source, arguments, space, geometry, compiler_options
        )
        problem.add_variables(cmem_args or {}, texmem_args or {})
        judge = _set_checks(problem, answer, atol, verify)
        if stored.is_foreign and "model" in flags:
            flags += ["--history", stored.file]
        flags += ["--device", str(device), "--journal", stored.journal]
        t4 = run_tuning(problem, table, flags, judge, quiet)
        results = results_in(t4, space)
        wrong = {point: each for point, each in results.items() if each.get("__error__") == WRONG}
        if wrong:
            first = _failure_text(next(iter(wrong.values())), space)
            if answer is not None or verify is not None:
                stored.forget_wrong_results()
                raise TuningError(
                    f"verification failed for {len(wrong)} of {len(results)} configurations, "
                    f"first for {first}"
                )
            warnings.warn(
                f"{len(wrong)} of {len(results)} configurations give other outputs than the first "
                f"one, such as {first}. Pass answer or verify to say what is right",
                MismatchWarning,
                stacklevel=2,
            )
            flags = ["--no-check", "--search", "exhaustive", "--device", str(device)]
            flags += ["--journal", stored.unchecked_journal]
            timed = run_tuning(
                problem, {point: table[point] for point in wrong}, flags, judge, quiet
            )
            for point, result in results_in(timed, space).items():
                results[point] = result | {"__mismatch__": wrong[point]["__reason__"]}

        listed = [results[point] for point in sorted(results)]
        if not any("time" in result for result in listed):
            reason = _failure_text(listed[0], space) if listed else "the time limit ended first"
            raise TuningError(f"no configuration ran; {reason}")
        for result in listed:
            add_metrics(result, metrics)
        about = {"device_name": t4["metadata"]["device"], "kernel_name": kernel_name}
        about |= {"problem_size": problem_size, "objective": objective}
        if cache:
            stored.save(listed, space, about)

    winner = t4["metadata"].get("winner")
    best = _best_of(
        results, winner and space.point_of(winner["configuration"]), objective, is_maximised
    )
    keys = [*space.values, "time", *metrics, "__error__"]
    if verbose and not quiet:
        print("\n".join(text_of(result, keys) for result in listed))
    if not quiet:
        print(f"The best configuration by {objective}: {text_of(best, keys)}")
    totals = {
        f"total_{timing}": sum(result[timing] for result in listed)
        for timing in (*TIMINGS, "benchmark_time")
    }
    totals["total_time"] = 1e3 * (time.perf_counter() - started)
    return listed, about | totals | {"compiler_options": compiler_options, "best_config": best}


class _HasRunError(Exception):
    """Ends the tuning that stands in for one launch. It holds the outputs."""


def _stop_with(outputs: list[Any]) -> bool:
    raise _HasRunError(outputs)


def run_kernel(
    kernel_name: str,
    kernel_source: AnyPath,
    problem_size: Any,
    arguments: Sequence[Any],
    params: Mapping[str, Any],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    lang: str | None = None,
    device: int = 0,
    *,
    smem_args: Mapping[str, Any] | None = None,
    cmem_args: Mapping[str, Any] | None = None,
    texmem_args: Mapping[str, Any] | None = None,
    compiler_options: Sequence[str] | None = None,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    **others: Any,
) -> list[Any]:
    """Launches one configuration once, in a worker process, and returns each argument after that.

    The arguments mean what they do for Kernel Tuner's `run_kernel`. `params` may be one of
    `tune_kernel`'s results.
    """
    _check_call("run_kernel", others, lang)
    measured = {"time", "times", "timestamp", "benchmark_time", "__mismatch__", *TIMINGS}
    space = Space(
        {
            name: [value]
            for name, value in params.items()
            if name.isidentifier() and name not in measured
        }
    )
    divisors = grid_div_x, grid_div_y, grid_div_z
    geometry = Geometry(problem_size, divisors, block_size_names, (smem_args or {}).get("size", 0))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name).absolute()
        problem = ScriptProblem(
            folder, kernel_name, kernel_source, arguments, space, geometry, compiler_options
        )
        problem.add_variables(cmem_args or {}, texmem_args or {})
        problem.judge(range(len(arguments)))
        flags: list[str | Path] = ["--device", str(device), "--journal", folder / "journal", "-j1"]
        try:
            t4 = run_tuning(problem, space.table(None, geometry), flags, _stop_with, quiet=True)
        except _HasRunError as run:
            pairs = zip(arguments, run.args[0], strict=True)
            return [given if output is None else output for given, output in pairs]
    (result,) = results_in(t4, space).values()
    if "__error__" in result:
        raise TuningError(f"the kernel did not run; {_failure_text(result, space)}")
    return list(arguments)
