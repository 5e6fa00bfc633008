#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "service/src/plan.hpp"

namespace launchfit::detail::inline service {

/// Gathers kernels into an entry for each GPU and tool.
class ProfileBuilder {
 public:
  /// With the kernel's symbol and hints filled in. Valid until the next call.
  KernelRecord& record_of(const Plan& plan);

  Profile take() && { return std::move(profile_); }

 private:
  Profile profile_;
  std::map<std::pair<const Gpu*, std::string_view>, std::size_t> positions_;
};

/// What the plans serve, to be merged into the output file. Bands that were read from that are left
/// out: it has them, and someone may have edited them since. So are stale ones, which would
/// replace what another worker has just measured.
Profile dump_plans(std::span<const Plan* const> plans, const std::set<const Plan*>& used,
                   const Options& options);

/// A hash of every size that the plans could serve at their GPU's present usage.
std::string digest_plans(std::span<const Plan* const> plans);

}  // namespace launchfit::detail::inline service
