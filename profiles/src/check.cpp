#include "profiles/src/check.hpp"

#include <spdlog/fmt/fmt.h>

#include <map>
#include <tuple>

#include "profiles/src/bands.hpp"
#include "profiles/src/variants.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline profiles {

std::vector<Finding> check_profile(const Profile& profile) {
  constexpr std::size_t max_findings = 1000;
  std::vector<Finding> findings;
  std::map<std::tuple<std::string_view, std::string, std::string_view, int>, std::size_t> seen;
  for (std::size_t position = 0; position < profile.size(); ++position) {
    const Entry& entry = profile[position];
    const DeviceKey& device = entry.device;
    const auto [first, is_new] = seen.try_emplace(
        {entry.tool, folded(device.name), device.capability, device.sm_count}, position);
    if (!is_new && findings.size() <= max_findings) {
      findings.push_back({describe(entry, position),
                          fmt::format("repeats the device and tool of entry {}; join the two",
                                      first->second + 1)});
    }
    for (BandFinding& finding : check_variants(entry.variants)) {
      if (findings.size() > max_findings) break;
      findings.push_back(
          {fmt::format("{}, {}", describe(entry, position), variant_path(finding.band)),
           std::move(finding.cause)});
    }
    for (std::size_t kernel = 0; kernel < entry.kernels.size(); ++kernel) {
      for (BandFinding& finding : check_bands(entry.kernels[kernel].bands)) {
        if (findings.size() > max_findings) break;
        findings.push_back({fmt::format("{}, {}", describe(entry, position),
                                        band_path(entry, kernel, finding.band)),
                            std::move(finding.cause)});
      }
    }
  }
  if (findings.size() > max_findings) {
    findings.back().cause = fmt::format("more findings from here on; {} are listed", max_findings);
  }
  return findings;
}

}  // namespace launchfit::detail::inline profiles
