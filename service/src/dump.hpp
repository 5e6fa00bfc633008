#pragma once

#include <filesystem>
#include <set>
#include <span>
#include <string>

#include "service/src/plan.hpp"

namespace launchfit::detail {

/// What the plans serve, to be merged into `output`. Bands that were read from `output` are left
/// out: it has them, and someone may have edited them since.
Profile dump_plans(std::span<const Plan* const> plans, const std::set<const Plan*>& used,
                   const std::filesystem::path& output);

/// A hash of every size that the plans could serve at `usage`.
std::string digest_plans(std::span<const Plan* const> plans, int usage);

}  // namespace launchfit::detail
