#include "tools/command/histories.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "tools/command/output.hpp"
#include "tuning/formats/results_file.hpp"
#include "tuning/search/transfer_prior.hpp"

namespace launchfit::tools {

History read_and_warn(const std::string& file) {
  ResultsFile read = read_results(file);
  if (read.is_unfinished) {
    print_message(
        "warning",
        fmt::format(
            "{}: breaks off, as an interrupted run's cache does; its {} whole records are used",
            file, read.results.size()));
  }
  if (std::ranges::none_of(read.results,
                           [](const Observation& result) { return result.time_us.has_value(); })) {
    throw InputError(file + ": has no result with a time; name a file of measured results");
  }
  return std::move(read.results);
}

std::vector<History> read_histories(const std::vector<std::string>& files,
                                    const std::string& subject, const SpaceModel& space,
                                    const Point& first, bool are_used) {
  if (files.size() > most_histories) {
    throw InputError(fmt::format("--history names {} files, and the limit is {}; leave some out",
                                 files.size(), most_histories));
  }
  std::vector<History> histories;
  for (const std::string& file : files) {
    histories.push_back(read_and_warn(file));
    if (translate(histories.back(), space, first).points.empty()) {
      throw InputError(fmt::format(
          "{}: shares no configuration with {}; name results of the same kernel", file, subject));
    }
    std::error_code unknown;
    if (std::filesystem::equivalent(file, subject, unknown)) {
      print_message("warning", file + ": is the space itself, so the searcher knows the answer");
    }
  }
  if (!histories.empty() && !are_used)
    print_message("warning", "only --search model uses --history");
  return histories;
}

}  // namespace launchfit::tools
