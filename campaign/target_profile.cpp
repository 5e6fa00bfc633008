#include "campaign/target_profile.hpp"

#include "profiles/src/catalog.hpp"
#include "profiles/src/profile_format.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline campaign {

namespace fs = std::filesystem;

std::string mark_of(const TunedVariant& variant) {
  return stable_hash(describe_slot(variant) + variant.fingerprint + stamp_of(variant));
}

TargetProfile::TargetProfile(fs::path path) : path_(std::move(path)) {
  if (!fs::exists(path_)) return;
  for (const fs::path& name : profile_files(path_)) {
    if (fs::is_empty(name)) continue;
    const auto& [file, profile] = *files_.emplace(name, read_profile(name)).first;
    for (const Entry& entry : profile) {
      for (const TunedVariant& variant : entry.variants) {
        if (!variant_fault(variant))
          variants_.emplace(Key{entry.tool, slot_of(variant)},
                            Stored{&file, &entry.device, &variant});
      }
    }
  }
}

std::vector<TargetProfile::Stored> TargetProfile::find(const std::string& tool, int index,
                                                       const ProblemSize& size) const {
  const TunedVariant like{.index = index, .size = size};
  std::vector<Stored> found;
  for (auto [each, end] = variants_.equal_range({tool, slot_of(like)}); each != end; ++each)
    found.push_back(each->second);
  return found;
}

std::optional<TargetProfile::Stored> TargetProfile::served(const Winner& like) const {
  std::optional<Stored> best;
  for (const Stored& stored : find(like.tool, like.variant.index, like.variant.size)) {
    const bool is_outranked =
        best && best->variant->origin == Origin::Pinned && stored.variant->origin != Origin::Pinned;
    if (same_device(*stored.device, like.device) && !is_outranked) best = stored;
  }
  return best;
}

fs::path TargetProfile::file_for(const DeviceKey& device) const {
  const bool is_one_file =
      fs::exists(path_) ? !fs::is_directory(path_) : folded(path_.extension().string()) == ".json";
  if (is_one_file) return path_;
  std::string name = folded(device.name);
  std::ranges::replace_if(
      name,
      [](char letter) { return (letter < 'a' || letter > 'z') && (letter < '0' || letter > '9'); },
      '_');
  return path_ / (name + ".json");
}

std::vector<const TunedVariant*> TargetProfile::nearest(const Outline& outline,
                                                        std::size_t most) const {
  std::multimap<double, const TunedVariant*> by_distance;
  for (const auto& [key, stored] : variants_) {
    if (key.first != outline.tool || stored.variant->index != outline.index) continue;
    const auto [x, y, z] = size_ratios(stored.variant->size, outline.size);
    by_distance.emplace(x * y * z, stored.variant);
  }
  std::vector<const TunedVariant*> found;
  for (const auto& [distance, variant] : by_distance) {
    if (found.size() < most) found.push_back(variant);
  }
  return found;
}

}  // namespace launchfit::detail::inline campaign
