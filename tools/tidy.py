#!/usr/bin/env python3
"""Usage: tidy.py BUILD [OPTION...] < FILES

Runs clang-tidy on each of the files, whose names end in NUL, with its flags in the folder BUILD.

Half of that time would go on parsing the same few headers of other projects. So files share
precompiled headers. Each gets only headers that it includes anyway, so a missing include is still
an error.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SLOW_HEADERS = [
    *("string", "vector", "memory", "optional", "functional", "algorithm", "filesystem", "chrono"),
    *("random", "spdlog/fmt/fmt.h", "nlohmann/json.hpp", "gmock/gmock.h"),
]
LEAST_SHARING_FILES = 4
# A precompiled header must agree with its users on these.
SHARED_FLAGS = ["-O0", "-fPIC"]
HEADER_FLAGS = [
    *("-std=c++20", "-DNDEBUG", "-DFMT_SHARED", "-DGTEST_HAS_PTHREAD=1"),
    *("-DSPDLOG_COMPILED_LIB", "-DSPDLOG_FMT_EXTERNAL", "-DSPDLOG_SHARED_LIB"),
]

Headers = frozenset[str]


def slow_headers_by_file(build: Path) -> dict[Path, Headers]:
    """Leaves out the files whose flags a shared header does not fit."""
    entries = [
        entry
        for entry in json.loads((build / "compile_commands.json").read_text())
        if {"-std=c++20", "-DSPDLOG_COMPILED_LIB"} <= set(entry["command"].split())
    ]
    with tempfile.NamedTemporaryFile("w") as database:
        json.dump(entries, database)
        database.flush()
        words = ["clang-scan-deps-22", "-compilation-database", database.name]
        rules = subprocess.check_output(words, text=True).replace("\\\n", "").splitlines()
    found = {}
    for rule in rules:
        source = rule.split(": ")[1].split()[0]
        found[Path(source)] = frozenset(name for name in SLOW_HEADERS if f"/{name} " in f"{rule} ")
    return found


def precompile(headers: Headers, file: Path) -> Path:
    source = file.with_suffix(".hpp")
    source.write_text("".join(f"#include <{name}>\n" for name in SLOW_HEADERS if name in headers))
    flags = [*SHARED_FLAGS, *HEADER_FLAGS, "-w", "-fpch-instantiate-templates"]
    subprocess.run(["clang++-22", *flags, "-o", str(file), str(source)], check=True)
    return file


def main() -> int:
    build, *options = sys.argv[1:]
    files = [Path(name).absolute() for name in sys.stdin.read().split("\0") if name]
    found = slow_headers_by_file(Path(build))
    counts = Counter(found[file] for file in files if found.get(file))
    shared = [headers for headers, count in counts.items() if count >= LEAST_SHARING_FILES]
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(cores) as threads:
        names = [Path(folder, f"{number}.pch") for number in range(len(shared))]
        precompiled = dict(zip(shared, threads.map(precompile, shared, names), strict=True))

        def is_clean(file: Path) -> bool:
            fitting = [precompiled[each] for each in shared if each <= found.get(file, frozenset())]
            largest = max(fitting, key=lambda each: each.stat().st_size, default=None)
            flags = [*SHARED_FLAGS, "-include-pch", str(largest)] if largest else []
            words = ["clang-tidy-22", "--quiet", "-p", build, str(file), *options]
            return subprocess.run(words + [f"--extra-arg={flag}" for flag in flags]).returncode == 0

        return 0 if all(list(threads.map(is_clean, files))) else 1


if __name__ == "__main__":
    sys.exit(main())
