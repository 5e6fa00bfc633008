"""For Spack 1.0 or later, which builds the checkout that holds this file."""

from pathlib import Path

from spack.package import (
    conflicts,
    depends_on,
    extends,
    license,
    requires,
    run_after,
    variant,
    version,
)
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage


class Launchfit(CMakePackage, CudaPackage):  # type: ignore[misc]
    """Block and grid sizes for CUDA launches, and a tuner for CUDA kernels."""

    git = Path(__file__).resolve().parents[6].as_uri()

    license("Apache-2.0")
    version("main", branch="main")

    variant("cuda", default=True, description="Launchfit always needs CUDA")
    variant("python", default=False, description="Also install the Python package")
    variant("shared", default=False, description="Make the C++ libraries shared")
    requires("+cuda")
    conflicts("+python +shared", msg="the Python package holds the libraries")
    conflicts("%gcc@:11")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.22:", type="build")
    depends_on("cli11@2.1:", type="build")
    depends_on("eigen@3.4", type="build")
    depends_on("nlohmann-json@3.11:", type="build")
    depends_on("cuda@12.4:")
    depends_on("spdlog@1.9:")
    depends_on("yaml-cpp@0.7:")
    depends_on("zlib-api")
    extends("python", when="+python")
    depends_on("python@3.10:", when="+python")
    depends_on("py-nanobind@2.9:3", type="build", when="+python")
    depends_on("py-numpy@1.24:", type="run", when="+python")

    def cmake_args(self) -> list[str]:
        arguments = [
            self.define_from_variant("BUILD_SHARED_LIBS", "shared"),
            self.define_from_variant("LAUNCHFIT_BUILD_PYTHON", "python"),
        ]
        if not self.spec.satisfies("cuda_arch=none"):
            architectures = self.spec.variants["cuda_arch"].value
            arguments.append(self.define("CMAKE_CUDA_ARCHITECTURES", architectures))
        return arguments

    @run_after("install", when="+python")  # type: ignore[untyped-decorator]
    def install_python_package(self) -> None:
        site = self.prefix.join(self.spec["python"].package.platlib)
        self.spec["cmake"].command(
            "--install", self.build_directory, "--component", "python", "--prefix", site
        )
