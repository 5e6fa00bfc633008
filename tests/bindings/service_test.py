"""The service, arrays and files, on the stand-in driver. Its GPU memory is the host's."""

import ast
import ctypes
import gc
import json
import os
import subprocess
import sys
from pathlib import Path

import launchfit
import numpy as np
import pytest

PROBLEM = Path(__file__).with_name("twice.yaml")
BAND = {"usage_start": 0, "usage_end": 100, "grid_x": 7, "block_x": 64}
BAND |= {"grid_y": 1, "grid_z": 1, "block_y": 1, "block_z": 1}
PROFILE = [{"device": "Fake 0", "name": "Given", "kernels": [[BAND]]}]


class StandInFunction:
    def __init__(self):
        self.memory = (ctypes.c_int * 3)(1, 48 * 1024, 0)
        self.ptr = ctypes.addressof(self.memory)


class OnGpu:
    def __init__(self, values, ordinal=0):
        self.values, self.ordinal, self.streams = values, ordinal, []

    def __dlpack_device__(self):
        return 2, self.ordinal

    def __dlpack__(self, stream):
        self.streams.append(stream)
        return self.values.__dlpack__()


def command(*words, **settings):
    start = "from launchfit._programs import command_main; command_main()"
    return subprocess.run([sys.executable, "-c", start, *words], check=True, **settings)


def test_a_kernel_keeps_its_service_and_function_alive():
    kernel = launchfit.Service(output_sizes=False).add_kernel(
        "Tool", 0, StandInFunction(), thread_per_item=True, dimensions=2, own_block=(32, 16)
    )
    gc.collect()
    launch = kernel.lookup((100, np.int64(40)), shared_bytes=64)
    assert (launch.grid, launch.block) == ((4, 3, 1), (32, 16, 1))
    assert (launch.shared_bytes, launch.origin) == (64, "program")
    assert kernel.best(np.int32(65)).grid == (3, 1, 1)


def test_a_profile_goes_from_one_service_to_another_and_to_a_file():
    Path("given.json").write_text(json.dumps(PROFILE))
    text = launchfit.Service(kernel_size_input=[Path("given.json")]).profile()
    with launchfit.Service(profile=text, output_file="ünïcode.json", strict=True) as service:
        service.add_kernel("Given", 0, StandInFunction())
        assert service.find_kernel("Given").lookup().grid == (7, 1, 1)
    (entry,) = launchfit.load_profile("ünïcode.json")
    assert (entry["name"], entry["kernels"][0][0]["grid_x"]) == ("Given", 7)


def test_mistakes_are_named():
    with pytest.raises(launchfit.InputError, match="Learn"):
        launchfit.Service(lern=True)
    with pytest.raises(launchfit.InputError, match="the given profile"):
        launchfit.Service(profile="[", strict=True).profile()
    service = launchfit.Service(output_sizes=False)
    with pytest.raises(LookupError, match="not registered"):
        service.find_kernel("Tool")
    with pytest.raises(TypeError, match="RawKernel"):
        service.add_kernel("Tool", 0, "kernel")
    kernel = service.add_kernel("Tool", 0, StandInFunction())
    for size in 1.5, "12", (1, 2, 3, 4), ():
        with pytest.raises(TypeError, match="a size is"):
            kernel.lookup(size)
    with pytest.raises(launchfit.LaunchLimitError):
        kernel.lookup(1, 1 << 30)
    with pytest.raises(launchfit.InputError, match="missing.json"):
        launchfit.load_profile("missing.json")


def test_a_tuned_kernel_takes_arrays_that_fit_and_no_others():
    command("tune", PROBLEM, "--results", "results.json")
    results = launchfit.load_results("results.json")
    assert {"mood": 0, "delay": 10, "time": pytest.approx(0.01)} in results
    assert {"mood": 4, "delay": 10, "time": None} in results
    page = launchfit.report("results.json", "sizes.json")
    assert page.html.lower().startswith("<!doctype html>")
    assert "<script" in page.html and "<script" not in page._repr_html_()

    assert launchfit.SourceKernel(PROBLEM).variant_for(launchfit.Service()).sizes.grid[0] == 4
    kernel = launchfit.SourceKernel(PROBLEM).variant_for(launchfit.Service(), 300)
    assert (kernel.parameters, kernel.sizes.grid) == ({"mood": 0, "delay": 10}, (2, 1, 1))
    output, source = OnGpu(np.zeros(300, "f")), OnGpu(np.arange(300, dtype="f"))
    kernel.launch(output, source, 300)
    kernel.launch(output, source, np.int64(300), stream=1234)
    assert output.streams == [1, 1234]
    assert (output.values == 2 * source.values).all()
    for arguments, error, words in [
        ((output, source), TypeError, r"takes \(output, input, count\)"),
        ((output, source, 1.5), TypeError, "count is a float"),
        ((output, source, 2**31), ValueError, "int32 cannot hold"),
        ((output, [1.0], 300), TypeError, "input is a list"),
        ((output, source.values, 300), ValueError, "input is not in a GPU's memory"),
        ((output, OnGpu(source.values, 1), 300), ValueError, "input is on GPU 1"),
        ((OnGpu(np.zeros(300)), source, 300), TypeError, "output holds float64"),
        ((OnGpu(np.zeros(299, "f")), source, 300), ValueError, "has 299 elements, and needs 300"),
        ((OnGpu(np.zeros(600, "f")[::2]), source, 300), ValueError, "not contiguous"),
    ]:
        with pytest.raises(error, match=words):
            kernel.launch(*arguments)


def test_the_families_refuse_wrong_shapes_and_types():
    library = launchfit.KernelLibrary(launchfit.Service(output_sizes=False))

    def zeros(*shape, dtype="d"):
        return OnGpu(np.zeros(shape, dtype))

    with pytest.raises(ValueError, match=r"output has the shape \(2, 3\); it must have \(3, 2\)"):
        library.transpose(zeros(2, 3), zeros(2, 3))
    with pytest.raises(ValueError, match="cannot be transposed"):
        library.transpose(zeros(2, 3, 4), zeros(3, 2, 4), (1, 0, 2))
    with pytest.raises(TypeError, match="output holds float32"):
        library.transpose(zeros(2, 3), zeros(3, 2, dtype="f"))
    fields, matrices = [zeros(5, 4, 4, 4) for _ in range(8)], [zeros(4, 4)] * 3
    with pytest.raises(ValueError, match="g23 has the shape"):
        library.helmholtz(*fields[:2], *matrices, *fields[2:], zeros(4, 4, 4, 4))
    with pytest.raises(TypeError, match="w holds float64; it must hold float32"):
        library.helmholtz(fields[0], zeros(5, 4, 4, 4, dtype="f"), *matrices, *fields[1:])
    with pytest.raises(TypeError, match="triples holds int64"):
        library.smm(2, 2, 2, zeros(1, 3, dtype="int64"), zeros(4), zeros(4), zeros(4))
    with pytest.raises(ValueError, match="b has 3 elements"):
        library.smm(2, 2, 2, zeros(1, 3, dtype="int32"), zeros(4), zeros(3), zeros(4))


def test_nvidias_wheels_are_listed_for_the_library():
    Path("nvidia/cu13/lib").mkdir(parents=True)
    variables = {key: value for key, value in os.environ.items() if "WHEELS" not in key}
    script = "import launchfit, os; print(os.environ['LAUNCHFIT_CUDA_WHEELS'])"
    listed = subprocess.check_output([sys.executable, "-c", script], env=variables, text=True)
    assert str(Path.cwd() / "nvidia/cu13") in listed.strip().split(":")


def test_the_stubs_name_what_the_native_module_has():
    def names_in(node):
        definitions = ast.FunctionDef | ast.ClassDef
        return {each.name: each for each in node.body if isinstance(each, definitions)}

    def public(names):
        return {name for name in names if not name.startswith("_")}

    native = launchfit._native
    stubs = names_in(ast.parse(Path(native.__file__).with_name("_native.pyi").read_text()))
    assert set(stubs) | {"version"} == public(dir(native))
    for name, node in stubs.items():
        if isinstance(node, ast.ClassDef):
            assert public(names_in(node)) == public(dir(getattr(native, name)))
