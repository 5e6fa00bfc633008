#include "tools/campaign/task_journal.hpp"

#include <spdlog/fmt/fmt.h>

#include "support/clock.hpp"
#include "tuning/search/search_run.hpp"

namespace launchfit::tools {

TaskJournal::TaskJournal(const std::filesystem::path& file, const Circumstances& circumstances,
                         Space space)
    : journal_(file, circumstances), space_(std::move(space)), started_(detail::steady_seconds()) {
  double earlier_seconds = 0;
  journal_.for_each([&](const Record& record, std::size_t /*line*/) {
    earlier_seconds = record.elapsed_s;
    if (!record.is_final) keep(record);
  });
  started_ -= earlier_seconds;
  for (const std::string& notice : journal_.notices()) progress_.warn(notice);
  if (!results_.empty())
    progress_.inform(
        fmt::format("{}: resuming after {} configurations", file.string(), results_.size()));
}

void TaskJournal::keep(Record record) {
  const std::optional<detail::Point> point = space_.model().point_of(record.parameters);
  if (!point) return;
  record.parameters = space_.model().parameters_of(*point);
  const auto [known, is_new] = positions_.try_emplace(*point, results_.size());
  (is_new ? results_.emplace_back() : results_[known->second]) = std::move(record);
}

const Record* TaskJournal::find(const Parameters& parameters) const {
  const auto found = positions_.find(space_.model().point_of(parameters).value_or(detail::Point{}));
  return found == positions_.end() ? nullptr : &results_[found->second];
}

double TaskJournal::elapsed_seconds() const { return detail::steady_seconds() - started_; }

void TaskJournal::append(Record& record) {
  record.elapsed_s = elapsed_seconds();
  record.timestamp = timestamp_now();
  journal_.append(record);
}

void TaskJournal::add(Record record) {
  append(record);
  progress_.report_failure(record);
  keep(std::move(record));
}

void TaskJournal::conclude(Record verdict) {
  verdict.is_final = true;
  append(verdict);
}

Observation observation_of(const Record& record) {
  return {record.parameters,
          record.fate == Fate::Measured ? std::optional{record.score_us} : std::nullopt};
}

}  // namespace launchfit::tools
