#pragma once

#include <sys/types.h>

#include <atomic>
#include <filesystem>
#include <memory>
#include <vector>

#include <launchfit/options.hpp>
#include "profiles/src/catalog.hpp"
#include "service/src/log.hpp"

namespace launchfit::detail::inline service {

/// The profiles that `KernelSizeInput` names, read on first use.
class Inputs {
 public:
  Inputs(const Options& options, const Log& log) : options_(options), log_(log) {}

  /// Under `Strict`, throws InputError for as long as any file has a problem.
  const Catalog& catalog();

  /// With `Learn`, makes the next `catalog()` read the files again if this is a forked child and
  /// the output has changed since its parent read it. What the old catalog has lent stays valid.
  void refresh_after_fork();

 private:
  [[nodiscard]] std::filesystem::file_time_type output_time() const;
  [[nodiscard]] bool resumes_from_output() const;
  [[nodiscard]] bool is_first_run(const std::filesystem::path& input) const;

  const Options& options_;
  const Log& log_;
  std::vector<std::unique_ptr<const Catalog>> owned_;
  pid_t reader_ = 0;
  std::filesystem::file_time_type output_time_read_{};
  std::atomic<const Catalog*> ready_{nullptr};
};

/// Whether two paths lead to one file, which need not exist.
bool same_file(const std::filesystem::path& a, const std::filesystem::path& b);

}  // namespace launchfit::detail::inline service
