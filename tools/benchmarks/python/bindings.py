#!/usr/bin/env python3
"""Measures the Python package. Needs a GPU, and launchfit and CuPy installed.

`lookup` compares a look-up with a CuPy launch. `scripts` runs the example scripts as they are, and
with Kernel Tuner in their import, each in a new process with empty caches.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[3] / "examples/python"
SCRIPTS = ["polynomial", "partial_sums", "stencil", "potentials", "convolution", "matrix_product"]

# Only the call of tune_kernel is timed, after the imports and, for Kernel Tuner, CUDA's start.
RUNNER = """
import importlib, json, pathlib, sys, time
package, script = sys.argv[1:]
module = importlib.import_module(package)
if package == "kernel_tuner":
    import cupy
    cupy.zeros(1)
tune = module.tune_kernel

def timed(*arguments, **settings):
    started = time.monotonic()
    results, env = tune(*arguments, **settings)
    times = {str([each[name] for name in arguments[4]]): each.get("time") for each in results}
    pathlib.Path("outcome").write_text(json.dumps([time.monotonic() - started, times]))
    return results, env

module.tune_kernel = timed
text = pathlib.Path(script).read_text().replace("from launchfit import", f"from {package} import")
exec(compile(text, script, "exec"), {"__file__": script})
"""


def run_script(package: str, name: str) -> tuple[float, dict[str, float]]:
    """Gives its seconds, and each configuration's milliseconds."""
    with tempfile.TemporaryDirectory() as folder:
        caches = {
            "LAUNCHFIT_CACHE_DIR": folder,
            "CUPY_CACHE_DIR": folder,
            "CUDA_CACHE_DISABLE": "1",
        }
        words = [sys.executable, "-c", RUNNER, package, str(EXAMPLES / f"{name}.py")]
        outcome = subprocess.run(
            words, cwd=folder, env=os.environ | caches, capture_output=True, text=True
        )
        if outcome.returncode != 0:
            sys.exit(f"{name} failed with {package}:\n{outcome.stderr[-3000:]}")
        seconds, times = json.loads(Path(folder, "outcome").read_text())
    return seconds, {key: time for key, time in times.items() if isinstance(time, float)}


def compare_script(name: str) -> None:
    seconds, times = run_script("launchfit", name)
    peer_seconds, peer_times = run_script("kernel_tuner", name)
    ratios = [times[key] / peer_times[key] for key in times.keys() & peer_times.keys()]
    print(
        f"{name}: {len(times)} configurations in {seconds:.1f} s, and {len(peer_times)} in "
        f"{peer_seconds:.1f} s for Kernel Tuner, {peer_seconds / seconds:.1f}x. Times from "
        f"{1e3 * min(times.values()):.0f} us are {statistics.median(ratios):.3f} of its "
        f"({min(ratios):.3f} to {max(ratios):.3f}); "
        f"{sum(abs(ratio - 1) <= 0.05 for ratio in ratios)} of {len(ratios)} are within 5%"
    )


def compare_lookup() -> None:
    import cupy
    import launchfit

    function = cupy.RawKernel(
        'extern "C" __global__ void idle(float* values, int count) {}', "idle"
    )
    kernel = launchfit.Service(output_sizes=False).add_kernel("Idle", 0, function)
    arguments = cupy.zeros(1000, "f"), cupy.int32(1000)
    names = {"kernel": kernel, "function": function, "arguments": arguments}
    statements = {
        "a CuPy launch": "function((4,), (256,), arguments)",
        "a look-up": "kernel.lookup(1000)",
        "a look-up, and its grid and block": "a = kernel.lookup(1000); a.grid; a.block",
    }
    nanoseconds = {
        title: 1e6 * statistics.median(timeit.repeat(text, number=1000, repeat=101, globals=names))
        for title, text in statements.items()
    }
    for title, own in nanoseconds.items():
        print(f"{title}: {own:.0f} ns, {own / nanoseconds['a CuPy launch']:.3f} of a launch")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["lookup", "scripts", *SCRIPTS])
    parts = parser.parse_args().parts
    if "lookup" in parts:
        compare_lookup()
    for name in SCRIPTS:
        if {name, "scripts"} & set(parts):
            compare_script(name)


if __name__ == "__main__":
    main()
