#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>

namespace launchfit::detail::inline survey {

struct Allocation {
  enum class Kind {
    Device,
    Mapping,  ///< Of `cuMemMap`. An array may run on into the next one.
    Managed,
    Host,
    Graph,
  };

  std::size_t bytes = 0;
  Kind kind = Kind::Device;
  const void* context = nullptr;
};

/// A process's memory that kernels can reach, by address. Not thread-safe.
class Allocations {
 public:
  void add(std::uint64_t address, const Allocation& allocation) {
    by_address_[address] = allocation;
  }
  /// Those that start in that range.
  void remove(std::uint64_t address, std::size_t bytes = 1);
  void remove_context(const void* context);

  [[nodiscard]] const Allocation& at(std::uint64_t address) const {
    return by_address_.at(address);
  }

  /// The starts of those that an aligned word of `bytes` points into, or just past. Types are
  /// unknown, so any word counts as a pointer.
  [[nodiscard]] std::set<std::uint64_t> reached_from(std::span<const std::byte> bytes) const;

 private:
  using Table = std::map<std::uint64_t, Allocation>;

  void add_with_neighbours(Table::const_iterator found, std::set<std::uint64_t>& reached) const;

  Table by_address_;
};

}  // namespace launchfit::detail::inline survey
