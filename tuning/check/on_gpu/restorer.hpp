#pragma once

#include "tuning/check/on_gpu/inspector.hpp"

namespace launchfit::detail::inline tuning {

/// GPU memory, and where a copy of its first values lies.
struct Restorable {
  Region data{};
  CUdeviceptr initial = 0;
};

/// Undoes a kernel's writes between timed launches. It copies only the cache lines that the kernel
/// changes, since copying whole arrays would push the kernel's data out of L2.
class Restorer {
 public:
  explicit Restorer(const Inspector& inspector) : inspector_(inspector) {}

  /// Takes on the lines that differ from their first values now.
  void add_changes(const Restorable& array);
  void add_whole(const Restorable& array);

  void add_all_of(const Restorer& other) {
    entries_.insert(entries_.end(), other.entries_.begin(), other.entries_.end());
  }

  /// Restores. An array that then still differs is copied whole from now on, since the kernel does
  /// not write the same lines every time.
  void widen_where_needed();

  [[nodiscard]] bool has_work() const;

  /// Only queues kernels, so a graph can record it.
  void restore() const;
  /// Follows that before a warm launch. A large L2 has two halves, and restoring leaves each line
  /// only in the half of the SM that wrote it. A kernel that runs in a loop finds many in its own.
  void reread(std::size_t l2_bytes) const;

 private:
  struct Entry {
    Restorable array;
    std::size_t count = 0;  ///< Of the lines to copy.
    GpuMemory lines{};      ///< None if that is all or none of them.
  };

  [[nodiscard]] std::vector<unsigned> changed_lines(const Restorable& array) const;

  const Inspector& inspector_;
  std::vector<Entry> entries_;
};

}  // namespace launchfit::detail::inline tuning
