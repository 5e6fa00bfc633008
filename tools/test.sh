#!/usr/bin/env bash
# Usage: test.sh [--all] [PRESET...]
# Installs missing libraries, then builds and tests each preset named: dev (the default), asan, tsan.
# --all also installs Slurm, munge, Chromium and MPICH, without which the tests that use them skip.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
source tools/dependencies.sh

if [[ ${1:-} == --all ]]; then
  shift
  need_packages slurmctld slurmd slurm-client munge chromium mpich libmpich-dev
fi
need_build_packages
need_packages git python3 libgtest-dev libgmock-dev libbenchmark-dev python3-jsonschema
[[ ${*:-dev} == dev ]] || need_packages clang-22 libclang-rt-22-dev
need_cuda
for preset in "${@:-dev}"; do
  python=()
  if [[ $preset == dev ]]; then
    need_packages gfortran pkgconf
    need_python_packages 'nanobind>=2.9,<4' 'numpy>=1.24' 'pytest>=8'
    python=(-DLAUNCHFIT_BUILD_PYTHON=ON -DPython_EXECUTABLE="$python_tools/bin/python")
  fi
  cmake --preset "$preset" --log-level=WARNING "${python[@]}"
  GLIBC_TUNABLES=$huge_pages cmake --build --preset "$preset"
  ctest --preset "$preset" --parallel "$(nproc)"
done
