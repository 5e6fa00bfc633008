#pragma once

#include <atomic>
#include <filesystem>
#include <memory>

#include <launchfit/options.hpp>
#include "profiles/src/catalog.hpp"
#include "service/src/log.hpp"

namespace launchfit::detail {

/// The profiles that `KernelSizeInput` names, read on first use.
class Inputs {
 public:
  Inputs(const Options& options, const Log& log) : options_(options), log_(log) {}

  /// Under `Strict`, throws InputError for as long as any file has a problem.
  const Catalog& catalog();

 private:
  [[nodiscard]] bool resumes_from_output() const;
  [[nodiscard]] bool is_first_run(const std::filesystem::path& input) const;

  const Options& options_;
  const Log& log_;
  std::unique_ptr<const Catalog> owned_;
  std::atomic<const Catalog*> ready_{nullptr};
};

/// Whether two paths lead to one file, which need not exist.
bool same_file(const std::filesystem::path& a, const std::filesystem::path& b);

}  // namespace launchfit::detail
