#include "survey/capture/allocations.hpp"

#include <cstring>

namespace launchfit::detail::inline survey {
namespace {

template <typename Item>
std::uint64_t end_of(const Item& item) {
  return item.first + item.second.bytes;
}

}  // namespace

void Allocations::remove(std::uint64_t address, std::size_t bytes) {
  by_address_.erase(by_address_.lower_bound(address), by_address_.lower_bound(address + bytes));
}

void Allocations::remove_context(const void* context) {
  std::erase_if(by_address_, [&](const auto& item) { return item.second.context == context; });
}

std::set<std::uint64_t> Allocations::reached_from(std::span<const std::byte> bytes) const {
  std::set<std::uint64_t> reached;
  if (by_address_.empty()) return reached;
  const std::uint64_t lowest = by_address_.begin()->first;
  const std::uint64_t range = end_of(*by_address_.rbegin()) - lowest;
  for (std::uint64_t word = 0; bytes.size() >= sizeof(word); bytes = bytes.subspan(sizeof(word))) {
    std::memcpy(&word, bytes.data(), sizeof(word));
    if (word - lowest > range) continue;
    const auto found = std::prev(by_address_.upper_bound(word));
    if (word <= end_of(*found) && !reached.contains(found->first))
      add_with_neighbours(found, reached);
  }
  return reached;
}

void Allocations::add_with_neighbours(Table::const_iterator found,
                                      std::set<std::uint64_t>& reached) const {
  const auto are_joined = [](Table::const_iterator first, Table::const_iterator second) {
    return end_of(*first) == second->first && first->second.kind == Allocation::Kind::Mapping &&
           second->second.kind == Allocation::Kind::Mapping;
  };
  while (found != by_address_.begin() && are_joined(std::prev(found), found)) --found;
  reached.insert(found->first);
  while (std::next(found) != by_address_.end() && are_joined(found, std::next(found)))
    reached.insert((++found)->first);
}

}  // namespace launchfit::detail::inline survey
