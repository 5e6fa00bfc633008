#!/usr/bin/env python3
"""Checks two examples' winners with measurements that share no code with the tuner. Needs a GPU.

`energy` tunes the matrix product for energy, and measures each of the top twenty for ten seconds.
It needs CuPy. `export` builds the host code example with its exported header, and compares times.
"""

import argparse
import ctypes
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[3]
EXAMPLES = ROOT / "examples"
SIDE = 2048


def output_of(folder: Path, *words: str | Path) -> str:
    return subprocess.run(words, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def compare_export(launchfit: Path, folder: Path) -> None:
    example = EXAMPLES / "host_code"
    report = json.loads(output_of(folder, launchfit, "tune", example / "scale.yaml", "--json"))
    output_of(folder, launchfit, "export", "sizes.json", "-o", "tuned.hpp")
    output_of(folder, "nvcc", "-std=c++17", "-arch=native", "-I.", example / "main.cu")
    own = statistics.median(float(output_of(folder, "./a.out").split()[0]) for _ in range(3))
    tuned = report["best"]["time_us"]
    print(f"export: the program takes {own:.1f} us, {own / tuned:.3f} of the tuned {tuned:.1f} us")


class EnergyCounter:
    def __init__(self, bus_id: str) -> None:
        self.nvml = ctypes.CDLL("libnvidia-ml.so.1")
        self.device = ctypes.c_void_p()
        self.call("nvmlInit_v2")
        self.call("nvmlDeviceGetHandleByPciBusId_v2", bus_id.encode(), ctypes.byref(self.device))

    def call(self, name: str, *arguments: object) -> None:
        if status := getattr(self.nvml, name)(*arguments):
            raise RuntimeError(f"{name} gave {status}")

    def millijoules(self) -> int:
        count = ctypes.c_ulonglong()
        self.call("nvmlDeviceGetTotalEnergyConsumption", self.device, ctypes.byref(count))
        return count.value


def millijoules_per_launch(configuration: dict[str, Any], seconds: float) -> float:
    import cupy

    real, side, each, depth = (configuration[key] for key in ("REAL", "SIDE", "EACH", "DEPTH"))
    name = f"multiply<{real}, {side}, {each}, {depth}>"
    source = (EXAMPLES / "matrix_product/product.cu").read_text()
    kernel = cupy.RawModule(code=source, name_expressions=[name]).get_function(name)
    matrices = cupy.random.random((3, SIDE, SIDE), dtype=cupy.float32)
    if real == "half":
        matrices = matrices.astype(cupy.float16)
    elif real != "float":
        matrices = (matrices.view(cupy.uint32) >> 16).astype(cupy.uint16)
    blocks = SIDE // (side * each)

    def launch_for(duration: float) -> int:
        launches, end = 0, time.monotonic() + duration
        while time.monotonic() < end:
            for _ in range(50):
                kernel((blocks, blocks), (side, side), (*matrices, cupy.int32(SIDE)))
            cupy.cuda.Device().synchronize()
            launches += 50
        return launches

    counter = EnergyCounter(cupy.cuda.Device().pci_bus_id)
    launch_for(0.3)
    before = counter.millijoules()
    launches = launch_for(seconds)
    return (counter.millijoules() - before) / launches


def compare_energy(launchfit: Path, folder: Path, seconds: float) -> None:
    problem = EXAMPLES / "matrix_product/product.yaml"
    words = ["--objective", "energy", "--results", "results.json", "--json"]
    report = json.loads(output_of(folder, launchfit, "tune", problem, *words))
    results = [
        ({each["name"]: each["value"] for each in result["measurements"]}, result["configuration"])
        for result in json.loads((folder / "results.json").read_text())["results"]
        if result["invalidity"] == "correct"
    ]
    results.sort(key=lambda result: result[0]["cost"])
    measured = sum("energy_j" in values for values, _ in results)
    print(f"energy: measured for {measured} of {len(results)} in {report['seconds']:.0f} s")
    energies = {}
    for values, configuration in results[:20]:
        name = json.dumps(configuration, sort_keys=True)
        energies[name] = millijoules_per_launch(configuration, seconds)
        tuned = f"{values['time']:.3f} ms, {1e3 * values['cost']:.1f} mJ"
        print(f"  {name}: {tuned} in the search, {energies[name]:.1f} mJ alone", flush=True)
    winner = json.dumps(report["best"]["parameters"], sort_keys=True)
    print(f"energy: {winner} takes {energies[winner] / min(energies.values()):.3f} of the least")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["export", "energy"])
    parser.add_argument("--command", type=Path, default=ROOT / "build/bin/launchfit")
    parser.add_argument("--seconds", type=float, default=10, help="for each separate measurement")
    arguments = parser.parse_args()
    for part in arguments.parts:
        with tempfile.TemporaryDirectory() as folder:
            if part == "export":
                compare_export(arguments.command.resolve(), Path(folder))
            else:
                compare_energy(arguments.command.resolve(), Path(folder), arguments.seconds)


if __name__ == "__main__":
    main()
