#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "service/src/kernel.hpp"

namespace launchfit::detail::inline service {

/// The kernels, by tool and index.
class Registry {
 public:
  Registry(const Options& options, const Log& log, const Advisers& advisers)
      : options_(options), log_(log), advisers_(advisers) {}

  /// Registers all of the batch or none. An index that is taken is given to the new kernel; if that
  /// is another function it logs a warning, or throws ArgumentError under `Strict`.
  void add(const KernelBatch& batch);

  /// Registers a function under its symbol the first time, at the first index that is free. Finding
  /// it again takes no lock.
  const Kernel& find_or_add(const KernelFunction& kernel) {
    const ByFunction* const known = by_function_.find({kernel.pointer, kernel.limits});
    return known != nullptr ? *known->kernel : add_by_symbol(kernel);
  }

  /// Null if there is none.
  [[nodiscard]] const Kernel* find(const KernelKey& key) const { return kernels_.find(key); }

  /// Sorted by tool and index.
  [[nodiscard]] std::vector<const Registration*> all() const;

  /// Warns of each entry of the `KernelLimits` option that names no kernel. Only the first call
  /// does.
  void report_unused_limits();

  /// Throws UnknownKernelError naming what is registered, or ArgumentError for an empty name.
  [[noreturn]] void throw_unknown(const KernelKey& key) const;

  /// Logs that error once for each key, or throws it under `Strict`.
  void report_unknown(const KernelKey& key);

 private:
  struct ByFunction {
    struct Key {
      const void* pointer;
      const KernelLimits& limits;
      [[nodiscard]] std::uint64_t hash() const { return reinterpret_cast<std::uintptr_t>(pointer); }
      bool operator==(const Key& other) const {
        return pointer == other.pointer && members_of(limits) == members_of(other.limits);
      }
    };
    [[nodiscard]] Key key() const {
      return {kernel->registration().address.pointer, kernel->registration().declared_limits};
    }
    const Kernel* kernel;
  };

  const Kernel& add_by_symbol(const KernelFunction& kernel);

  /// Needs `table_mutex()` held.
  [[nodiscard]] std::optional<KernelKey> first_clash(const KernelBatch& batch) const;
  [[nodiscard]] std::string unknown_message(const KernelKey& key) const;

  ConcurrentIndex<Kernel, 50> kernels_;
  ConcurrentIndex<ByFunction> by_function_;
  std::set<std::string, std::less<>> tool_names_;
  std::set<std::pair<std::string, int>> reported_;
  std::atomic<bool> has_reported_limits_{false};
  const Options& options_;
  const Log& log_;
  const Advisers& advisers_;
};

}  // namespace launchfit::detail::inline service
