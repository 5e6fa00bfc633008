#pragma once

#include <cstddef>
#include <cstdint>

/// libFuzzer's entry point. It aborts on a finding, and else returns 0.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);
