#!/usr/bin/env bash
# Fuzzes the expression parser and evaluator under ASan and UBSan. Usage: fuzz.sh [SECONDS]
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
source tools/dependencies.sh

need_packages clang-22 libclang-rt-22-dev libspdlog-dev
mkdir -p build/fuzz/corpus
clang++-22 -std=c++20 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  -DSPDLOG_FMT_EXTERNAL -DFMT_HEADER_ONLY -I. -Iinterfaces/include -o build/fuzz/expression_fuzzer \
  tests/fuzz/expression_fuzzer.cpp tuning/expression/*.cpp support/text.cpp

cd build/fuzz
echo '[2**i for i in range(n) if i % 3 != 1] + list(range(1, 9, 2))' > corpus/lists
echo "-x // 0.1 < least >> n <= max(n, 3) and not text in sizes or sizes[-1] == 'a'" > corpus/operators
echo 'int(abs(x) / 1e-3) if len(sizes) & 0x1f else float(min(1, 2))' > corpus/calls
./expression_fuzzer -max_total_time="${1:-60}" -timeout=20 corpus
