#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profiles/src/catalog.hpp"
#include "service/src/cell.hpp"
#include "service/src/gpus.hpp"
#include "service/src/launch_rules.hpp"
#include "service/src/log.hpp"

namespace launchfit::detail::inline service {

/// A profile's band that is legal for the kernel when it asks for no dynamic memory.
struct AcceptedBand {
  ProfileMatch match;
  LaunchConfiguration sizes;  ///< Scaled, if they are borrowed.
  Origin origin;
  bool is_stale = false;

  /// Whether learning leaves alone what this band is served for.
  [[nodiscard]] bool is_final_for(const Cell& cell) const;
};

/// Everything that is known about one kernel on one GPU.
struct Plan {
  struct Key {
    const Registration* kernel = nullptr;
    const Gpu* gpu = nullptr;
    [[nodiscard]] std::uint64_t hash() const {
      return reinterpret_cast<std::uintptr_t>(kernel) + static_cast<std::uint64_t>(gpu->ordinal);
    }
    bool operator==(const Key&) const = default;
  };

  const Registration* kernel = nullptr;
  const Gpu* gpu = nullptr;
  KernelResources resources{};        ///< With no copy of a symbol that the best band's record has.
  LaunchConfiguration occupancy{};    ///< With no dynamic memory.
  std::vector<AcceptedBand> bands{};  ///< Best first.
  KernelId id = 0;
  bool has_unserved_learned_band = false;  ///< So a new result must win any merge.

  [[nodiscard]] Key key() const { return {kernel, gpu}; }
  [[nodiscard]] const std::string& symbol() const;
  [[nodiscard]] std::string fingerprint() const;

  /// Whether look-ups with different sizes may get different answers, even with no learning.
  [[nodiscard]] bool goes_by_size() const;

  /// The bands that apply, best first.
  [[nodiscard]] std::vector<const AcceptedBand*> bands_for(const Cell& cell) const;

  /// The widest cell round `usage` that no band begins or ends in.
  [[nodiscard]] Cell cell_at(int usage) const;
};

/// What decides which sizes are legal and how fast they are. A band made under another fingerprint
/// is stale.
std::string fingerprint_of(const KernelResources& resources, const KernelLimits& limits = {});

/// Sizes the kernel and checks the catalog's bands against it. Refused and stale bands go to
/// `warnings`. Throws LaunchLimitError if the kernel cannot run on this GPU.
Plan make_plan(const Registration& kernel, const Gpu& gpu, ILoadedKernel& loaded,
               const Catalog& catalog, bool learns, Warnings& warnings);

}  // namespace launchfit::detail::inline service
