#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <utility>
#include <vector>

#include "service/device/fork_guard.hpp"

namespace launchfit::detail::inline service {

/// A hash table whose readers take no lock and write nothing, so they never slow one another.
///
/// An `Item` has `key()`, and its key has `hash()` and `==`. Items never move or go away before
/// the index does, and neither do outgrown slot arrays, which a reader may still be in. A fuller
/// table is smaller and slower.
template <typename Item, std::size_t MaxLoadPercent = 75>
class ConcurrentIndex {
 public:
  using Key = decltype(std::declval<const Item&>().key());

  ConcurrentIndex() { grow(); }

  [[nodiscard]] const Item* find(const Key& key) const {
    return table_.load(std::memory_order_acquire)->probe(key).second;
  }

  /// Adds an item made of `parts`, in place of any with its key. Needs `table_mutex()` held.
  template <typename... Parts>
  const Item& put(Parts&&... parts) {
    if (100 * items_.size() >= MaxLoadPercent * tables_.back().slots.size()) grow();
    const Item& item = items_.emplace_back(std::forward<Parts>(parts)...);
    tables_.back().place(item);
    return item;
  }

  /// Adds `item` unless another thread was first. Gives the item kept, and whether it is this one.
  std::pair<const Item&, bool> keep_first(Item&& item) {
    const std::lock_guard lock{table_mutex()};
    if (const Item* const first = find(item.key())) return {*first, false};
    return {put(std::move(item)), true};
  }

  /// The items that `find` can give, oldest first. Takes `table_mutex()`.
  [[nodiscard]] std::vector<const Item*> snapshot() const {
    const std::lock_guard lock{table_mutex()};
    std::vector<const Item*> current;
    for (const Item& item : items_) {
      if (find(item.key()) == &item) current.push_back(&item);
    }
    return current;
  }

 private:
  struct Table {
    explicit Table(int bits)
        : slots(std::size_t{1} << bits), mask(slots.size() - 1), shift(64 - bits) {}

    /// The slot that has the key or would get it, and its item. Some slot is always empty.
    [[nodiscard]] std::pair<std::size_t, const Item*> probe(const Key& key) const {
      constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
      for (std::size_t at = (key.hash() * golden_ratio) >> shift;; at = (at + 1) & mask) {
        const Item* const item = slots[at].load(std::memory_order_acquire);
        if (item == nullptr || item->key() == key) return {at, item};
      }
    }

    void place(const Item& item) {
      slots[probe(item.key()).first].store(&item, std::memory_order_release);
    }

    std::vector<std::atomic<const Item*>> slots;
    std::size_t mask;
    int shift;
  };

  void grow() {
    constexpr int first_bits = 6;
    Table& table = tables_.emplace_back(first_bits + static_cast<int>(tables_.size()));
    for (const Item& item : items_) table.place(item);
    table_.store(&table, std::memory_order_release);
  }

  std::atomic<const Table*> table_{nullptr};
  std::deque<Table> tables_;
  std::deque<Item> items_;
};

}  // namespace launchfit::detail::inline service
