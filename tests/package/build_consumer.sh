#!/usr/bin/env bash
# Builds and runs a project outside the checkout against Launchfit.
# Usage: build_consumer.sh Installed|FetchContent SOURCE BUILD [CMAKE_OPTION...]
# FC names the Fortran compiler, if there is one.
set -euo pipefail
way=$1 source=$2 build=$3
shift 3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# finds ARGUMENTS [CMAKE_OPTION...]: whether find_package(launchfit ARGUMENTS) succeeds.
finds() {
  mkdir -p finder
  printf '%s\n' 'cmake_minimum_required(VERSION 3.22)' 'project(finder LANGUAGES CXX)' \
    "find_package(launchfit $1)" > finder/CMakeLists.txt
  cmake -S finder -B finder/build -G Ninja -U 'CMAKE_DISABLE_*' "${@:2}" > finder/log 2>&1
}

check_components() {
  local no_zlib=-DCMAKE_DISABLE_FIND_PACKAGE_ZLIB=ON
  finds 'REQUIRED service tuning kernels worker' "$1"
  finds 'REQUIRED interfaces' "$1" -DCMAKE_DISABLE_FIND_PACKAGE_spdlog=ON
  finds 'REQUIRED service OPTIONAL_COMPONENTS tuning' "$1" $no_zlib
  finds 'REQUIRED tuning' "$1" $no_zlib && exit 1
  grep -q 'needs zlib' finder/log
  finds 'REQUIRED tunning' "$1" && exit 1
  grep -q 'tunning is not in' finder/log
}

check_c_and_fortran() {
  finds 'REQUIRED c' "$1" -DCMAKE_DISABLE_FIND_PACKAGE_spdlog=ON
  # The library exports the functions of its header, and nothing else.
  diff <(nm --dynamic --defined-only --just-symbols prefix/lib*/liblaunchfit.so | sort) \
    <(sed -nE 's/^(launchfit_status|void|const char\*) (launchfit_\w+)\(.*/\2/p' \
      prefix/include/launchfit/launchfit.h | sort)
  echo '#include <launchfit/launchfit.h>
    int main(void) { return launchfit_this_runtime().get_kernel || !*launchfit_version(); }' > version.c
  PKG_CONFIG_PATH=$(echo prefix/lib*/pkgconfig) pkg-config --cflags --libs launchfit |
    xargs cc -std=c99 -pedantic -Wall -Werror -o version version.c
  LD_LIBRARY_PATH=$(dirname prefix/lib*/liblaunchfit.so) ./version
  local languages=(c)
  if [[ -n ${FC:-} ]]; then
    languages+=(fortran)
  else
    echo "There is no Fortran compiler, so the Fortran example is left out."
  fi
  for language in "${languages[@]}"; do
    cp -r "$source/examples/$language" "$language"
    cmake -S "$language" -B "$language/build" -G Ninja --no-warn-unused-cli "$@"
    cmake --build "$language/build"
  done
  if nvidia-smi -L > /dev/null 2>&1; then
    c/build/example_c
    [[ -d fortran ]] || return 0
    local two_ranks=()
    if grep -q WITH_MPI fortran/build/build.ninja; then two_ranks=(mpiexec -n 2); fi
    "${two_ranks[@]}" fortran/build/example_fortran
  else
    echo "There is no GPU, so the C and Fortran examples are built and not run."
  fi
}

if [[ $way == Installed ]]; then
  # Moved after installing, as a package is.
  cmake --install "$build" --prefix "$work/first place"
  mv "first place" prefix
  prefix/bin/launchfit --version
  location=-DCMAKE_PREFIX_PATH=$work/prefix
  toolkit=$(sed -n 's/^CUDAToolkit_BIN_DIR:PATH=\(.*\)\/bin$/\1/p' "$build/CMakeCache.txt")
  if grep -rlF "$toolkit/" prefix/lib*/{cmake,liblaunchfit_{gpu,service,tuning}.*}; then
    echo "the package names a folder of the toolkit that built it" >&2
    exit 1
  fi
  check_components "$location"
  check_c_and_fortran "$location" "$@"
  "$source/tests/docs/tutorial.sh" "$source" "$work/prefix"
else
  # A repository of the files as they are now, committed or not.
  # It has no tuning/ and is denied Eigen, which a user of the service alone need not have.
  # Its libraries are shared, which no other build covers.
  set -- "$@" -DCMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON -DBUILD_SHARED_LIBS=ON
  git init --quiet repository
  cp -r "$source"/{CMakeLists.txt,LICENSE,cmake,interfaces,support,gpu,config,profiles,service} repository
  git -C repository add .
  git -C repository -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false \
    commit --quiet --message Snapshot
  location=-DLAUNCHFIT_URL=file://$work/repository
  set -- "$@" -DLAUNCHFIT_COMMIT="$(git -C repository rev-parse HEAD)"
fi

cp -r "$source/tests/package/consumer" .
cp -r "$source"/examples/{families.cpp,host_code} consumer
cmake -S consumer -B build -G Ninja "$location" "$@"
cmake --build build
ninja -C build -t commands host > commands.txt
if grep -i nvrtc commands.txt; then
  echo "the consumer links NVRTC" >&2
  exit 1
fi
build/host "$source/tests/data/atlas_format.json"
if [[ $way == Installed ]]; then
  build/searcher
  sed -i s/128/512/ consumer/tuned.json
  cmake --build build --target scale
  grep -q 'THREADS = 512' build/scale_tuned/tuned.hpp
  if ninja -C build -t commands scale | grep 'liblaunchfit\|nvrtc'; then
    echo "a program with an exported header links Launchfit or NVRTC" >&2
    exit 1
  fi
fi
