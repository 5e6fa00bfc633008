#pragma once

// Gives `fmt::join`, which moved to another header in fmt 11.

#include <spdlog/fmt/fmt.h>
#if FMT_VERSION >= 110000
#include <spdlog/fmt/ranges.h>
#endif
