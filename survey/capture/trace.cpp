#include "survey/capture/trace.hpp"

#include <nlohmann/json.hpp>

#include <set>

#include "support/files.hpp"

namespace launchfit::detail::inline survey {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TracedKernel, launches, graph_launches, seconds,
                                   launches_by_class, captures, obstacle, setback)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trace, kernels, capture_seconds, fault)

namespace {

void add_to(TracedKernel& sum, const TracedKernel& part) {
  sum.launches += part.launches;
  sum.graph_launches += part.graph_launches;
  sum.seconds += part.seconds;
  for (const auto& [size, count] : part.launches_by_class) sum.launches_by_class[size] += count;
  sum.captures.insert(sum.captures.end(), part.captures.begin(), part.captures.end());
  if (sum.obstacle.empty()) sum.obstacle = part.obstacle;
  if (sum.setback.empty()) sum.setback = part.setback;
}

}  // namespace

std::string format_trace(const Trace& trace) {
  return nlohmann::json(trace).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Trace read_traces(const std::filesystem::path& folder) {
  constexpr std::size_t most_mebibytes = 256;
  Trace sum;
  for (const auto& file :
       std::set<std::filesystem::path>{std::filesystem::directory_iterator{folder}, {}}) {
    if (file.extension() != trace_extension) continue;
    const auto part = nlohmann::json::parse(read_file(file, most_mebibytes)).get<Trace>();
    for (const auto& [symbol, kernel] : part.kernels) add_to(sum.kernels[symbol], kernel);
    sum.capture_seconds = std::max(sum.capture_seconds, part.capture_seconds);
    if (sum.fault.empty()) sum.fault = part.fault;
  }
  return sum;
}

}  // namespace launchfit::detail::inline survey
