"""What needs a real GPU, and CuPy. The parts for PyTorch and JAX skip where those are missing."""

import re
import subprocess
import sys
from pathlib import Path

import launchfit
import numpy as np
import pytest

cupy = pytest.importorskip("cupy")
if not cupy.is_available():
    pytest.skip("there is no GPU", allow_module_level=True)

EXAMPLES = Path(__file__).parents[2] / "examples"
RANDOM = np.random.default_rng(0)
SLOW_FILL = """extern "C" __global__ void fill(double* values, int count) {
  for (const long long end = clock64() + 100000000; clock64() < end;) {}
  for (int i = 0; i < count; ++i) values[i] = i;
}"""


@pytest.fixture
def library():
    service = launchfit.Service(kernel_size_input=launchfit.SHIPPED_PROFILES, output_sizes=False)
    return launchfit.KernelLibrary(service)


def test_a_cupy_kernel_learns():
    subprocess.run([sys.executable, EXAMPLES / "python/learn.py"], check=True)
    (entry,) = launchfit.load_profile("sizes.json")
    (band,) = entry["kernel_info"][0]["sized_bands"]
    assert band["origin"] == "learned"
    assert band["grid_x"] * band["block_x"] < 20_000_000  # Its own grid has a thread for each item.


@pytest.mark.parametrize(
    "lang, options, flushes",
    [("CUPY", None, True), ("CUPY", ["--ftz=false"], False), (None, None, False)],
)
def test_denormals_are_flushed_as_in_the_scripts_back_end(lang, options, flushes):
    source = "__global__ void halve(float* x) { if (threadIdx.x == 0) *x *= 0.5f; }"
    call = "halve", source, 1, [np.full(1, np.finfo("f").tiny)], {"block_size_x": 32}
    (halved,) = launchfit.run_kernel(*call, lang=lang, compiler_options=options)
    assert (halved[0] == 0) == flushes


def test_the_manuals_blocks_run():
    pages = "".join(page.read_text() for page in EXAMPLES.parent.glob("docs/**/*.md"))
    blocks = re.findall("^```python\n(.*?)^```", pages, re.DOTALL | re.MULTILINE)
    assert blocks
    for block in blocks:
        subprocess.run([sys.executable, "-c", block], check=True)


def test_a_function_gets_much_shared_memory_and_a_cooperative_grid():
    kernel = cupy.RawKernel(
        """extern "C" __global__ void last(int* out, int count) {
          extern __shared__ volatile int words[];
          words[count - 1] = 7;
          *out = words[count - 1];
        }""",
        "last",
        enable_cooperative_groups=True,
    )
    service = launchfit.Service(output_sizes=False)
    launch = service.add_kernel("Last", 0, kernel, cooperative=True).lookup(shared_bytes=60_000)
    out = cupy.zeros(1, "i")
    kernel(launch.grid, launch.block, (out, np.int32(15_000)), shared_mem=launch.shared_bytes)
    assert out[0] == 7


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("axes", [(1, 0), (0, 2, 1), (1, 2, 0), (2, 0, 1), (2, 1, 0)])
def test_a_transpose_is_numpys(library, axes, dtype):
    source = cupy.asarray(RANDOM.random((30, 45, 70)[: len(axes)]), dtype)
    output = cupy.empty(source.transpose(axes).shape, dtype)
    library.transpose(source, output, axes)
    assert (output == source.transpose(axes)).all()


def test_work_follows_the_current_stream_or_the_one_given(library):
    source, output = cupy.zeros((20, 30)), cupy.zeros((30, 20))
    library.transpose(source, output)
    fill = cupy.RawKernel(SLOW_FILL, "fill")
    for other in None, cupy.cuda.Stream(non_blocking=True):
        source[:] = 0
        cupy.cuda.Device().synchronize()
        with cupy.cuda.Stream(non_blocking=True):
            fill((1,), (1,), (source, np.int32(600)))
            library.transpose(source, output, stream=other)
        cupy.cuda.Device().synchronize()
        assert (output.get() == np.arange(600).reshape(20, 30).T).all()


def test_pytorch_tensors_are_taken_on_their_stream(library):
    torch = pytest.importorskip("torch")
    source, output = torch.zeros(20, 30, device="cuda"), torch.zeros(30, 20, device="cuda")
    library.transpose(source, output)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        source.normal_()
        library.transpose(source, output)
        assert torch.equal(output, source.T)
    with pytest.raises(ValueError, match="not contiguous"):
        library.transpose(output.T, output)
    with pytest.raises(ValueError, match="not in a GPU's memory"):
        library.transpose(source.cpu(), output)


def test_jax_arrays_are_taken(library):
    jax = pytest.importorskip("jax")
    source = jax.numpy.arange(600, dtype="float32").reshape(20, 30)
    output = cupy.zeros((30, 20), "f")
    library.transpose(source, output)
    assert (output.get() == np.asarray(source).T).all()


def test_helmholtz_and_smm_agree_with_numpy(library):
    u, h1, *g = RANDOM.random((8, 3000, 4, 4, 4))
    dx, dy, dz = RANDOM.random((3, 4, 4))
    subscripts = ["li,ekjl->ekji", "lj,ekli->ekji", "lk,elji->ekji"]
    slopes = [np.einsum(each, d, u) for each, d in zip(subscripts, (dx, dy, dz), strict=True)]
    expected = sum(
        np.einsum(each, d.T, h1 * sum(g[i] * slope for i, slope in zip(row, slopes, strict=True)))
        for each, d, row in zip(
            subscripts, (dx, dy, dz), [(0, 3, 4), (3, 1, 5), (4, 5, 2)], strict=True
        )
    )
    w = cupy.zeros(u.shape)
    assert library.helmholtz(w, *map(cupy.asarray, (u, dx, dy, dz, h1, *g))).origin == "tuned"
    assert np.allclose(w.get(), expected)
    w, *inputs = (cupy.asarray(each, "f") for each in (u, u, dx, dy, dz, h1, *g))
    library.helmholtz(w, *inputs)
    assert np.allclose(w.get(), expected, rtol=1e-5)

    a, b, c = RANDOM.random((4, 2)), RANDOM.random((4, 3)), cupy.zeros((3, 2))
    library.smm(2, 3, 4, cupy.ones((2, 3), "int32"), cupy.asarray(a), cupy.asarray(b), c)
    assert np.allclose(c.get().T, 2 * a.T @ b)


def test_a_kernel_from_source_takes_constants():
    service = launchfit.Service(output_sizes=False, log_level="off")
    source = launchfit.SourceKernel(EXAMPLES / "convolution/convolution.yaml")
    convolve = source.variant_for(service, (256, 128))
    width = convolve.parameters["filter_size"]
    output, image = cupy.zeros((128, 256), "f"), cupy.ones((127 + width, 255 + width), "f")
    convolve.set_constant("weights", np.ones(width**2, "f"))
    convolve.launch(output, image, 256, 128)
    assert (output == width**2).all()


@pytest.mark.parametrize(
    "declaration, fetch",
    [
        ("texture<float, cudaTextureType2D, cudaReadModeElementType> image;", "tex2D"),
        ("__constant__ cudaTextureObject_t image;", "tex2D<float>"),
    ],
)
def test_textures_constants_and_shared_memory_reach_the_kernel(declaration, fetch):
    source = f"""{declaration}
    __constant__ float scale;
    __global__ void shift(float* out) {{
      extern __shared__ float row[];
      const int x = blockIdx.x * blockDim.x + threadIdx.x;
      row[threadIdx.x] = {fetch}(image, x - 1, blockIdx.y);
      out[blockIdx.y * 64 + x] = scale * row[threadIdx.x];
    }}"""
    image = RANDOM.random((10, 64), "f")
    expected = 3 * np.pad(image, ((0, 0), (1, 0)))[:, :-1]
    call = "shift", source, (64, 10), [np.zeros_like(image)]
    settings = {
        "texmem_args": {"image": {"array": image, "address_mode": "border"}},
        "cmem_args": {"scale": np.float32(3)},
        "smem_args": {"size": lambda p: 4 * p["block_size_x"]},
    }
    _, env = launchfit.tune_kernel(*call, {"block_size_x": [32, 64]}, answer=[expected], **settings)
    assert (launchfit.run_kernel(*call, env["best_config"], **settings)[0] == expected).all()
