#!/usr/bin/env bash
# Runs clang-format, clang-tidy, ruff, mypy and deno lint on all the code. Needs build/ as tools/test.sh leaves it.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
source tools/dependencies.sh

# Layouts differ between releases of clang-format. An older clang-tidy cannot parse CUDA 13.
need_packages clang-format-14 clang-tidy-22 clang-22 clang-tools-22
need_cuda
export GLIBC_TUNABLES=$huge_pages

sources() { git ls-files -z --cached --others --exclude-standard -- "$@"; }
tidy() { xargs -0 -P "$(nproc)" -I {} clang-tidy-22 --quiet {} "$@"; }

sources '*.c' '*.h' '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs -0 clang-format-14 --dry-run --Werror

need_python_packages ruff==0.17.8 mypy==2.5.0 deno==2.9.9
sources '*.py' '*.pyi' | xargs -0 "$python_tools"/bin/ruff format --check --quiet
sources '*.py' '*.pyi' | xargs -0 "$python_tools"/bin/ruff check --quiet
sources '*.py' '*.pyi' ':!tests' | xargs -0 "$python_tools"/bin/mypy --strict --ignore-missing-imports \
  --disable-error-code import-untyped --cache-dir build/mypy --no-error-summary

# The report's scripts share one scope, so they are linted as one file.
{ echo 'const { document } = globalThis;'; cat report/page/*.js; } |
  DENO_NO_UPDATE_CHECK=1 "$python_tools"/bin/deno lint --quiet --no-config \
    --rules-include=no-undef,eqeqeq,no-eval -

# Each file is linted alone, with the flags that it has in a build that joins none.
alone=build/alone
cmake --preset dev -B $alone --log-level=WARNING -DCMAKE_UNITY_BUILD=OFF \
  -DLAUNCHFIT_BUILD_PYTHON=ON -DPython_EXECUTABLE="$python_tools/bin/python"
(cd build && cp -r --parents {kernels,profiles,report,survey,tools,tools/benchmarks,tuning}/embedded alone)
outside_the_build=(--extra-arg=-I"$PWD"/{interfaces,config,kernels,tuning}/include)
sources '*.cpp' ':!tests' | tools/tidy.py $alone "${outside_the_build[@]}"
sources 'tests/*.cpp' | tools/tidy.py $alone "${outside_the_build[@]}" --checks=-bugprone-throwing-static-initialization

toolkit=$(sed -n 's/^CUDAToolkit_BIN_DIR:PATH=//p' build/CMakeCache.txt)/..
includes=(-I. -Iinterfaces/include -Iconfig/include -Iservice/include -Ituning/include -Ibindings/c/include)
for folder in "$toolkit"/{,targets/*/}include{,/cccl}; do includes+=(-isystem "$folder"); done
# C99 has none of the bounds-checked functions.
sources '*.c' | tidy --checks=-clang-analyzer-security.insecureAPI.DeprecatedOrUnsafeBufferHandling \
  -- -std=c99 "${includes[@]}" -DPROBLEM_FILE='""' -DEXPECTED_VERSION='""'
as_cuda=(-x cuda --cuda-host-only --cuda-path="$toolkit" -std=c++17 -Wno-unknown-cuda-version "${includes[@]}")
# Device code has no std::array, and a kernel's linkage is part of its name in a profile.
tidy_kernels() {
  tidy --checks=-modernize-avoid-c-arrays,-misc-use-internal-linkage"$1" -- "${as_cuda[@]}" "${@:2}"
}
mkdir -p build/exported
tunable=(examples/convolution/convolution.cu tests/data/{moody,mutants,stateful}.cu)
build/bin/launchfit export tests/package/consumer/tuned.json -o build/exported/tuned.hpp
sources '*.cu' "${tunable[@]/#/:!}" ':!kernels/*/*kernel.cu' ':!tests/docs' | tidy_kernels '' -isystem build/exported
# The manual's blocks are written to be short, and as their users would write them.
sources 'tests/docs/*.cu' | xargs -0 -I {} clang-tidy-22 --quiet --header-filter='^$' \
  --checks=-misc-use-internal-linkage,-misc-unused-parameters,-readability-duplicate-include {} \
  -- "${as_cuda[@]}" -Ikernels/include -Ibuild/tests/docs
# Offsets within a tile are 32-bit on purpose, and writes through a template's members go unseen.
sources 'kernels/*/*kernel.cu' |
  tidy_kernels ,-bugprone-implicit-widening-of-multiplication-result,-readability-non-const-parameter
# These need their parameters, which are macros, and one value of each makes expressions look idle.
printf '#define %s %s\n' block_x 32 block_y 8 tile_x 2 tile_y 3 staged 1 padding 1 unrolled_rows 1 \
  filter_size 15 mood 0 delay 9 FAULT 0 ORDER 1 THREADS 128 > build/lint_parameters.h
sources "${tunable[@]}" |
  tidy_kernels ,-misc-redundant-expression -include build/lint_parameters.h
