#!/usr/bin/env python3
"""Surveys whole programs, and compares what the survey says with what they do. Needs a GPU.

`job` times the survey of a plain CUDA program, and rebuilds that with the printed registrations.
`memory` surveys it with ten times the launches. `cupy` and `torch` survey scripts that use those.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

EVENTS = 300

PASTED_PROJECT = """
cmake_minimum_required(VERSION 3.24)
project(pasted LANGUAGES CXX CUDA)
find_package(launchfit REQUIRED COMPONENTS service)
add_executable(job job.cu)
set_target_properties(job PROPERTIES CUDA_ARCHITECTURES native CUDA_STANDARD 17)
target_compile_definitions(job PRIVATE REGISTRATIONS)
target_link_libraries(job PRIVATE launchfit::service)
"""

CUPY_SCRIPT = """
import cupy
x = cupy.linspace(0, 1, 3_000_001, dtype=cupy.float32)
for _ in range(20):
    y = cupy.sin(x) * 2 + x
print(float(y.sum()))
"""

TORCH_SCRIPT = """
import torch
from torch import nn
layers = nn.Linear(512, 1000), nn.GELU(), nn.LayerNorm(1000), nn.Linear(1000, 10)
model = nn.Sequential(*layers).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
x, labels = torch.randn(2000, 512, device="cuda"), torch.randint(10, (2000,), device="cuda")
loss = nn.functional.cross_entropy(model(x), labels)
loss.backward()
optimizer.step()
print(loss.item())
"""


def survey(folder: Path, *program: str | Path) -> tuple[list[dict[str, Any]], float, float]:
    """Gives the kernels, the seconds, and the peak MB of the largest process."""
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        started = time.monotonic()
        command = [folder / "launchfit", "survey", "-o", file.name, "--", *program]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit("the survey failed")
        seconds = time.monotonic() - started
        return json.loads(Path(file.name).read_text())["kernels"], seconds, usage.ru_maxrss / 1e3


def job_times(program: Path) -> list[float]:
    return [float(line) for line in subprocess.check_output([program, str(EVENTS)]).split()]


def pasted_job_times(folder: Path, registrations: dict[int, str]) -> list[float]:
    """Pastes each registration and the look-up that it advises, and links the installed service."""
    with tempfile.TemporaryDirectory() as name:
        project = Path(name)
        shutil.copy(Path(__file__).with_name("job.cu"), project)
        (project / "CMakeLists.txt").write_text(PASTED_PROJECT)
        with (project / "registrations.h").open("w") as pasted:
            for number, text in registrations.items():
                lookup = re.findall(r"handle\.lookup\(.*?\)", text)[0]
                pasted.write(
                    f"{{\n{text}lookups[{number}] = [=](int x) {{ return {lookup}; }};}}\n"
                )
        for words in (
            ["--install", str(folder.parent), "--prefix", "prefix"],
            ["-B", "build", "-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_PREFIX_PATH={name}/prefix"],
            ["--build", "build"],
        ):
            subprocess.run(["cmake", *words], cwd=project, check=True, stdout=subprocess.DEVNULL)
        return job_times(project / "build/job")


def survey_job(folder: Path) -> float:
    started = time.monotonic()
    own = job_times(folder / "launchfit_survey_job")
    own_seconds = time.monotonic() - started
    kernels, seconds, megabytes = survey(folder, folder / "launchfit_survey_job", str(EVENTS))
    free = sum(kernel["verdict"] in ("grid_stride", "thread_per_item") for kernel in kernels)
    print(f"job: {own_seconds:.1f} s alone, {seconds:.1f} s surveyed; {free} of {len(own)} free")

    gaining = {int(re.findall(r"<(\d+)>", k["name"])[0]): k for k in kernels if k["gain"] > 1.1}
    changed = pasted_job_times(folder, {number: k["registration"] for number, k in gaining.items()})
    for number, kernel in sorted(gaining.items()):
        gain = own[number] / changed[number]
        ratio = (gain - 1) / (kernel["gain"] - 1)
        print(
            f"  stage {number}: {kernel['gain']:.2f}x estimated, {gain:.2f}x run, {ratio:.2f} of it"
        )
    return megabytes


def survey_script(folder: Path, title: str, script: str) -> None:
    kernels, seconds, _ = survey(folder, sys.executable, "-c", script)
    print(f"{title}: {seconds:.1f} s")
    for kernel in kernels:
        print(f"  {kernel['name'][:90]}")
        print(f"    {kernel['verdict']}, {kernel['gain']:.2f}x; {kernel['reason']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["job", "memory", "cupy", "torch"])
    parser.add_argument("--folder", type=Path, default=Path("build/bin"), help="the built programs")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    if {"job", "memory"} & set(arguments.parts):
        megabytes = survey_job(folder)
        if "memory" in arguments.parts:
            *_, more = survey(folder, folder / "launchfit_survey_job", str(10 * EVENTS))
            print(f"memory: {megabytes:.0f} MB, and {more:.0f} MB with ten times the launches")
    for title, script in (("cupy", CUPY_SCRIPT), ("torch", TORCH_SCRIPT)):
        if title in arguments.parts:
            survey_script(folder, title, script)


if __name__ == "__main__":
    main()
