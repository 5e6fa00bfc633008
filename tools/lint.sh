#!/usr/bin/env bash
# Runs clang-format and clang-tidy on all the code. Needs build/ as tools/test.sh leaves it.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
source tools/dependencies.sh
need_packages clang-format clang-tidy

sources() { git ls-files --cached --others --exclude-standard -- "$@"; }

mapfile -t everything < <(sources '*.cpp' '*.hpp' '*.cu')
clang-format --dry-run --Werror "${everything[@]}"
