#pragma once

#include <map>

#include "campaign/tuning_target.hpp"
#include "profiles/src/variants.hpp"

namespace launchfit::detail::inline campaign {

/// Tells a stored variant from one that has taken its place.
std::string mark_of(const TunedVariant& variant);

/// The tuned variants that a campaign's `profile` holds: one file, or a folder with one for each
/// GPU.
class TargetProfile {
 public:
  struct Stored {
    const std::filesystem::path* file;
    const DeviceKey* device;
    const TunedVariant* variant;
  };

  /// It need not exist yet. Throws InputError.
  explicit TargetProfile(std::filesystem::path path);

  /// For every GPU, in the order of the files.
  [[nodiscard]] std::vector<Stored> find(const std::string& tool, int index,
                                         const ProblemSize& size) const;

  /// The one that a program on that GPU would get: a pin, or else the last.
  [[nodiscard]] std::optional<Stored> served(const Winner& like) const;

  /// Where results for that GPU go, unless a file holds their slot already.
  [[nodiscard]] std::filesystem::path file_for(const DeviceKey& device) const;

  /// The winners of the sizes nearest to the outline's, on any GPU.
  [[nodiscard]] std::vector<const TunedVariant*> nearest(const Outline& outline,
                                                         std::size_t most) const;

 private:
  using Key = std::pair<std::string, VariantSlot>;

  std::filesystem::path path_;
  std::map<std::filesystem::path, Profile> files_;
  std::multimap<Key, Stored> variants_;
};

}  // namespace launchfit::detail::inline campaign
