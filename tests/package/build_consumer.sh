#!/usr/bin/env bash
# Builds and runs a project outside the checkout against Launchfit.
# Usage: build_consumer.sh Installed|FetchContent SOURCE BUILD [CMAKE_OPTION...]
set -euo pipefail
way=$1 source=$2 build=$3
shift 3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

if [[ $way == Installed ]]; then
  # Moved after installing, as a package is.
  cmake --install "$build" --prefix "$work/first place"
  mv "first place" prefix
  prefix/bin/launchfit --version
  location=-DCMAKE_PREFIX_PATH=$work/prefix
else
  # A repository of the files as they are now, committed or not.
  # It has no tuning/ and is denied Eigen, which a user of the service alone need not have.
  set -- "$@" -DCMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON
  git init --quiet repository
  cp -r "$source"/{CMakeLists.txt,LICENSE,cmake,interfaces,support,gpu,config,profiles,service} repository
  git -C repository add .
  git -C repository -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false \
    commit --quiet --message Snapshot
  git -C repository branch snapshot
  location=-DLAUNCHFIT_URL=file://$work/repository
fi

cp -r "$source/tests/package/consumer" .
cp "$source/examples/families.cpp" consumer
sed -n '/^```cmake/,/^```$/{/^```/!p}' "$source/docs/embedding.md" > consumer/from_the_manual.cmake
cmake -S consumer -B build -G Ninja "$location" "$@"
cmake --build build
ninja -C build -t commands host > commands.txt
if grep -i nvrtc commands.txt; then
  echo "the consumer links NVRTC" >&2
  exit 1
fi
build/host "$source/tests/data/atlas_format.json"
if [[ $way == Installed ]]; then build/searcher; fi
