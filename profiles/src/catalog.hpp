#pragma once

#include <algorithm>
#include <deque>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "profiles/src/profile.hpp"

namespace launchfit::detail::inline profiles {

/// An entry, and where it was read.
struct Source {
  const std::filesystem::path* file = nullptr;
  std::size_t file_order = 0;
  std::size_t position = 0;
  Entry entry{};
  std::vector<int> by_symbol{};  ///< Indices of the kernels that have a symbol, sorted by it.
  bool is_own_output = false;    ///< Read only so that learning can go on from it.

  /// The file and entry, for messages.
  [[nodiscard]] std::string place() const;
};

/// A band that a profile has for a kernel. Whether the kernel can run it is still to be checked.
struct ProfileMatch {
  const Source* source = nullptr;
  const Band* band = nullptr;
  int kernel = 0;  ///< Its index in the entry.
  bool from_alias = false;

  [[nodiscard]] const KernelRecord& record() const;

  /// The file, entry and band, for messages.
  [[nodiscard]] std::string place() const;

  /// Whether it was learned on this GPU at a lower usage. Sizes from an idle GPU do well under
  /// load, while sizes from load are slow on an idle one.
  [[nodiscard]] bool lends_to(int usage) const;

  /// Lower for a band that suits the question better; nothing for one that does not apply. The
  /// order is pins, this GPU's bands, its bands for the next class of sizes, those that it learned
  /// at the nearest lower usage, and then the rest. In each, one for this very size comes before
  /// one for any.
  [[nodiscard]] std::optional<int> remoteness(int usage, SizeClass size_class) const;
};

/// Those `items` whose match applies, best first. Ties keep their order.
template <typename Item, typename MatchOf>
std::vector<const Item*> ranked_for(const std::vector<Item>& items, int usage, SizeClass size_class,
                                    MatchOf match_of) {
  const auto remoteness = [&](const Item* item) {
    return std::invoke(match_of, *item).remoteness(usage, size_class);
  };
  std::vector<const Item*> ranked;
  for (const Item& item : items) {
    if (remoteness(&item)) ranked.push_back(&item);
  }
  std::ranges::stable_sort(ranked, {}, remoteness);
  return ranked;
}

/// What an answer from `band` says of itself, at `usage` and for a problem of `size_class`.
inline Origin origin_for(const Band& band, Origin own, int usage, SizeClass size_class) {
  const bool is_for_size = band.size_class == any_size || band.size_class == size_class;
  return is_for_size && band.covers(usage) ? own : Origin::Borrowed;
}

struct MatchQuery {
  const DeviceKey& device;
  std::string_view alias;  ///< The name of a device to borrow from; may be empty.
  std::string_view tool;
  int index = 0;
  std::string_view symbol{};  ///< Empty where unknown: bands then go by index alone.
};

struct ProfileMatches {
  std::vector<ProfileMatch> bands;  ///< Best first. No faulty band is among them.
  /// Entries whose sizes at the index are for another symbol, and that have none for this one.
  std::vector<const Source*> outdated;

  /// Null if no band applies.
  [[nodiscard]] const Band* best_at(int usage, SizeClass size_class) const;
};

/// A tuned variant that a profile has. Whether it can be launched is still to be checked.
struct VariantMatch {
  const Source* source = nullptr;
  const TunedVariant* variant = nullptr;
  bool from_alias = false;

  [[nodiscard]] std::string place() const;

  /// What an answer from it says of itself.
  [[nodiscard]] Origin origin_for(const ProblemSize& size, int usage) const;
};

/// Best first: this GPU's before an alias's; pins that apply; this size, any size, and other sizes
/// by nearness; nearness in usage; the narrower range of usage. Ties keep their order.
void rank_variants(std::vector<VariantMatch>& matches, const ProblemSize& size, int usage);

/// The input profiles. Safe to read from many threads once it is filled.
class Catalog {
 public:
  using Report = std::function<void(const std::string& problem)>;

  Catalog() = default;
  Catalog(const Catalog&) = delete;
  Catalog& operator=(const Catalog&) = delete;

  /// Reads a file, or a folder's `*.json` files in order of name. A file that cannot be read is
  /// left out whole and goes to `unreadable`; what `check_profile` finds goes to `finding`.
  void read(const std::filesystem::path& input, const Report& unreadable, const Report& finding);

  /// The same for a profile's text, which messages call `name`.
  void read_text(const std::string& name, std::string text, const Report& unreadable,
                 const Report& finding);

  /// Every entry, in the order of adding.
  [[nodiscard]] Profile entries() const;

  /// What is added later wins over what was added earlier.
  void add(const std::filesystem::path& file, Profile profile);

  /// Applies to everything that has been added so far.
  void mark_as_own_output() {
    for (Source& source : sources_) source.is_own_output = true;
  }

  [[nodiscard]] ProfileMatches matches(const MatchQuery& query) const;

  /// Those without a fault, from the latest file first. A device with no name stands for any.
  [[nodiscard]] std::vector<VariantMatch> variants(const MatchQuery& query) const;

  /// All that decides which variants a GPU is served, for a digest.
  [[nodiscard]] std::string describe_variants(const DeviceKey& device,
                                              std::string_view alias) const;

  [[nodiscard]] bool empty() const { return sources_.empty(); }
  [[nodiscard]] bool covers(const DeviceKey& device) const;

  /// The devices that have entries, for messages.
  [[nodiscard]] std::string describe_devices() const;

 private:
  std::deque<std::filesystem::path> files_;
  std::deque<Source> sources_;
  std::unordered_multimap<std::string_view, const Source*> by_tool_;
};

/// The files that an input path stands for: itself, or a folder's `*.json` in order of name.
/// Throws InputError.
std::vector<std::filesystem::path> profile_files(const std::filesystem::path& input);

}  // namespace launchfit::detail::inline profiles
