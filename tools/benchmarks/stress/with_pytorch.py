#!/usr/bin/env python3
"""Learns in a process that also runs cuBLAS and PyTorch's profiler, in each order of starting."""

import argparse
import ctypes
import faulthandler
import subprocess
import sys
import threading
from pathlib import Path

ORDERS = ("profiler-first", "service-first", "service-destroyed")
ADDITIONS = 200
LONGEST_RUN_SECONDS = 60


def run(order: str, library: Path) -> None:
    faulthandler.dump_traceback_later(LONGEST_RUN_SECONDS, exit=True)
    import torch

    plugin = ctypes.CDLL(str(library))
    matrix = torch.rand(512, 512, device="cuda")
    counters = torch.zeros(1000, device="cuda")
    expected = matrix @ matrix
    trials: list[int] = []

    def work(learns: bool) -> None:
        learner = threading.Thread(target=lambda: trials.append(plugin.stress_learn(len(trials))))
        if learns:
            learner.start()
        for _ in range(ADDITIONS):
            counters.add_(1)
            product = matrix @ matrix
        if learns:
            learner.join()
        torch.cuda.synchronize()
        if not torch.equal(product, expected) or -1 in trials:
            sys.exit(f"{order}: a result is wrong")

    if order != "profiler-first":
        plugin.stress_make_service()
        work(learns=True)
    if order == "service-destroyed":
        plugin.stress_destroy_service()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        if order == "profiler-first":
            plugin.stress_make_service()
        work(learns=order != "service-destroyed")
    traced = sum(
        event.count for event in profile.key_averages() if "CUDAFunctorOnSelf_add" in event.key
    )
    print(
        f"{order}: the profiler saw {traced} of {ADDITIONS} kernels; trials: {trials}", flush=True
    )
    if order != "service-first" and traced != ADDITIONS:
        sys.exit(f"{order}: the profiler lost kernels")
    if order != "profiler-first" and trials[0] == 0:
        sys.exit(f"{order}: nothing was learned")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    built = Path(__file__).resolve().parents[3] / "build/bin/liblaunchfit_stress_plugin.so"
    parser.add_argument("--library", type=Path, default=built)
    parser.add_argument("--order", choices=ORDERS, help="only this one, in this process")
    arguments = parser.parse_args()
    if arguments.order:
        run(arguments.order, arguments.library.resolve())
        return
    command = [sys.executable, __file__, "--library", str(arguments.library), "--order"]
    runs = [subprocess.Popen([*command, order]) for order in ORDERS]
    statuses = [process.wait() for process in runs]
    sys.exit(any(statuses))


if __name__ == "__main__":
    main()
