#include "profiles/src/progress_file.hpp"

#include <spdlog/fmt/fmt.h>

#include <system_error>

#include <launchfit/errors.hpp>
#include "profiles/src/json_input.hpp"
#include "profiles/src/save.hpp"
#include "support/file_lock.hpp"
#include "support/files.hpp"
#include "support/join.hpp"
#include "support/text.hpp"

namespace launchfit::detail::inline profiles {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr std::size_t most_runs_of_a_search = 32;
constexpr std::size_t most_times_of_a_search = 2000;

/// With its sizes, a time is at most ten JSON values, so a full file stays within the reader's
/// limits.
constexpr std::size_t most_times_in_a_file = 300'000;

std::size_t times_in(const SearchProgress& progress) {
  std::size_t count = 0;
  for (const SampleRun& run : progress.runs) count += run.times.size();
  return count;
}

LaunchConfiguration read_run_size(const JsonFields& fields, const json& extents) {
  if (!extents.is_array() || extents.size() != 6)
    fields.refuse("each of \"sizes\" must be six whole numbers");
  const auto at = [&](std::size_t i) { return fields.to_integer("sizes", extents[i]); };
  return {at(0), at(1), at(2), at(3), at(4), at(5)};
}

SampleRun read_run(JsonFields fields) {
  constexpr double shortest_us = 1e-6;
  constexpr double longest_us = 1e12;
  SampleRun run;
  for (const json& extents : fields.array("sizes"))
    run.sizes.push_back(read_run_size(fields, extents));
  for (const json& pair : fields.array("times_us")) {
    const bool is_pair = pair.is_array() && pair.size() == 2 && pair[1].is_number();
    const int size = is_pair ? fields.to_integer("times_us", pair[0]) : -1;
    if (size < 0 || size >= std::ssize(run.sizes) || pair[1] < shortest_us || pair[1] > longest_us)
      fields.refuse(R"(each of "times_us" must be an index into "sizes" and a time above 0)");
    run.times.push_back({static_cast<std::uint32_t>(size), pair[1].get<float>()});
  }
  return run;
}

void read_search(json& object, const std::string& place, ProgressTable& table) {
  JsonFields fields{object, [&] { return place; }};
  if (const int version = fields.integer("format_version"); version != progress_format_version) {
    fields.refuse(fmt::format("has format version {}, and this Launchfit reads version {}", version,
                              progress_format_version));
  }
  const SearchKey key{fields.text("device"),
                      fields.integer("sm_count"),
                      fields.text("name"),
                      fields.integer("index"),
                      fields.integer("usage_start"),
                      fields.integer("usage_end"),
                      fields.integer_or("size_class", any_size)};
  SearchProgress progress{fields.text("build"), fields.optional_flag("under_load").value_or(false)};
  for (json& run : fields.array("runs")) {
    progress.runs.push_back(
        read_run({run, [&] { return fmt::format("{}, runs[{}]", place, progress.runs.size()); }}));
  }
  table[key].append(std::move(progress));
}

std::string run_text(const SampleRun& run) {
  std::vector<std::string> sizes;
  std::vector<std::string> times;
  sizes.reserve(run.sizes.size());
  times.reserve(run.times.size());
  for (const auto& [gx, gy, gz, bx, by, bz] : run.sizes)
    sizes.push_back(fmt::format("[{},{},{},{},{},{}]", gx, gy, gz, bx, by, bz));
  for (const auto& [size, time_us] : run.times)
    times.push_back(fmt::format("[{},{:.5g}]", size, time_us));
  return fmt::format(R"({{"sizes":[{}],"times_us":[{}]}})", fmt::join(sizes, ","),
                     fmt::join(times, ","));
}

std::string search_text(const SearchKey& key, const SearchProgress& progress) {
  nlohmann::ordered_json head{{"format_version", progress_format_version},
                              {"device", key.device},
                              {"sm_count", key.sm_count},
                              {"name", key.tool},
                              {"index", key.index},
                              {"usage_start", key.usage_start},
                              {"usage_end", key.usage_end},
                              {"build", progress.build},
                              {"under_load", progress.is_under_load}};
  if (key.size_class != any_size) head["size_class"] = key.size_class;
  std::string text = head.dump(-1, ' ', false, json::error_handler_t::replace);
  text.pop_back();
  std::vector<std::string> runs;
  std::ranges::transform(progress.runs, std::back_inserter(runs), run_text);
  return fmt::format("{},\"runs\":[\n  {}]}}", text, fmt::join(runs, ",\n  "));
}

/// Past the file's limits, the searches that have got furthest are kept.
std::string progress_text(const ProgressTable& table) {
  constexpr std::size_t most_searches = 4096;
  constexpr std::size_t most_bytes = (max_progress_mebibytes - 1) << 20U;
  std::vector<const ProgressTable::value_type*> searches;
  for (const auto& search : table) searches.push_back(&search);
  std::ranges::stable_sort(searches, std::greater{},
                           [](const auto* search) { return times_in(search->second); });
  std::vector<std::string> entries;
  std::size_t times = 0;
  std::size_t bytes = 0;
  for (const auto* search : searches) {
    std::string entry = search_text(search->first, search->second);
    times += times_in(search->second);
    bytes += entry.size();
    if (times > most_times_in_a_file || bytes > most_bytes || entries.size() == most_searches)
      break;
    entries.push_back(std::move(entry));
  }
  return fmt::format("[\n{}\n]\n", fmt::join(entries, ",\n"));
}

}  // namespace

void SearchProgress::append(SearchProgress later) {
  if (later.build != build || later.is_under_load != is_under_load) {
    *this = {later.build, later.is_under_load};
  }
  std::ranges::move(later.runs, std::back_inserter(runs));
  if (runs.size() > most_runs_of_a_search)
    runs.erase(runs.begin(), runs.end() - most_runs_of_a_search);
  while (times_in(*this) > most_times_of_a_search) runs.erase(runs.begin());
}

fs::path progress_file_of(const fs::path& profile) { return fs::path{profile} += ".progress"; }

ProgressTable read_progress(const fs::path& file) {
  ProgressTable table;
  std::error_code unknown;
  if (!fs::is_regular_file(file, unknown)) return table;
  std::string text = read_file(file, max_progress_mebibytes);
  if (trimmed(text).empty()) return table;
  std::size_t position = 0;
  for_each_json_entry(std::move(text), file.string(), [&](json& object) {
    read_search(object, fmt::format("{}: entry {}", file.string(), ++position), table);
  });
  return table;
}

void update_progress(const fs::path& profile, std::vector<ProgressUpdate> updates) {
  const fs::path file = progress_file_of(profile);
  try {
    const FileLock lock{link_target(profile), lock_patience};
    ProgressTable table = read_progress(file);
    const ProgressTable held = table;
    for (ProgressUpdate& update : updates) {
      if (update.discards_earlier) table.erase(update.key);
      if (!update.added.runs.empty()) table[update.key].append(std::move(update.added));
    }
    if (table == held) return;
    if (table.empty()) {
      fs::remove(file);
    } else {
      replace_file(file, progress_text(table));
    }
  } catch (const std::system_error& error) {
    throw SaveError(fmt::format("{}: not saved ({})", file.string(), error.what()));
  }
}

}  // namespace launchfit::detail::inline profiles
