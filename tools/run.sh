#!/usr/bin/env bash
# Installs what is missing, builds into build/, and runs `launchfit demo` with these arguments.
set -euo pipefail
root=$(dirname "$(readlink -f "$0")")/..

(
  cd "$root"
  source tools/dependencies.sh
  need_build_packages
  need_cuda
  cmake --preset default --log-level=WARNING
  cmake --build --preset default --target launchfit_command
) >&2
exec "$root/build/bin/launchfit" demo "$@"
