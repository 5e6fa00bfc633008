"""`tune_kernel` and `run_kernel`, which take the arguments of Kernel Tuner's."""

import math
import tempfile
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ._cache import Cache
from ._configurations import Geometry, Space
from ._errors import InputError, TuningError
from ._files import AnyPath
from ._results import TIMINGS, Result, add_metrics, results_in, text_of
from ._script_problem import ScriptProblem
from ._script_tuning import ScriptTuning, failure_text
from ._tuning_run import run_tuning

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


def _options_for(lang: str | None, given: Sequence[str] | None) -> list[str]:
    """CuPy flushes denormals in all that it compiles, which changes both results and times."""
    if isinstance(given, str):
        raise TypeError("compiler_options must be a list of strings")
    options = list(given or [])
    is_set = any(option.startswith(("-ftz", "--ftz")) for option in options)
    if (lang or "").upper() == "CUPY" and not is_set:
        options.append("--ftz=true")
    return options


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


def _try_metrics(configuration: Mapping[str, Any], metrics: Mapping[str, Any]) -> None:
    """A mistake in a metric should show before the tuning, and not when that is over."""
    times = [2.5, 2.25, 2.75, 2.125, 2.625, 2.375, 2.875]
    timings = dict.fromkeys([*TIMINGS, "benchmark_time", "time"], times[0])
    add_metrics(Result(configuration, **timings, times=times, timestamp=""), metrics)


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
    geometry = Geometry(problem_size, divisors, block_size_names, smem_args or {})
    table = space.table(restrictions, geometry)
    flags = _search_flags(strategy, strategy_options or {}, len(table))
    _try_metrics(space.configuration_at(next(iter(table))), metrics)

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name).absolute()
        stored = Cache(cache or folder / "cache")
        options = _options_for(lang, compiler_options)
        problem = ScriptProblem(
            folder, kernel_name, kernel_source, arguments, space, geometry, options
        )
        problem.add_variables(cmem_args or {}, texmem_args or {})
        tuning = ScriptTuning(problem, table, stored, device, quiet)
        tuning.check_with(answer, atol, verify)
        tuning.search(flags)
        results = list(tuning.results.values())
        for result in results:
            add_metrics(result, metrics)
        best = tuning.best(objective, is_maximised)
        env: dict[str, Any] = tuning.gpu | {"kernel_name": kernel_name}
        env |= {"problem_size": problem_size, "objective": objective}
        stored.save(results, space, env)

    keys = [*space.values, "time", *metrics, "__error__"]
    if verbose and not quiet:
        print("\n".join(text_of(result, keys) for result in results))
    if not quiet:
        print(f"The best configuration by {objective}: {text_of(best, keys)}")
    totals = {
        f"total_{timing}": sum(result[timing] for result in results)
        for timing in (*TIMINGS, "benchmark_time")
    }
    totals["total_time"] = 1e3 * (time.perf_counter() - started)
    chosen = {"compiler_options": compiler_options, "best_config": best}
    return list(results), env | totals | chosen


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
    # A result that has been copied no longer knows its parameters.
    measured = {"time", "times", "timestamp", "benchmark_time", "__mismatch__", *TIMINGS}
    left_out = set(params) - set(params.parameter_names) if isinstance(params, Result) else measured
    space = Space(
        {name: [params[name]] for name in params if name.isidentifier() and name not in left_out}
    )
    divisors = grid_div_x, grid_div_y, grid_div_z
    geometry = Geometry(problem_size, divisors, block_size_names, smem_args or {})
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name).absolute()
        options = _options_for(lang, compiler_options)
        problem = ScriptProblem(
            folder, kernel_name, kernel_source, arguments, space, geometry, options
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
        raise TuningError(f"the kernel did not run; {failure_text(result)}")
    return list(arguments)
