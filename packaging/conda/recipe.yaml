# For rattler-build, with conda-forge's packages. It builds this checkout:
#   rattler-build build --recipe packaging/conda --channel conda-forge

package:
  name: launchfit
  version: 0.2.0

source:
  path: ../..

build:
  skip: not linux
  script:
    - export CMAKE_GENERATOR=Ninja CUDAHOSTCXX=$CXX
    # conda-forge names older GPUs than the demo supports.
    - unset CUDAARCHS
    # The package's build folder also gives the libraries, the headers and the command.
    - >-
      $PYTHON -m pip wheel . --no-deps --no-build-isolation --wheel-dir dist -Cbuild-dir=build-conda
      -Cbuild.targets=all -Ccmake.define.CMAKE_INSTALL_LIBDIR=lib
    - $PYTHON -m pip install --no-deps dist/*.whl
    - cmake --install build-conda --prefix $PREFIX

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ compiler("cuda") }}
    - ${{ stdlib("c") }}
    - cmake >=3.22
    - ninja
    # CMake looks for these headers beside nvcc.
    - cuda-cupti-dev
    - cuda-nvrtc-dev
    - cuda-version ${{ cuda_compiler_version }}.*
  host:
    - cli11
    - cuda-cudart-dev
    - cuda-cudart-static
    - cuda-cupti-dev
    - cuda-nvrtc-dev
    - cuda-version ${{ cuda_compiler_version }}.*
    - eigen >=3.4,<4
    - fmt
    - nanobind >=2.9,<4
    - nlohmann_json >=3.11
    - pip
    - python
    - scikit-build-core >=0.11
    - spdlog
    - yaml-cpp
    - zlib
  run:
    - numpy >=1.24
    - python
    # NVRTC compiles against these headers.
    - cuda-cccl
    - cuda-cudart-dev

tests:
  - python:
      imports: launchfit
  - script:
      - launchfit demo
      - test -f $PREFIX/lib/liblaunchfit.so -a -f $PREFIX/include/launchfit/launchfit.f90

about:
  summary: Block and grid sizes for CUDA launches, and a tuner for CUDA kernels
  license: Apache-2.0
  license_file: LICENSE
