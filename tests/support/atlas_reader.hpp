#pragma once

#include <array>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace launchfit::test {

/// usage_start, usage_end, then the grid and the block.
using AtlasBand = std::array<int, 8>;

/// By device and tool, then kernel index.
using AtlasSizes =
    std::map<std::pair<std::string, std::string>, std::vector<std::vector<AtlasBand>>>;

/// Reads as ATLAS does, with none of Launchfit's code: plain JSON, every ATLAS key required with
/// its exact type, and all others ignored. Throws if the text falls short.
AtlasSizes read_as_atlas(const std::string& text);

}  // namespace launchfit::test
