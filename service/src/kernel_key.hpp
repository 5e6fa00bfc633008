#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace launchfit::detail::inline service {

/// A tool's name and an index. Hashing and comparing these is most of a look-up by name, so both
/// go a word at a time with no call.
struct KernelKey {
  std::string_view tool;
  int index = 0;

  [[nodiscard]] std::uint64_t hash() const {
    constexpr std::uint64_t odd_multiplier = 0xff51afd7ed558ccd;
    std::uint64_t hash = tool.size();
    for (std::size_t at = 0; at + word_bytes < tool.size(); at += word_bytes) {
      hash = std::rotl((hash ^ load<std::uint64_t>(at)) * odd_multiplier, 32);
    }
    return (hash ^ last_word()) + static_cast<std::uint32_t>(index) * odd_multiplier;
  }

  bool operator==(const KernelKey& other) const {
    if (index != other.index || tool.size() != other.tool.size()) return false;
    for (std::size_t at = 0; at + word_bytes < tool.size(); at += word_bytes) {
      if (load<std::uint64_t>(at) != other.load<std::uint64_t>(at)) return false;
    }
    return last_word() == other.last_word();
  }

  /// As `kernel 1 of "Clustering"`.
  [[nodiscard]] std::string describe() const;

 private:
  static constexpr std::size_t word_bytes = 8;

  template <typename Word>
  [[nodiscard]] std::uint64_t load(std::size_t at) const {
    Word word = 0;
    std::memcpy(&word, tool.data() + at, sizeof word);
    return word;
  }

  /// The last eight bytes; of a shorter name, every byte at least once.
  [[nodiscard]] std::uint64_t last_word() const {
    const std::size_t size = tool.size();
    if (size >= word_bytes) return load<std::uint64_t>(size - word_bytes);
    if (size >= 4) return load<std::uint32_t>(0) << 32U | load<std::uint32_t>(size - 4);
    if (size >= 2) return load<std::uint16_t>(0) << 16U | load<std::uint16_t>(size - 2);
    return size == 0 ? 0 : load<std::uint8_t>(0);
  }
};

}  // namespace launchfit::detail::inline service
