#include "service/src/inputs.hpp"

#include <unistd.h>

#include "service/device/fork_guard.hpp"

namespace launchfit::detail::inline service {

namespace fs = std::filesystem;

const Catalog& Inputs::catalog() {
  if (const Catalog* const ready = ready_.load(std::memory_order_acquire)) return *ready;

  // Read with no lock held: a slow file system must not hold up a fork or a registration.
  auto catalog = std::make_unique<Catalog>();
  const fs::file_time_type time = options_.learn ? output_time() : fs::file_time_type{};
  Warnings warnings{options_};
  const auto report = [&](const std::string& problem) { warnings.problem(problem); };
  if (resumes_from_output()) {
    // What is wrong with it is reported when it is saved to.
    const auto ignore = [](const std::string& /*problem*/) {};
    catalog->read(options_.output_file, ignore, ignore);
    catalog->mark_as_own_output();
  }
  for (const fs::path& input : options_.kernel_size_input) {
    if (!is_first_run(input)) catalog->read(input, report, report);
  }
  if (!options_.profile.empty())
    catalog->read_text("the given profile", options_.profile, report, report);

  std::unique_lock lock{table_mutex()};
  if (const Catalog* const first = ready_) return *first;
  const bool is_first_reading = owned_.empty();
  const Catalog& kept = *owned_.emplace_back(std::move(catalog));
  reader_ = ::getpid();
  output_time_read_ = time;
  ready_.store(&kept, std::memory_order_release);
  lock.unlock();
  if (is_first_reading) warnings.write_to(log_);
  return kept;
}

void Inputs::refresh_after_fork() {
  if (!options_.learn || !options_.output_sizes) return;
  const fs::file_time_type time = output_time();
  const std::lock_guard lock{table_mutex()};
  if (reader_ != ::getpid() && time != output_time_read_) ready_ = nullptr;
}

fs::file_time_type Inputs::output_time() const {
  std::error_code missing;
  return fs::last_write_time(options_.output_file, missing);
}

/// So that `Learn` alone is enough for one run to go on from the last.
bool Inputs::resumes_from_output() const {
  std::error_code unknown;
  const fs::path& output = options_.output_file;
  return options_.learn && options_.output_sizes && fs::is_regular_file(output, unknown) &&
         std::ranges::none_of(options_.kernel_size_input, [&](const fs::path& input) {
           return same_file(input, output) || same_file(input, output.parent_path());
         });
}

/// An input that is also the output is missing until a first run has saved it.
bool Inputs::is_first_run(const fs::path& input) const {
  std::error_code error;
  return options_.output_sizes && !options_.frozen && !fs::exists(input, error) && !error &&
         same_file(input, options_.output_file);
}

bool same_file(const fs::path& a, const fs::path& b) {
  try {
    return fs::weakly_canonical(fs::absolute(a)) == fs::weakly_canonical(fs::absolute(b));
  } catch (const fs::filesystem_error&) {
    return false;
  }
}

}  // namespace launchfit::detail::inline service
