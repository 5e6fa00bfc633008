#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "tuning/jit/compile_job.hpp"

namespace launchfit::detail::inline tuning {

/// Compiled kernels on disk. Any number of processes and threads may share one, with no lock.
class KernelCache {
 public:
  /// With no folder or no bytes, it keeps nothing.
  KernelCache(std::filesystem::path folder, std::uint64_t most_bytes);

  /// From `LAUNCHFIT_CACHE_DIR` and `LAUNCHFIT_CACHE_MB`. Throws InputError.
  static KernelCache from_environment();

  /// A damaged entry is a miss.
  [[nodiscard]] std::optional<CompiledKernel> find(const std::string& key) const;

  /// Makes room by dropping what was used longest ago. Throws std::system_error.
  void keep(const std::string& key, const CompiledKernel& kernel) const;

  /// Empty if it keeps nothing.
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

 private:
  [[nodiscard]] std::filesystem::path file_for(const std::string& key) const;

  std::filesystem::path folder_;
  std::uint64_t bytes_per_shard_;
};

}  // namespace launchfit::detail::inline tuning
