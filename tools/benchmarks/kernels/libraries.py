#!/usr/bin/env python3
"""Times transposes and stacks of small products beside cuBLAS and PyTorch, in turns in one run.

It needs a GPU, and launchfit, CuPy and PyTorch installed. Every result is checked.
"""

import math
import statistics
from collections.abc import Callable

import cupy
import launchfit
import numpy as np
import torch
from cupy.cuda import cublas

Call = Callable[[], object]
Ratios = dict[str, float]  # Each peer's time over ours.

# NumPy's order, so x is last. These are most of the shapes of launchfit_kernels_benchmark.
ARRAYS = [
    ((256, 512, 512), 4),
    ((385, 255, 513), 4),
    ((129, 641, 251), 8),
    ((101, 333, 333), 16),
    ((2003, 3001, 5), 4),
    ((1531, 3, 4099), 8),
    ((2, 2503, 1999), 16),
    ((400_009, 11, 7), 4),
    ((21, 13, 70_001), 8),
    ((7001, 6007), 4),
    ((9_000_001, 3), 8),
    ((6, 5_000_011), 4),
    ((385, 511, 513), 2),
]
TYPES = {2: torch.float16, 4: torch.float32, 8: torch.float64, 16: torch.complex128}
GEAM = {4: (cublas.sgeam, "f"), 8: (cublas.dgeam, "d"), 16: (cublas.zgeam, "D")}
PRODUCTS, OPERANDS, OUTPUTS = 16_005, 10_000, 1000


def times_us(calls: dict[str, Call], repeats: int) -> dict[str, float]:
    """Medians of five rounds. The calls queue behind a pause, so the host's rate is not timed."""
    rounds: dict[str, list[float]] = {name: [] for name in calls}
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    for _ in range(5):
        for name, call in calls.items():
            torch.cuda._sleep(400_000 * repeats)
            start.record()
            for _ in range(repeats):
                call()
            end.record()
            end.synchronize()
            rounds[name].append(1000 * start.elapsed_time(end) / repeats)
    return {name: statistics.median(each) for name, each in rounds.items()}


def geam_call(source: torch.Tensor, output: torch.Tensor, fastest: int) -> Call:
    """Transposes the matrix whose rows are the last `fastest` axes."""
    geam, scalar = GEAM[source.element_size()]
    one, zero = np.ones(1, scalar), np.zeros(1, scalar)
    columns = math.prod(source.shape[-fastest:])
    rows = source.numel() // columns
    handle, target = cupy.cuda.Device().cublas_handle, output.data_ptr()
    shape = (cublas.CUBLAS_OP_T, cublas.CUBLAS_OP_N, rows, columns)
    return lambda: geam(
        *(handle, *shape, one.ctypes.data, source.data_ptr(), columns),
        *(zero.ctypes.data, target, rows, target, rows),
    )


def compare_transpose(
    library: launchfit.KernelLibrary, source: torch.Tensor, axes: tuple[int, ...]
) -> Ratios:
    expected = source.permute(axes).contiguous()
    output = torch.empty_like(expected)
    calls: dict[str, Call] = {"ours": lambda: library.transpose(source, output, axes)}
    # geam takes one matrix, so it can only rotate the axes.
    if axes == (*range(axes[0], len(axes)), *range(axes[0])) and source.element_size() in GEAM:
        calls["geam"] = geam_call(source, output, len(axes) - axes[0])
    for name, call in calls.items():
        output.zero_()
        call()
        if not torch.equal(output, expected):
            raise SystemExit(f"{name} is wrong for {tuple(source.shape)} and {axes}")
    calls["PyTorch"] = lambda: source.permute(axes).contiguous()
    calls["a copy"] = lambda: output.view(-1).copy_(source.view(-1))
    return report(f"{tuple(source.shape)} to {axes}, {source.element_size()} B", times_us(calls, 4))


def compare_stack(library: launchfit.KernelLibrary, side: int) -> Ratios:
    """cuBLAS cannot add several products into one C, so it writes a C for each and adds none."""
    random, items = cupy.random.default_rng(0), side * side
    a, b = random.random((2, OPERANDS, side, side))
    picks = random.integers(0, OPERANDS, (2, PRODUCTS))
    places = cupy.stack([*picks, cupy.arange(PRODUCTS) * OUTPUTS // PRODUCTS], axis=1)
    triples = (places * items + 1).astype("int32")
    sums, products = cupy.zeros((OUTPUTS, side, side)), cupy.zeros((PRODUCTS, side, side))
    addresses = [
        array.data.ptr + 8 * items * place
        for array, place in ((a, picks[0]), (b, picks[1]), (products, cupy.arange(PRODUCTS)))
    ]
    one, zero = np.ones(1), np.zeros(1)
    handle = cupy.cuda.Device().cublas_handle
    calls: dict[str, Call] = {
        "ours": lambda: library.smm(side, side, side, triples, a, b, sums),
        "batched GEMM": lambda: cublas.dgemmBatched(
            *(handle, cublas.CUBLAS_OP_N, cublas.CUBLAS_OP_T, side, side, side, one.ctypes.data),
            *(addresses[0].data.ptr, side, addresses[1].data.ptr, side, zero.ctypes.data),
            *(addresses[2].data.ptr, side, PRODUCTS),
        ),
    }
    for call in calls.values():
        call()
    expected = cupy.zeros_like(sums)
    cupy.add.at(expected, places[:, 2], products)
    if not cupy.allclose(sums, expected, rtol=1e-12):
        raise SystemExit(f"the products of side {side} differ")
    return report(f"smm {side}x{side}x{side}", times_us(calls, 10))


def report(title: str, times: dict[str, float]) -> Ratios:
    ours = times.pop("ours")
    ratios = {name: time / ours for name, time in times.items()}
    others = ", ".join(f"{name} {ratio:.3f}x" for name, ratio in ratios.items())
    print(f"{title:40} {ours:7.1f} us; {others}", flush=True)
    return ratios


def summarise(cases: list[Ratios]) -> None:
    for name in sorted({name for case in cases for name in case}):
        ratios = [case[name] for case in cases if name in case]
        print(
            f"{name}, in {len(ratios)} cases: {statistics.geometric_mean(ratios):.3f}x, "
            f"from {min(ratios):.3f}x to {max(ratios):.3f}x"
        )


def main() -> None:
    service = launchfit.Service(kernel_size_input=launchfit.SHIPPED_PROFILES, output_sizes=False)
    library = launchfit.KernelLibrary(service)
    print(f"Our time on {torch.cuda.get_device_name()}, and each peer's over ours")
    transposes = []
    for shape, size in ARRAYS:
        source = torch.rand(shape, dtype=TYPES[size], device="cuda")
        for axes in [(1, 0)] if len(shape) == 2 else [(0, 2, 1), (1, 2, 0), (2, 0, 1), (2, 1, 0)]:
            transposes.append(compare_transpose(library, source, axes))
    summarise(transposes)
    print("The batched GEMM writes a C for each product, and leaves adding them up undone")
    summarise([compare_stack(library, side) for side in (4, 5, 8, 13, 16, 23, 32, 48, 64)])


if __name__ == "__main__":
    main()
