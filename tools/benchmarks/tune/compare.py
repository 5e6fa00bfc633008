#!/usr/bin/env python3
"""Compares `launchfit tune` with Kernel Tuner on the convolution example. Needs a GPU.

Every run starts with empty caches. Launchfit's clock starts with its process, and Kernel Tuner's
only after its imports.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROBLEM = HERE.parents[2] / "examples/convolution/convolution.yaml"
NEAR_BEST = 1.03

Configuration = dict[str, int]


@contextmanager
def cold_process(command: list[str]) -> Iterator[tuple[subprocess.Popen[str], Path]]:
    """Runs it in a new folder, which holds all its caches. It is killed at the end."""
    with tempfile.TemporaryDirectory() as folder:
        caches = {
            "LAUNCHFIT_CACHE_DIR": folder,
            "CUPY_CACHE_DIR": folder,
            "CUDA_CACHE_DISABLE": "1",
        }
        with (
            open(Path(folder) / "errors", "w") as errors,
            subprocess.Popen(
                command,
                cwd=folder,
                env=os.environ | caches,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            ) as process,
        ):
            try:
                yield process, Path(folder)
            finally:
                process.kill()
        if process.returncode > 0:
            sys.exit(f"{' '.join(command)} failed:\n{(Path(folder) / 'errors').read_text()}")


def key_of(configuration: Configuration) -> str:
    return json.dumps(configuration, sort_keys=True)


def times_in(t4_file: Path) -> dict[str, float]:
    results = json.loads(t4_file.read_text())["results"]
    return {
        key_of(result["configuration"]): result["measurements"][0]["value"]
        for result in results
        if result["invalidity"] == "correct"
    }


def megabytes_of(process: int) -> float:
    """With each shared page divided among the processes that share it."""
    try:
        fields = Path(f"/proc/{process}/smaps_rollup").read_text().split()
        return int(fields[fields.index("Pss:") + 1]) / 1e3
    except (OSError, ValueError):
        return 0


def sweep(tune: list[str], table: Path) -> None:
    """Measures the whole space into `table`, and watches the memory meanwhile."""
    samples: list[tuple[float, float]] = []
    started = time.monotonic()
    with cold_process([*tune, "--search", "exhaustive", "--results", str(table)]) as (process, _):
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        while process.poll() is None:
            own = megabytes_of(process.pid)
            samples.append(
                (own + sum(megabytes_of(int(child)) for child in children.read_text().split()), own)
            )
            time.sleep(0.5)
    print(f"whole space: {len(times_in(table))} measured in {time.monotonic() - started:.0f} s")
    quarter = max(len(samples) // 4, 1)
    for column, title in enumerate(("all processes", "the command alone")):
        peaks = [
            max(sample[column] for sample in samples[i * quarter :][:quarter]) for i in range(4)
        ]
        print(f"  peak MB in each quarter, {title}:", ", ".join(f"{peak:.0f}" for peak in peaks))


def peer_command(*arguments: str) -> list[str]:
    return [sys.executable, str(HERE / "peers.py"), str(PROBLEM), *arguments]


def peer_events(command: list[str]) -> Iterator[tuple[float, Configuration]]:
    """Each configuration that a peer finishes, with the seconds since it began."""
    with cold_process(command) as (process, _):
        for line in process.stdout or ():
            if line.startswith("["):
                seconds, configuration = json.loads(line)
                yield seconds, configuration
        process.wait()


def seconds_for(command: list[str]) -> float:
    started = time.monotonic()
    with cold_process(command) as (process, folder):
        process.wait()
        seconds = time.monotonic() - started
        for journal in folder.glob("*.journal"):
            _, first, *_, last, final = map(json.loads, journal.read_text().splitlines())
            moments = ", ".join(f"{line['elapsed_s']:.2f}" for line in (first, last, final))
            print(f"    first result, last result and final at {moments} s")
    return seconds


def compare_rates(tune: list[str], count: int) -> None:
    """Tuning and compiling alone take turns, so that a change in the host's speed hits both."""
    sample = [*tune, "--search", "random", "--budget", str(count)]
    with tempfile.TemporaryDirectory() as folder:
        results = str(Path(folder) / "results.json")
        tuning, compiling = [], []
        for _ in range(5):
            tuning.append(seconds_for([*sample, "--results", results]))
            compiling.append(seconds_for([*sample, "--compile-only", "--arch", "sm_90"]))
            print(f"  tuning {tuning[-1]:.2f} s, compiling alone {compiling[-1]:.2f} s")
        own = count / statistics.median(tuning)
        print(f"launchfit tune: {own:.2f} configurations a second")

        def report(title: str, rate: float) -> None:
            print(f"{title}: {rate:.2f} a second; launchfit tune is {own / rate:.2f}x")

        report("--compile-only", count / statistics.median(compiling))
        for title, mode in (
            ("NVRTC on a thread for each core", "nvrtc"),
            ("Kernel Tuner", "brute_force"),
        ):
            events = list(peer_events(peer_command(mode, "--only", results)))
            report(
                f"{title}, on {len(events)}", len(events) / max(seconds for seconds, _ in events)
            )


def own_events(command: list[str]) -> Iterator[tuple[float, Configuration]]:
    started = time.monotonic()
    with cold_process(command) as (process, folder):
        journal = folder / "convolution.journal"
        seen = 0
        while process.poll() is None:
            time.sleep(0.02)
            lines = journal.read_text().split("\n")[1:-1] if journal.exists() else []
            for line in lines[seen:]:
                yield time.monotonic() - started, json.loads(line)["parameters"]
            seen = len(lines)


def seconds_to_reach(
    events: Iterator[tuple[float, Configuration]], good: set[str], most_seconds: float
) -> float:
    """A search that never gets there counts as the time at which it was stopped, or gave up."""
    seconds = 0.0
    tried = 0
    for seconds, configuration in events:
        tried += 1
        if key_of(configuration) in good:
            print(f"    {seconds:.1f} s, {tried} configurations", flush=True)
            return seconds
        if seconds > most_seconds:
            break
    print(f"    NOT within {seconds:.1f} s, {tried} configurations", flush=True)
    return seconds


def compare_searches(
    tune: list[str], table: Path, seeds: int, peer_seeds: int, peer_jobs: int, most_seconds: float
) -> None:
    """Both are judged by the times in `table`, so neither gains from its own way of timing."""
    times = times_in(table)
    best = min(times.values())
    good = {key for key, value in times.items() if value <= NEAR_BEST * best}
    print(f"best known: {best:.4f} ms; {len(good)} of {len(times)} are within 3%")
    print("  launchfit tune")
    ours = [
        seconds_to_reach(
            own_events([*tune, "--seed", str(seed), "--budget", str(len(times))]),
            good,
            most_seconds,
        )
        for seed in range(seeds)
    ]
    print("  Kernel Tuner's genetic algorithm")

    def peer_seconds(seed: int) -> float:
        command = peer_command("genetic_algorithm", "--seed", str(seed))
        return seconds_to_reach(peer_events(command), good, most_seconds)

    with ThreadPoolExecutor(peer_jobs) as threads:
        theirs = list(threads.map(peer_seconds, range(peer_seeds)))
    if ours and theirs:
        for title, middle in (("median", statistics.median), ("mean", statistics.fmean)):
            own, peer = middle(ours), middle(theirs)
            print(f"  {title}: {own:.1f} s against {peer:.1f} s, {peer / own:.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument(
        "parts", nargs="+", choices=["rate", "sweep", "search"], help="search needs a sweep's table"
    )
    parser.add_argument(
        "--command", type=Path, default=Path("build/bin/launchfit"), help="the built command"
    )
    parser.add_argument(
        "--table",
        type=Path,
        default=Path("build/convolution_sweep.json"),
        help="the sweep's results",
    )
    parser.add_argument("--count", type=int, default=200, help="configurations for the rates")
    parser.add_argument("--seeds", type=int, default=7, help="Launchfit's searches")
    parser.add_argument("--peer-seeds", type=int, default=3, help="Kernel Tuner's searches")
    parser.add_argument(
        "--peer-jobs", type=int, default=1, help="of those at once; each takes a core"
    )
    parser.add_argument("--most-seconds", type=float, default=120, help="for one search")
    options = parser.parse_args()
    tune = [str(options.command.resolve()), "tune", str(PROBLEM)]
    if "rate" in options.parts:
        compare_rates(tune, options.count)
    if "sweep" in options.parts:
        sweep(tune, options.table.resolve())
    if "search" in options.parts:
        compare_searches(
            tune,
            options.table,
            options.seeds,
            options.peer_seeds,
            options.peer_jobs,
            options.most_seconds,
        )


if __name__ == "__main__":
    main()
