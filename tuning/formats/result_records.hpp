#pragma once

#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "tuning/formats/results_file.hpp"

// One record of each format. A fault throws InputError, to which the caller adds the place.

namespace launchfit::detail::inline tuning {

struct ResultRecord {
  Parameters parameters{};
  std::optional<double> time{};     ///< Nothing if it failed.
  std::optional<double> unit_us{};  ///< Nothing where the file's own unit applies.
  bool breaks_constraint = false;
  ResultNotes notes{};
};

ResultRecord read_t4_result(const nlohmann::json& result);
ResultRecord read_cache_record(const nlohmann::json& record, const std::vector<std::string>& names);

/// Empty unless that member is a string.
std::string text_member(const nlohmann::json& object, std::string_view key);

/// Nothing if that is no unit of time.
std::optional<double> microseconds_in(std::string_view unit);

}  // namespace launchfit::detail::inline tuning
