"""Runs the convolution example under Kernel Tuner, or only compiles it with NVRTC.

For each configuration that ends, it prints the seconds so far and the configuration, as JSON.
"""

import argparse
import json
import os
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cupy
import kernel_tuner
import numpy
import yaml
from constraint import FunctionConstraint
from cuda.bindings import nvrtc

Configuration = dict[str, int]


def report(started: float, configuration: Configuration) -> int:
    sys.stdout.write(json.dumps([time.monotonic() - started, configuration]) + "\n")
    sys.stdout.flush()
    return 0


def compile_all(source: str, configurations: list[Configuration]) -> None:
    options = [b"--gpu-architecture=sm_90", b"--no-cache"]
    started = time.monotonic()

    def compile_one(configuration: Configuration) -> None:
        macros = "".join(f"#define {name} {value}\n" for name, value in configuration.items())
        _, program = nvrtc.nvrtcCreateProgram((macros + source).encode(), b"kernel.cu", 0, [], [])
        (result,) = nvrtc.nvrtcCompileProgram(program, len(options), options)
        nvrtc.nvrtcDestroyProgram(program)
        if result != nvrtc.nvrtcResult.NVRTC_SUCCESS:
            raise RuntimeError(f"{configuration} did not compile: {result}")
        report(started, configuration)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        list(threads.map(compile_one, configurations))


def run_kernel_tuner(
    problem: dict[str, Any], source: str, strategy: str, only: list[Configuration]
) -> None:
    """With its defaults: seven launches of each, and no check of the outputs."""
    parameters = {
        name: sorted(values) if isinstance(values, list) else [values]
        for name, values in problem["parameters"].items()
    }
    width, height = problem["problem_size"].values()
    (filter_size,) = parameters["filter_size"]
    numbers = numpy.random.default_rng(0)
    arguments = [
        numpy.zeros(width * height, numpy.float32),
        numbers.random((width + filter_size - 1) * (height + filter_size - 1), numpy.float32),
        numpy.int32(width),
        numpy.int32(height),
    ]
    wanted = {tuple(each[name] for name in parameters) for each in only}
    cupy.zeros(1)
    started = time.monotonic()
    kernel_tuner.tune_kernel(
        problem["kernel"],
        source,
        (width, height),
        arguments,
        parameters,
        lang="CUPY",
        compiler_options=["--std=c++17"],
        block_size_names=list(problem["block"]),
        grid_div_x=[problem["items_per_block"][0]],
        grid_div_y=[problem["items_per_block"][1]],
        cmem_args={"weights": numbers.random(filter_size**2, numpy.float32)},
        restrictions=[FunctionConstraint(lambda *values: values in wanted)]
        if only
        else problem["constraints"],
        strategy=strategy,
        metrics={
            "reported": lambda result: report(
                started, {name: int(result[name]) for name in parameters}
            )
        },
        quiet=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problem", type=Path)
    parser.add_argument("mode", choices=["nvrtc", "brute_force", "genetic_algorithm"])
    parser.add_argument("--only", type=Path, help="a T4 file with the configurations to run")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    random.seed(options.seed)
    numpy.random.seed(options.seed)
    problem = yaml.safe_load(options.problem.read_text())
    source = (options.problem.parent / problem["source"]).read_text()
    only = (
        [result["configuration"] for result in json.loads(options.only.read_text())["results"]]
        if options.only
        else []
    )
    if options.mode == "nvrtc":
        compile_all(source, only)
    else:
        run_kernel_tuner(problem, source, options.mode, only)


if __name__ == "__main__":
    main()
