#!/usr/bin/env bash
# Runs clang-format and clang-tidy on all the code. Needs build/ as tools/test.sh leaves it.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
source tools/dependencies.sh

# Layouts differ between releases of clang-format. An older clang-tidy cannot parse CUDA 13.
need_packages clang-format-14 clang-tidy-22
need_cuda

sources() { git ls-files -z --cached --others --exclude-standard -- "$@"; }
tidy() { xargs -0 -P "$(nproc)" -I {} clang-tidy-22 --quiet {} "$@"; }

sources '*.cpp' '*.hpp' '*.cu' | xargs -0 clang-format-14 --dry-run --Werror

sources '*.cpp' ':!tests/*_test.cpp' ':!tests/learning' | tidy -p build
# The build joins each test program into one unit, which includes the tests' sources.
find build/tests -path '*/Unity/*.cxx' -print0 |
  tidy -p build --config-file=.clang-tidy --checks=-bugprone-suspicious-include,-bugprone-throwing-static-initialization

toolkit=$(sed -n 's/^CUDAToolkit_BIN_DIR:PATH=//p' build/CMakeCache.txt)/..
includes=(-I. -Iinterfaces/include -Iconfig/include -Iservice/include)
for folder in "$toolkit"/{,targets/*/}include{,/cccl}; do includes+=(-isystem "$folder"); done
# Device code has no std::array, and a kernel's linkage is part of its name in a profile.
sources '*.cu' | tidy --checks=-modernize-avoid-c-arrays,-misc-use-internal-linkage \
  -- -x cuda --cuda-host-only --cuda-path="$toolkit" -std=c++17 \
  -Wno-unknown-cuda-version "${includes[@]}"
